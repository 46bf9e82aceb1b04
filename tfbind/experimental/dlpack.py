"""Sharing memory with NumPy, PyTorch, JAX and others."""

from tfbind._core.dlpack import from_dlpack, to_dlpack
from tfbind._core.namespaces import serve_lazily

__all__ = ["from_dlpack", "to_dlpack"]
serve_lazily(__name__)
