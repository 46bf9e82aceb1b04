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
from tfbind.debugging import Assert, assert_equal, assert_greater, assert_less, assert_rank
from tfbind.debugging._printing import print
from tfbind.debugging._settings import get_logger
from tfbind.linalg import eig, eigvals, einsum, eye, matmul, norm, tensordot
from tfbind.linalg import sqrtm as matrix_square_root
from tfbind.strings import as_string

__all__ = [
    "Assert",
    "TensorArray",
    "as_string",
    "assert_equal",
    "assert_greater",
    "assert_less",
    "assert_rank",
    "constant_initializer",
    "eig",
    "eigvals",
    "einsum",
    "eye",
    "get_logger",
    "load_op_library",
    "matmul",
    "matrix_square_root",
    "norm",
    "ones_initializer",
    "print",
    "random_normal_initializer",
    "random_uniform_initializer",
    "tensordot",
    "zeros_initializer",
]
