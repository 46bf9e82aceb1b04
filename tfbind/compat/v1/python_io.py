"""TFRecord files, written and read from Python."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind.data._record_reader import RecordReader
from tfbind.io import TFRecordOptions, TFRecordWriter


class TFRecordCompressionType:
    """The numbers of the compressions."""

    NONE, ZLIB, GZIP = 0, 1, 2


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    """The records of a file. One that is damaged or cut short raises DataLossError."""
    return RecordReader(path, options)


__all__ = ["TFRecordCompressionType", "TFRecordOptions", "TFRecordWriter", "tf_record_iterator"]
serve_lazily(__name__)
