"""Products of matrices and of vectors."""

import math
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("MatMul", inputs=True)
def _matmul(op: Record, grad: Tensor) -> Any:
    a, b = op.inputs
    if grad.dtype.is_complex:
        a, b = ops.Conj(a), ops.Conj(b)
    attrs = op.plan.attrs
    flip_a, flip_b = attrs.get("transpose_a", False), attrs.get("transpose_b", False)
    if not (flip_a or flip_b):
        want_a, want_b = op.wanted
        return (
            ops.MatMul(grad, b, transpose_b=True) if want_a else None,
            ops.MatMul(a, grad, transpose_a=True) if want_b else None,
        )
    return _sides(
        lambda x, y, s, t: ops.MatMul(x, y, transpose_a=s, transpose_b=t), a, b, grad, flip_a, flip_b
    )


def _sides(product: Any, a: Tensor, b: Tensor, grad: Tensor, flip_a: bool, flip_b: bool) -> list[Any]:
    """The gradients of `product(a, b, flip_a, flip_b)`, each by one more such product."""
    return [
        lambda: product(b, grad, flip_b, True) if flip_a else product(grad, b, False, not flip_b),
        lambda: product(grad, a, True, flip_a) if flip_b else product(a, grad, not flip_a, False),
    ]


def _batch_product(x: Tensor, y: Tensor, adj_x: bool, adj_y: bool) -> Tensor:
    return ops.BatchMatMulV2(x, y, adj_x=adj_x, adj_y=adj_y)


def _rows(x: Tensor, width: int) -> Tensor:
    dims = x._dims
    return ops.Reshape(x, (-1 if dims is None or None in dims else math.prod(dims[:-1]), width))


@rule("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", inputs=True, broadcasts=True)
def _batch_matmul(op: Record, grad: Tensor) -> Any:
    a, b = op.inputs
    attrs = op.plan.attrs
    flip_a, flip_b = attrs.get("adj_x", False), attrs.get("adj_y", False)
    if op.type == "BatchMatMulV3":  # its inputs and its output may each have their own dtype
        wide_a, wide_b = cast_tensor(a, grad.dtype), cast_tensor(b, grad.dtype)
        wide = _sides(_batch_product, wide_a, wide_b, grad, flip_a, flip_b)
        return lambda: cast_tensor(wide[0](), a.dtype), lambda: cast_tensor(wide[1](), b.dtype)
    sides = _sides(_batch_product, a, b, grad, flip_a, flip_b)
    dims = b._dims
    if dims is not None and len(dims) == 2 and all(dims) and not flip_a and not grad.dtype.is_complex:
        # One matrix serves the whole batch, so a single product over all rows also does the sum.
        inner, outer = dims[::-1] if flip_b else dims
        first, second = ((grad, outer), (a, inner)) if flip_b else ((a, inner), (grad, outer))
        sides[1] = lambda: ops.MatMul(_rows(*first), _rows(*second), transpose_a=True)
    return sides


@rule("SparseMatMul", inputs=True)
def _sparse_matmul(op: Record, grad: Tensor) -> Any:
    a, b = op.inputs
    mostly_zero = {id(a): op.get_attr("a_is_sparse"), id(b): op.get_attr("b_is_sparse"), id(grad): False}

    def product(x: Tensor, y: Tensor, flip_x: bool, flip_y: bool) -> Tensor:
        hints = {"a_is_sparse": mostly_zero[id(x)], "b_is_sparse": mostly_zero[id(y)]}
        return ops.SparseMatMul(x, y, transpose_a=flip_x, transpose_b=flip_y, **hints)

    sides = _sides(product, a, b, grad, op.get_attr("transpose_a"), op.get_attr("transpose_b"))
    return lambda: cast_tensor(sides[0](), a.dtype), lambda: cast_tensor(sides[1](), b.dtype)


@rule("Cross", inputs=True)
def _cross(op: Record, grad: Tensor) -> Any:
    a, b = op.inputs
    return lambda: ops.Cross(b, grad), lambda: ops.Cross(grad, a)
