"""Limiting values and norms. IndexedSlices stay sparse."""

import math
from collections.abc import Callable, Sequence
from typing import Any, overload

from tfbind._replay.keys import key_of
from tfbind._replay.recording import may_replay, repeated
from tfbind._replay.repeats import Repeats
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind.math._reductions import reduce_sum

_clippings = Repeats("clip_by_global_norm")


def _values(t: Any) -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t)


def _like(t: Any, values: Tensor) -> Any:
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def _check_not_grown(values: Tensor, result: Tensor) -> None:
    if result._dims != values._dims and not result.shape.is_compatible_with(values.shape):
        raise ValueError(f"The limits would broadcast a tensor of shape {values.shape} to {result.shape}.")


@overload
def clip_by_value(
    t: IndexedSlices, clip_value_min: Any, clip_value_max: Any, name: str | None = None
) -> IndexedSlices: ...  # type: ignore[overload-overlap]
@overload
def clip_by_value(t: object, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Tensor: ...
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    """`t`, brought between two limits, which broadcast to its shape.

    Args:
        t: A tensor or `IndexedSlices`.
        clip_value_min, clip_value_max: The limits. Where they cross, the lower one wins.
        name: A name for the op in a graph.

    Example:
        >>> tf.clip_by_value([-5, 1, 5], 0, 2).numpy().tolist()
        [0, 1, 2]
    """
    values = _values(t)
    clipped = ops.Maximum(ops.Minimum(values, clip_value_max), clip_value_min, name=name or "clip_by_value")
    _check_not_grown(values, clipped)
    return _like(t, clipped)


def _is_plain_limit(limit: Any) -> bool:
    return type(limit) in (int, float) and 0 <= limit < math.inf


def _unless_infinite(limit: Any, apply: Callable[[Any], Tensor], unlimited: Any) -> Tensor:
    """`apply(limit)`, and `unlimited` where an infinite limit would make that NaN."""
    if _is_plain_limit(limit):
        return apply(limit)
    infinite = ops.Equal(limit, math.inf)
    return ops.SelectV2(infinite, unlimited, apply(ops.SelectV2(infinite, 1, limit)))


@overload
def clip_by_norm(
    t: IndexedSlices, clip_norm: Any, axes: Any = None, name: str | None = None
) -> IndexedSlices: ...  # type: ignore[overload-overlap]
@overload
def clip_by_norm(t: object, clip_norm: Any, axes: Any = None, name: str | None = None) -> Tensor: ...
def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    """`t`, scaled down where its Euclidean norm along `axes` is above `clip_norm`."""
    values = _values(t)
    squares = reduce_sum(values * values, axes, True)
    positive = squares > 0  # the root has no finite gradient at 0
    norm = ops.SelectV2(positive, ops.Sqrt(ops.SelectV2(positive, squares, 1)), squares)

    def clip(limit: Any) -> Tensor:
        scaled = values * limit
        _check_not_grown(values, scaled)
        return ops.RealDiv(scaled, ops.Maximum(norm, limit), name=name or "clip_by_norm")

    if not _is_plain_limit(clip_norm):
        clip_norm = ops.Maximum(convert_to_tensor(clip_norm, dtype_hint=values.dtype), 0)
    return _like(t, _unless_infinite(clip_norm, clip, values))


def _all_values(t_list: Any) -> list[Tensor | None]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"`t_list` must be a list or tuple of tensors, not a {type(t_list).__name__}.")
    return [None if t is None else _values(t) for t in t_list]


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The Euclidean norm of all the tensors together. Items that are None do not count."""
    halves = [ops.L2Loss(values) for values in _all_values(t_list) if values is not None]
    half = ops.AddN(halves) if halves else convert_to_tensor(0.0)
    return ops.Sqrt(half * 2, name=name or "global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Any]:
    """(The tensors scaled alike so that their joint norm is at most `clip_norm`, that norm before).

    `use_norm` is the norm if it is known already. If the norm is not finite, everything becomes NaN.
    """
    if use_norm is None and _is_plain_limit(clip_norm) and type(t_list) in (list, tuple) and may_replay():

        def work(items: Sequence[Any]) -> list[Any]:
            clipped, norm = _clip_together(items, clip_norm, None, None)
            return [*clipped, norm]

        *clipped, norm = repeated(_clippings, work, t_list, key_of(clip_norm))
        return clipped, norm
    return _clip_together(t_list, clip_norm, use_norm, name)


def _clip_together(t_list: Any, clip_norm: Any, use_norm: Any, name: str | None) -> tuple[list[Any], Any]:
    all_values = _all_values(t_list)
    if use_norm is None:
        use_norm = global_norm(all_values)
    is_wide = any(values is not None and values.dtype is dtypes.float64 for values in all_values)
    norm = convert_to_tensor(use_norm, dtype_hint=dtypes.float64 if is_wide else dtypes.float32)
    limit = convert_to_tensor(clip_norm, dtype_hint=norm.dtype)
    if limit.dtype is not norm.dtype:
        limit = ops.Cast(limit, DstT=norm.dtype)

    def ratio(limit: Tensor) -> Tensor:
        return limit * ops.Minimum(1 / norm, 1 / limit)

    scale = ratio(limit) if _is_plain_limit(clip_norm) else _unless_infinite(limit, ratio, 1)
    scale += norm - norm
    clipped = []
    for t, values in zip(t_list, all_values):
        if values is not None:
            factor = scale if scale.dtype is values.dtype else ops.Cast(scale, DstT=values.dtype)
            t = _like(t, ops.Mul(values, factor, name=name))
        clipped.append(t)
    return clipped, use_norm
