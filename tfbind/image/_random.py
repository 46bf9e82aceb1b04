"""Random changes to images. The `seed` of a `stateless_` function is two ints."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from tfbind import random
from tfbind._native import errors
from tfbind._runtime import switches
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of, shape_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.image._color import (
    adjust_brightness,
    adjust_contrast,
    adjust_hue,
    adjust_jpeg_quality,
    adjust_saturation,
)
from tfbind.image._common import at_least, number, one_or_batch
from tfbind.random._seeds import seed_attrs

Draw = Callable[..., Tensor]  # (shape, minval, maxval, dtype)


def _stateful(seed: Any) -> Draw:
    return lambda shape, low, high, dtype=dtypes.float32: random.uniform(shape, low, high, dtype, seed)


def _stateless(seed: Any) -> Draw:
    return lambda shape, low, high, dtype=dtypes.float32: random.stateless_uniform(
        shape, seed, low, high, dtype
    )


def _flip(image: Any, axis: int, draw: Draw) -> Tensor:
    image = one_or_batch(image)
    if len(image._dims) == 4:
        flips = ops.Reshape(draw((dims_of(image)[0],), 0, 1.0) > 0.5, (-1, 1, 1, 1))
    else:
        flips = draw((), 0, 1.0) < 0.5
        known = static_value(flips)
        if known is not None:
            return ops.ReverseV2(image, (axis,)) if known else image
    result = ops.SelectV2(flips, ops.ReverseV2(image, (axis,)), image)
    result.set_shape(image.shape)
    return result


def _delta(max_delta: Any, draw: Draw) -> Tensor:
    at_least(max_delta, 0, "max_delta")
    return draw((), -max_delta, max_delta)


def _hue_delta(max_delta: Any, draw: Draw) -> Tensor:
    if (number(max_delta) > 0.5) is True:
        raise ValueError(f"`max_delta` must be at most 0.5, which is half the circle, but is {max_delta}.")
    return _delta(max_delta, draw)


def _factor(lower: Any, upper: Any, draw: Draw) -> Tensor:
    if (number(upper) <= at_least(lower, 0, "lower")) is True:
        raise ValueError(f"`upper` must be above `lower`, but they are {upper} and {lower}.")
    return draw((), lower, upper)


def _quality(lowest: Any, highest: Any, draw: Draw) -> Tensor:
    low, high = at_least(lowest, 0, "min_jpeg_quality"), number(highest)
    if (high <= low) is True or (high > 100) is True:
        raise ValueError(f"`max_jpeg_quality` must be above {low} and at most 100, but is {high}.")
    return draw((), lowest, highest, dtypes.int32)


def _crop(value: Any, size: Any, draw: Draw, name: str | None) -> Tensor:
    value = convert_to_tensor(value)
    shape, size = shape_of(value), convert_to_tensor(size, dtypes.int32)
    known = static_value(size)
    if known is not None and isinstance(shape, tuple):
        if known.shape != (len(shape),) or (known > shape).any():
            message = f"A crop of size {known.tolist()} does not fit in a tensor of shape {value.shape}."
            raise errors.InvalidArgumentError(None, None, message)
    offsets = draw(shape_of(size), 0, 2**31 - 1, dtypes.int32) % (ops.Sub(shape, size) + 1)
    return ops.Slice(value, offsets, size, name=name)


def random_flip_left_right(image: Any, seed: Any = None) -> Tensor:
    """Each image mirrored along its width, or not, with even chances."""
    return _flip(image, -2, _stateful(seed))


def stateless_random_flip_left_right(image: Any, seed: Any) -> Tensor:
    """`random_flip_left_right` as a function of `seed` alone."""
    return _flip(image, -2, _stateless(seed))


def random_flip_up_down(image: Any, seed: Any = None) -> Tensor:
    """Each image mirrored along its height, or not, with even chances."""
    return _flip(image, -3, _stateful(seed))


def stateless_random_flip_up_down(image: Any, seed: Any) -> Tensor:
    """`random_flip_up_down` as a function of `seed` alone."""
    return _flip(image, -3, _stateless(seed))


def random_brightness(image: Any, max_delta: Any, seed: Any = None) -> Tensor:
    """`adjust_brightness` by one uniform delta of at most `max_delta` either way."""
    return adjust_brightness(image, _delta(max_delta, _stateful(seed)))


def stateless_random_brightness(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_brightness` as a function of `seed` alone."""
    return adjust_brightness(image, _delta(max_delta, _stateless(seed)))


def random_hue(image: Any, max_delta: Any, seed: Any = None) -> Tensor:
    """`adjust_hue` by one uniform delta of at most `max_delta` either way."""
    return adjust_hue(image, _hue_delta(max_delta, _stateful(seed)))


def stateless_random_hue(image: Any, max_delta: Any, seed: Any) -> Tensor:
    """`random_hue` as a function of `seed` alone."""
    return adjust_hue(image, _hue_delta(max_delta, _stateless(seed)))


def random_contrast(image: Any, lower: Any, upper: Any, seed: Any = None) -> Tensor:
    """`adjust_contrast` by one uniform factor from `lower` to `upper`."""
    return adjust_contrast(image, _factor(lower, upper, _stateful(seed)))


def stateless_random_contrast(image: Any, lower: Any, upper: Any, seed: Any) -> Tensor:
    """`random_contrast` as a function of `seed` alone."""
    return adjust_contrast(image, _factor(lower, upper, _stateless(seed)))


def random_saturation(image: Any, lower: Any, upper: Any, seed: Any = None) -> Tensor:
    """`adjust_saturation` by one uniform factor from `lower` to `upper`."""
    return adjust_saturation(image, _factor(lower, upper, _stateful(seed)))


def stateless_random_saturation(image: Any, lower: Any, upper: Any, seed: Any = None) -> Tensor:
    """`random_saturation` as a function of `seed` alone."""
    return adjust_saturation(image, _factor(lower, upper, _stateless(seed)))


def random_jpeg_quality(image: Any, min_jpeg_quality: Any, max_jpeg_quality: Any, seed: Any = None) -> Tensor:
    """`adjust_jpeg_quality` at a uniform quality, from the minimum to below the maximum."""
    return adjust_jpeg_quality(image, _quality(min_jpeg_quality, max_jpeg_quality, _stateful(seed)))


def stateless_random_jpeg_quality(
    image: Any, min_jpeg_quality: Any, max_jpeg_quality: Any, seed: Any
) -> Tensor:
    """`random_jpeg_quality` as a function of `seed` alone."""
    return adjust_jpeg_quality(image, _quality(min_jpeg_quality, max_jpeg_quality, _stateless(seed)))


def random_crop(value: Any, size: Any, seed: Any = None, name: str | None = None) -> Tensor:
    """A block of `size`, which has one entry per axis, from a uniform place in `value`."""
    return _crop(value, size, _stateful(seed), name)


def stateless_random_crop(value: Any, size: Any, seed: Any, name: str | None = None) -> Tensor:
    """`random_crop` as a function of `seed` alone."""
    return _crop(value, size, _stateless(seed), name)


class _Crop(NamedTuple):
    begin: Tensor
    size: Tensor
    bboxes: Tensor


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int = 0,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> _Crop:
    """The `begin` and `size` of a random crop that covers enough of some box, and the crop as `bboxes`."""
    if not seed:
        switches.refuse_if_deterministic("a sampled box", "Give it a `seed` other than 0.", ValueError)
    return ops.SampleDistortedBoundingBoxV2(
        image_size,
        bounding_boxes,
        min_object_covered,
        **seed_attrs(seed or None),
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )


def stateless_sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: Any,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> _Crop:
    """`sample_distorted_bounding_box` as a function of `seed` alone."""
    return ops.StatelessSampleDistortedBoundingBox(
        image_size,
        bounding_boxes,
        min_object_covered,
        seed,
        aspect_ratio_range=aspect_ratio_range,
        area_range=area_range,
        max_attempts=max_attempts,
        use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        name=name,
    )
