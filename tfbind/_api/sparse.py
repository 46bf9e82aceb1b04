"""Top-level names: sparse tensors."""

from tfbind._core.sparse_tensor import SparseTensor

__all__ = ["SparseTensor"]
