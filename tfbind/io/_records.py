"""Writing TFRecord files.

Each record is its length (8 bytes, little-endian), the masked CRC-32C of those (4), its data, and the
masked CRC-32C of that (4). Compression covers the whole stream.
"""

from __future__ import annotations

import functools
import struct
import threading
import zlib
from dataclasses import dataclass
from typing import Any, ClassVar

from tfbind._native import errors
from tfbind._native.library import lib
from tfbind.io._paths import accessing, as_bytes, op_error

_crc = lib.tfb_masked_crc32c
_pack_crc = struct.Struct("<I").pack


@functools.lru_cache(maxsize=4096)
def _header(size: int) -> bytes:
    length = size.to_bytes(8, "little")
    return length + _pack_crc(_crc(length, 8))


@dataclass
class TFRecordOptions:
    """`compression_type` is "GZIP", "ZLIB" or none. The other settings are zlib's.

    `input_buffer_size` and `output_buffer_size` are ignored hints.
    """

    compression_type_map: ClassVar[dict[int, str]] = {0: "", 1: "ZLIB", 2: "GZIP"}

    compression_type: Any = None
    flush_mode: int | None = None
    input_buffer_size: int | None = None
    output_buffer_size: int | None = None
    window_bits: int | None = None
    compression_level: int | None = None
    compression_method: int | None = None
    mem_level: int | None = None
    compression_strategy: int | None = None

    def __post_init__(self) -> None:
        self.get_compression_type_string(self.compression_type)

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """The name of the compression, for options, a name or its number."""
        kind = (options.compression_type if isinstance(options, TFRecordOptions) else options) or ""
        if kind in cls.compression_type_map.values():
            return kind
        if isinstance(kind, int) and kind in cls.compression_type_map:
            return cls.compression_type_map[kind]
        raise ValueError(f'The compression is "GZIP", "ZLIB" or "", but got {kind!r}.')

    def _compressor(self) -> Any:
        kind = self.get_compression_type_string(self)
        if not kind:
            return None
        given = (
            self.compression_level,
            self.compression_method,
            self.window_bits,
            self.mem_level,
            self.compression_strategy,
        )
        defaults = (-1, zlib.DEFLATED, zlib.MAX_WBITS + 16 * (kind == "GZIP"), 9, zlib.Z_DEFAULT_STRATEGY)
        settings: list[Any] = [default if value is None else value for value, default in zip(given, defaults)]
        return zlib.compressobj(*settings)


class TFRecordWriter:
    """Writes records to a new local file. `options` is a `TFRecordOptions` or the name of a compression."""

    _file: Any = None

    def __init__(self, path: Any, options: Any = None) -> None:
        if not isinstance(options, TFRecordOptions):
            options = TFRecordOptions(options)
        self._compressor, self._flush_mode = options._compressor(), options.flush_mode
        self._access, self._lock = accessing(path), threading.Lock()
        with self._access as self._path:
            self._file = open(self._path, "wb")

    def _open_file(self) -> Any:
        if self._file is None:
            raise errors.FailedPreconditionError(None, None, f"The writer of {self._path} has been closed.")
        return self._file

    def write(self, record: Any) -> None:
        """Add one record, of bytes or text."""
        data = record if type(record) is bytes else as_bytes(record)
        size = len(data)
        framed = b"".join((_header(size), data, _pack_crc(_crc(data, size))))
        try:
            if self._compressor is None:  # the file's own lock keeps one write whole
                (self._file or self._open_file()).write(framed)
                return
            with self._lock:
                file = self._file or self._open_file()
                if compressed := self._compressor.compress(framed):
                    file.write(compressed)
                if self._flush_mode:
                    file.write(self._compressor.flush(self._flush_mode))
        except OSError as error:  # `accessing` would take as long as all the rest
            raise op_error(error, self._path) from None

    def flush(self) -> None:
        """Make the records so far readable by others."""
        with self._lock, self._access:
            file = self._open_file()
            if self._compressor is not None:
                file.write(self._compressor.flush(zlib.Z_SYNC_FLUSH))
            file.flush()

    def close(self) -> None:
        """Finish the file. Closing again does nothing."""
        with self._lock, self._access:
            file, self._file = self._file, None
            if file is not None:
                with file:
                    if self._compressor is not None:
                        file.write(self._compressor.flush())

    def __del__(self) -> None:
        if self._file is not None:
            self.close()

    def __enter__(self) -> TFRecordWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
