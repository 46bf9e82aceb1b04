"""Names for annotations and for `isinstance`."""

from tfbind._namespaces import serve_lazily
from tfbind.types import experimental

__all__ = ["experimental"]
serve_lazily(__name__)
