"""Random ops that follow `set_seed` and their own `seed`."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_sizes, convert_to_tensor
from tfbind._values.dtypes import as_dtype
from tfbind._values.tensor import Tensor
from tfbind.random import _seeds
from tfbind.random._arguments import (
    FLOATS,
    INTEGERS,
    broadcast_with,
    one_of,
    parameter,
    rescaled,
    shape_input,
    spread,
)
from tfbind.random._seeds import draw, is_single_use, seed_attrs


def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Samples of a normal distribution.

    Args:
        shape: The size of each axis.
        mean, stddev: Numbers, or tensors that broadcast to the shape.
        dtype: A float dtype.
        seed: This op's own seed, which combines with that of `random.set_seed`.
        name: A name for the op in a graph.

    Example:
        >>> tf.random.set_seed(1)
        >>> round(float(tf.random.normal([], mean=10.0)), 3)
        8.899
    """
    dtype, shape = as_dtype(dtype), shape_input(shape)
    mean, stddev = parameter(mean, dtype, "mean"), parameter(stddev, dtype, "stddev")
    samples = draw(ops.RandomStandardNormal, ops.StatelessRandomNormalV2, shape, seed, dtype=dtype)
    return rescaled(samples, stddev, mean, name or "random_normal")


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normal samples, where those over two standard deviations from the mean are drawn again.

    Args:
        shape: The size of each axis.
        mean, stddev: Those of the distribution before it is cut.
        dtype: A float dtype.
        seed: This op's own seed, which combines with that of `random.set_seed`.
        name: A name for the op in a graph.

    Example:
        >>> bool(tf.reduce_max(tf.abs(tf.random.truncated_normal([1000]))) <= 2)
        True
    """
    dtype, shape = as_dtype(dtype), shape_input(shape)
    mean, stddev = parameter(mean, dtype, "mean"), parameter(stddev, dtype, "stddev")
    samples = draw(ops.TruncatedNormal, ops.StatelessTruncatedNormalV2, shape, seed, dtype=dtype)
    return rescaled(samples, stddev, mean, name or "truncated_normal")


def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Uniform samples of [minval, maxval). For floats, `maxval` defaults to 1.

    Args:
        shape: The size of each axis.
        minval, maxval: The bounds. For integers they are scalars, and `maxval` is needed.
        dtype: A float or integer dtype.
        seed: This op's own seed, which combines with that of `random.set_seed`.
        name: A name for the op in a graph.

    Example:
        >>> tf.random.set_seed(1)
        >>> tf.random.uniform([3], maxval=10, dtype=tf.int32).numpy().tolist()
        [2, 9, 7]
    """
    dtype, name = one_of(dtype, FLOATS + INTEGERS), name or "random_uniform"
    if maxval is None:
        if dtype.is_integer:
            raise ValueError(f"Uniform samples of dtype {dtype.name} need a `maxval`.")
        maxval = 1
    shape = shape_input(shape)
    from_zero = type(minval) is int and minval == 0
    if from_zero and type(maxval) is int and maxval == 1 and dtype.is_floating:
        return draw(ops.RandomUniform, ops.StatelessRandomUniformV2, shape, seed, dtype=dtype, name=name)
    minval, maxval = parameter(minval, dtype, "min"), parameter(maxval, dtype, "max")
    if dtype.is_floating:
        samples = draw(ops.RandomUniform, ops.StatelessRandomUniformV2, shape, seed, dtype=dtype)
        return ops.Mul(samples, maxval, name=name) if from_zero else spread(samples, minval, maxval, name)
    if is_single_use(seed):
        return ops.StatelessRandomUniformIntV2(
            shape, *_seeds.next_key_counter(), _seeds.PHILOX, minval, maxval
        )
    return ops.RandomUniformInt(shape, minval, maxval, name=name, **seed_attrs(seed))


def shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """`value` with its first axis in a random order."""
    if local.recorders and is_single_use(seed):  # like the stateful op, its stand-in must pass no gradient
        value = ops.StopGradient(value)
    return draw(ops.RandomShuffle, ops.StatelessShuffle, value, seed, name=name)


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`num_samples` class indices for each row of unnormalised log-probabilities."""
    dtype = dtypes.int64 if dtype is None else one_of(dtype, INTEGERS)
    logits = convert_to_tensor(logits, name="logits")
    if is_single_use(seed):
        return ops.StatelessMultinomial(logits, num_samples, _seeds.next_stateless_seed(), output_dtype=dtype)
    return ops.Multinomial(logits, num_samples, output_dtype=dtype, name=name, **seed_attrs(seed))


def above_zero(samples: Tensor, name: str | None) -> Tensor:
    """Gamma samples, with those that underflowed raised to the smallest normal number."""
    tiny = np.finfo(np.float32 if samples.dtype is dtypes.bfloat16 else samples.dtype.as_numpy_dtype).tiny
    return ops.Maximum(float(tiny), samples, name=name)


def gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """`shape` samples of each gamma distribution with concentration `alpha` and rate `beta`."""
    shape = convert_to_tensor(as_sizes(shape), name="shape")
    alpha = convert_to_tensor(alpha, dtype, name="alpha")
    beta = convert_to_tensor(1 if beta is None else beta, dtype, name="beta")
    samples = ops.RandomGamma(shape, broadcast_with(alpha, beta), **seed_attrs(seed))
    return above_zero(ops.RealDiv(samples, beta), name)


def poisson(
    shape: Any, lam: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    """`shape` samples of each Poisson distribution with rate `lam`."""
    shape = convert_to_tensor(as_sizes(shape), name="shape")
    return ops.RandomPoissonV2(shape, lam, dtype=dtype, name=name, **seed_attrs(seed))
