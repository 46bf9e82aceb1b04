"""Pooling over windows, and over whole inputs."""

from __future__ import annotations

from typing import Any

from tfbind._array import cast
from tfbind._values import ops
from tfbind.keras.layers._builtin import as_mask
from tfbind.keras.layers._spatial import Spatial


class _Pooling(Spatial):
    _op: str

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        self._check_choice("padding", "valid", "same")
        self.pool_size = self._per_axis("pool_size", given["pool_size"])
        self.strides = (
            self.pool_size if given["strides"] is None else self._per_axis("strides", given["strides"])
        )
        self._pool = getattr(ops, self._op + "3D" * (self.rank == 3))
        self._attrs = {
            "ksize": self._op_sizes(self.pool_size),
            "strides": self._op_sizes(self.strides),
            "padding": self.padding.upper(),
        }

    def build(self, input_shape: Any) -> None:
        """Check that the window fits. As in Keras, missing it by at most a stride gives an empty result."""
        sizes = zip((input_shape[axis] for axis in self._spatial_axes), self.pool_size, self.strides)
        if (
            input_shape
            and self.padding == "valid"
            and any(n is not None and n < span - step for n, span, step in sizes)
        ):
            self._check_fit(input_shape, self.pool_size)

    def call(self, inputs: Any) -> Any:
        """One value for each window and channel."""
        x = self._channels_last(inputs)
        if self.rank == 1:
            x = ops.Squeeze(self._pool(ops.ExpandDims(x, 1), **self._attrs), squeeze_dims=(1,))
        else:
            x = self._pool(x, **self._attrs)
        return self._as_given(x)


class _MaxPooling(_Pooling):
    _op = "MaxPool"

    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())


class _AveragePooling(_Pooling):
    _op = "AvgPool"

    def __init__(
        self,
        pool_size: Any,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._init(locals())


class _GlobalPooling(Spatial):
    def __init__(self, data_format: str | None = None, keepdims: bool = False, **kwargs: Any) -> None:
        self._init(locals())
        self._reduced = self._spatial_axes


class _GlobalMaxPooling(_GlobalPooling):
    def call(self, inputs: Any) -> Any:
        """The largest value of each channel."""
        return ops.Max(inputs, self._reduced, keep_dims=bool(self.keepdims))


class _GlobalAveragePooling(_GlobalPooling):
    def call(self, inputs: Any) -> Any:
        """The mean of each channel."""
        return ops.Mean(self._floats(inputs), self._reduced, keep_dims=bool(self.keepdims))


class GlobalAveragePooling1D(_GlobalAveragePooling, rank=1):
    """The mean over the steps of each sequence that are not masked."""

    def call(self, inputs: Any, mask: Any = None) -> Any:
        """The mean of each channel."""
        if mask is None:
            return super().call(inputs)
        x, keep = self._floats(inputs), bool(self.keepdims)
        mask = ops.ExpandDims(as_mask(mask), 1 if self._first else 2)
        total = ops.Sum(ops.SelectV2(mask, x, 0.0), self._reduced, keep_dims=keep)
        return total / ops.Sum(cast(mask, x.dtype), self._reduced, keep_dims=keep)

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:  # noqa: ARG002
        """None: the steps are gone."""
        return None


class GlobalAveragePooling2D(_GlobalAveragePooling, rank=2):
    """The mean over the spatial axes of images."""


class GlobalAveragePooling3D(_GlobalAveragePooling, rank=3):
    """The mean over the spatial axes of volumes."""


class GlobalMaxPooling1D(_GlobalMaxPooling, rank=1):
    """The maximum over the spatial axis of sequences."""


class GlobalMaxPooling2D(_GlobalMaxPooling, rank=2):
    """The maximum over the spatial axes of images."""


class GlobalMaxPooling3D(_GlobalMaxPooling, rank=3):
    """The maximum over the spatial axes of volumes."""


class MaxPooling1D(_MaxPooling, rank=1):
    """The maximum of each window of sequences. `strides` is `pool_size` by default."""


class MaxPooling2D(_MaxPooling, rank=2):
    """The maximum of each window of images. `strides` is `pool_size` by default."""


class MaxPooling3D(_MaxPooling, rank=3):
    """The maximum of each window of volumes. `strides` is `pool_size` by default."""


class AveragePooling1D(_AveragePooling, rank=1):
    """The mean of each window of sequences. `strides` is `pool_size` by default."""


class AveragePooling2D(_AveragePooling, rank=2):
    """The mean of each window of images. `strides` is `pool_size` by default."""


class AveragePooling3D(_AveragePooling, rank=3):
    """The mean of each window of volumes. `strides` is `pool_size` by default."""
