"""`image`, with v1's way of resizing, which puts no pixel centres at half coordinates."""

from __future__ import annotations

import typing as _typing
from typing import Any

import tfbind as tf
from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.compat._fallback import adapt, fall_back

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.image import *  # noqa: F403


class ResizeMethod:
    """The methods of `resize_images`."""

    BILINEAR = 0
    NEAREST_NEIGHBOR = 1
    BICUBIC = 2
    AREA = 3


def resize_bilinear(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """A batch of images at another size, by linear interpolation."""
    return ops.ResizeBilinear(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_nearest_neighbor(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """A batch of images at another size, by taking the nearest pixel."""
    return ops.ResizeNearestNeighbor(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_bicubic(
    images: Any,
    size: Any,
    align_corners: bool = False,
    name: str | None = None,
    half_pixel_centers: bool = False,
) -> Tensor:
    """A batch of images at another size, by cubic interpolation."""
    return ops.ResizeBicubic(
        images, size, align_corners=align_corners, half_pixel_centers=half_pixel_centers, name=name
    )


def resize_area(images: Any, size: Any, align_corners: bool = False, name: str | None = None) -> Tensor:
    """A batch of images at another size, by averaging over the area of each new pixel."""
    return ops.ResizeArea(images, size, align_corners=align_corners, name=name)


_RESIZERS: dict[Any, Any] = {
    **dict.fromkeys((ResizeMethod.BILINEAR, "bilinear"), resize_bilinear),
    **dict.fromkeys((ResizeMethod.NEAREST_NEIGHBOR, "nearest"), resize_nearest_neighbor),
    **dict.fromkeys((ResizeMethod.BICUBIC, "bicubic"), resize_bicubic),
    **dict.fromkeys((ResizeMethod.AREA, "area"), resize_area),
}


def resize_images(
    images: Any,
    size: Any,
    method: Any = ResizeMethod.BILINEAR,
    align_corners: bool = False,
    preserve_aspect_ratio: bool = False,
    name: str | None = None,
) -> Tensor:
    """An image, or a batch of them, at `size`. If it has that size already, it keeps its dtype."""
    images, size = tf.convert_to_tensor(images), tf.convert_to_tensor(size, tf.int32)
    if method not in _RESIZERS:
        raise ValueError(f"`method` must be a ResizeMethod, but got {method!r}.")
    if images.ndim not in (3, 4) or not size.shape.is_compatible_with([2]):
        raise ValueError(
            f"Images of rank 3 or 4 and two sizes are needed, but got {images.shape} and {size.shape}."
        )
    batch = images if images.ndim == 4 else images[None]
    known, present = tf.get_static_value(size), batch._dims[1:3]
    if preserve_aspect_ratio:
        static = known is not None and None not in present
        sides = tf.cast(present if static else tf.shape(batch)[1:3], tf.float32)
        size = tf.cast(tf.round(sides * tf.reduce_min(tf.cast(size, tf.float32) / sides)), tf.int32)
        known = tf.get_static_value(size)
    if known is not None and tuple(known) == present:
        return images
    resized = _RESIZERS[method](batch, size, align_corners, name)
    return resized if images.ndim == 4 else resized[0]


resize = resize_images
crop_and_resize = adapt(
    "image.crop_and_resize",
    "image boxes box_ind>box_indices=None crop_size=None method='bilinear' extrapolation_value=0 "
    "name=None box_indices=None",
)
extract_image_patches = adapt(
    "image.extract_patches",
    "images ksizes>sizes=None strides=None rates=None padding=None name=None sizes=None",
)

_RENAMED = {
    "resize_image_with_crop_or_pad": "image.resize_with_crop_or_pad",
    "transpose_image": "image.transpose",
}
_UNLIKE = ("draw_bounding_boxes", "extract_glimpse", "sample_distorted_bounding_box")
fall_back(__name__, "tfbind.image", _RENAMED, unlike=_UNLIKE)
