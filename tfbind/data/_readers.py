"""Datasets of the records in files."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._native import errors
from tfbind._runtime import context
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.specs import TensorSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.data._arguments import AUTOTUNE, int64, local_paths, reserved
from tfbind.data._dataset import Dataset
from tfbind.data._elements import specs_match

_BUFFER_BYTES, _SHORTEST_MEMBER = 256 * 1024, 20
_RECORD = TensorSpec((), dtypes.string)


def _buffer(size: Any) -> Tensor:
    return reserved(size, 2, "buffer_size", _BUFFER_BYTES)


def _compression(kind: Any) -> Tensor:
    tensor = convert_to_tensor("" if kind is None else kind, dtypes.string)
    known = static_value(tensor)
    if known is not None and known.tolist() not in (b"", b"ZLIB", b"GZIP"):
        raise ValueError(f'`compression_type` must be "", "ZLIB" or "GZIP", but is {kind!r}.')
    return tensor


def refuse_empty_members(filenames: Any, compression: Tensor) -> None:
    """The kernels take an empty gzip member in their last buffer for the file's end, and lose the rest."""
    if isinstance(filenames, Dataset) or static_value(compression) != np.array(b"GZIP", object):
        return
    paths = static_value(local_paths(filenames, "filenames"))
    for path in filter(os.path.isfile, () if paths is None else paths.flat):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - _BUFFER_BYTES - _SHORTEST_MEMBER, 0))
            # An empty member ends in a checksum and a size of 0.
            is_empty = [part.endswith(bytes(8)) for part in file.read().split(b"\x1f\x8b\x08")]
            if (True, False) in itertools.pairwise(is_empty):
                problem = "has an empty gzip member, where a dataset would stop. Join only shards with data."
                raise errors.DataLossError(None, None, f"{os.fsdecode(path)} {problem}")


class _Reader(Dataset):
    def _open(self, filenames: Any, parallel: Any, kind: str, reader: Callable[[Tensor], Tensor]) -> None:
        context.refuse_after_fork("A dataset")

        def records(paths: Any) -> Dataset:
            return Dataset._around(reader(ops.Reshape(local_paths(paths, "filenames"), (-1,))), _RECORD)

        given = None if isinstance(filenames, Dataset) else static_value(local_paths(filenames, "filenames"))
        if isinstance(filenames, Dataset):
            if not specs_match(_RECORD, filenames.element_spec, compatible=True):
                raise TypeError(f"`filenames` must give single strings, but gives {filenames.element_spec}.")
        elif parallel is not None:
            filenames = Dataset.from_tensor_slices(ops.Reshape(local_paths(filenames, "filenames"), (-1,)))
        if parallel is None:
            made = filenames.flat_map(records) if isinstance(filenames, Dataset) else records(filenames)
        elif static_value(parallel) == AUTOTUNE:
            made = filenames.interleave(records, num_parallel_calls=AUTOTUNE)
        else:
            made = filenames.interleave(records, parallel, num_parallel_calls=parallel)
        made._handle._files = given
        vars(self).update(vars(made), _kind=kind)


class TextLineDataset(_Reader):
    """The lines of text files, without their line ends. `num_parallel_reads` files take turns."""

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        inputs = _compression(compression_type), _buffer(buffer_size)
        refuse_empty_members(filenames, inputs[0])
        self._open(
            filenames,
            num_parallel_reads,
            "TextLineDatasetV2",
            lambda x: ops.TextLineDataset(x, *inputs, name=name),
        )


class TFRecordDataset(_Reader):
    """The records of TFRecord files. `num_parallel_reads` files take turns.

    Args:
        filenames: A local path, a list of them, or a dataset of them.
        compression_type: "GZIP", "ZLIB" or None.
        buffer_size: The bytes to read ahead.
        num_parallel_reads: How many files to read at once. None reads them one after another.
        name: A name for the op in a graph.

    Example:
        >>> with tf.io.TFRecordWriter("rows.tfrecord") as writer:
        ...     writer.write(b"one")
        >>> list(tf.data.TFRecordDataset("rows.tfrecord").as_numpy_iterator())
        [b'one']
    """

    def __init__(
        self,
        filenames: Any,
        compression_type: Any = None,
        buffer_size: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        inputs = _compression(compression_type), _buffer(buffer_size)
        refuse_empty_members(filenames, inputs[0])
        self._open(
            filenames,
            num_parallel_reads,
            "TFRecordDatasetV2",
            lambda x: ops.TFRecordDataset(x, *inputs, name=name),
        )


class FixedLengthRecordDataset(_Reader):
    """The records of `record_bytes` bytes between the header and the footer of each file."""

    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
        name: str | None = None,
    ) -> None:
        sizes = int64(header_bytes, 0), int64(record_bytes), int64(footer_bytes, 0)
        inputs = *sizes, _buffer(buffer_size), _compression(compression_type)
        refuse_empty_members(filenames, inputs[-1])

        def reader(paths: Tensor) -> Tensor:
            return ops.FixedLengthRecordDatasetV2(paths, *inputs, name=name)

        self._open(filenames, num_parallel_reads, "FixedLengthRecordDatasetV2", reader)
