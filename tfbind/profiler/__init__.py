"""Where a program's time goes. `tfbind profile SCRIPT` does the same for a whole script."""

from tfbind._namespaces import serve_lazily
from tfbind.profiler import experimental

__all__ = ["experimental"]
serve_lazily(__name__)
