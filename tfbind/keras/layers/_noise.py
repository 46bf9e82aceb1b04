"""Dropout and noise, which act only in training."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from tfbind._values.static import shape_of
from tfbind.keras import random
from tfbind.keras.layers._builtin import BuiltIn
from tfbind.keras.layers._spatial import Spatial

if TYPE_CHECKING:
    from typing_extensions import Self


class Dropout(BuiltIn):
    """Zeroes each element with probability `rate`, and scales the others by 1 / (1 - rate).

    The choice is shared along the axes where `noise_shape` is 1. None there is the input's own size.
    """

    _passes_masks = True

    def __init__(self, rate: float, noise_shape: Any = None, seed: int | None = None, **kwargs: Any) -> None:
        self._init(locals())
        if noise_shape is not None:
            if not isinstance(noise_shape, (list, tuple)) or not all(
                size is None or isinstance(size, int) and size > 0 for size in noise_shape
            ):
                raise self._refuse("noise_shape", "a tuple of positive integers or None", noise_shape)
            self.noise_shape: Any = tuple(noise_shape)

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        self._check_rates("rate")
        if self.rate > 0:
            self.seed_generator = random.SeedGenerator(self.seed)

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The inputs, thinned if `training`."""
        if training and self.rate > 0:
            return random.dropout(self._floats(inputs), self.rate, self.noise_shape, self.seed_generator)
        return inputs


class _SpatialDropout(Spatial, Dropout):
    def __init__(
        self,
        rate: float,
        data_format: str | None = None,
        seed: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        self._init(locals())

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        self.noise_shape = tuple(1 if axis in self._spatial_axes else None for axis in range(self.rank + 2))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again."""
        config = {**super().get_config(), "dtype": self.dtype}
        del config["trainable"]
        return config

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The layer for what `get_config` gave. Earlier versions of Keras wrote two more entries."""
        return cls(
            **{name: value for name, value in config.items() if name not in ("trainable", "noise_shape")}
        )


class SpatialDropout1D(_SpatialDropout, rank=1):
    """Dropout of whole channels of sequences."""

    def __init__(
        self, rate: float, seed: int | None = None, name: str | None = None, dtype: Any = None
    ) -> None:
        self._init(locals())


class SpatialDropout2D(_SpatialDropout, rank=2):
    """Dropout of whole channels of images."""


class SpatialDropout3D(_SpatialDropout, rank=3):
    """Dropout of whole channels of volumes."""


class GaussianNoise(BuiltIn):
    """Adds normal noise with the standard deviation `stddev`."""

    _passes_masks = True

    def __init__(self, stddev: float, seed: int | None = None, **kwargs: Any) -> None:
        self._init(locals())
        if not stddev >= 0:
            raise self._refuse("stddev", "at least 0", stddev)
        if stddev > 0:
            self.seed_generator = random.SeedGenerator(seed)

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The inputs, with noise if `training`."""
        if not training or not self.stddev:
            return inputs
        x = self._floats(inputs)
        return x + random.normal(shape_of(x), 0.0, self.stddev, x.dtype, self.seed_generator)


class GaussianDropout(BuiltIn):
    """Multiplies by normal noise of mean 1 and variance `rate / (1 - rate)`."""

    _passes_masks = True

    def __init__(self, rate: float, seed: int | None = None, **kwargs: Any) -> None:
        self._init(locals())
        self._check_rates("rate")
        if rate == 1:
            raise self._refuse("rate", "below 1", rate)
        if rate > 0:
            self.seed_generator = random.SeedGenerator(seed)

    def call(self, inputs: Any, training: Any = False) -> Any:
        """The inputs, with noise if `training`."""
        if not training or not self.rate:
            return inputs
        x, stddev = self._floats(inputs), math.sqrt(self.rate / (1 - self.rate))
        return x * random.normal(shape_of(x), 1.0, stddev, x.dtype, self.seed_generator)
