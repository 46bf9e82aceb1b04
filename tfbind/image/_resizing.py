"""Resampling images to another size."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.image._common import as_float, as_int, at_least, larger, one_or_batch, size_of, smaller
from tfbind.image._geometry import pad_to_bounding_box


class ResizeMethod:
    """The values of `method` in `resize`."""

    AREA = "area"
    BICUBIC = "bicubic"
    BILINEAR = "bilinear"
    GAUSSIAN = "gaussian"
    LANCZOS3 = "lanczos3"
    LANCZOS5 = "lanczos5"
    MITCHELLCUBIC = "mitchellcubic"
    NEAREST_NEIGHBOR = "nearest"


_KERNELS = {
    "bilinear": "triangle",
    "bicubic": "keyscubic",
    **{name: name for name in ("gaussian", "lanczos3", "lanczos5", "mitchellcubic")},
}


def _height_and_width(size: Any) -> tuple[Any, Any]:
    if type(size) in (tuple, list) and len(size) == 2 and type(size[0]) is type(size[1]) is int:
        return size[0], size[1]
    try:
        vector = convert_to_tensor(size, dtypes.int32)
        vector.set_shape([2])
    except (TypeError, ValueError):
        raise ValueError(
            f"`size` must be two int32 values, the height and the width, but is {size!r}."
        ) from None
    known = static_value(vector)
    if known is not None:
        return int(known[0]), int(known[1])
    height, width = size if isinstance(size, (tuple, list)) else (None, None)
    return height if type(height) is int else vector[0], width if type(width) is int else vector[1]


def _rounded(size: Any) -> Any:
    return as_int(ops.Round(size) if isinstance(size, Tensor) else round(size))


def _resampled(
    batch: Tensor, size: tuple[Any, Any], method: str, antialias: bool, name: str | None
) -> Tensor:
    if method == "bilinear" and not antialias:
        return ops.ResizeBilinear(batch, size, half_pixel_centers=True, name=name)
    if method == "bicubic" and not antialias:
        return ops.ResizeBicubic(batch, size, half_pixel_centers=True, name=name)
    if method == "nearest":
        return ops.ResizeNearestNeighbor(batch, size, half_pixel_centers=True, name=name)
    if method == "area":
        return ops.ResizeArea(batch, size, name=name)
    if method not in _KERNELS:
        raise ValueError(f"`method` must be one of {['area', 'nearest', *_KERNELS]}, but is {method!r}.")
    scale = [as_float(new) / as_float(old) for new, old in zip(size, size_of(one_or_batch(batch)))]
    return ops.ScaleAndTranslate(
        batch, size, scale, (0, 0), kernel_type=_KERNELS[method], antialias=antialias, name=name
    )


def resize(
    images: Any,
    size: Any,
    method: str = ResizeMethod.BILINEAR,
    preserve_aspect_ratio: bool = False,
    antialias: bool = False,
    name: str | None = None,
) -> Tensor:
    """One image or a batch at `size`, [height, width]. The result is float32, except for "nearest".

    With `preserve_aspect_ratio` it is the largest image of the same proportions that fits in `size`.
    `antialias` widens the filter when shrinking; "area" always does that, and "nearest" never.
    """
    images = convert_to_tensor(images)
    dims = images._dims
    if dims is None or len(dims) not in (3, 4):
        raise ValueError(
            f"`images` must be known to have 3 or 4 axes, but has shape {images.shape}. After decode_image, "
            "pass it expand_animations=False or call set_shape."
        )
    height, width = _height_and_width(size)
    if preserve_aspect_ratio:
        old_height, old_width = map(as_float, size_of(one_or_batch(images)))
        scale = smaller(as_float(height) / old_height, as_float(width) / old_width)
        height, width = _rounded(scale * old_height), _rounded(scale * old_width)
    if len(dims) == 4:
        result = _resampled(images, (height, width), method, antialias, name)
    else:
        batch = _resampled(ops.ExpandDims(images, 0), (height, width), method, antialias, None)
        result = ops.Squeeze(batch, squeeze_dims=(0,), name=name)
    if result._dims is None or None in result._dims:
        result.set_shape([*dims[:-3], *(n if type(n) is int else None for n in (height, width)), dims[-1]])
    return result


def resize_with_pad(
    image: Any,
    target_height: Any,
    target_width: Any,
    method: str = ResizeMethod.BILINEAR,
    antialias: bool = False,
) -> Tensor:
    """`image` resized in proportion to fit the target size, and centred in zeros of that size."""
    image = one_or_batch(image)
    target = at_least(target_height, 1, "target_height"), at_least(target_width, 1, "target_width")
    old, new = list(map(as_float, size_of(image))), list(map(as_float, target))
    ratio = larger(old[0] / new[0], old[1] / new[1])
    exact = [size / ratio for size in old]
    top, left = (larger(as_int((whole - part) / as_float(2)), 0) for whole, part in zip(new, exact))
    resized = resize(image, [as_int(size) for size in exact], method, antialias=antialias)
    return pad_to_bounding_box(resized, top, left, *target)


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_indices: Any,
    crop_size: Any,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
    name: str | None = None,
) -> Tensor:
    """Each box, [top, left, bottom, right] from 0 to 1, of the image at its index, at `crop_size`."""
    return ops.CropAndResize(
        image,
        boxes,
        box_indices,
        crop_size,
        method=method,
        extrapolation_value=extrapolation_value,
        name=name,
    )
