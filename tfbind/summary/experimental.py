"""The default step, and the parts from which other kinds of summary are made."""

from tfbind._namespaces import serve_lazily
from tfbind.summary._recording import get_step, set_step, summary_scope, write_raw_pb

__all__ = ["get_step", "set_step", "summary_scope", "write_raw_pb"]
serve_lazily(__name__)
