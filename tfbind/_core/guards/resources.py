"""Checks of ops on datasets, queues, tables and summary writers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._core import ops
from tfbind._core.gate import execute
from tfbind._core.guards.checks import Check, fits, holds, one_element, refusal, shapes, starts, within
from tfbind._core.plan import Plan
from tfbind._core.tensor import Tensor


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


CHECKS: dict[str, list[Check]] = {
    "ParallelBatchDataset": [
        holds(
            lambda num_parallel_calls: num_parallel_calls > 0 or num_parallel_calls == -1,
            "`num_parallel_calls` must be positive or AUTOTUNE",
            lambda num_parallel_calls: (num_parallel_calls > 0) | ops.Equal(num_parallel_calls, -1),
        )
    ],
    # A thread for each open input, and two more that read ahead.
    "ParallelInterleaveDatasetV*": [starts(lambda cycle_length: 3 * int(cycle_length))],
    "PrivateThreadPoolDataset ExperimentalPrivateThreadPoolDataset": [
        starts(lambda num_threads: num_threads)
    ],
    "ThreadPoolHandle ExperimentalThreadPoolHandle": [
        within("num_threads", 0),
        starts(lambda num_threads: num_threads),
    ],
    "QueueEnqueueMany QueueEnqueueManyV2": [shapes("components[_,...]")],
    "InitializeTableFromTextFile*": [fits(lambda vocab_size: 64.0 * vocab_size)],
    "WriteSummary WriteRawProtoSummary WriteGraphSummary WriteScalarSummary WriteHistogramSummary "
    "WriteImageSummary WriteAudioSummary": [one_element("step tag summary_metadata sample_rate")],
    "WriteScalarSummary": [one_element("value")],
    "WriteGraphSummary": [one_element("tensor")],
}
