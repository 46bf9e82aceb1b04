"""Sets, each of which is the values along the last axis of a dense or sparse tensor."""

from __future__ import annotations

from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.sparse._parts import SPARSE, as_sparse, parts

_DTYPES = ("int8", "int16", "int32", "int64", "uint8", "uint16", "string")


def _sets(value: Any, role: str) -> Any:
    value = as_sparse(value) if isinstance(value, SPARSE) else convert_to_tensor(value)
    if value.dtype.base_dtype.name not in _DTYPES:
        raise TypeError(f"`{role}` must have one of the dtypes {_DTYPES}, but is {value.dtype.name}.")
    return value


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    a, b = _sets(a, "a"), _sets(b, "b")
    if a.dtype.base_dtype is not b.dtype.base_dtype:
        raise TypeError(f"`a` and `b` must have one dtype, but are {a.dtype.name} and {b.dtype.name}.")
    if isinstance(a, SparseTensor) and not isinstance(b, SparseTensor):  # there is no op for this order
        a, b, operation = b, a, {"a-b": "b-a", "b-a": "a-b"}.get(operation, operation)
    kinds = ["Sparse" if isinstance(x, SparseTensor) else "Dense" for x in (a, b)]
    inputs = [part for x in (a, b) for part in (parts(x) if isinstance(x, SparseTensor) else [x])]
    op = getattr(ops, "{}To{}SetOperation".format(*kinds))
    return SparseTensor(*op(*inputs, set_operation=operation, validate_indices=validate_indices))


def intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The values that are in both of each pair of sets, in order."""
    return _combine(a, b, "intersection", validate_indices)


def union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    """The values that are in either of each pair of sets, in order."""
    return _combine(a, b, "union", validate_indices)


def difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """The values that are in `a` and not in `b`, in order. Unless `aminusb`, it is the other way round."""
    return _combine(a, b, "a-b" if aminusb else "b-a", validate_indices)


def size(a: Any, validate_indices: bool = True) -> Tensor:
    """The number of distinct values in each set of a sparse tensor, as int32."""
    return ops.SetSize(*parts(_sets(a, "a")), validate_indices=validate_indices)


__all__ = ["difference", "intersection", "size", "union"]
serve_lazily(__name__)
