"""Random ops with Keras's seeds: an integer always gives the same numbers, a SeedGenerator new ones."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._namespaces import serve_lazily
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras._seeds import SeedGenerator, draw_seed
from tfbind.keras._settings import dtype_or_floatx
from tfbind.nn._dropout import stateless_dropout
from tfbind.random import _stateless


def normal(shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None) -> Tensor:
    """Normal samples."""
    return _stateless.stateless_normal(shape, draw_seed(seed), mean, stddev, dtype_or_floatx(dtype))


def truncated_normal(
    shape: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = None, seed: Any = None
) -> Tensor:
    """Normal samples that are within two standard deviations of the mean."""
    return _stateless.stateless_truncated_normal(shape, draw_seed(seed), mean, stddev, dtype_or_floatx(dtype))


def uniform(shape: Any, minval: Any = 0.0, maxval: Any = 1.0, dtype: Any = None, seed: Any = None) -> Tensor:
    """Uniform floats of [minval, maxval)."""
    dtype = dtype_or_floatx(dtype)
    if not dtype.is_floating:
        raise ValueError(f"`dtype` must be a float, but is {dtype.name}. For integers there is `randint`.")
    if dtype is dtypes.float64:  # as in Keras, plain bounds have single precision
        minval, maxval = (float(np.float32(x)) if type(x) is float else x for x in (minval, maxval))
    return _stateless.stateless_uniform(shape, draw_seed(seed), minval, maxval, dtype)


def randint(shape: Any, minval: Any, maxval: Any, dtype: Any = "int32", seed: Any = None) -> Tensor:
    """Uniform integers of [minval, maxval)."""
    dtype = dtype_or_floatx(dtype)
    if not dtype.is_integer:
        raise ValueError(f"`dtype` must be an integer type, but is {dtype.name}.")
    if dtype.name in ("int32", "int64"):
        return _stateless.stateless_uniform(shape, draw_seed(seed), minval, maxval, dtype)
    return ops.Cast(_stateless.stateless_uniform(shape, draw_seed(seed), minval, maxval, "int64"), DstT=dtype)


def categorical(logits: Any, num_samples: int, dtype: Any = "int32", seed: Any = None) -> Tensor:
    """`num_samples` class numbers for each row of `logits`."""
    samples = _stateless.stateless_categorical(logits, num_samples, draw_seed(seed))
    return ops.Cast(samples, DstT=dtype_or_floatx(dtype))


def dropout(inputs: Any, rate: Any, noise_shape: Any = None, seed: Any = None) -> Tensor:
    """Zero each element with probability `rate`, and scale the others so that the expected sum stays."""
    x = convert_to_tensor(inputs)
    if isinstance(rate, (int, float)) and rate in (0, 1):
        return ops.ZerosLike(x) if rate else x
    if isinstance(noise_shape, (list, tuple)) and any(size is None for size in noise_shape):
        sizes = dims_of(x)[-len(noise_shape) :]
        noise_shape = [own if size is None else size for size, own in zip(noise_shape, sizes, strict=True)]
    return stateless_dropout(x, rate, draw_seed(seed), noise_shape=noise_shape)


__all__ = ["SeedGenerator", "categorical", "dropout", "normal", "randint", "truncated_normal", "uniform"]
serve_lazily(__name__)
