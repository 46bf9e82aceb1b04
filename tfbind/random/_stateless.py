"""Random ops whose numbers follow from a seed of two integers, and from nothing else."""

from __future__ import annotations

import enum
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.operand import Operand
from tfbind._values.tensor import Tensor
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
from tfbind.random._stateful import above_zero


class Algorithm(enum.Enum):
    """A counter-based generator. THREEFRY has kernels only under XLA."""

    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


_NAMED = {"philox": 1, "threefry": 2, "autoselect": 3}


def algorithm_id(alg: Any) -> Any:
    """The number of an algorithm that is given by name, as an `Algorithm`, or already by number."""
    if isinstance(alg, str):
        found = _NAMED.get(alg.strip().lower().replace("_", "").replace("-", ""))
        if found is None:
            raise ValueError(f'`alg` must be "philox", "threefry" or "auto_select", but is {alg!r}.')
        return found
    if isinstance(alg, Algorithm):
        return alg.value
    if isinstance(alg, (int, Operand)):
        return alg
    raise TypeError(f"`alg` must be a name, a number or an Algorithm, but got {alg!r}.")


def key_counter_alg(seed: Any, alg: Any) -> tuple[Any, Any, Any]:
    """The three inputs that stand for a seed."""
    alg = 3 if alg is None else algorithm_id(alg)
    if alg == 2:
        key = ops.Bitcast(ops.Cast(seed, DstT=dtypes.uint32), type=dtypes.uint64)
        return ops.Reshape(key, (1,)), as_operand((0,), dtypes.uint64), alg
    if alg not in (1, 3):
        raise ValueError(f"`alg` must be 1, 2 or 3, but is {alg}.")
    if alg == 1 and isinstance(seed, Operand) and seed.dtype.is_unsigned:
        seed = ops.Cast(seed, DstT=dtypes.int64)
    key, counter = ops.StatelessRandomGetKeyCounter(seed)
    return key, counter, alg


def check_bounds(dtype: DType, minval: Any, maxval: Any) -> None:
    """Integers take both bounds or neither."""
    if dtype.is_integer and (minval is None) != (maxval is None):
        raise ValueError(f"For {dtype.name}, give both `minval` and `maxval`, or None for both.")


def uniform_from(shape: Any, state: Any, minval: Any, maxval: Any, dtype: DType, name: str | None) -> Tensor:
    """Uniform samples for a key, a counter and an algorithm."""
    if not dtype.is_integer:
        samples = ops.StatelessRandomUniformV2(shape, *state, dtype=dtype)
        maxval = 1 if maxval is None else maxval
        return spread(samples, parameter(minval, dtype, "min"), parameter(maxval, dtype, "max"), name)
    if minval is None:
        return ops.StatelessRandomUniformFullIntV2(shape, *state, dtype=dtype, name=name)
    bounds = convert_to_tensor(minval, dtype), convert_to_tensor(maxval, dtype)
    return ops.StatelessRandomUniformIntV2(shape, *state, *bounds, name=name)


def normal_from(
    op: Any, shape: Any, state: Any, mean: Any, stddev: Any, dtype: Any, name: str | None
) -> Tensor:
    """The rescaled samples of `op` for a key, a counter and an algorithm."""
    dtype = as_dtype(dtype)
    samples = op(shape, *state, dtype=dtype)
    return rescaled(samples, parameter(stddev, dtype, "stddev"), parameter(mean, dtype, "mean"), name)


def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Uniform samples of [minval, maxval). Integers with None for both bounds cover their whole range."""
    dtype = one_of(dtype, (*FLOATS, *INTEGERS, dtypes.uint32, dtypes.uint64))
    check_bounds(dtype, minval, maxval)
    if dtype.is_unsigned and minval is not None:
        raise ValueError(f"For {dtype.name}, `minval` and `maxval` must be None.")
    return uniform_from(shape_input(shape), key_counter_alg(seed, alg), minval, maxval, dtype, name)


def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Samples of a normal distribution."""
    return normal_from(
        ops.StatelessRandomNormalV2, shape_input(shape), key_counter_alg(seed, alg), mean, stddev, dtype, name
    )


def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """Normal samples within two standard deviations of the mean."""
    return normal_from(
        ops.StatelessTruncatedNormalV2,
        shape_input(shape),
        key_counter_alg(seed, alg),
        mean,
        stddev,
        dtype,
        name,
    )


def stateless_parameterized_truncated_normal(
    shape: Any,
    seed: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    name: str | None = None,
) -> Tensor:
    """Normal samples between bounds. The parameters broadcast to the last axes of `shape`."""
    return ops.StatelessParameterizedTruncatedNormal(
        shape_input(shape), seed, means, stddevs, minvals, maxvals, name=name
    )


def stateless_binomial(
    shape: Any, seed: Any, counts: Any, probs: Any, output_dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """The successes in `counts` trials. The parameters broadcast to the last axes of `shape`."""
    probs = convert_to_tensor(probs, dtype_hint=dtypes.float32)
    counts = convert_to_tensor(counts, dtype_hint=probs.dtype)
    return ops.StatelessRandomBinomial(shape_input(shape), seed, counts, probs, dtype=output_dtype, name=name)


def stateless_gamma(
    shape: Any, seed: Any, alpha: Any, beta: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """Gamma samples. The concentration `alpha` and rate `beta` broadcast to the last axes of `shape`."""
    alpha, beta = convert_to_tensor(alpha, dtype), convert_to_tensor(1 if beta is None else beta, dtype)
    samples = ops.StatelessRandomGammaV3(
        shape_input(shape), *key_counter_alg(seed, None), broadcast_with(alpha, beta)
    )
    return above_zero(ops.RealDiv(samples, beta), name)


def stateless_poisson(
    shape: Any, seed: Any, lam: Any, dtype: Any = dtypes.int32, name: str | None = None
) -> Tensor:
    """Poisson samples with rate `lam`, whose shape is that of the last axes of `shape`."""
    return ops.StatelessRandomPoisson(shape_input(shape), seed, lam, dtype=dtype, name=name)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """`num_samples` class indices for each row of unnormalised log-probabilities."""
    dtype = dtypes.int64 if dtype is None else one_of(dtype, INTEGERS)
    return ops.StatelessMultinomial(logits, num_samples, seed, output_dtype=dtype, name=name)


def stateless_shuffle(value: Any, seed: Any, alg: Any = "auto_select", name: str | None = None) -> Tensor:
    """`value` with its first axis in a random order."""
    return ops.StatelessShuffle(value, *key_counter_alg(seed, alg), name=name)


def split(seed: Any, num: Any = 2, alg: Any = "auto_select") -> Tensor:
    """`num` new seeds, as the rows of a matrix."""
    seed = convert_to_tensor(seed)
    return stateless_uniform([num, 2], seed, None, None, seed.dtype, alg=alg)


def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Tensor:
    """A new seed, from a seed and an integer."""
    data = convert_to_tensor(data)
    return ops.Pack([stateless_uniform((), seed, None, None, data.dtype, alg=alg), data])
