"""Tables that map keys to values, such as words to ids."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.lookup._initializers import KeyValueTensorInitializer, TextFileIndex, TextFileInitializer
from tfbind.lookup._tables import StaticHashTable, StaticVocabularyTable

__all__ = [
    "KeyValueTensorInitializer",
    "StaticHashTable",
    "StaticVocabularyTable",
    "TextFileIndex",
    "TextFileInitializer",
]
__getattr__ = lazy_attributes(__name__)
