"""Keras's initializers. A random one gives the same numbers at each call, unless seeded by a generator."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tfbind import _configs, _weight_shapes
from tfbind._initializers import _filled
from tfbind._namespaces import serve_lazily
from tfbind._values import dtypes, literals, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.keras import random as _random
from tfbind.keras._seeds import SeedGenerator, fresh_seed
from tfbind.keras._settings import dtype_or_floatx

if TYPE_CHECKING:
    from typing_extensions import Self


class Initializer:
    """The base of initializers. A subclass has `__call__(shape, dtype=None)` and `get_config`."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define `__call__(shape, dtype=None)`.")

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The initializer that `get_config` described."""
        return cls(**config)

    def clone(self) -> Self:
        """An initializer with the same arguments. If those have no seed, it draws other numbers."""
        return self.from_config(self.get_config())


class Zeros(Initializer):
    """Makes tensors of zeros."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return _filled(shape, 0, dtype_or_floatx(dtype))


class Ones(Initializer):
    """Makes tensors of ones."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return _filled(shape, 1, dtype_or_floatx(dtype))


class Constant(Initializer):
    """Makes tensors of `value`, which is a scalar or broadcasts to the shape."""

    def __init__(self, value: Any = 0.0) -> None:
        self.value = value

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        dtype = dtype_or_floatx(dtype)
        value = convert_to_tensor(self.value, dtype_hint=dtype)
        return ops.Cast(value, DstT=dtype) * _filled(shape, 1, dtype)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        if not hasattr(self.value, "__array__"):
            return {"value": self.value}
        array = literals.as_array(self.value)
        stored = {"class_name": "__numpy__", "config": {"value": array.tolist(), "dtype": array.dtype.name}}
        return {"value": stored if array.ndim else array.item()}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The initializer that `get_config` described."""
        value = config.get("value", 0.0)
        if isinstance(value, dict):
            value = np.array(value["config"]["value"], value["config"].get("dtype"))
        return cls(value)


class Identity(Initializer):
    """Makes identity matrices times `gain`."""

    def __init__(self, gain: float = 1.0) -> None:
        self.gain = gain

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"An identity matrix has two axes, but the shape is {shape}.")
        return ops.Cast(self.gain * np.eye(*shape), DstT=dtype_or_floatx(dtype))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        return {"gain": self.gain}


class _Random(Initializer):
    _arguments: ClassVar[tuple[str, ...]] = ()  # of the config, besides the seed

    def __init__(self, seed: Any = None) -> None:
        if isinstance(seed, dict):
            seed = _configs.rebuild(seed, {"SeedGenerator": SeedGenerator}, None, "a seed")
        if not (seed is None or isinstance(seed, (numbers.Integral, SeedGenerator))):
            raise ValueError(f"`seed` must be an integer, a SeedGenerator or None, but got {seed!r}.")
        self._given_seed = seed
        self.seed = fresh_seed() if seed is None else seed

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal initializer."""
        seed: Any = self._given_seed
        seed = _configs.describe(seed, "keras.random") if isinstance(seed, SeedGenerator) else seed
        return {"seed": seed, **{name: getattr(self, name) for name in self._arguments}}


class RandomNormal(_Random):
    """Makes tensors of normal samples."""

    _arguments = ("mean", "stddev")

    def __init__(self, mean: Any = 0.0, stddev: Any = 0.05, seed: Any = None) -> None:
        super().__init__(seed)
        self.mean, self.stddev = mean, stddev

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return _random.normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(RandomNormal):
    """Makes tensors of normal samples that are within two standard deviations of the mean."""

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return _random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class RandomUniform(_Random):
    """Makes tensors of uniform samples."""

    _arguments = ("minval", "maxval")

    def __init__(self, minval: Any = -0.05, maxval: Any = 0.05, seed: Any = None) -> None:
        super().__init__(seed)
        self.minval, self.maxval = minval, maxval

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        return _random.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class Orthogonal(_Random):
    """Makes random tensors that, as matrices with the last axis for columns, are orthogonal times `gain`."""

    _arguments = ("gain",)

    def __init__(self, gain: float = 1.0, seed: Any = None) -> None:
        super().__init__(seed)
        self.gain = gain

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        dtype = dtype_or_floatx(dtype)
        wide = dtypes.float32 if dtype.size < 4 else dtype  # QR needs at least single precision
        sample = _weight_shapes.orthogonal_sample(
            shape, lambda tall: _random.normal(tall, dtype=wide, seed=self.seed)
        )
        return ops.Cast(self.gain * sample, DstT=dtype)


class VarianceScaling(_Random):
    """Makes samples whose variance is `scale` over the input units, the output units, or their mean."""

    _arguments: ClassVar[tuple[str, ...]] = ("scale", "mode", "distribution", "input_axes", "output_axes")

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: Any = None,
        input_axes: Any = None,
        output_axes: Any = None,
    ) -> None:
        _weight_shapes.check_scaling(scale, mode, distribution)
        super().__init__(seed)
        self.scale, self.mode = scale, mode
        self.distribution = "truncated_normal" if distribution.lower() == "normal" else distribution.lower()
        self.input_axes, self.output_axes = input_axes, output_axes

    def __call__(self, shape: Any, dtype: Any = None) -> Tensor:
        axes = (
            None
            if self.input_axes is None or self.output_axes is None
            else (self.input_axes, self.output_axes)
        )
        variance = self.scale / _weight_shapes.fan(shape, self.mode, axes)
        return _weight_shapes.scaled_sample(_random, self.distribution, variance, shape, dtype, self.seed)


class _Preset(VarianceScaling):
    _arguments = ("input_axes", "output_axes")
    _scaling: ClassVar[tuple[float, str, str]]

    def __init__(self, seed: Any = None, input_axes: Any = None, output_axes: Any = None) -> None:
        super().__init__(*self._scaling, seed, input_axes, output_axes)


class GlorotUniform(_Preset):
    """Makes uniform samples whose variance is 2 over the number of input and output units."""

    _scaling = 1.0, "fan_avg", "uniform"


class GlorotNormal(_Preset):
    """Makes truncated normal samples whose variance is 2 over the number of input and output units."""

    _scaling = 1.0, "fan_avg", "truncated_normal"


class HeUniform(_Preset):
    """Makes uniform samples whose variance is 2 over the number of input units."""

    _scaling = 2.0, "fan_in", "uniform"


class HeNormal(_Preset):
    """Makes truncated normal samples whose variance is 2 over the number of input units."""

    _scaling = 2.0, "fan_in", "truncated_normal"


class LecunUniform(_Preset):
    """Makes uniform samples whose variance is 1 over the number of input units."""

    _scaling = 1.0, "fan_in", "uniform"


class LecunNormal(_Preset):
    """Makes truncated normal samples whose variance is 1 over the number of input units."""

    _scaling = 1.0, "fan_in", "truncated_normal"


constant = Constant
glorot_normal = GlorotNormal
glorot_uniform = GlorotUniform
he_normal = HeNormal
he_uniform = HeUniform
identity = IdentityInitializer = Identity
lecun_normal = LecunNormal
lecun_uniform = LecunUniform
ones = Ones
orthogonal = OrthogonalInitializer = Orthogonal
random_normal = RandomNormal
random_uniform = RandomUniform
truncated_normal = TruncatedNormal
variance_scaling = VarianceScaling
zeros = Zeros


def serialize(initializer: Any) -> Any:
    """The initializer as Keras describes it in a file."""
    return _configs.describe_callable(initializer, "keras.initializers")


def deserialize(config: Any, custom_objects: dict[str, Any] | None = None) -> Any:
    """The initializer for what `serialize` gave."""
    return _configs.find_callable(config, _KNOWN, custom_objects, "an initializer")


def get(identifier: Any) -> Any:
    """The initializer for a name such as "he_normal", a description, a callable or a value. None stays."""
    return Constant(identifier) if isinstance(identifier, (np.ndarray, Tensor)) else deserialize(identifier)


__all__ = [
    "Constant",
    "GlorotNormal",
    "GlorotUniform",
    "HeNormal",
    "HeUniform",
    "Identity",
    "IdentityInitializer",
    "Initializer",
    "LecunNormal",
    "LecunUniform",
    "Ones",
    "Orthogonal",
    "OrthogonalInitializer",
    "RandomNormal",
    "RandomUniform",
    "TruncatedNormal",
    "VarianceScaling",
    "Zeros",
    "constant",
    "deserialize",
    "get",
    "glorot_normal",
    "glorot_uniform",
    "he_normal",
    "he_uniform",
    "identity",
    "lecun_normal",
    "lecun_uniform",
    "ones",
    "orthogonal",
    "random_normal",
    "random_uniform",
    "serialize",
    "truncated_normal",
    "variance_scaling",
    "zeros",
]
_KNOWN = _configs.public_callables(globals()) | {
    "normal": RandomNormal,
    "one": Ones,
    "uniform": RandomUniform,
    "zero": Zeros,
}
serve_lazily(__name__)
