"""What rules of several families share."""

from tfbind._core import ops
from tfbind._core.tensor import Tensor


def conj(x: Tensor) -> Tensor:
    """The complex conjugate, which costs nothing for a real tensor."""
    return ops.Conj(x) if x.dtype.is_complex else x
