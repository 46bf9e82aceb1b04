"""Geometry, colour and measures of images, and their gradients."""

import numpy as np

from tests.harness.record import Const, Record, Samples

rand = Samples(__name__)


def unit(*shape, dtype=np.float32):
    return rand(*shape, low=0.05, high=0.95, dtype=dtype)


def pixels(*shape):
    return rand.ints(*shape, high=256, dtype=np.uint8)


def i32(value):
    return np.array(value, np.int32)


def conversions(tf, image, saturate):
    names = "uint8 uint16 int8 int16 int32 float16 float32 float64".split()
    return [tf.image.convert_image_dtype(image, name, saturate) for name in names]


METHODS = "bilinear nearest bicubic lanczos3 lanczos5 gaussian mitchellcubic".split()
# Far enough from ties between channels for finite differences.
COLORS = np.array(
    [[[0.8, 0.5, 0.2], [0.7, 0.1, 0.4], [0.3, 0.9, 0.1]], [[0.2, 0.6, 0.4], [0.1, 0.3, 0.8], [0.5, 0.2, 0.9]]]
)
BOXES = np.array([[0.11, 0.13, 0.83, 0.71], [0.93, 0.22, 0.31, 1.33]], np.float32)
WARP = Const(np.array([[0.9, 0.1, 0.3, -0.2, 1.1, 0.2, 0.01, 0.02]], np.float32))

RECORDS = [
    *(
        Record("image.resize", unit(2, 5, 6, 2), (3, 8), method, antialias=antialias, grad=1)
        for method in METHODS
        for antialias in (False, True)
    ),
    Record("image.resize", unit(5, 6, 2), [3, 4], "area", grad=0),
    Record("image.resize", unit(5, 6, 2), [7, 3]),
    Record("image.resize", unit(1, 4, 4, 1, dtype=np.float64), [3, 5], "bicubic", grad=1),
    Record("image.resize", pixels(5, 6, 3), i32([2, 9]), "nearest"),
    Record("image.resize", pixels(5, 6, 3), [i32(2), 9], "lanczos3"),
    Record("image.resize", pixels(5, 7, 3), (10, 10), preserve_aspect_ratio=True),
    Record("image.resize", pixels(2, 6, 4, 1), i32([9, 3]), preserve_aspect_ratio=True),
    Record("image.resize", unit(4, 4, 1), [2.0, 2.0], raises=True),
    Record("image.resize", unit(4, 4, 1), [2, 2, 2], raises=True),
    Record("image.resize", unit(4, 4, 1), [0, 2], raises=True),
    Record("image.resize", unit(4, 4, 1), [2, 2], "cubic", raises=True),
    Record("image.resize", unit(4, 4), [2, 2], raises=True),
    Record("image.resize_with_pad", unit(3, 7, 2), 8, 4, grad=1),
    Record("image.resize_with_pad", pixels(2, 9, 4, 1), i32(5), i32(8), "nearest"),
    Record("image.resize_with_pad", pixels(11, 13, 1), 8, 4, antialias=True),
    Record("image.resize_with_pad", unit(3, 7, 2), 0, 6, raises=True),
    Record("image.resize_with_crop_or_pad", rand(6, 3, 2), 3, 6),
    Record("image.resize_with_crop_or_pad", pixels(2, 3, 8, 1), i32(8), i32(5)),
    Record("image.resize_with_crop_or_pad", rand(6, 3, 2), 0, 6, raises=True),
    Record("image.crop_and_resize", unit(2, 5, 5, 2), BOXES, [1, 0], [2, 3], extrapolation_value=0.5, grad=1),
    Record("image.crop_and_resize", unit(2, 5, 5, 2), Const(BOXES), [1, 0], [2, 3], "nearest", grad=1),
    Record("image.crop_to_bounding_box", rand(5, 6, 2), 1, 2, 3, 4),
    Record("image.crop_to_bounding_box", pixels(2, 5, 6, 1), i32(1), 0, i32(2), 6),
    Record("image.crop_to_bounding_box", rand(5, 6, 2), 3, 2, 3, 4, raises=True),
    Record("image.crop_to_bounding_box", rand(5, 6, 2), i32(3), 2, 3, 4, raises=True),
    Record("image.crop_to_bounding_box", rand(5, 6, 2), -1, 2, 3, 4, raises=True),
    Record("image.pad_to_bounding_box", rand(2, 3, 2), 1, 2, 4, 5),
    Record("image.pad_to_bounding_box", pixels(2, 2, 3, 1), i32(1), 0, i32(5), 3),
    Record("image.pad_to_bounding_box", rand(2, 3, 2), 3, 2, 4, 5, raises=True),
    Record("image.central_crop", rand(7, 10, 1), 0.5),
    Record("image.central_crop", pixels(2, 10, 9, 1), np.array(0.4, np.float32), grad=0),
    Record("image.central_crop", pixels(4, 4, 1), 1.0),
    Record("image.central_crop", pixels(4, 4, 1), 0.0, raises=True),
    *(
        Record(f"image.{name}", image)
        for name in ("flip_left_right", "flip_up_down", "transpose")
        for image in (rand(2, 3, 2), pixels(2, 3, 4, 1))
    ),
    Record("image.flip_left_right", rand(2, 3), raises=True),
    Record("image.flip_up_down", rand(0, 3, 1), raises=True),
    *(Record("image.rot90", rand(2, 3, 2), k) for k in (0, 1, 2, -1)),
    *(Record("image.rot90", pixels(2, 2, 3, 1), i32(k)) for k in (4, 5, 2, 3)),
    Record(
        "image.extract_patches", rand(1, 5, 5, 2), [1, 2, 2, 1], [1, 2, 1, 1], [1, 1, 2, 1], "SAME", grad=1
    ),
    Record(
        "image.extract_glimpse", unit(2, 5, 5, 1), [2, 3], [[0.0, 0.0], [0.9, -0.9]], noise="zero", grad=0
    ),
    *(
        Record("image.convert_image_dtype", image, saturate, fn=conversions, grad=0)
        for image in (pixels(2, 3, 1), unit(2, 3, 1), rand.ints(2, 3, high=32767, dtype=np.int16))
        for saturate in (False, True)
    ),
    Record("image.convert_image_dtype", rand(3, 3, 1), "uint8", True, grad=0),
    Record("image.convert_image_dtype", unit(2, 2, 1), "bool", raises=True),
    Record("image.rgb_to_grayscale", unit(2, 3, 3)),
    Record("image.rgb_to_grayscale", pixels(2, 9, 9, 3)),
    Record("image.grayscale_to_rgb", rand(2, 2, 1)),
    Record("image.grayscale_to_rgb", rand(2, 2, 3), raises=True),
    Record("image.rgb_to_hsv", COLORS[None].astype(np.float32), grad=1),
    Record("image.hsv_to_rgb", COLORS),
    *(
        Record(f"image.{name}", unit(2, 2, 3, dtype=np.float64))
        for name in "rgb_to_yiq yiq_to_rgb rgb_to_yuv yuv_to_rgb".split()
    ),
    Record("image.adjust_brightness", unit(2, 3, 3), np.array(0.2, np.float32)),
    Record("image.adjust_brightness", pixels(4, 3, 3), -0.4),
    Record("image.adjust_contrast", unit(2, 3, 4, 2), 1.7),
    Record("image.adjust_contrast", unit(3, 4, 2), np.array(0.4, np.float32)),
    Record("image.adjust_contrast", pixels(4, 3, 3), 2),
    Record("image.adjust_gamma", unit(2, 3, 3), 0.7, 1.2),
    Record("image.adjust_gamma", pixels(4, 3, 3), 2),
    Record("image.adjust_gamma", unit(2, 3, 3), -1, raises=True),
    Record("image.adjust_hue", unit(2, 3, 3), 0.3, grad=0),
    Record("image.adjust_hue", pixels(2, 4, 3, 3), -0.2),
    Record("image.adjust_hue", unit(2, 3, 3), 1.5, raises=True),
    Record("image.adjust_saturation", unit(2, 3, 3), 0.3, grad=0),
    Record("image.adjust_saturation", pixels(2, 4, 3, 3), 1.8),
    Record("image.adjust_jpeg_quality", unit(8, 8, 3), 40, grad=0),
    Record("image.adjust_jpeg_quality", pixels(8, 8, 1), i32(70), "INTEGER_ACCURATE"),
    Record("image.per_image_standardization", unit(2, 3, 3, 2)),
    Record("image.per_image_standardization", np.full((2, 2, 1), 7, np.uint8)),
    Record("image.per_image_standardization", unit(2, 3), raises=True),
    Record("image.image_gradients", rand(2, 3, 4, 2)),
    Record("image.image_gradients", rand(3, 4, 2), raises=True),
    Record("image.sobel_edges", rand(2, 3, 4, 2), grad=1),
    Record("image.total_variation", rand(3, 4, 2)),
    Record("image.total_variation", rand.ints(2, 3, 4, 2)),
    Record("image.psnr", unit(2, 3, 4, 2), unit(3, 4, 2), 1.0, grad=1),
    Record("image.psnr", pixels(3, 4, 2), pixels(3, 4, 2), 255),
    Record("image.ssim", unit(2, 5, 6, 2), unit(2, 5, 6, 2), 1.0, filter_size=3, grad=1, tol=5),
    Record("image.ssim", pixels(12, 13, 3), pixels(12, 13, 3), 255, tol=5),
    Record("image.ssim", pixels(2, 2, 5, 5, 1), pixels(1, 2, 5, 5, 1), 255, 4, 0.8, 0.02, 0.05, True, tol=5),
    Record("image.ssim", unit(5, 5, 1), unit(5, 5, 1), 1.0, raises=True),
    Record("image.ssim", unit(12, 12, 1), unit(12, 13, 1), 1.0, raises=True),
    Record(
        "image.ssim_multiscale",
        unit(2, 13, 14, 2),
        unit(2, 13, 14, 2),
        fn=lambda tf, x, noise: tf.image.ssim_multiscale(x, x * 0.8 + noise * 0.2, 1.0, (0.2, 0.5, 0.3), 3),
        grad=1,
        tol=5,
    ),
    Record(
        "image.ssim_multiscale",
        pixels(33, 34, 1),
        fn=lambda tf, x: tf.image.ssim_multiscale(x, x // 2, 255, filter_size=2),
        tol=5,
    ),
    Record(
        "raw_ops.ImageProjectiveTransformV2",
        images=unit(2, 4, 5, 1),
        transforms=WARP,
        output_shape=[3, 4],
        interpolation="BILINEAR",
        finite=False,
    ),
    Record(
        "raw_ops.ImageProjectiveTransformV3",
        images=unit(1, 4, 5, 2),
        transforms=WARP,
        output_shape=[4, 5],
        fill_value=0.5,
        interpolation="NEAREST",
        finite=False,
    ),
    Record(
        "raw_ops.ImageProjectiveTransformV3",
        images=unit(1, 4, 5, 2),
        transforms=WARP,
        output_shape=[4, 5],
        fill_value=0.0,
        interpolation="BILINEAR",
        fill_mode="REFLECT",
        finite=False,
    ),
    Record("raw_ops.ResizeBilinear", images=unit(1, 3, 3, 1), size=[5, 4], align_corners=True),
    Record("raw_ops.ResizeNearestNeighbor", images=rand(1, 3, 3, 1), size=[5, 4], align_corners=True),
    Record("raw_ops.Print", input=rand(2), data=["shown"], first_n=0),
]
