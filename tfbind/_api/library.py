"""Top-level names: library."""

from tfbind._initializers import (
    constant_initializer,
    ones_initializer,
    random_normal_initializer,
    random_uniform_initializer,
    zeros_initializer,
)
from tfbind._raw import load_op_library
from tfbind._tensor_array import TensorArray
from tfbind.linalg import eig, eigvals, einsum, eye, matmul, norm, tensordot
from tfbind.linalg import sqrtm as matrix_square_root

__all__ = [
    "constant_initializer",
    "ones_initializer",
    "random_normal_initializer",
    "random_uniform_initializer",
    "zeros_initializer",
    "TensorArray",
    "eig",
    "eigvals",
    "einsum",
    "eye",
    "load_op_library",
    "matmul",
    "matrix_square_root",
    "norm",
    "tensordot",
]
