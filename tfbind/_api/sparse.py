"""Top-level names: sparse tensors."""

from tfbind._values.sparse_tensor import SparseTensor

__all__ = ["SparseTensor"]
