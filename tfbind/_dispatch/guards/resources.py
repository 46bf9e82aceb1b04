"""Checks of ops on datasets, queues, tables, checkpoints and summary writers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards.call import Call, refusal
from tfbind._dispatch.guards.checks import Check, fits, holds, one_element, product, shapes, starts, within
from tfbind._dispatch.plan import Plan
from tfbind._values import dtypes, ops
from tfbind._values.layout import MAX_RANK
from tfbind._values.tensor import Tensor

_MOST_SLOTS = 1 << 36  # more than a terabyte of them


def new_table(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Tensor:
    """Execute an op that makes a table, and note its dtypes on the handle."""
    handle = execute(plan, inputs, name)
    given = [tensor.dtype for tensor in inputs]
    handle._table_dtypes = plan.attr("key_dtype", given), plan.attr("value_dtype", given)
    return handle


def export(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute LookupTableExport or its V2, unless the table is known to have other dtypes."""
    asked = plan.attr("Tkeys"), plan.attr("Tvalues")
    keys, values = held = getattr(inputs[0], "_table_dtypes", asked)
    if held != asked:
        raise refusal(plan, f"`Tkeys` and `Tvalues` must be the table's, {keys.name} and {values.name}")
    return execute(plan, inputs, name)


def _texts(call: Call, name: str) -> list[bytes]:
    known = [x._static_value() for x in call.tensors(name) if x.dtype is dtypes.string]
    return [text for value in known if value is not None for text in np.ravel(value)]


def _has_names(call: Call) -> None:
    if b"" in _texts(call, "tensor_names"):
        raise refusal(call.plan, "no name in `tensor_names` may be empty")


def _has_sizes(call: Call) -> None:
    for text in (
        _texts(call, "shape_and_slices") + _texts(call, "shapes_and_slices") + _texts(call, "shape_and_slice")
    ):
        sizes = [int(part) for part in text.split()[:-1] if re.fullmatch(rb"[-+]?\d{1,30}", part)]
        if (
            min(sizes, default=0) < 0
            or len(sizes) > MAX_RANK
            or product([size or 1 for size in sizes]) >= 2**63
        ):
            raise refusal(call.plan, f"the slice {text!r} does not begin with a valid shape")


CHECKS: dict[str, list[Check]] = {
    "ParallelBatchDataset": [
        holds(
            lambda num_parallel_calls: num_parallel_calls > 0 or num_parallel_calls == -1,
            "`num_parallel_calls` must be positive or AUTOTUNE",
            lambda num_parallel_calls: (num_parallel_calls > 0) | ops.Equal(num_parallel_calls, -1),
        )
    ],
    # These reserve a slot for each element at once.
    "ShuffleDataset* ShuffleAndRepeatDataset*": [within("buffer_size", high=_MOST_SLOTS)],
    "PaddedBatchDataset*": [within("batch_size", high=_MOST_SLOTS)],
    "BatchDatasetV2 ParallelBatchDataset": [
        holds(
            lambda batch_size, drop_remainder: batch_size <= _MOST_SLOTS or not drop_remainder,
            "`batch_size` is too large to use with `drop_remainder`",
            lambda batch_size, drop_remainder: (batch_size <= _MOST_SLOTS) | ~drop_remainder,
        )
    ],
    "RebatchDatasetV2": [
        within("batch_sizes", 0),
        holds(
            lambda batch_sizes: batch_sizes.any(),
            "one of `batch_sizes` must be positive",
            lambda batch_sizes: ops.Any(ops.Reshape(batch_sizes > 0, (-1,)), 0),
        ),
    ],
    # A thread for each open input, and two more that read ahead.
    "ParallelInterleaveDatasetV*": [
        starts(lambda cycle_length: 3 * int(cycle_length)),
        within("cycle_length", high=1 << 20),
    ],
    "PrivateThreadPoolDataset ExperimentalPrivateThreadPoolDataset": [
        starts(lambda num_threads: num_threads)
    ],
    "ThreadPoolHandle ExperimentalThreadPoolHandle": [
        within("num_threads", 0),
        starts(lambda num_threads: num_threads),
    ],
    "QueueEnqueueMany QueueEnqueueManyV2": [shapes("components[_,...]")],
    "LookupTableImport*": [holds(lambda keys_dims: 0 not in keys_dims[1:], "a key must not be empty")],
    "MutableDenseHashTable* AnonymousMutableDenseHashTable": [
        fits(lambda initial_num_buckets, empty_key_dims: 4.0 * product(initial_num_buckets, empty_key_dims)),
        fits(lambda initial_num_buckets, value_shape: product(initial_num_buckets, [*value_shape])),
    ],
    "InitializeTableFromTextFile*": [fits(lambda vocab_size: 64.0 * vocab_size)],
    "WriteSummary WriteRawProtoSummary WriteGraphSummary WriteScalarSummary WriteHistogramSummary "
    "WriteImageSummary WriteAudioSummary": [one_element("step tag summary_metadata sample_rate")],
    "WriteScalarSummary": [one_element("value")],
    "WriteGraphSummary": [one_element("tensor")],
    "SaveV2": [
        Check(_has_names, ["tensor_names"]),
        holds(lambda dtypes: all(x.name != "resource" for x in dtypes), "a handle cannot be saved"),
    ],
    "SaveV2 RestoreV2 SaveSlices RestoreSlice": [
        Check(_has_sizes, ["shape_and_slices", "shapes_and_slices", "shape_and_slice"])
    ],
}
