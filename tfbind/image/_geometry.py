"""Flipping, turning, cropping and padding one image or a batch."""

from __future__ import annotations

from typing import Any

from tfbind._array._casting import cast_tensor as cast
from tfbind._array._checks import asserted
from tfbind._native import errors
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.image._common import as_int, at_least, larger, number, one_or_batch, size_of, smaller


def flip_left_right(image: Any) -> Tensor:
    """`image` mirrored along its width."""
    return ops.ReverseV2(one_or_batch(image), (-2,))


def flip_up_down(image: Any) -> Tensor:
    """`image` mirrored along its height."""
    return ops.ReverseV2(one_or_batch(image), (-3,))


def transpose(image: Any, name: str | None = None) -> Tensor:
    """`image` with its height and width exchanged."""
    image = one_or_batch(image)
    return ops.Transpose(image, (1, 0, 2) if len(image._dims) == 3 else (0, 2, 1, 3), name=name)


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """`image` turned counter-clockwise by `k` right angles."""
    image, k = one_or_batch(image), number(k) % 4
    if not isinstance(k, Tensor):
        if k not in (0, 1, 2, 3):
            raise TypeError(f"`k` must be a whole number, but leaves {k} of a turn.")
        mirrored = ops.ReverseV2(image, ((), (-2,), (-3, -2), (-3,))[int(k)], name=name) if k else image
        return transpose(mirrored, name) if k % 2 else mirrored
    lead = len(image._dims) - 3
    mirrored = ops.Reverse(image, [False] * lead + [k >= 2, (k >= 1) & (k <= 2), False])
    odd = as_int(k % 2)
    turned = ops.Transpose(mirrored, [0] * lead + [lead + odd, lead + 1 - odd, lead + 2], name=name)
    turned.set_shape([*image._dims[:lead], None, None, image._dims[-1]])
    return turned


def _sized(result: Tensor, image: Tensor, height: Any, width: Any) -> Tensor:
    """`result`, told what is known of its shape."""
    if result._dims is None or None in result._dims:
        sizes = [None if isinstance(size, Tensor) else size for size in (height, width)]
        result.set_shape([*image._dims[:-3], *sizes, image._dims[-1]])
    return result


def _cropped(image: Tensor, top: Any, left: Any, height: Any, width: Any) -> Tensor:
    lead = len(image._dims) - 3
    result = ops.Slice(image, (0,) * lead + (top, left, 0), (-1,) * lead + (height, width, -1))
    return _sized(result, image, height, width)


def _padded(image: Tensor, top: Any, left: Any, height: Any, width: Any) -> Tensor:
    old_height, old_width = size_of(image)
    margins = [[top, height - top - old_height], [left, width - left - old_width], [0, 0]]
    return _sized(ops.Pad(image, [[0, 0]] * (len(image._dims) - 3) + margins), image, height, width)


def _box(given: tuple[Any, ...]) -> list[Any]:
    """The offsets and the size of a box, as numbers where they are known."""
    names = ("offset_height", "offset_width", "target_height", "target_width")
    try:
        return [at_least(value, lowest, name) for value, lowest, name in zip(given, (0, 0, 1, 1), names)]
    except ValueError as error:
        raise _refusal(given, str(error)) from None


def _refusal(given: tuple[Any, ...], message: str) -> Exception:
    """As in TensorFlow, a bad tensor is an InvalidArgumentError and a bad number a ValueError."""
    if any(isinstance(value, Operand) for value in given):
        return errors.InvalidArgumentError(None, None, message)
    return ValueError(message)


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """The part of `image` of the target size whose top left corner is at the offsets."""
    image, given = one_or_batch(image), (offset_height, offset_width, target_height, target_width)
    top, left, height, width = _box(given)
    old_height, old_width = size_of(image)
    if (top + height > old_height) is True or (left + width > old_width) is True:
        raise _refusal(
            given, f"A box of {height} x {width} at ({top}, {left}) leaves an image of shape {image.shape}."
        )
    for size in (height, width):  # the kernel would take -1 for all the rest
        if isinstance(size, Tensor):
            image = asserted(image, size > 0, "`target_height` and `target_width` must be at least 1.")
    return _cropped(image, top, left, height, width)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    """Zeros of the target size, with the top left corner of `image` at the offsets."""
    image, given = one_or_batch(image), (offset_height, offset_width, target_height, target_width)
    top, left, height, width = _box(given)
    old_height, old_width = size_of(image)
    if (top + old_height > height) is True or (left + old_width > width) is True:
        raise _refusal(
            given, f"An image of shape {image.shape} at ({top}, {left}) does not fit in {height} x {width}."
        )
    return _padded(image, top, left, height, width)


def resize_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """`image` at the target size, by cropping or padding with zeros evenly on both sides."""
    image = one_or_batch(image)
    _, _, height, width = _box((0, 0, target_height, target_width))
    old_height, old_width = size_of(image)
    taller, wider = height - old_height, width - old_width
    kept = smaller(height, old_height), smaller(width, old_width)
    cropped = _cropped(image, larger(-taller // 2, 0), larger(-wider // 2, 0), *kept)
    return _padded(cropped, larger(taller // 2, 0), larger(wider // 2, 0), height, width)


def central_crop(image: Any, central_fraction: Any) -> Tensor:
    """The middle of `image`: `central_fraction` of its height and of its width."""
    image, known = one_or_batch(image), static_value(central_fraction)
    if known is not None and not 0 < known <= 1:
        raise ValueError(f"`central_fraction` must be above 0 and at most 1, but is {known}.")

    def margin(size: Any) -> Any:
        """Computed in the fraction's own precision, which decides the rounding."""
        fraction: Any
        exact: Any
        if known is None or isinstance(size, Tensor):
            fraction = convert_to_tensor(central_fraction, dtype_hint=dtypes.float64)
            exact = cast(size, fraction.dtype)
        else:
            fraction, exact = known[()], known.dtype.type(size)
        return as_int((exact - exact * fraction) / 2)

    height, width = size_of(image)
    top, left = margin(height), margin(width)
    return _cropped(image, top, left, height - 2 * top, width - 2 * left)


def extract_patches(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window of a batch, flattened onto the last axis. The three lists are [1, rows, columns, 1]."""
    return ops.ExtractImagePatches(
        images, ksizes=sizes, strides=strides, rates=rates, padding=padding, name=name
    )


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool = True,
    normalized: bool = True,
    noise: str = "uniform",
    name: str | None = None,
) -> Tensor:
    """A window of `size` from each image at its offset. `noise` fills what lies outside."""
    return ops.ExtractGlimpseV2(
        input,
        size,
        offsets,
        centered=centered,
        normalized=normalized,
        noise=noise,
        uniform_noise=False,
        name=name,
    )
