"""Functions that squash or normalize their input. `nn` offers them too."""

from collections.abc import Callable
from typing import Any

from tfbind._array._common import int_or_scalar, invalid, swap_with_last
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import rank_of, static_value
from tfbind._values.tensor import Tensor
from tfbind.math._complex import complex, imag, real
from tfbind.math._reductions import reduce_sum


def sigmoid(x: Any, name: str | None = None) -> Tensor:
    """1 / (1 + exp(-x)).

    Args:
        x: Floats or complex numbers.
        name: A name for the op in a graph.

    Example:
        >>> tf.sigmoid([0.0, 50.0]).numpy().tolist()
        [0.5, 1.0]
    """
    return ops.Sigmoid(x, name=name)


def log_sigmoid(x: Any, name: str | None = None) -> Tensor:
    """log(sigmoid(x)), accurate for very negative x."""
    return ops.Neg(ops.Softplus(ops.Neg(x)), name=name)


def softplus(features: Any, name: str | None = None) -> Tensor:
    """log(1 + exp(features))."""
    return ops.Softplus(features, name=name)


def softsign(features: Any, name: str | None = None) -> Tensor:
    """features / (1 + |features|)."""
    return ops.Softsign(features, name=name)


def _along(op: Callable[..., Tensor], logits: Any, axis: Any, name: str | None) -> Tensor:
    """Apply an op that works on the last axis to another, by swapping the two."""
    x = convert_to_tensor(logits)
    rank, known = rank_of(x), static_value(axis)
    if known is not None and (known.ndim or known.dtype.kind not in "iu"):
        raise TypeError(f"`axis` must be one integer, but got {axis!r}.")
    axis = int_or_scalar(axis)
    if type(axis) is type(rank) is int and not -rank <= axis < rank:
        raise invalid(f"`axis` is {axis}, but `logits` has rank {rank}.")
    order = swap_with_last(rank, axis)
    if order is None:
        return op(x, name=name)
    result = ops.Transpose(op(ops.Transpose(x, order)), order, name=name)
    if type(order) is not tuple:
        result.set_shape(x.shape)
    return result


def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """exp(logits), scaled to sum to 1 along `axis`, which is the last if None.

    Args:
        logits: Floats.
        axis: An axis, counted from the end if it is negative.
        name: A name for the op in a graph.

    Example:
        >>> tf.nn.softmax([3.0, 3.0]).numpy().tolist()
        [0.5, 0.5]
    """
    if axis is None or (type(axis) is int and axis == -1):
        return ops.Softmax(logits, name=name)
    return _along(ops.Softmax, logits, axis, name)


def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """log(softmax(logits)), accurate where that is tiny."""
    if axis is None or (type(axis) is int and axis == -1):
        return ops.LogSoftmax(logits, name=name)
    return _along(ops.LogSoftmax, logits, axis, name)


def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    """x / sqrt(max(sum(|x|²), epsilon)) along `axis`, for which `dim` is an older name."""
    if dim is not None:
        if axis is not None:
            raise ValueError("Give `axis` or its older name `dim`, not both.")
        axis = dim
    x = convert_to_tensor(x)
    if x.dtype.is_complex:
        re, im = real(x), imag(x)
        scale = ops.Rsqrt(ops.Maximum(reduce_sum(ops.Square(re) + ops.Square(im), axis, True), epsilon))
        return complex(re * scale, im * scale, name)
    return ops.Mul(
        x, ops.Rsqrt(ops.Maximum(reduce_sum(ops.Square(x), axis, True), epsilon)), name=name or "l2_normalize"
    )
