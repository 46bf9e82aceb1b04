"""Top-level names: traced functions, specs and control flow."""

from tfbind._tensor_array import TensorArraySpec
from tfbind._tracing.branches import case, cond, switch_case
from tfbind._tracing.function import function
from tfbind._tracing.functional import foldl, foldr, map_fn, scan
from tfbind._tracing.loops import while_loop
from tfbind._tracing.py_function import numpy_function, py_function
from tfbind._values.indexed_slices import IndexedSlicesSpec
from tfbind._values.sparse_tensor import SparseTensorSpec
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._vectorize.hessians import hessians
from tfbind._vectorize.mapping import vectorized_map

__all__ = [
    "IndexedSlicesSpec",
    "SparseTensorSpec",
    "TensorArraySpec",
    "TensorSpec",
    "TypeSpec",
    "case",
    "cond",
    "foldl",
    "foldr",
    "function",
    "hessians",
    "map_fn",
    "numpy_function",
    "py_function",
    "scan",
    "switch_case",
    "type_spec_from_value",
    "vectorized_map",
    "while_loop",
]
