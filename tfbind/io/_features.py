"""What to read from an Example, for each of its keys."""

from __future__ import annotations

import collections
from typing import Any, NamedTuple

from tfbind._values import dtypes


class FixedLenFeature(NamedTuple):
    """A dense tensor of one shape. Without a `default_value`, every Example must have it."""

    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of items of one shape, as a dense tensor that is padded with `default_value` or zeros."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class VarLenFeature(NamedTuple):
    """Any number of values, as a SparseTensor."""

    dtype: Any


class SparseFeature(NamedTuple):
    """A SparseTensor of shape `size`, with its values under one key and its indices under one per axis."""

    index_key: Any
    value_key: Any
    dtype: Any
    size: Any
    already_sorted: bool = False


class _RaggedFeature(NamedTuple):
    dtype: Any
    value_key: str | None = None
    partitions: Any = ()
    row_splits_dtype: Any = dtypes.int32
    validate: bool = False


def _partition(name: str, field: str = "key") -> Any:
    made: Any = collections.namedtuple(name, field, module=__name__)  # type: ignore[misc]
    made.__qualname__ = f"RaggedFeature.{name}"
    return made


class RaggedFeature(_RaggedFeature):
    """Any number of values, as a RaggedTensor. `partitions`, the outermost first, cut them into more axes."""

    RowSplits, RowLengths, RowStarts = map(_partition, ("RowSplits", "RowLengths", "RowStarts"))
    RowLimits, ValueRowIds = map(_partition, ("RowLimits", "ValueRowIds"))
    UniformRowLength = _partition("UniformRowLength", "length")
