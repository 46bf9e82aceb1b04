"""Reading a TFRecord file from Python, without a dataset. `_records.py` describes the format."""

from __future__ import annotations

import struct
import zlib
from typing import Any

from tfbind._native import errors
from tfbind._native.library import lib
from tfbind.io._paths import accessing
from tfbind.io._records import TFRecordOptions

_CHUNK = 1 << 16


class RecordReader:
    """Iterates over the records as bytes. After the last, it goes on if more have been written."""

    _file: Any = None

    def __init__(self, path: Any, options: Any = None) -> None:
        kind = TFRecordOptions.get_compression_type_string(options)
        bits = getattr(options, "window_bits", None) or zlib.MAX_WBITS + 16 * (kind == "GZIP")
        self._inflater = zlib.decompressobj(bits) if kind else None
        self._access, self._pending, self._count = accessing(path), bytearray(), 0
        with self._access as self._path:
            self._file = open(self._path, "rb")

    def _damaged(self, how: str) -> errors.OpError:
        return errors.DataLossError(None, None, f"{self._path}: record {self._count} {how}.")

    def _has(self, size: int) -> bool:
        with self._access:
            while len(self._pending) < size and (chunk := self._file.read(_CHUNK)):
                try:
                    self._pending += self._inflater.decompress(chunk) if self._inflater else chunk
                except zlib.error as error:
                    raise self._damaged(f"cannot be decompressed ({error})") from None
        return len(self._pending) >= size

    def _checked(self, start: int, size: int) -> bytes:
        if not self._has(start + size + 4):
            raise self._damaged("is cut short")
        data = bytes(self._pending[start : start + size])
        if (lib.tfb_masked_crc32c(data, size),) != struct.unpack_from("<I", self._pending, start + size):
            raise self._damaged("fails its checksum")
        return data

    def __iter__(self) -> RecordReader:
        return self

    def __next__(self) -> bytes:
        if not self._has(1):
            raise StopIteration
        record = self._checked(12, int.from_bytes(self._checked(0, 8), "little"))
        del self._pending[: len(record) + 16]
        self._count += 1
        return record

    def close(self) -> None:
        """Release the file."""
        if self._file is not None:
            self._file.close()

    __del__ = close
