"""Moments, and normalising by them."""

from __future__ import annotations

import functools
import operator
from typing import Any

from tfbind._replay.composites import fused
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes, dims_of, shape_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.nn._axes import cast


def _summable(x: Tensor) -> Tensor:
    return cast(x, dtypes.float32) if x.dtype is dtypes.float16 else x


def _axes(x: Tensor, axes: Any) -> Any:
    return all_axes(x) if axes is None else tuple(axes) if isinstance(axes, range) else axes


def moments(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`. Two passes are exact without a `shift`, so it has no effect."""
    del shift
    return _moments(convert_to_tensor(x), axes, keepdims, name)


@fused
def _moments(x: Tensor, axes: Any, keepdims: bool, name: str | None) -> tuple[Tensor, Tensor]:
    wide, axes = _summable(x), _axes(x, axes)
    mean = ops.Mean(wide, axes, keep_dims=True, name=name and f"{name}/mean")
    # Around a fixed centre, the backward pass is spared a sum over `x`. The variance is less by the square of
    # the mean's distance from that centre, which is 0 but has a second derivative.
    centre = ops.StopGradient(mean)
    spread = ops.Mean(ops.SquaredDifference(wide, centre), axes, keep_dims=bool(keepdims))
    if not keepdims:
        mean = ops.Reshape(mean, shape_of(spread))
        mean.set_shape(spread.shape)
        centre = ops.StopGradient(mean)
    variance = ops.Sub(spread, ops.SquaredDifference(mean, centre), name=name and f"{name}/variance")
    return (mean, variance) if wide is x else (cast(mean, x.dtype), cast(variance, x.dtype))


def weighted_moments(
    x: Any, axes: Any, frequency_weights: Any, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance over `axes`, with weights that broadcast against `x`."""
    x = convert_to_tensor(x)
    wide, axes = _summable(x), _axes(x, axes)
    weights = cast(frequency_weights, wide.dtype) + ops.ZerosLike(wide)

    def average(values: Tensor, keep: bool, label: str) -> Tensor:
        totals = (ops.Sum(terms, axes, keep_dims=keep) for terms in (weights * values, weights))
        return ops.DivNoNan(*totals, name=name and f"{name}/{label}")

    mean = average(wide, True, "mean")
    variance = average(ops.SquaredDifference(wide, mean), bool(keepdims), "variance")
    return cast(ops.Reshape(mean, shape_of(variance)), x.dtype), cast(variance, x.dtype)


def sufficient_statistics(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    """The count, the sum and the sum of squares of `x - shift` over `axes`, and the shift."""
    x, known = convert_to_tensor(x), static_value(axes)
    if known is None:
        raise TypeError(f"`axes` must be known, but is {axes!r}.")
    axes = tuple(set(known.tolist()))
    sizes = ops.Shape(x) if x._dims is None else dims_of(x)
    count = cast(functools.reduce(operator.mul, (sizes[axis] for axis in axes), 1), x.dtype)
    if shift is not None:
        shift = convert_to_tensor(shift)
        x = x - shift
    total = ops.Sum(x, axes, keep_dims=bool(keepdims), name=name and f"{name}/mean_ss")
    return (
        count,
        total,
        ops.Sum(ops.Square(x), axes, keep_dims=bool(keepdims), name=name and f"{name}/var_ss"),
        shift,
    )


def normalize_moments(
    counts: Any, mean_ss: Any, variance_ss: Any, shift: Any, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance, from the results of `sufficient_statistics`."""
    share = ops.Reciprocal(counts)
    centre = ops.Mul(mean_ss, share)
    variance = ops.Sub(ops.Mul(variance_ss, share), ops.Square(centre), name=name and f"{name}/variance")
    return centre if shift is None else centre + shift, variance


def batch_normalization(
    x: Any, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: str | None = None
) -> Tensor:
    """scale * (x - mean) / sqrt(variance + variance_epsilon) + offset. `scale` and `offset` may be None."""
    return _normalized(convert_to_tensor(x), mean, variance, offset, scale, variance_epsilon, name)


@fused
def _normalized(
    x: Tensor, mean: Any, variance: Any, offset: Any, scale: Any, variance_epsilon: Any, name: Any
) -> Tensor:
    factor = ops.Rsqrt(variance + variance_epsilon)
    if scale is not None:
        factor = factor * scale
    centre = ops.Mul(mean, factor)
    shift = ops.Neg(centre) if offset is None else ops.Sub(offset, centre)
    return ops.AddV2(x * cast(factor, x.dtype), cast(shift, x.dtype), name=name or "batchnorm")


def batch_norm_with_global_normalization(
    input: Any,
    mean: Any,
    variance: Any,
    beta: Any,
    gamma: Any,
    variance_epsilon: Any,
    scale_after_normalization: bool,
    name: str | None = None,
) -> Tensor:
    """`batch_normalization`, where `gamma` counts only with `scale_after_normalization`."""
    scale = gamma if scale_after_normalization else None
    return batch_normalization(input, mean, variance, beta, scale, variance_epsilon, name)


def local_response_normalization(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Divide by (bias + alpha * the sum of squares of the channels within `depth_radius`) ** beta."""
    return ops.LRN(input, depth_radius=depth_radius, bias=bias, alpha=alpha, beta=beta, name=name)


lrn = local_response_normalization
