"""XLA. To compile a function, give it `jit_compile=True`."""

from tfbind._namespaces import serve_lazily
from tfbind.xla import experimental

__all__ = ["experimental"]
serve_lazily(__name__)
