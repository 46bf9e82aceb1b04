"""Preparing labels, features and sequences."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._values import dtypes, literals, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind.keras import _settings
from tfbind.math._reductions import reduce_sum


def to_categorical(x: Any, num_classes: int | None = None) -> Any:
    """One-hot rows for class numbers: a float32 tensor for a tensor, and else a float64 array."""
    if isinstance(x, Operand):
        labels = ops.Cast(x, DstT=dtypes.int64)
        if labels._dims and len(labels._dims) > 1 and labels._dims[-1] == 1:
            labels = ops.Squeeze(labels, squeeze_dims=(-1,))
        depth = num_classes or ops.Cast(ops.Max(ops.Reshape(labels, (-1,)), 0) + 1, DstT=dtypes.int32)
        return ops.OneHot(labels, depth, 1.0, 0.0)
    array = literals.as_array(x, np.int64)
    if array.ndim > 1 and array.shape[-1] == 1:
        array = array[..., 0]
    count = num_classes or int(array.max()) + 1
    if array.size and not -count <= array.min() <= array.max() < count:
        raise IndexError(f"Labels from {array.min()} to {array.max()} do not fit `num_classes={count}`.")
    rows = np.zeros((*array.shape, count))
    np.put_along_axis(rows, array[..., None], 1, -1)
    return rows


def normalize(x: Any, axis: int | None = -1, order: int = 2) -> Any:
    """`x` over its norm of this `order` along `axis`: an array for an array, and else a tensor."""
    if not isinstance(order, int) or order < 1:
        raise ValueError(f"`order` must be an integer of at least 1, but is {order!r}.")
    if isinstance(x, np.ndarray):
        norms = np.atleast_1d(np.linalg.norm(x, order, axis, keepdims=True))
        return x / np.where(norms == 0, 1, norms).astype(norms.dtype)
    x = convert_to_tensor(x, dtype_hint=_settings.float_dtype)
    return x / ops.Maximum(
        reduce_sum(ops.Abs(x) ** order, axis, keepdims=True) ** (1 / order), _settings.fuzz
    )


def pad_sequences(
    sequences: Any,
    maxlen: int | None = None,
    dtype: Any = "int32",
    padding: str = "pre",
    truncating: str = "pre",
    value: Any = 0.0,
) -> np.ndarray:
    """The sequences as rows, filled or cut to `maxlen` at the start ("pre") or end ("post")."""
    for name, side in (("padding", padding), ("truncating", truncating)):
        if side not in ("pre", "post"):
            raise ValueError(f'`{name}` must be "pre" or "post", but is {side!r}.')
    if not hasattr(sequences, "__len__") or not all(hasattr(row, "__len__") for row in sequences):
        raise ValueError("`sequences` must be a list of sequences, each of which has a length.")
    if isinstance(value, str) and np.dtype(dtype).kind not in "OUS":
        raise ValueError(f"A `value` that is text needs `dtype=object`, not {dtype}.")
    length = max(map(len, sequences)) if maxlen is None else maxlen
    step_shape = next((np.shape(row)[1:] for row in sequences if len(row)), ())
    padded = np.full((len(sequences), length, *step_shape), value, dtype)
    for at, row in enumerate(sequences):
        size = min(len(row), length)
        if not size:
            continue
        kept = literals.as_array(row[-size:] if truncating == "pre" else row[:size], dtype)
        if kept.shape[1:] != step_shape:
            raise ValueError(
                f"Sequence {at} has steps of shape {kept.shape[1:]}, unlike the first: {step_shape}."
            )
        start = length - size if padding == "pre" else 0
        padded[at, start : start + size] = kept
    return padded
