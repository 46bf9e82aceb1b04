"""Top-level names: traced functions, specs and control flow."""

from tfbind._core.specs import TensorSpec, TypeSpec, type_spec_from_value
from tfbind._tracing.composite_specs import IndexedSlicesSpec, SparseTensorSpec, TensorArraySpec
from tfbind._tracing.function import function

__all__ = [
    "IndexedSlicesSpec",
    "SparseTensorSpec",
    "TensorArraySpec",
    "TensorSpec",
    "TypeSpec",
    "function",
    "type_spec_from_value",
]
