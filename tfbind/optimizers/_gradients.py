"""What is done to gradients, dense or sparse, before and in an update."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable


def checked(grad: Any, variable: Variable) -> Any:
    """The gradient in the variable's dtype. What would fail in the update fails here, before any change."""
    dtype = variable.dtype
    if type(grad) is IndexedSlices:
        rows = ops.ResourceGather(variable.handle, grad.indices, dtype=dtype)  # refuses an index out of range
        values = convert_to_tensor(grad.values, dtype_hint=dtype)
        if not rows.shape.is_compatible_with(values.shape):
            raise ValueError(
                f"The sparse gradient of {variable.name} has values of {values.shape}, not {rows.shape}."
            )
        shape = ops.VariableShape(variable.handle) if grad.dense_shape is None else grad.dense_shape
        return IndexedSlices(as_dtype_of(values, variable), grad.indices, shape)
    if not isinstance(grad, Tensor):
        grad = convert_to_tensor(grad, dtype_hint=dtype)
    if grad._dims != variable.shape._dims and not variable.shape.is_compatible_with(grad.shape):
        raise ValueError(
            f"{variable.name} has the shape {variable.shape}, but its gradient has {grad.shape}."
        )
    return grad if grad.dtype is dtype else as_dtype_of(grad, variable)


def shape_checks(grads: Sequence[Any], variables: Sequence[Variable]) -> list[Tensor]:
    """What a step in a graph must wait for, where only the run tells whether a gradient fits."""
    return [
        ops.EnsureShape(grad, shape=variable.shape)
        for grad, variable in zip(grads, variables)
        if isinstance(grad, Tensor)
        and grad._dims != variable.shape._dims
        and variable.shape.is_compatible_with(grad.shape)
    ]


def as_dtype_of(tensor: Tensor, variable: Variable) -> Tensor:
    """The tensor, cast if it has another dtype than the variable."""
    return tensor if tensor.dtype is variable.dtype else ops.Cast(tensor, DstT=variable.dtype)


def values_of(grad: Any) -> Tensor:
    """The stored elements."""
    return grad.values if type(grad) is IndexedSlices else grad


def mapped(function: Callable[[Tensor], Tensor], grad: Any) -> Any:
    """`function` of each stored element. As in Keras, the entries of a repeated row are not summed first."""
    if type(grad) is IndexedSlices:
        return IndexedSlices(function(grad.values), grad.indices, grad.dense_shape)
    return function(grad)


def dense(grad: Any) -> Tensor:
    """The gradient as a tensor."""
    return convert_to_tensor(grad)


def squared(grad: Any) -> Tensor:
    """The dense sum of the squared entries."""
    return dense(mapped(ops.Square, grad))


def scaled(grad: Any, factor: Tensor) -> Any:
    """The gradient times a tensor of the variable's shape, sparse if the gradient is."""
    return mapped(
        lambda values: values * (ops.GatherV2(factor, grad.indices, 0) if values is not grad else factor),
        grad,
    )


def clip_norms(grads: Sequence[Any], limit: float) -> list[Any]:
    """Scale the gradients by one factor, so that their joint L2 norm is at most `limit`."""
    squares = [ops.L2Loss(values_of(grad)) for grad in grads]
    dtype = max((square.dtype for square in squares), key=lambda dtype: dtype.size)
    norm = ops.Sqrt(
        2.0 * ops.AddN([part if part.dtype is dtype else ops.Cast(part, DstT=dtype) for part in squares])
    )
    factor = limit / ops.Maximum(norm, limit)

    def shrink(values: Tensor) -> Tensor:
        return values * (factor if values.dtype is dtype else ops.Cast(factor, DstT=values.dtype))

    return [mapped(shrink, grad) for grad in grads]
