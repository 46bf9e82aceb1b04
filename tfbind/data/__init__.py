"""Input pipelines, which run in the runtime's own threads."""

import typing as _typing

from tfbind._namespaces import serve_lazily
from tfbind.data._arguments import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY
from tfbind.data._dataset import Dataset, DatasetSpec
from tfbind.data._iterator import Iterator, IteratorSpec, NumpyIterator
from tfbind.data._options import Options, ThreadingOptions
from tfbind.data._readers import FixedLengthRecordDataset, TextLineDataset, TFRecordDataset

if _typing.TYPE_CHECKING:
    from tfbind.data import experimental as experimental

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "Dataset",
    "DatasetSpec",
    "FixedLengthRecordDataset",
    "Iterator",
    "IteratorSpec",
    "NumpyIterator",
    "Options",
    "TFRecordDataset",
    "TextLineDataset",
    "ThreadingOptions",
]

serve_lazily(__name__)
