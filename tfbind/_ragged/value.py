"""Ragged values outside tensors: RaggedTensorValue, and nested Python lists."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from tfbind._ragged.partition import start_dispatch
from tfbind._values import nest
from tfbind._values.layout import MAX_RANK

_SCALARS = {int, float, str, bytes, bool}


def cut(values: Any, splits: Any) -> list[Any]:
    """The slices of a list or an array between each two splits."""
    return [values[start:end] for start, end in itertools.pairwise(splits.tolist())]


class RaggedTensorValue:
    """The arrays of a RaggedTensor, as a session feeds and fetches them."""

    def __init__(self, values: Any, row_splits: Any) -> None:
        if (
            not isinstance(row_splits, np.ndarray)
            or row_splits.dtype not in ("int32", "int64")
            or row_splits.ndim != 1
        ):
            raise TypeError("`row_splits` must be a NumPy vector of int32 or int64.")
        if not isinstance(values, (np.ndarray, RaggedTensorValue)):
            raise TypeError("`values` must be a NumPy array or a RaggedTensorValue.")
        start_dispatch()
        self.values, self.row_splits = values, row_splits
        self.flat_values: Any = getattr(values, "flat_values", values)
        self.nested_row_splits: Any = (row_splits, *getattr(values, "nested_row_splits", ()))
        self.dtype: Any = self.flat_values.dtype
        self.ragged_rank = len(self.nested_row_splits)
        self.shape: Any = (len(row_splits) - 1, None, *values.shape[1:])

    def to_list(self) -> list[Any]:
        """The values as nested lists."""
        values = self.values
        return cut(
            values.to_list() if isinstance(values, RaggedTensorValue) else values.tolist(), self.row_splits
        )

    def _as_components(self) -> list[Any]:
        return [self.flat_values, *self.nested_row_splits]

    def __str__(self) -> str:
        return f"<tf.RaggedTensorValue {self.to_list()}>"

    def __repr__(self) -> str:
        return f"tf.RaggedTensorValue(values={self.values!r}, row_splits={self.row_splits!r})"


def nested_value(flat: Any, nested_splits: Any) -> Any:
    """The RaggedTensorValue of these arrays, or `flat` if there are no splits."""
    for splits in reversed(nested_splits):
        flat = RaggedTensorValue(flat, splits)
    return flat


def _is_row(item: Any) -> bool:
    return isinstance(item, (list, tuple)) or np.ndim(item) > 0


def _depths(rows: Any) -> tuple[int, bool]:
    """How deep lists are nested, and whether there are scalars at the bottom."""
    level = [rows]
    for depth in range(MAX_RANK):
        kinds = set(map(type, level))
        if kinds <= _SCALARS:
            return depth, bool(level)
        are_rows = {True} if kinds <= {list, tuple} else set(map(_is_row, level))
        if len(are_rows) > 1:
            raise ValueError("All scalars of a ragged value must be nested equally deep.")
        if not are_rows.pop():
            return depth, True
        if kinds == {np.ndarray} and all(row.size and row.dtype != object for row in level):
            if len(ranks := {row.ndim for row in level}) == 1:  # their elements need no visit
                return depth + ranks.pop(), True
        level = list(itertools.chain.from_iterable(level))
    raise ValueError(f"The value is nested more than {MAX_RANK} deep, or contains itself.")


def from_lists(rows: Any, ragged_rank: int | None, inner_shape: Any) -> tuple[Any, list[list[int]], Any]:
    """The flat values of nested lists, their splits, and the shape to give the values if there are none."""
    if type(rows) is list and ragged_rank is inner_shape is None and set(map(type, rows)) == {list}:
        splits = list(itertools.accumulate(map(len, rows), initial=0))
        if splits[-1] < nest.ROOM and _SCALARS.issuperset(
            map(type, flat := [x for row in rows for x in row])
        ):
            return flat, [splits], None
    nest.refuse_endless(rows, nest.is_plain_container)
    depth, has_scalars = _depths(rows)
    inner = None if inner_shape is None else tuple(inner_shape)
    if ragged_rank is None:
        ragged_rank = max(depth - 1 - len(inner or ()), int(depth > 1 and not has_scalars))
    if not 0 <= ragged_rank < MAX_RANK or (has_scalars and depth and ragged_rank >= depth):
        raise ValueError(f"`ragged_rank` cannot be {ragged_rank} for lists that are nested {depth} deep.")
    if not depth and (ragged_rank or inner):
        raise ValueError(f"The scalar {rows!r} has no ragged or inner axes.")
    nested_splits = []
    for _ in range(ragged_rank):
        nested_splits.append(list(itertools.accumulate(map(len, rows), initial=0)))
        rows = list(itertools.chain.from_iterable(rows))
    if depth - 1 <= ragged_rank and not inner:
        return rows, nested_splits, None
    sizes, level = [], rows
    for _ in range(depth - 1 - ragged_rank):
        sizes.append(len(level[0]))
        if set(map(len, level)) != {sizes[-1]}:
            raise ValueError(f"Beyond {ragged_rank} ragged axes, all lists must be equally long.")
        level = list(itertools.chain.from_iterable(level))
    if inner is not None and tuple(sizes) != (inner if has_scalars else inner[: len(sizes)]):
        raise ValueError(f"`inner_shape` is {inner}, but the inner values have the shape {tuple(sizes)}.")
    return rows, nested_splits, None if has_scalars else (len(rows), *(inner or sizes))
