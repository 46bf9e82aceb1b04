"""v1's initializers, which know their dtype, and whose seeds are those of stateful ops."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import tfbind as tf
from tfbind import random
from tfbind._namespaces import serve_lazily
from tfbind._values import dtypes
from tfbind._values.tensor import Tensor
from tfbind.compat.v1 import _arrays, _weight_shapes
from tfbind.compat.v1._graphs import tables_initializer
from tfbind.compat.v1._variables import global_variables_initializer as global_variables
from tfbind.compat.v1._variables import local_variables_initializer as local_variables
from tfbind.compat.v1._variables import variables_initializer as variables

if TYPE_CHECKING:
    from typing_extensions import Self


def _float(dtype: Any) -> dtypes.DType:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"`dtype` must be a float, but is {dtype.name}.")
    return dtype


class _Initializer:
    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        if partition_info is not None:
            raise ValueError("`partition_info` is not supported: a variable is never split into parts.")
        return self._make(shape, self.dtype if dtype is None else dtypes.as_dtype(dtype).base_dtype)

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        return {**vars(self), "dtype": self.dtype.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The initializer that `get_config` described."""
        return cls(**config)


class zeros(_Initializer):
    """Makes tensors of zeros."""

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return tf.zeros(shape, dtype)


class ones(_Initializer):
    """Makes tensors of ones."""

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return tf.ones(shape, dtype)


class constant(_Initializer):
    """Makes tensors of `value`. If that has too few elements, its last one fills the rest."""

    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if tf.is_tensor(value):
            raise TypeError(f"`value` must be a scalar, list, tuple or array, not a {type(value).__name__}.")
        super().__init__(dtype)
        self.value, self.verify_shape = value, verify_shape

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return _arrays.constant(self.value, dtype, shape, verify_shape=self.verify_shape)


class random_uniform(_Initializer):
    """Makes tensors of uniform samples."""

    def __init__(
        self, minval: Any = 0.0, maxval: Any = None, seed: Any = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(dtype)
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class random_normal(_Initializer):
    """Makes tensors of normal samples."""

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: Any = None, dtype: Any = dtypes.float32
    ) -> None:
        super().__init__(_float(dtype))
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, dtype, self.seed)


class truncated_normal(random_normal):
    """Makes tensors of normal samples that are within two standard deviations of the mean."""

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class uniform_unit_scaling(_Initializer):
    """Makes uniform samples whose variance is factor² over the product of all sizes but the last."""

    def __init__(self, factor: float = 1.0, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(_float(dtype))
        self.factor, self.seed = factor, seed

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        limit = self.factor * math.sqrt(3 / max(1, math.prod(shape[:-1])))
        return random.uniform(shape, -limit, limit, dtype, self.seed)


class variance_scaling(_Initializer):
    """Makes samples whose variance is `scale` over the number of inputs, of outputs, or their mean."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: Any = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        _weight_shapes.check_scaling(scale, mode, distribution)
        super().__init__(_float(dtype))
        self.scale, self.mode, self.distribution, self.seed = scale, mode, distribution.lower(), seed

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        variance = self.scale / _weight_shapes.fan(shape, self.mode)
        return _weight_shapes.scaled_sample(random, self.distribution, variance, shape, dtype, self.seed)


class glorot_uniform(variance_scaling):
    """Makes uniform samples whose variance is 2 over the number of input and output units."""

    _distribution = "uniform"

    def __init__(self, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", self._distribution, seed, dtype)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        return {"seed": self.seed, "dtype": self.dtype.name}


class glorot_normal(glorot_uniform):
    """Makes truncated normal samples whose variance is 2 over the number of input and output units."""

    _distribution = "truncated_normal"


def he_normal(seed: Any = None) -> variance_scaling:
    """Truncated normal samples whose variance is 2 over the number of input units."""
    return variance_scaling(2.0, seed=seed)


def he_uniform(seed: Any = None) -> variance_scaling:
    """Uniform samples whose variance is 2 over the number of input units."""
    return variance_scaling(2.0, distribution="uniform", seed=seed)


def lecun_normal(seed: Any = None) -> variance_scaling:
    """Truncated normal samples whose variance is 1 over the number of input units."""
    return variance_scaling(seed=seed)


def lecun_uniform(seed: Any = None) -> variance_scaling:
    """Uniform samples whose variance is 1 over the number of input units."""
    return variance_scaling(distribution="uniform", seed=seed)


class orthogonal(_Initializer):
    """Makes random tensors that, as matrices with the last axis for columns, are orthogonal times `gain`."""

    def __init__(self, gain: float = 1.0, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(_float(dtype))
        self.gain, self.seed = gain, seed

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        return self.gain * _weight_shapes.orthogonal_sample(
            shape, lambda tall: random.normal(tall, dtype=dtype, seed=self.seed)
        )


class identity(_Initializer):
    """Makes identity matrices times `gain`."""

    def __init__(self, gain: float = 1.0, dtype: Any = dtypes.float32) -> None:
        super().__init__(_float(dtype))
        self.gain = gain

    def _make(self, shape: Any, dtype: dtypes.DType) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"An identity matrix has two axes, but the shape is {shape}.")
        return self.gain * tf.eye(shape[0], shape[1], dtype=dtype)


__all__ = [
    "constant",
    "global_variables",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "identity",
    "lecun_normal",
    "lecun_uniform",
    "local_variables",
    "ones",
    "orthogonal",
    "random_normal",
    "random_uniform",
    "tables_initializer",
    "truncated_normal",
    "uniform_unit_scaling",
    "variables",
    "variance_scaling",
    "zeros",
]
serve_lazily(__name__)
