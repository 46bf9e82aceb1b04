"""Versions. `VERSION` is that of the TensorFlow library in use, as scripts expect."""

from tfbind._namespaces import serve_lazily
from tfbind._native.library import version as VERSION

TFBIND_VERSION = "0.1.0"

__all__ = ["TFBIND_VERSION", "VERSION"]
serve_lazily(__name__)
