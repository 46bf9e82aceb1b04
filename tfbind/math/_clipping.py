"""Limiting values and norms. IndexedSlices stay sparse."""

from collections.abc import Sequence
from typing import Any

from tfbind._core import ops
from tfbind._core.convert import convert_to_tensor
from tfbind._core.indexed_slices import IndexedSlices
from tfbind._core.tensor import Tensor
from tfbind.math._reductions import reduce_sum


def _values(t: Any) -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t)


def _like(t: Any, values: Tensor) -> Any:
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def _check_not_grown(values: Tensor, result: Tensor) -> None:
    if result._dims != values._dims and not result.shape.is_compatible_with(values.shape):
        raise ValueError(f"The limits would broadcast a tensor of shape {values.shape} to {result.shape}.")


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """`t`, brought between two limits, which broadcast to its shape."""
    values = _values(t)
    clipped = ops.Maximum(ops.Minimum(values, clip_value_max), clip_value_min, name=name or "clip_by_value")
    _check_not_grown(values, clipped)
    return _like(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    """`t`, scaled down where its Euclidean norm along `axes` is above `clip_norm`."""
    values = _values(t)
    squares = reduce_sum(values * values, axes, True)
    positive = squares > 0  # the root has no finite gradient at 0
    norm = ops.SelectV2(positive, ops.Sqrt(ops.SelectV2(positive, squares, 1)), squares)
    scaled = values * clip_norm
    _check_not_grown(values, scaled)
    return _like(t, ops.RealDiv(scaled, ops.Maximum(norm, clip_norm), name=name or "clip_by_norm"))


def _all_values(t_list: Any) -> list[Tensor | None]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"`t_list` must be a list or tuple of tensors, not a {type(t_list).__name__}.")
    return [None if t is None else _values(t) for t in t_list]


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The Euclidean norm of all the tensors together. Items that are None do not count."""
    halves = [ops.L2Loss(values) for values in _all_values(t_list) if values is not None]
    half = ops.Sum(ops.Pack(halves), 0) if halves else convert_to_tensor(0.0)
    return ops.Sqrt(half * 2, name=name or "global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Any]:
    """(The tensors scaled alike so that their joint norm is at most `clip_norm`, that norm before).

    `use_norm` is the norm if it is known already. If the norm is not finite, everything becomes NaN.
    """
    all_values = _all_values(t_list)
    if use_norm is None:
        use_norm = global_norm(all_values)
    norm = convert_to_tensor(use_norm)
    limit = convert_to_tensor(clip_norm, dtype_hint=norm.dtype)
    scale = limit * ops.Minimum(1 / norm, 1 / limit) + (norm - norm)
    clipped = []
    for t, values in zip(t_list, all_values):
        if values is not None:
            factor = scale if scale.dtype is values.dtype else ops.Cast(scale, DstT=values.dtype)
            t = _like(t, ops.Mul(values, factor, name=name))
        clipped.append(t)
    return clipped, use_norm
