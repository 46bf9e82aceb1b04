"""Convolutions, pools, norms and resizing. The rows join the batch, or else the channels."""

import math
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind._vectorize.rules.matrices import product
from tfbind._vectorize.table import Call, Declined, Shared, known, merged, moved, parted, rule, sizes

_OF_ONE_IMAGE = """
AvgPool AvgPool3D DepthToSpace Dilation2D ExtractImagePatches ExtractVolumePatches LRN MaxPool MaxPool3D
MaxPoolV2 ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad
ScaleAndTranslate SpaceToDepth
"""
_OF_THREE_IMAGES = """
LRNGrad MaxPool3DGrad MaxPool3DGradGrad MaxPoolGrad MaxPoolGradGrad MaxPoolGradV2
"""


def _in_the_batch(op: Call, *places: int, shape_at: int | None = None) -> Tensor:
    inputs: list[Any] = [merged(op.stack(at)) if at in places else x for at, x in enumerate(op.inputs)]
    batch = op.dims(places[0])[0]
    if shape_at is not None:
        if inputs[shape_at]._dims != (op.rank(places[0]),):
            raise Declined
        inputs[shape_at] = ops.Mul(inputs[shape_at], [op.count, *[1] * (op.rank(places[0]) - 1)])
    return parted(op.run(*inputs), op.count, batch)


rule(_OF_ONE_IMAGE, 0, ranks=(4, 5))(lambda op, *_: _in_the_batch(op, 0))
rule("ResizeBilinearGrad ResizeBicubicGrad ScaleAndTranslateGrad", 0, 1, ranks=(4, 4))(
    lambda op, *_: _in_the_batch(op, 0, 1)
)
rule(_OF_THREE_IMAGES, 0, 1, 2, ranks=(4, 5))(lambda op, *_: _in_the_batch(op, 0, 1, 2))
rule("AvgPoolGrad AvgPool3DGrad", 1, ranks=(4, 5))(lambda op, *_: _in_the_batch(op, 1, shape_at=0))


def _check_channels_last(op: Call) -> None:
    if op.attr("data_format").startswith(b"NC"):
        raise Declined


def _into_axis(op: Call, at: int, axis: int) -> Tensor:
    """An input whose rows lie side by side along one of their axes."""
    return merged(moved(op.stack(at), 0, axis), axis)


def _out_of_axis(op: Call, x: Tensor, size: Any, axis: int) -> Tensor:
    return moved(parted(x, op.count, size, axis), axis, 0)


def _patches(op: Call, window: list[int], channels: Any) -> Tensor:
    """For each row of the first input, or once: a matrix with a line for each place of the window."""
    x, padding = merged(op.inputs[0]) if op.stacked[0] else op.inputs[0], op.attr("padding")
    strides, rates = tuple(op.attr("strides")), tuple(op.attr("dilations"))
    if x._dims[-1] is None or x._dims[-1] != channels or not all(type(size) is int for size in window):
        raise Declined  # it has groups, or may have
    if padding == b"EXPLICIT":
        margins = op.attr("explicit_paddings")
        x, padding = ops.Pad(x, [*zip(margins[::2], margins[1::2])]), b"VALID"
    if len(window) == 3 and max(rates) > 1:
        raise Declined
    if len(window) == 3:
        x = ops.ExtractVolumePatches(x, ksizes=(1, *window, 1), strides=strides, padding=padding)
    elif max(*window, *strides) > 1:
        x = ops.ExtractImagePatches(x, ksizes=(1, *window, 1), strides=strides, rates=rates, padding=padding)
    return parted(x, op.count, op.dims()[0]) if op.stacked[0] else x


def _lines(x: Tensor, is_stacked: bool) -> Tensor:
    dims = sizes(x)
    return ops.Reshape(x, [*dims[:is_stacked], math.prod(dims[is_stacked:-1]), dims[-1]])


@rule("Conv2D Conv3D", ranks=(4, 5))
def _convolution(op: Call, x: Tensor, kernel: Tensor) -> Any:
    if not op.stacked[1]:
        return _in_the_batch(op, 0)
    _check_channels_last(op)
    if op.rank() != op.rank(1):
        raise Declined
    *window, channels, filters = op.dims(1)
    patches = _patches(op, window, kernel._dims[-2])
    result = product(_lines(patches, op.stacked[0]), _lines(kernel, True), False, False)
    return op.reshaped(result, (*sizes(patches)[op.stacked[0] : -1], filters))


@rule("Conv2DBackpropInput Conv3DBackpropInputV2", 1, 2, ranks=(4, 5))
def _input_gradient(op: Call, shape: Tensor, kernel: Tensor, grad: Tensor) -> Any:
    if not op.stacked[1]:
        return _in_the_batch(op, 2, shape_at=0)
    _check_channels_last(op)
    last, dims = op.rank(1) - 1, known(shape)
    if op.stacked[2] or dims[-1] != kernel._dims[-2] or len(dims) != last + 1:
        raise Declined
    wide = op.run([*dims[:-1], op.count * dims[-1]], _into_axis(op, 1, last - 1), grad)
    return _out_of_axis(op, wide, dims[-1], last)


@rule("Conv2DBackpropFilter Conv3DBackpropFilterV2", 0, 2, ranks=(4, 5))
def _filter_gradient(op: Call, x: Tensor, shape: Tensor, grad: Tensor) -> Any:
    _check_channels_last(op)
    *window, channels, _ = dims = known(shape)
    patches = _lines(_patches(op, window, channels), op.stacked[0])
    return op.reshaped(product(patches, _lines(grad, op.stacked[2]), True, False), tuple(dims))


@rule("DepthwiseConv2dNative", ranks=(4, 4))
def _depthwise(op: Call, *_: Tensor) -> Any:
    if not op.stacked[1]:
        return _in_the_batch(op, 0)
    _check_channels_last(op)
    wide = op.run(_into_axis(op, 0, 3), _into_axis(op, 1, 2))
    return _out_of_axis(op, wide, math.prod(op.dims(1)[2:]), 3)


@rule("DepthwiseConv2dNativeBackpropInput", 1, 2, ranks=(4, 4))
def _depthwise_input_gradient(op: Call, shape: Tensor, *_: Tensor) -> Any:
    if not op.stacked[1]:
        return _in_the_batch(op, 2, shape_at=0)
    _check_channels_last(op)
    wide = op.run(ops.Mul(shape, [1, 1, 1, op.count]), _into_axis(op, 1, 2), _into_axis(op, 2, 3))
    return _out_of_axis(op, wide, op.dims(1)[2], 3)


@rule("DepthwiseConv2dNativeBackpropFilter", 0, 2, ranks=(4, 4))
def _depthwise_filter_gradient(op: Call, x: Tensor, shape: Tensor, grad: Tensor) -> Any:
    _check_channels_last(op)
    wide = op.run(_into_axis(op, 0, 3), ops.Mul(shape, [1, 1, op.count, 1]), _into_axis(op, 2, 3))
    return _out_of_axis(op, wide, op.dims()[3], 2)


@rule("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", ranks=(4, 5))
@rule("FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3", 0, 1, 2, 3, 4, ranks=(4, 5))
def _batch_norm(op: Call, *inputs: Tensor) -> Any:
    images, statistics = (2, 2) if "Grad" in op.plan.type else (1, 4)
    if images == 1 and not op.attr("is_training") and not any(op.stacked[1:]):
        result, *rest = op.run(merged(inputs[0]), *inputs[1:])
        return [parted(result, op.count, op.dims()[0]), *map(Shared, rest)]
    axis = 1 if op.attr("data_format").startswith(b"NC") else op.rank() - 1
    result, *rest = op.run(*(_into_axis(op, at, axis * (at < images)) for at in range(5)), *inputs[5:])
    channels = op.dims()[axis]
    vectors = [parted(x, op.count, channels) for x in rest[:statistics]]
    return [_out_of_axis(op, result, channels, axis), *vectors, *map(Shared, rest[statistics:])]
