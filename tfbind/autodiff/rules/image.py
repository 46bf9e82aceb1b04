"""Resampling, warping and colour ops of images."""

from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import total

_GRID = ("align_corners", "half_pixel_centers")


@rule("ResizeNearestNeighbor")
def _resize_nearest(op: Record, grad: Tensor) -> Any:
    return ops.ResizeNearestNeighborGrad(grad, op.input_shape(0)[1:3], **op.attrs(*_GRID))


@rule("ResizeBilinear", inputs=(0,))
def _resize_bilinear(op: Record, grad: Tensor) -> Any:
    return ops.ResizeBilinearGrad(grad, op.inputs[0], **op.attrs(*_GRID))


@rule("ResizeBicubic", inputs=(0,))
def _resize_bicubic(op: Record, grad: Tensor) -> Any:
    if op.input_dtype(0) not in (dtypes.float32, dtypes.float64):
        return (None,)  # there is no kernel, and TensorFlow gives None
    return ops.ResizeBicubicGrad(grad, op.inputs[0], **op.attrs(*_GRID))


@rule("ScaleAndTranslate", inputs=(0, 2, 3))
def _scale_and_translate(op: Record, grad: Tensor) -> Any:
    image, _, scale, translation = op.inputs
    image = cast_tensor(image, dtypes.float32)  # the only dtype of the gradient's kernel
    result = ops.ScaleAndTranslateGrad(
        grad, image, scale, translation, **op.attrs("kernel_type", "antialias")
    )
    return cast_tensor(result, op.input_dtype(0))


@rule("CropAndResize", inputs=(0, 1, 2))
def _crop_and_resize(op: Record, grad: Tensor) -> Any:
    image, boxes, which, _ = op.inputs
    return (
        lambda: ops.CropAndResizeGradImage(
            grad, boxes, which, op.input_shape(0), T=image.dtype, **op.attrs("method")
        ),
        lambda: ops.CropAndResizeGradBoxes(grad, image, boxes, which),
    )


@rule("ImageProjectiveTransformV2", "ImageProjectiveTransformV3", inputs=(1,))
def _projective_transform(op: Record, grad: Tensor) -> Any:
    """By convention, the gradient is warped back by the inverse transform."""
    flat = ops.Reshape(op.inputs[1], (-1, 8))
    matrices = ops.Reshape(ops.PadV2(flat, [[0, 0], [0, 1]], 1.0), (-1, 3, 3))
    inverse = ops.Reshape(ops.MatrixInverse(matrices), (-1, 9))
    back = inverse[:, :8] / inverse[:, 8:]
    attrs = op.attrs("interpolation", "fill_mode")
    return ops.ImageProjectiveTransformV3(grad, back, op.input_shape(0)[1:3], 0.0, **attrs)


@rule("AdjustContrastv2", inputs=True)
def _adjust_contrast(op: Record, grad: Tensor) -> Any:
    images, factor = op.inputs

    def centered(x: Tensor) -> Tensor:
        return x - ops.Mean(x, (-3, -2), keep_dims=True)

    return (
        lambda: grad + centered(grad) * (ops.Cast(factor, DstT=grad.dtype) - 1.0),
        lambda: ops.Cast(total(grad * centered(images)), DstT=factor.dtype),
    )


@rule("RGBToHSV", inputs=True)
def _rgb_to_hsv(op: Record, grad: Tensor) -> Any:
    """V = high, S = (high - low) / high, and 6 H = a constant + (next - previous) / (high - low).

    `next` and `previous` are the channels after and before the highest. Of equal channels, the first
    counts as the highest and the last as the lowest.
    """
    [rgb] = op.inputs
    r, g, b = ops.Unpack(rgb, num=3, axis=-1)

    def mask(*channels: Tensor) -> Tensor:
        return ops.Cast(ops.Pack(list(channels), axis=-1), DstT=rgb.dtype)

    def pick(weights: Tensor) -> Tensor:
        return ops.Sum(rgb * weights, -1, keep_dims=True)

    red, green, blue = (r >= g) & (r >= b), (g > r) & (g >= b), (b > r) & (b > g)
    highest, lowest = mask(red, green, blue), mask((r < g) & (r < b), (g <= r) & (g < b), (b <= r) & (b <= g))
    turn = mask(blue, red, green) - mask(green, blue, red)
    high, low = pick(highest), pick(lowest)
    span = high - low
    hue = ops.DivNoNan(turn - (highest - lowest) * ops.DivNoNan(pick(turn), span), span * 6.0)
    saturation = ops.DivNoNan(highest * ops.DivNoNan(low, high) - lowest, high)
    return grad[..., :1] * hue + grad[..., 1:2] * saturation + grad[..., 2:] * highest
