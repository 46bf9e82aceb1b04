"""Tables whose entries can be added and removed."""

from tfbind._namespaces import serve_lazily
from tfbind.lookup._mutable import DenseHashTable, MutableHashTable

__all__ = ["DenseHashTable", "MutableHashTable"]
serve_lazily(__name__)
