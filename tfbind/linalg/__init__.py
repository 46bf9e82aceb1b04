"""Linear algebra on dense matrices and batches of them."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.linalg._products import cross, matmul, matvec, tensordot

__all__ = ["cross", "matmul", "matvec", "tensordot"]
__getattr__ = lazy_attributes(__name__)
