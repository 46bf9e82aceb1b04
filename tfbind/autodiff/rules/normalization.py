"""Batch and local response normalisation."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("LRN", inputs=True, outputs=True)
def _lrn(op: Record, grad: Tensor) -> Any:
    return ops.LRNGrad(grad, op.inputs[0], op.outputs[0], **op.attrs("depth_radius", "bias", "alpha", "beta"))


def _channel_axes(op: Record) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The axes that are averaged over, and the shape in which a vector of channels broadcasts."""
    layout = op.get_attr("data_format")
    axes = tuple(axis for axis, letter in enumerate(layout) if letter != ord("C"))
    return axes, tuple(1 if axis in axes else -1 for axis in range(len(layout)))


def _through_statistics(op: Record, for_mean: Any, for_variance: Any) -> Tensor:
    """The part of the gradient of `x` that comes by the batch's mean and its unbiased variance."""
    (axes, per_channel), x = _channel_axes(op), ops.Cast(op.inputs[0], DstT=op.input_dtype(1))
    count = ops.Cast(ops.Prod(ops.GatherV2(ops.Shape(x), axes, 0), 0), DstT=x.dtype)
    a, b = (0.0 if part is None else ops.Reshape(part, per_channel) for part in (for_mean, for_variance))
    centred = x - ops.Mean(x, axes, keep_dims=True)
    slope = a / count + centred * b * 2.0 / ops.Maximum(count - 1.0, 1.0)
    return ops.Cast(slope * op.get_attr("exponential_avg_factor"), DstT=op.input_dtype(0))


@rule(
    "FusedBatchNorm",
    "FusedBatchNormV2",
    "FusedBatchNormV3",
    inputs=(0, 1, 3, 4),
    outputs=(3, 4, 5),
    zeros=False,
)
def _batch_norm(op: Record, grad: Tensor | None, for_mean: Any, for_variance: Any, *_: Any) -> Any:
    x, scale, _offset, *statistics = op.inputs
    if grad is None:
        grad = ops.ZerosLike(x)
    attrs = op.attrs("epsilon", "data_format", "is_training")
    backward = getattr(ops, op.type.replace("Norm", "NormGrad"))
    if attrs["is_training"]:
        dx, dscale, doffset = backward(grad, x, scale, *op.outputs[3:], **attrs)[:3]
        if for_mean is not None or for_variance is not None:
            dx += _through_statistics(op, for_mean, for_variance)
        return dx, dscale, doffset
    layout = attrs["data_format"]
    if not layout.startswith(b"NC"):
        return backward(grad, x, scale, *statistics, *op.outputs[5:], **attrs)[:3]
    # Outside training, the kernel takes channels last only.
    spatial = range(2, len(layout))
    grad, x = ops.Transpose(grad, (0, *spatial, 1)), ops.Transpose(x, (0, *spatial, 1))
    attrs["data_format"] = b"N" + layout[2:] + b"C"
    dx, dscale, doffset = backward(grad, x, scale, *statistics, *op.outputs[5:], **attrs)[:3]
    return ops.Transpose(dx, (0, len(layout) - 1, *(axis - 1 for axis in spatial))), dscale, doffset


@rule("FusedBatchNormGrad", "FusedBatchNormGradV2", "FusedBatchNormGradV3", inputs=True, zeros=False)
def _batch_norm_grad(op: Record, for_dx: Any, for_dscale: Any, for_doffset: Any, *_: Any) -> Any:
    """With z = (x - mean) * r, the op gives scale * r * project(g), sum(g * z) and sum(g)."""
    (axes, per_channel), dtype, training = _channel_axes(op), op.input_dtype(1), op.get_attr("is_training")
    g, x, a = (
        ops.Cast(part, DstT=op.input_dtype(2))
        for part in (*op.inputs[:2], ops.ZerosLike(op.inputs[1]) if for_dx is None else for_dx)
    )
    scale, b, c = (
        0.0 if part is None else ops.Reshape(part, per_channel)
        for part in (op.inputs[2], for_dscale, for_doffset)
    )

    def mean(values: Tensor) -> Tensor:
        return ops.Mean(values, axes, keep_dims=True)

    def project(values: Tensor) -> Tensor:
        return values - mean(values) - z * mean(values * z) if training else values

    centred = x - (mean(x) if training else ops.Reshape(op.inputs[3], per_channel))
    variance = mean(ops.Square(centred)) if training else ops.Reshape(op.inputs[4], per_channel)
    r = ops.Rsqrt(variance + op.get_attr("epsilon"))
    z, gain = centred * r, r * scale
    paired = a * project(g)
    if training:
        dx = r * (project(g * b - gain * (a * mean(g * z) + g * mean(a * z))) - gain * z * mean(paired))
    else:
        dx = r * g * b
    dg = gain * project(a) + z * b + c
    return ops.Cast(dg, DstT=dtype), ops.Cast(dx, DstT=dtype), ops.Sum(r * paired, axes)
