"""What rules of several families share."""

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record


def conj(x: Tensor) -> Tensor:
    """The complex conjugate, which costs nothing for a real tensor."""
    return ops.Conj(x) if x.dtype.is_complex else x


def real_part(x: Tensor) -> Tensor:
    """Of the gradient of a result that is real in a complex dtype, the part that counts, in that dtype."""
    return (x + ops.Conj(x)) * 0.5 if x.dtype.is_complex else x


def total(x: Tensor) -> Tensor:
    """The sum of all elements, at any rank."""
    return ops.Sum(ops.Reshape(x, (-1,)), 0)


def product_of_others(x: Tensor, axis: int) -> Tensor:
    """For each element, that of the others along `axis`. No division, so that it is right at zeros."""
    return ops.Cumprod(x, axis, exclusive=True) * ops.Cumprod(x, axis, exclusive=True, reverse=True)


def axis_mask(axes: Tensor, rank: Tensor) -> Tensor:
    """One bool per axis: whether it is among `axes`, which may be negative."""
    axes = ops.Reshape(ops.Cast(axes, DstT=dtypes.int32), (-1, 1))
    return ops.Any(ops.Equal(axes % ops.Maximum(rank, 1), ops.Range(0, rank, 1)), 0)


def of_input(op: Record, at: int, grad: Tensor) -> Tensor:
    """`grad`, with the static shape of the input that it belongs to."""
    grad.set_shape(op.input_dims(at))
    return grad
