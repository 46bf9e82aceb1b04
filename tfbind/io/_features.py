"""What to read from an Example, for each of its keys."""

from __future__ import annotations

from typing import Any, NamedTuple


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
