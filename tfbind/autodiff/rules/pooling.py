"""Pooling, and the ops that compute its gradients."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._windows import window_attrs


@rule("AvgPool", "AvgPool3D")
def _avg_pool(op: Record, grad: Tensor) -> Any:
    return getattr(ops, op.type + "Grad")(op.input_shape(0), grad, **window_attrs(op))


@rule("AvgPoolGrad", "AvgPool3DGrad")
def _avg_pool_grad(op: Record, grad: Tensor) -> Any:
    return None, getattr(ops, op.type.removesuffix("Grad"))(grad, **window_attrs(op))


@rule("MaxPool", "MaxPool3D", inputs=True, outputs=True)
def _max_pool(op: Record, grad: Tensor) -> Any:
    return getattr(ops, op.type + "Grad")(op.inputs[0], op.outputs[0], grad, **window_attrs(op))


@rule("MaxPoolV2", inputs=True, outputs=True)
def _max_pool_v2(op: Record, grad: Tensor) -> Any:
    x, ksize, strides = op.inputs
    return ops.MaxPoolGradV2(x, op.outputs[0], grad, ksize, strides, **window_attrs(op))


# Routing to the maxima and picking from them are each other's transposes.
_TRANSPOSES = {
    "MaxPoolGrad": "MaxPoolGradGrad",
    "MaxPoolGradGrad": "MaxPoolGrad",
    "MaxPool3DGrad": "MaxPool3DGradGrad",
    "MaxPool3DGradGrad": "MaxPool3DGrad",
    "MaxPoolGradV2": "MaxPoolGradGradV2",
}


def _outliving(grad: Tensor, result: Tensor) -> Tensor:
    """`result`, by way of an op that needs `grad` too.

    In a graph, the kernels of second derivatives overwrite a `grad` of the result's size while they still
    read it, unless another op is waiting for it.
    """
    both = ops.ConcatV2([ops.Reshape(result, (-1,)), ops.Reshape(grad, (-1,))], 0)
    kept = ops.Reshape(both[: ops.Size(result)], shape_of(result))
    kept.set_shape(result.shape)
    return kept


@rule(*_TRANSPOSES, inputs=(0, 1, 3, 4))
def _max_pool_grad(op: Record, grad: Tensor) -> Any:
    (x, y, _, *window), attrs = op.inputs, window_attrs(op)
    margins = attrs.pop("explicit_paddings", None)  # the transpose has no such attr
    transpose = getattr(ops, _TRANSPOSES[op.type])

    def for_upstream() -> Tensor:
        source, picked = x, grad
        if margins:
            pairs = tuple(zip(margins[::2], margins[1::2]))
            source, picked = ops.PadV2(x, pairs, x.dtype.min), ops.Pad(grad, pairs)
            attrs["padding"] = "VALID"
        result = transpose(source, y, picked, *window, **attrs)
        return _outliving(picked, result) if result.shape.is_compatible_with(picked.shape) else result

    return lambda: ops.ZerosLike(x), lambda: ops.ZerosLike(y), for_upstream


@rule("MaxPoolWithArgmax", inputs=True, outputs=(1,), zeros=False)
def _max_pool_with_argmax(op: Record, grad: Tensor, _: Any) -> Any:
    attrs = op.attrs("ksize", "strides", "padding", "include_batch_in_index")
    return ops.MaxPoolGradWithArgmax(op.inputs[0], grad, op.outputs[1], **attrs)


@rule("FractionalMaxPool", inputs=True, outputs=True, zeros=False)
def _fractional_max_pool(op: Record, grad: Tensor, *_: Any) -> Any:
    y, rows, columns = op.outputs
    return ops.FractionalMaxPoolGrad(op.inputs[0], y, grad, rows, columns, **op.attrs("overlapping"))


@rule("FractionalAvgPool", outputs=(1, 2), zeros=False)
def _fractional_avg_pool(op: Record, grad: Tensor, *_: Any) -> Any:
    shape = ops.Cast(convert_to_tensor(op.input_shape(0)), DstT=dtypes.int64)
    return ops.FractionalAvgPoolGrad(shape, grad, *op.outputs[1:], **op.attrs("overlapping"))
