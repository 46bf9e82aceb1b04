"""Layers that prepare images."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._array import cast
from tfbind._values import ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.layers._builtin import BuiltIn, rank
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._reshaping import INTERPOLATIONS
from tfbind.keras.layers._spatial import Spatial


class Rescaling(BuiltIn):
    """`inputs * scale + offset`, as floats. Each is a number, or one for each channel."""

    _passes_masks = True

    def __init__(self, scale: Any, offset: Any = 0.0, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any) -> Any:
        """The rescaled inputs."""
        x, factors = self._floats(inputs), [self.scale, self.offset]
        for at, value in enumerate(factors):
            if type(value) is not float:
                factors[at] = self._floats(value)
                if np.ndim(value) == 1 and _settings.image_data_format() == "channels_first":
                    factors[at] = ops.Reshape(factors[at], (-1, 1, 1))
        return x * factors[0] + factors[1]


def _at_least(size: Any, low: int) -> Any:
    return max(size, low) if type(size) is int else ops.Maximum(size, low)


class Resizing(Spatial, rank=2):
    """Resizes one image or a batch. To keep the aspect ratio, it can first crop or pad around the centre."""

    def __init__(
        self,
        height: int,
        width: int,
        interpolation: str = "bilinear",
        crop_to_aspect_ratio: bool = False,
        pad_to_aspect_ratio: bool = False,
        fill_mode: str = "constant",
        fill_value: float = 0.0,
        antialias: bool = False,
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())
        self._check_counts("height", "width")
        self._check_choice("interpolation", *INTERPOLATIONS, "area")
        self._check_choice("fill_mode", "constant")
        if crop_to_aspect_ratio and pad_to_aspect_ratio:
            raise self._refuse(
                "pad_to_aspect_ratio", "False with `crop_to_aspect_ratio`", pad_to_aspect_ratio
            )
        self.input_spec = InputSpec(min_ndim=3, max_ndim=4)

    def _in_proportion(self, x: Tensor) -> Tensor:
        _, height, width, _ = dims_of(x)
        pairs = (height, width * self.height // self.width), (width, height * self.width // self.height)
        if self.pad_to_aspect_ratio:
            margins = [[_at_least(fitting - size, 0) // 2] * 2 for size, fitting in pairs]
            return ops.PadV2(x, [[0, 0], *margins, [0, 0]], cast(self.fill_value, x.dtype))
        cuts = [_at_least(size - _at_least(fitting, 1), 0) for size, fitting in pairs]
        rows, columns = (slice(cut // 2, size - cut + cut // 2) for cut, (size, _) in zip(cuts, pairs))
        return x[:, rows, columns]  # type: ignore[no-any-return]

    def call(self, data: Any, training: Any = True) -> Any:  # noqa: ARG002
        """The images at the new size, in the dtype that they had."""
        from tfbind.image import resize

        x = self._channels_last(data if rank(data) == 4 else ops.ExpandDims(data, 0))
        if self.crop_to_aspect_ratio or self.pad_to_aspect_ratio:
            x = self._in_proportion(x)
        x = resize(x, (self.height, self.width), self.interpolation, antialias=self.antialias)
        if data.dtype.is_integer and x.dtype.is_floating:
            x = ops.ClipByValue(ops.Round(x), float(data.dtype.min), float(data.dtype.max))
        x = self._as_given(cast(x, data.dtype))
        return x if rank(data) == 4 else ops.Squeeze(x, squeeze_dims=(0,))
