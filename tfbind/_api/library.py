"""Top-level names: library."""

from tfbind._raw import load_op_library
from tfbind._tensor_array import TensorArray
from tfbind.linalg import matmul, tensordot

__all__ = ["TensorArray", "load_op_library", "matmul", "tensordot"]
