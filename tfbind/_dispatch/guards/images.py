"""Checks of ops on images and boxes."""

from __future__ import annotations

from tfbind._dispatch.guards.checks import (
    Check,
    fits,
    holds,
    product,
    shapes,
    within,
)

_FLOAT32_MAX = 3.4028235e38

CHECKS: dict[str, list[Check]] = {
    "AdjustHue": [within("delta", -1e4, 1e4)],  # the kernel subtracts whole turns one at a time
    "CombinedNonMaxSuppression": [
        shapes("boxes[_,_,_,_] scores[_,_,_]"),
        fits(lambda max_total_size: 48.0 * max_total_size),  # if the size of the batch is not known
        fits(lambda boxes_dims, max_total_size: 48 * product(boxes_dims[0], max_total_size)),
    ],
    "NonMaxSuppressionV4 NonMaxSuppressionV5": [
        fits(lambda max_output_size, pad_to_max_output_size: 16.0 * max_output_size * pad_to_max_output_size)
    ],
    "ImageProjectiveTransformV*": [  # for another word the kernel leaves its result unwritten
        holds(lambda interpolation: interpolation in (b"NEAREST", b"BILINEAR"), "`interpolation` is unknown"),
        holds(
            lambda fill_mode: fill_mode in (b"CONSTANT", b"NEAREST", b"REFLECT", b"WRAP"),
            "`fill_mode` is unknown",
        ),
    ],
    # Tables with an entry per row and column of the result, also for no images.
    "ResizeArea ResizeBicubic ResizeBilinear": [fits(lambda size: 64.0 * size.max())],
    "CropAndResize": [holds(lambda crop_size: product(crop_size) < 2**40, "`crop_size` has too many pixels")],
    "DecodeAndCropJpeg": [within("crop_window", high=1 << 16)],  # the format's largest side
    "CropAndResizeGradBoxes CropAndResizeGradImage": [within("boxes", -_FLOAT32_MAX, _FLOAT32_MAX)],
    "ExtractImagePatches": [
        holds(
            lambda images_dims, ksizes: product([size or 1 for size in (*ksizes, *images_dims)]) < 2**63,
            "patches of these `ksizes` are more than a tensor can hold",
        )
    ],
}
