"""Dropout with other sources of randomness."""

from tfbind._namespaces import serve_lazily
from tfbind.nn._dropout import general_dropout, stateless_dropout

__all__ = ["general_dropout", "stateless_dropout"]

serve_lazily(__name__)
