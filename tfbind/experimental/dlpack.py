"""Sharing memory with NumPy, PyTorch, JAX and others."""

from tfbind._namespaces import serve_lazily
from tfbind._values.dlpack import from_dlpack, to_dlpack

__all__ = ["from_dlpack", "to_dlpack"]
serve_lazily(__name__)
