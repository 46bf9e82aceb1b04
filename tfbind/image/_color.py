"""Colour spaces, and adjustments of intensity and colour. Channels are on the last axis."""

from __future__ import annotations

from typing import Any

from tfbind._array._casting import cast_tensor as cast
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.image._common import at_least, number
from tfbind.image._dtypes import convert_image_dtype, in_floats

# One row per channel of the result.
_LUMA = [[0.2989, 0.5870, 0.1140]]
_TO_YIQ = [[0.299, 0.587, 0.114], [0.59590059, -0.27455667, -0.32134392], [0.2115, -0.52273617, 0.31119955]]
_FROM_YIQ = [[1, 0.95598634, 0.6208248], [1, -0.27201283, -0.64720424], [1, -1.10674021, 1.70423049]]
_TO_YUV = [
    [0.299, 0.587, 0.114],
    [-0.14714119, -0.28886916, 0.43601035],
    [0.61497538, -0.51496512, -0.10001026],
]
_FROM_YUV = [[1, 0, 1.13988303], [1, -0.394642334, -0.58062185], [1, 2.03206185, 0]]


def _mixed(images: Any, rows: list[Any]) -> Tensor:
    images = convert_to_tensor(images)
    if images._dims == ():
        raise ValueError("The images need a last axis of three channels, but are a scalar.")
    shape = shape_of(images)
    pixels = ops.Reshape(images, (-1, 3) if images._dims is None else [-1, images._dims[-1] or shape[-1]])
    mixed = ops.MatMul(pixels, [list(column) for column in zip(*rows)])
    if isinstance(shape, tuple):
        return ops.Reshape(mixed, (*shape[:-1], len(rows)))
    result = ops.Reshape(mixed, ops.ConcatV2([shape[:-1], (len(rows),)], 0))
    result.set_shape(images.shape[:-1].concatenate([len(rows)]))
    return result


def rgb_to_grayscale(images: Any, name: str | None = None) -> Tensor:
    """The luma of RGB images, as one channel of the same dtype."""
    images = convert_to_tensor(images)
    return convert_image_dtype(
        _mixed(convert_image_dtype(images, dtypes.float32), _LUMA), images.dtype, name=name
    )


def grayscale_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The one channel of each pixel, three times."""
    images = convert_to_tensor(images)
    dims = images._dims
    if dims is not None and (len(dims) < 2 or dims[-1] not in (1, None)):
        raise ValueError(f"Grayscale images end in one channel, but got shape {images.shape}.")
    return ops.Pack([ops.Squeeze(images, squeeze_dims=(-1,))] * 3, axis=-1, name=name)


def rgb_to_hsv(images: Any, name: str | None = None) -> Tensor:
    """Hue, saturation and value, each from 0 to 1, of float RGB images."""
    return ops.RGBToHSV(images, name=name)


def hsv_to_rgb(images: Any, name: str | None = None) -> Tensor:
    """The inverse of `rgb_to_hsv`."""
    return ops.HSVToRGB(images, name=name)


def rgb_to_yiq(images: Any) -> Tensor:
    """Float RGB images in the YIQ space."""
    return _mixed(images, _TO_YIQ)


def yiq_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yiq`."""
    return _mixed(images, _FROM_YIQ)


def rgb_to_yuv(images: Any) -> Tensor:
    """Float RGB images in the YUV space."""
    return _mixed(images, _TO_YUV)


def yuv_to_rgb(images: Any) -> Tensor:
    """The inverse of `rgb_to_yuv`."""
    return _mixed(images, _FROM_YUV)


def adjust_brightness(image: Any, delta: Any) -> Tensor:
    """`image` plus `delta`, which is on the scale of 0 to 1 whatever the dtype."""
    floats, dtype = in_floats(image, takes_float64=True)
    return convert_image_dtype(ops.AddV2(floats, cast(delta, floats.dtype)), dtype, saturate=True)


def adjust_contrast(images: Any, contrast_factor: Any) -> Tensor:
    """Each channel of each image, stretched about its mean by `contrast_factor`."""
    floats, dtype = in_floats(images)
    return convert_image_dtype(ops.AdjustContrastv2(floats, contrast_factor), dtype, saturate=True)


def adjust_gamma(image: Any, gamma: Any = 1, gain: Any = 1) -> Tensor:
    """gain * image ** gamma, on the scale of 0 to 1."""
    floats, dtype = in_floats(image, takes_float64=True)
    at_least(gamma, 0, "gamma")
    if dtype is dtypes.float64:  # as for every other dtype, the two may be float32 tensors
        gamma, gain = cast(gamma, dtype), cast(gain, dtype)
    return convert_image_dtype(ops.Mul(gain, ops.Pow(floats, gamma)), dtype, saturate=True)


def adjust_hue(image: Any, delta: Any, name: str | None = None) -> Tensor:
    """RGB images with the hue turned by `delta` of a circle, which is between -1 and 1."""
    known = number(delta)
    if not isinstance(known, Tensor) and not -1 <= known <= 1:
        raise ValueError(f"`delta` must be between -1 and 1, but is {known}.")
    floats, dtype = in_floats(image)
    return convert_image_dtype(ops.AdjustHue(floats, delta, name=name), dtype)


def adjust_saturation(image: Any, saturation_factor: Any, name: str | None = None) -> Tensor:
    """RGB images with the saturation multiplied by `saturation_factor`."""
    floats, dtype = in_floats(image)
    return convert_image_dtype(ops.AdjustSaturation(floats, saturation_factor, name=name), dtype)


def adjust_jpeg_quality(
    image: Any, jpeg_quality: Any, dct_method: str = "", name: str | None = None
) -> Tensor:
    """One image as it comes back from a JPEG of this quality, 0 to 100."""
    image = convert_to_tensor(image)
    encoded = ops.EncodeJpegVariableQuality(
        convert_image_dtype(image, dtypes.uint8, saturate=True), jpeg_quality
    )
    channels = image._dims[-1] if image._dims else None
    decoded = ops.DecodeJpeg(encoded, channels=channels, dct_method=dct_method, name=name)
    return convert_image_dtype(decoded, image.dtype, saturate=True)


def per_image_standardization(image: Any) -> Tensor:
    """Each image in float32 with mean 0 and deviation 1. The divisor is at least 1 / sqrt(its size)."""
    image = cast(image, dtypes.float32)
    dims = image._dims
    if dims is not None and (len(dims) < 3 or 0 in dims[-3:]):
        raise ValueError(
            f"Images end in [height, width, channels], none of them zero, but got {image.shape}."
        )
    axes = (-3, -2, -1)
    centered = image - ops.Mean(image, axes, keep_dims=True)
    deviation = ops.Sqrt(ops.Mean(ops.Square(centered), axes, keep_dims=True))
    floor = ops.Rsqrt(ops.Cast(ops.Prod(shape_of(image)[-3:], 0), DstT=dtypes.float32))
    return ops.RealDiv(centered, ops.Maximum(deviation, floor))
