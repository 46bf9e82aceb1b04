"""Layers that move, pad, crop and repeat values."""

from __future__ import annotations

import functools
import math
import numbers
import operator
from typing import Any

from tfbind._values import ops
from tfbind._values.static import dims_of
from tfbind.keras import _settings
from tfbind.keras.layers._builtin import BuiltIn, rank, reshaped
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._spatial import Spatial

INTERPOLATIONS = ("bilinear", "nearest", "bicubic", "lanczos3", "lanczos5")


class Flatten(BuiltIn):
    """Makes each sample a vector. Channels that come first are moved last before that."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        data_format = data_format or _settings.image_data_format()
        self._init(locals())
        self._check_choice("data_format", "channels_last", "channels_first")
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Any:
        """The inputs in the shape (batch, size)."""
        if self.data_format == "channels_first" and rank(inputs) > 2:
            inputs = ops.Transpose(inputs, (0, *range(2, rank(inputs)), 1))
        dims = inputs._dims
        if dims is None:
            return ops.Reshape(inputs, [ops.Shape(inputs)[0], -1])
        if None not in dims[1:] and 0 not in dims:
            return ops.Reshape(inputs, (-1, math.prod(dims[1:])))
        batch, *sizes = dims_of(inputs)
        return reshaped(inputs, [batch, functools.reduce(operator.mul, sizes, 1)])


class Reshape(BuiltIn):
    """Gives each sample the shape `target_shape`, in which one size may be -1."""

    def __init__(self, target_shape: Any, **kwargs: Any) -> None:
        self._init(locals())
        sizes = list(target_shape)
        if (
            not all(isinstance(size, numbers.Integral) and int(size) >= -1 for size in sizes)
            or sizes.count(-1) > 1
        ):
            raise self._refuse("target_shape", "integers, of which at most one is -1", target_shape)
        self.target_shape = tuple(map(int, sizes))

    def call(self, inputs: Any) -> Any:
        """The reshaped inputs."""
        dims, target = inputs._dims, self.target_shape
        if dims is not None and None not in dims[1:]:
            size, given = math.prod(dims[1:]), abs(math.prod(target))
            if -1 in target and given:
                target = tuple(size // given if each == -1 else each for each in target)
            if math.prod(target) != size:
                raise ValueError(
                    f"Expected samples that fit the shape {self.target_shape}, but they have {size} values."
                )
        return reshaped(
            inputs, [ops.Shape(inputs)[0] if dims is None or dims[0] is None else dims[0], *target]
        )


class Permute(BuiltIn):
    """Reorders the axes of each sample, which are counted from 1."""

    def __init__(self, dims: Any, **kwargs: Any) -> None:
        dims = tuple(dims)
        self._init(locals())
        if sorted(dims) != list(range(1, len(dims) + 1)):
            raise self._refuse("dims", f"the numbers 1 to {len(dims)} in any order", dims)
        self.input_spec = InputSpec(ndim=len(dims) + 1)

    def call(self, inputs: Any) -> Any:
        """The transposed inputs."""
        return ops.Transpose(inputs, (0, *self.dims))


class RepeatVector(BuiltIn):
    """Makes a sequence of `n` equal steps of each vector."""

    def __init__(self, n: int, **kwargs: Any) -> None:
        self._init(locals())
        self._check_counts("n")
        self.input_spec = InputSpec(ndim=2)

    def call(self, inputs: Any) -> Any:
        """The sequences, of shape (batch, n, size)."""
        return ops.Tile(ops.ExpandDims(inputs, 1), (1, self.n, 1))


class _WithMargins(Spatial):
    def _margins(self, name: str, value: Any) -> Any:
        """Note the amounts before and after every axis, and give the form of `value` for the config."""
        if self.rank == 1:
            pairs = [value]
        else:
            pairs = list(value) if hasattr(value, "__iter__") else [value] * self.rank
        if len(pairs) != self.rank:
            raise self._refuse(name, f"an integer, or {self.rank} integers or pairs", value)
        amounts = tuple(self._per_axis(name, pair, least=0, count=2) for pair in pairs)
        self._amounts = ((0, 0), (0, 0), *amounts) if self._first else ((0, 0), *amounts, (0, 0))
        return amounts[0] if self.rank == 1 else amounts


class _ZeroPadding(_WithMargins):
    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        self.padding = self._margins("padding", given["padding"])

    def call(self, inputs: Any) -> Any:
        """The padded inputs."""
        return ops.Pad(inputs, self._amounts)


class _Cropping(_WithMargins):
    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        self.cropping = self._margins("cropping", given["cropping"])

    def call(self, inputs: Any) -> Any:
        """The cropped inputs."""
        if any(
            size is not None and sum(pair) >= max(size, 1)
            for size, pair in zip(inputs._dims or (), self._amounts)
        ):
            raise ValueError(
                f"Expected spatial sizes that leave something after `cropping`, {self.cropping}."
            )
        return inputs[tuple(slice(before, -after or None) for before, after in self._amounts)]


class _UpSampling(Spatial):
    def call(self, inputs: Any) -> Any:
        """The enlarged inputs."""
        for axis, times in zip(self._spatial_axes, self.size if self.rank > 1 else [self.size]):
            sizes = dims_of(inputs)
            sizes[axis] *= times
            inputs = reshaped(ops.Pack([inputs] * times, axis=axis + 1), sizes)
        return inputs


class ZeroPadding1D(_ZeroPadding, rank=1):
    """Adds zeros at both ends of sequences: one amount for both, or (before, after)."""

    def __init__(self, padding: Any = 1, data_format: str | None = None, **kwargs: Any) -> None:
        self._init(locals())


class ZeroPadding2D(_ZeroPadding, rank=2):
    """Adds zeros around images: one amount, one for each axis, or (before, after) for each."""

    def __init__(self, padding: Any = (1, 1), data_format: str | None = None, **kwargs: Any) -> None:
        self._init(locals())


class ZeroPadding3D(_ZeroPadding, rank=3):
    """Adds zeros around volumes: one amount, one for each axis, or (before, after) for each."""

    def __init__(
        self, padding: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None, **kwargs: Any
    ) -> None:
        self._init(locals())


class Cropping1D(_Cropping, rank=1):
    """Cuts steps off both ends of sequences: one amount for both, or (before, after)."""

    def __init__(self, cropping: Any = (1, 1), **kwargs: Any) -> None:
        self._init(locals())


class Cropping2D(_Cropping, rank=2):
    """Cuts the edges off images: one amount, one for each axis, or (before, after) for each."""

    def __init__(
        self, cropping: Any = ((0, 0), (0, 0)), data_format: str | None = None, **kwargs: Any
    ) -> None:
        self._init(locals())


class Cropping3D(_Cropping, rank=3):
    """Cuts the edges off volumes: one amount, one for each axis, or (before, after) for each."""

    def __init__(
        self, cropping: Any = ((1, 1), (1, 1), (1, 1)), data_format: str | None = None, **kwargs: Any
    ) -> None:
        self._init(locals())


class UpSampling1D(_UpSampling, rank=1):
    """Repeats each step of sequences `size` times."""

    def __init__(self, size: int = 2, **kwargs: Any) -> None:
        self._init(locals())
        self._check_counts("size")


class UpSampling2D(_UpSampling, rank=2):
    """Enlarges images by the factors `size`, by repeating pixels or by another `interpolation`."""

    def __init__(
        self,
        size: Any = (2, 2),
        data_format: str | None = None,
        interpolation: str = "nearest",
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        self.size = self._per_axis("size", size)
        self._check_choice("interpolation", *INTERPOLATIONS)

    def call(self, inputs: Any) -> Any:
        """The enlarged images."""
        if self.interpolation == "nearest":
            return super().call(inputs)
        from tfbind.image import resize

        x = self._channels_last(inputs)
        sizes = [size * times for size, times in zip(dims_of(x)[1:3], self.size)]
        return self._as_given(self._floats(resize(x, sizes, self.interpolation)))


class UpSampling3D(_UpSampling, rank=3):
    """Enlarges volumes by the factors `size`, by repeating values."""

    def __init__(self, size: Any = (2, 2, 2), data_format: str | None = None, **kwargs: Any) -> None:
        self._init(locals())
        self.size = self._per_axis("size", size)
