"""Ops that reduce over axes."""

import math
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import axis_mask, conj, product_of_others, real_part


def _static_axes(op: Record) -> list[int] | None:
    """The reduced axes from 0 upward, if they and the rank are known."""
    dims = op.input_dims(0)
    axes = None if dims is None else static_value(op.inputs[1])
    return None if axes is None else sorted({axis % len(dims) for axis in axes.ravel().tolist()})


def _aligned(op: Record, *reduced: Tensor) -> Any:
    """Tensors of the output's shape, in a shape that broadcasts against the input."""
    dims, left = op.input_dims(0), op.output_dims(0)
    if left == () or (dims is not None and left is not None and len(left) == len(dims)):
        return reduced
    axes = _static_axes(op)
    if axes is None or left is None:
        sizes = op.input_shape(0)
        shape = ops.SelectV2(axis_mask(op.inputs[1], ops.Size(sizes)), 1, sizes)
    elif axes[-1] < len(axes):  # leading axes, which broadcasting adds by itself
        return reduced
    elif None in left:
        for axis in axes:
            reduced = tuple(ops.ExpandDims(tensor, axis) for tensor in reduced)
        return reduced
    else:
        shape = list(left)
        for axis in axes:
            shape.insert(axis, 1)
    return [ops.Reshape(tensor, shape) for tensor in reduced]


@rule("Sum", inputs=(1,))
def _sum(op: Record, grad: Tensor) -> Any:
    if grad._dims == ():
        return ops.Fill(op.input_shape(0), grad)
    return ops.BroadcastTo(*_aligned(op, grad), op.input_shape(0))


@rule("Mean", inputs=(1,))
def _mean(op: Record, grad: Tensor) -> Any:
    shape, left = op.input_shape(0), op.output_dims(0)
    if type(shape) is tuple and left is not None and None not in left:
        count: Any = float(math.prod(shape) // (math.prod(left) or 1))
    else:
        count = ops.Cast(ops.Prod(shape, 0) // ops.Maximum(ops.Size(grad), 1), DstT=grad.dtype)
    return _sum(op, ops.RealDiv(grad, count))


@rule("Max", "Min", inputs=True, outputs=True)
def _extreme(op: Record, grad: Tensor) -> Any:
    x, axes = op.inputs
    extreme, grad = _aligned(op, op.outputs[0], grad)
    chosen = ops.Cast(ops.Equal(x, extreme), DstT=grad.dtype)
    # Ties share equally.
    return ops.Mul(chosen, ops.RealDiv(grad, ops.Sum(chosen, axes, keep_dims=True)))


@rule("EuclideanNorm", inputs=True, outputs=True)
def _euclidean_norm(op: Record, grad: Tensor) -> Any:
    (scale,) = _aligned(op, ops.DivNoNan(real_part(grad), op.outputs[0]))
    return op.inputs[0] * scale


@rule("Prod", inputs=True)
def _prod(op: Record, grad: Tensor) -> Any:
    x = op.inputs[0]
    if x._dims == ():
        return grad
    axes = _static_axes(op)
    if axes is not None and len(axes) == 1:
        others = product_of_others(x, axes[0])
    else:
        # Move the reduced axes to the front and merge them.
        shape = ops.Shape(x)
        is_reduced = axis_mask(op.inputs[1], ops.Rank(x))
        kept, gone = ops.DynamicPartition(
            ops.Range(0, ops.Rank(x), 1), ops.Cast(is_reduced, DstT=dtypes.int32), num_partitions=2
        )
        order = ops.ConcatV2([gone, kept], 0)
        moved = ops.Transpose(x, order)
        rows = ops.Reshape(moved, [ops.Prod(ops.GatherV2(shape, part, 0), 0) for part in (gone, kept)])
        others = ops.Reshape(product_of_others(rows, 0), ops.Shape(moved))
        others = ops.Transpose(others, ops.InvertPermutation(order))
        others.set_shape(x.shape)
    return ops.Mul(*_aligned(op, grad), conj(others))


@rule("ArgMax", "ArgMin")
def _position(op: Record, grad: Tensor) -> Any:
    return None, None
