"""Sharing memory with NumPy, PyTorch, JAX and others."""

from tfbind._core.dlpack import from_dlpack, to_dlpack
from tfbind._core.namespaces import lazy_attributes

__all__ = ["from_dlpack", "to_dlpack"]
__getattr__ = lazy_attributes(__name__)
