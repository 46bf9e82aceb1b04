"""`ragged`, with the values and placeholders of sessions."""

from __future__ import annotations

import typing as _typing
from typing import Any

import numpy as np

from tfbind._ragged.partition import RowPartition
from tfbind._ragged.tensor import built
from tfbind._ragged.value import RaggedTensorValue as RaggedTensorValue
from tfbind._ragged.value import from_lists, nested_value
from tfbind._values import dtypes
from tfbind._values.shape import TensorShape
from tfbind.compat._fallback import fall_back
from tfbind.compat.v1 import _graphs

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.ragged import *  # noqa: F403


def constant_value(
    pylist: Any,
    dtype: Any = None,
    ragged_rank: int | None = None,
    inner_shape: Any = None,
    row_splits_dtype: Any = "int64",
) -> Any:
    """`ragged.constant` in NumPy arrays, for a session to feed."""
    values, nested_splits, shape = from_lists(pylist, ragged_rank, inner_shape)
    flat = np.array(values, getattr(dtype, "as_numpy_dtype", dtype))
    kind = dtypes.as_dtype(row_splits_dtype).as_numpy_dtype
    return nested_value(
        flat if shape is None else flat.reshape(shape), [np.array(x, kind) for x in nested_splits]
    )


def placeholder(dtype: Any, ragged_rank: int, value_shape: Any = None, name: str | None = None) -> Any:
    """A ragged tensor that a session must be fed. `value_shape` is that of one flat value."""
    if ragged_rank == 0:
        return _graphs.placeholder(dtype, value_shape, name)
    name = name or "RaggedPlaceholder"
    flat = _graphs.placeholder(dtype, TensorShape([None]).concatenate(value_shape), f"{name}/flat_values")
    splits = [
        _graphs.placeholder(dtypes.int64, [None], f"{name}/row_splits_{at}") for at in range(ragged_rank)
    ]
    return built([*map(RowPartition._of, splits)], flat)


fall_back(__name__, "tfbind.ragged")
