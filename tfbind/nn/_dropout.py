"""Dropout."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Callable
from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.static import dims_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.random._seeds import seed_attrs
from tfbind.random._stateful import uniform
from tfbind.random._stateless import stateless_uniform


def _noise_shape(x: Tensor, noise_shape: Any) -> Any:
    if noise_shape is None:
        return shape_of(x)
    if isinstance(noise_shape, (list, tuple, TensorShape)) and len(noise_shape) == x.ndim:
        return [own if size is None else size for size, own in zip(noise_shape, dims_of(x))]
    return noise_shape


def _is_number(rate: Any) -> bool:
    return type(rate) is float or isinstance(rate, numbers.Real)


def general_dropout(
    x: Any,
    rate: Any,
    uniform_sampler: Callable[..., Tensor],
    noise_shape: Any = None,
    name: str | None = None,
) -> Tensor:
    """`dropout` with samples of [0, 1) from `uniform_sampler(shape=, dtype=)`."""
    x = convert_to_tensor(x)
    dtype = x.dtype.base_dtype
    if not dtype.is_floating:
        raise ValueError(f"Dropout scales its input, so `x` must be floats, but has dtype {dtype.name}.")
    if _is_number(rate) and 0 <= rate < 1:
        if rate == 0:
            return x
        scaled = ops.Mul(x, 1 / (1 - rate))
    elif isinstance(rate, Operand) and rate.shape.is_compatible_with(()) and rate.dtype.base_dtype is dtype:
        scaled = ops.RealDiv(x, 1 - rate)
    else:
        raise ValueError(f"`rate` must be a number in [0, 1) or a {dtype.name} scalar, but is {rate!r}.")
    kept = ops.GreaterEqual(uniform_sampler(shape=_noise_shape(x, noise_shape), dtype=dtype), rate)
    result = ops.SelectV2(kept, scaled, 0.0, name=name or "dropout")
    if result._dims is None or None in result._dims:
        result.set_shape(x.shape)
    return result


def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """Zero each element with probability `rate`, and scale the others so that the expected sum stays.

    Args:
        x: Floats.
        rate: From 0 up to but without 1.
        noise_shape: The shape of the random mask, with size 1 on the axes along which it repeats.
        seed: This op's own seed, which combines with that of `random.set_seed`.
        name: A name for the op in a graph.

    Example:
        >>> set(tf.nn.dropout(tf.ones([1000]), 0.5).numpy().tolist()) == {0.0, 2.0}
        True
    """
    if _is_number(rate) and rate == 0:
        seed_attrs(seed)  # later ops get the same seeds at any rate
    return general_dropout(x, rate, functools.partial(uniform, seed=seed), noise_shape, name)


def stateless_dropout(
    x: Any, rate: Any, seed: Any, rng_alg: Any = None, noise_shape: Any = None, name: str | None = None
) -> Tensor:
    """`dropout` that follows from a seed of two integers."""
    return general_dropout(
        x, rate, functools.partial(stateless_uniform, seed=seed, alg=rng_alg), noise_shape, name
    )
