"""Tables that map keys to values, such as words to ids."""

import typing as _typing

from tfbind._namespaces import serve_lazily
from tfbind.lookup._initializers import KeyValueTensorInitializer, TextFileIndex, TextFileInitializer
from tfbind.lookup._tables import StaticHashTable, StaticVocabularyTable

if _typing.TYPE_CHECKING:
    from tfbind.lookup import experimental as experimental

__all__ = [
    "KeyValueTensorInitializer",
    "StaticHashTable",
    "StaticVocabularyTable",
    "TextFileIndex",
    "TextFileInitializer",
]
serve_lazily(__name__)
