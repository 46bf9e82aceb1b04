"""The products with an adjoint, of which the rules for matrices are made."""

from tfbind._values.tensor import Tensor
from tfbind.linalg._products import matmul


def outer(x: Tensor, y: Tensor) -> Tensor:
    """x @ adjoint(y)."""
    return matmul(x, y, adjoint_b=True)


def inner(x: Tensor, y: Tensor) -> Tensor:
    """adjoint(x) @ y."""
    return matmul(x, y, adjoint_a=True)
