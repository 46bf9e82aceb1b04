"""Initializers for variables: objects that are called with a shape and a dtype."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._values import dtypes, ops
from tfbind._values.convert import constant, convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.tensor import Tensor
from tfbind.random._arguments import shape_input
from tfbind.random._stateful import normal, uniform
from tfbind.random._stateless import stateless_normal, stateless_uniform


class Initializer:
    """What the initializers share. Their config is their public attributes."""

    _partitions = True

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        return {key: value for key, value in vars(self).items() if not key.startswith("_")}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        """The initializer that `get_config` described."""
        return cls(**{key: value for key, value in config.items() if key != "dtype"})

    def _shape(self, shape: Any, options: dict[str, Any]) -> Any:
        for key in options:
            if key not in ("partition_shape", "partition_offset"):
                raise TypeError(f"{type(self).__name__} takes no argument `{key}`.")
            if not self._partitions:
                raise ValueError(f"{type(self).__name__} takes `{key}` only with `support_partition=True`.")
        return options.get("partition_shape", shape)


def _filled(shape: Any, value: int, dtype: DType) -> Tensor:
    if dtype is dtypes.string or dtype._numpy is None:
        raise ValueError(f"`dtype` must be numeric or bool, but is {dtype.name}.")
    shape = (shape,) if isinstance(shape, int) else shape
    return ops.Fill(shape_input(shape), convert_to_tensor(np.array(value, dtype.as_numpy_dtype), dtype))


class zeros_initializer(Initializer):
    """Makes tensors of zeros.

    Example:
        >>> tf.zeros_initializer()([2], tf.int32).numpy().tolist()
        [0, 0]
    """

    def __call__(self, shape: Any, dtype: Any = dtypes.float32, **kwargs: Any) -> Tensor:
        return _filled(self._shape(shape, kwargs), 0, as_dtype(dtype))


class ones_initializer(Initializer):
    """Makes tensors of ones."""

    def __call__(self, shape: Any, dtype: Any = dtypes.float32, **kwargs: Any) -> Tensor:
        return _filled(self._shape(shape, kwargs), 1, as_dtype(dtype))


class constant_initializer(Initializer):
    """Makes tensors that a scalar fills, or that hold the elements of a list or array.

    Args:
        value: A scalar, or as many elements as the shape has.
        support_partition: Whether a call may have the ignored hints `partition_shape` and
            `partition_offset`.

    Example:
        >>> tf.constant_initializer([1, 2, 3, 4])([2, 2]).numpy().tolist()
        [[1, 2], [3, 4]]
    """

    def __init__(self, value: Any = 0, support_partition: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, (list, tuple, np.ndarray))):
            raise TypeError(f"`value` must be a scalar, list, tuple or array, not a {type(value).__name__}.")
        self.value = value
        self._partitions = support_partition

    def __call__(self, shape: Any, dtype: Any = None, **kwargs: Any) -> Tensor:
        self._shape(shape, kwargs)  # with partitions, `shape` is already that of the part
        return constant(self.value, dtype, shape)


class random_normal_initializer(Initializer):
    """Makes tensors of normal samples.

    Args:
        mean, stddev: Those of the distribution.
        seed: An integer for repeatable values.

    Example:
        >>> tf.random_normal_initializer(5.0, stddev=0.0)([2]).numpy().tolist()
        [5.0, 5.0]
    """

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: int | None = None) -> None:
        self.mean, self.stddev, self.seed = mean, stddev, seed

    def __call__(self, shape: Any, dtype: Any = dtypes.float32, **kwargs: Any) -> Tensor:
        shape, dtype = self._shape(shape, kwargs), as_dtype(dtype)
        if not dtype.is_floating:
            raise ValueError(f"`dtype` must be a float, but is {dtype.name}.")
        if self.seed is not None:
            return stateless_normal(shape, [self.seed, 0], self.mean, self.stddev, dtype)
        return normal(shape, self.mean, self.stddev, dtype)


class random_uniform_initializer(Initializer):
    """Makes tensors of uniform samples."""

    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: int | None = None) -> None:
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def __call__(self, shape: Any, dtype: Any = dtypes.float32, **kwargs: Any) -> Tensor:
        shape = self._shape(shape, kwargs)
        if self.seed is not None:
            return stateless_uniform(shape, [self.seed, 0], self.minval, self.maxval, dtype)
        return uniform(shape, self.minval, self.maxval, dtype)
