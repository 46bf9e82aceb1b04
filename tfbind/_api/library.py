"""Top-level names: library."""

from tfbind.linalg import matmul, tensordot

__all__ = ["matmul", "tensordot"]
