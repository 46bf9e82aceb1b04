"""Measures of images: similarity, variation and edges."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfbind._array._casting import cast_tensor as cast
from tfbind._array._checks import asserted
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.image._common import number, size_of, smaller
from tfbind.image._dtypes import convert_image_dtype

_SCALE_WEIGHTS = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333)
_UNIT = (1, 1, 1, 1)


def _batch(image: Any) -> Tensor:
    image = convert_to_tensor(image)
    if image.ndim != 4:
        raise ValueError(f"`image` must be [batch, height, width, channels], but has shape {image.shape}.")
    return image


def image_gradients(image: Any) -> tuple[Tensor, Tensor]:
    """The step from each pixel of a batch to the next one down and to the right; zero at the far edge."""
    image = _batch(image)
    down, right = image[:, 1:] - image[:, :-1], image[:, :, 1:] - image[:, :, :-1]
    return ops.Pad(down, [[0, 0], [0, 1], [0, 0], [0, 0]]), ops.Pad(right, [[0, 0], [0, 0], [0, 1], [0, 0]])


def sobel_edges(image: Any) -> Tensor:
    """The vertical and horizontal Sobel responses of a float batch, on a new last axis."""
    image = _batch(image)
    sizes = dims_of(image)
    vertical = np.outer([-1, 0, 1], [1, 2, 1])
    pair = convert_to_tensor(np.stack([vertical, vertical.T], -1)[:, :, None].tolist(), image.dtype)
    framed = ops.MirrorPad(image, [[0, 0], [1, 1], [1, 1], [0, 0]], mode="REFLECT")
    edges = ops.DepthwiseConv2dNative(
        framed, ops.Tile(pair, (1, 1, sizes[3], 1)), strides=_UNIT, padding="VALID"
    )
    return ops.Reshape(edges, (*sizes, 2))


def total_variation(images: Any, name: str | None = None) -> Tensor:
    """For one image or each of a batch, the sum of the absolute steps between neighbouring pixels."""
    images = convert_to_tensor(images)
    if images.ndim not in (3, 4):
        raise ValueError(f"`images` must have 3 or 4 axes, but has shape {images.shape}.")
    steps = images[..., 1:, :, :] - images[..., :-1, :, :], images[..., 1:, :] - images[..., :-1, :]
    return ops.AddV2(*(ops.Sum(ops.Abs(step), (-3, -2, -1)) for step in steps), name=name)


def _comparable(a: Any, b: Any, max_val: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Two images and the range of their values, all in float32."""
    a, b = convert_to_tensor(a), convert_to_tensor(b)
    a32, b32, peak = (convert_image_dtype(x, dtypes.float32) for x in (a, b, cast(max_val, a.dtype)))
    return a32, b32, peak


def _if_paired(value: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """`value`, once `a` and `b` are found to end in the same three sizes."""
    too_few = any(x.ndim is not None and x.ndim < 3 for x in (a, b))
    if too_few or (a._dims and b._dims and not a.shape[-3:].is_compatible_with(b.shape[-3:])):
        raise ValueError(
            f"The images must end in one [height, width, channels], but got {a.shape} and {b.shape}."
        )
    if all(x._dims and None not in x._dims[-3:] for x in (a, b)):
        return value
    alike = ops.All(ops.Equal(ops.Shape(a)[-3:], ops.Shape(b)[-3:]), 0)
    return asserted(value, alike, "The images must end in one [height, width, channels].")


def psnr(a: Any, b: Any, max_val: Any, name: str | None = None) -> Tensor:
    """The peak signal-to-noise ratio of each pair of images in decibels, where `max_val` is their range."""
    a, b, peak = _comparable(a, b, max_val)
    error = ops.Mean(ops.SquaredDifference(a, b), (-3, -2, -1))
    error = _if_paired(error, a, b)
    return ops.Sub(ops.Log(peak) * (20 / math.log(10)), ops.Log(error) * (10 / math.log(10)), name=name)


def _per_image(x: Tensor, function: Any) -> Tensor:
    """`function` of a 4-D batch, for images with any number of leading axes."""
    if x.ndim == 4:
        return function(x)
    if x.ndim is None:
        shape = ops.Shape(x)
        y = function(ops.Reshape(x, [-1, shape[-3], shape[-2], shape[-1]]))
        return ops.Reshape(y, ops.ConcatV2([shape[:-3], ops.Shape(y)[1:]], 0))
    sizes = dims_of(x)
    y = function(ops.Reshape(x, (-1, *sizes[-3:])))
    return ops.Reshape(y, (*sizes[:-3], *dims_of(y)[1:]))


def _window(size: Any, sigma: Any, channels: Any) -> Tensor:
    """A Gaussian filter that sums to one, for each channel."""
    offsets = cast(ops.Range(0, size, 1), dtypes.float32) - cast(size - 1, dtypes.float32) / 2.0
    exponents = ops.Square(offsets) * (-0.5 / ops.Square(cast(sigma, dtypes.float32)))
    weights = ops.Softmax(ops.Reshape(ops.ExpandDims(exponents, 1) + exponents, (1, -1)))
    return ops.Tile(ops.Reshape(weights, (size, size, 1, 1)), (1, 1, channels, 1))


def _similarity(
    x: Tensor, y: Tensor, peak: Tensor, size: Any, sigma: Any, k1: Any, k2: Any
) -> tuple[Tensor, Tensor]:
    """Per window and channel: the likeness of the means, and that of contrast and structure."""
    size = number(size)
    message = f"Images of shape {x.shape} are smaller than the filter. Lower `filter_size`, which is {size}."
    x = asserted(x, smaller(*size_of(x)) >= size, message)
    window = _window(size, sigma, x._dims[-1] if x._dims and x._dims[-1] else shape_of(x)[-1])

    def mean(z: Tensor) -> Tensor:
        return _per_image(z, lambda z: ops.DepthwiseConv2dNative(z, window, strides=_UNIT, padding="VALID"))

    c1, c2 = ops.Square(peak * k1), ops.Square(peak * k2)
    mean_x, mean_y = mean(x), mean(y)
    cross, squares = mean_x * mean_y * 2.0, ops.Square(mean_x) + ops.Square(mean_y)
    covariance, variances = mean(x * y) * 2.0 - cross, mean(ops.Square(x) + ops.Square(y)) - squares
    return (cross + c1) / (squares + c1), (covariance + c2) / (variances + c2)


def ssim(
    img1: Any,
    img2: Any,
    max_val: Any,
    filter_size: Any = 11,
    filter_sigma: Any = 1.5,
    k1: Any = 0.01,
    k2: Any = 0.03,
    return_index_map: bool = False,
) -> Tensor:
    """The structural similarity (Wang et al., 2004) of each pair of images, or of each of their windows."""
    x, y, peak = _comparable(img1, img2, max_val)
    x = _if_paired(x, x, y)
    luminance, structure = _similarity(x, y, peak, filter_size, filter_sigma, k1, k2)
    return ops.Mean(luminance * structure, -1 if return_index_map else (-3, -2, -1))


def _halved(batch: Tensor) -> Tensor:
    height, width = size_of(batch)
    even = ops.MirrorPad(batch, [[0, 0], [0, height % 2], [0, width % 2], [0, 0]], mode="SYMMETRIC")
    return ops.AvgPool(even, ksize=(1, 2, 2, 1), strides=(1, 2, 2, 1), padding="VALID")


def ssim_multiscale(
    img1: Any,
    img2: Any,
    max_val: Any,
    power_factors: Any = _SCALE_WEIGHTS,
    filter_size: Any = 11,
    filter_sigma: Any = 1.5,
    k1: Any = 0.01,
    k2: Any = 0.03,
) -> Tensor:
    """Structural similarity over one scale per power factor, each half the size of the one before."""
    x, y, peak = _comparable(img1, img2, max_val)
    x = _if_paired(x, x, y)
    terms = []
    for scale in range(len(power_factors)):
        if scale:
            x, y = _per_image(x, _halved), _per_image(y, _halved)
        luminance, structure = _similarity(x, y, peak, filter_size, filter_sigma, k1, k2)
        likeness = luminance * structure if scale == len(power_factors) - 1 else structure
        terms.append(ops.Relu(ops.Mean(likeness, (-3, -2))))
    return ops.Mean(ops.Prod(ops.Pow(ops.Pack(terms, axis=-1), power_factors), -1), -1)
