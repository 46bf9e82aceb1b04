"""What TensorFlow keeps under `experimental`."""

from tfbind._namespaces import serve_lazily
from tfbind.experimental import dlpack

__all__ = ["dlpack"]
serve_lazily(__name__)
