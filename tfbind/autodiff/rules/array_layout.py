"""Ops that keep, repeat or rearrange all the elements of a tensor."""

from typing import Any

import numpy as np

from tfbind._values import dtypes, ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import of_input, total

_INEXACT = {"float16", "bfloat16", "float32", "float64", "complex64", "complex128"}


@rule("Identity", "RefIdentity", "PlaceholderWithDefault", "EnsureShape", sparse=True)
def _identity(op: Record, grad: Any) -> Any:
    return grad


@rule("IdentityN", sparse=True)
def _identity_n(op: Record, *grads: Any) -> Any:
    return grads


@rule("Print")
def _print(op: Record, grad: Tensor) -> Any:
    return grad


@rule("PreventGradient")
def _prevent_gradient(op: Record, grad: Tensor) -> Any:
    raise LookupError(f"PreventGradient forbids this gradient: {op.get_attr('message').decode()}")


@rule("CheckNumerics", "CheckNumericsV2")
def _check_numerics(op: Record, grad: Tensor) -> Any:
    message = b"In the gradient: " + op.get_attr("message")
    return getattr(ops, op.type)(grad, message=message)


@rule("Cast", sparse=True)
def _cast(op: Record, grad: Any) -> Any:
    source = op.input_dtype(0)
    if source.name not in _INEXACT or grad.dtype.base_dtype.name not in _INEXACT:
        return None
    if type(grad) is IndexedSlices:
        return IndexedSlices(ops.Cast(grad.values, DstT=source), grad.indices, grad.dense_shape)
    return ops.Cast(grad, DstT=source)


@rule("Reshape", "ExpandDims", "Squeeze")
def _reshape(op: Record, grad: Tensor) -> Any:
    return ops.Reshape(grad, op.input_shape(0))


@rule("Transpose", "ConjugateTranspose", inputs=(1,))
def _transpose(op: Record, grad: Tensor) -> Any:
    order = static_value(op.inputs[1])
    if order is None:
        inverse = ops.InvertPermutation(op.inputs[1] % ops.Size(op.inputs[1], out_type=op.input_dtype(1)))
    else:
        axes = order.tolist()
        inverse = tuple(sorted(range(len(axes)), key=lambda at: axes[at] % len(axes)))
    return getattr(ops, op.type)(grad, inverse)


@rule("Fill")
def _fill(op: Record, grad: Tensor) -> Any:
    return None, lambda: total(grad)


@rule("BroadcastTo", broadcasts=True)
def _broadcast_to(op: Record, grad: Tensor) -> Any:
    return grad


@rule("Tile", inputs=(1,))
def _tile(op: Record, grad: Tensor) -> Any:
    # Each axis of the result is (copy, position), and the copies are summed.
    shape, copies = op.input_shape(0), static_value(op.inputs[1])
    if copies is not None and type(shape) is tuple:
        pairs = tuple(np.stack([copies, shape], 1).astype(np.int64).ravel().tolist())
        return ops.Sum(ops.Reshape(grad, pairs), tuple(range(0, len(pairs), 2)))
    pairs = ops.Reshape(ops.Pack([ops.Cast(op.inputs[1], DstT=dtypes.int32), shape], axis=1), (-1,))
    return of_input(op, 0, ops.Sum(ops.Reshape(grad, pairs), ops.Range(0, ops.Size(pairs), 2)))


@rule("Reverse", "ReverseV2", inputs=(1,))
def _reverse(op: Record, grad: Tensor) -> Any:
    return getattr(ops, op.type)(grad, op.inputs[1])


@rule("ReverseSequence", inputs=(1,))
def _reverse_sequence(op: Record, grad: Tensor) -> Any:
    return ops.ReverseSequence(grad, op.inputs[1], **op.attrs("seq_dim", "batch_dim"))


@rule("Roll", inputs=(1, 2))
def _roll(op: Record, grad: Tensor) -> Any:
    return ops.Roll(grad, -op.inputs[1], op.inputs[2])
