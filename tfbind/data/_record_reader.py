"""Reading a TFRecord file from Python, with the library's reader.

Through a dataset, a small file takes many times as long, and a forked child could not read at all. So the
reader is called directly (csrc/records.c) where that is known to be safe.
"""

from __future__ import annotations

import itertools
import os
import re
import threading
from collections.abc import Iterator
from typing import Any

from tfbind._graph.scopes import using_graph
from tfbind._native import errors
from tfbind._native.handles import call, object_address, own
from tfbind._native.library import lib, version
from tfbind._native.probes import probe
from tfbind.data._readers import TFRecordDataset
from tfbind.io._paths import accessing
from tfbind.io._records import TFRecordOptions

_NEWEST_CHECKED = (2, 22)  # a symbol's name does not tell how it returns a status, nor the size of its class
_BUFFER, _GZIP_MAGIC = 256 << 10, b"\x1f\x8b\x08"
_WINDOW_BITS = {None, 0, *(bits for size in range(8, 16) for bits in (size, -size, size + 16, size + 32))}


@probe("record reader")
def _is_direct() -> bool:
    release = tuple(map(int, re.findall(r"\d+", version)[:2]))
    return release <= _NEWEST_CHECKED and lib.tfb_find_record_reader()


class RecordReader:
    """Iterates over the records as bytes. After the last, it goes on if more have been written."""

    def __init__(self, path: Any, options: Any = None) -> None:
        self._kind = TFRecordOptions.get_compression_type_string(options)
        bits = getattr(options, "window_bits", None)
        if bits not in (_WINDOW_BITS if _is_direct() else (None, 0)):
            raise ValueError(f"Records cannot be read with `window_bits={bits}`.")
        with accessing(path) as self._path:
            self._size, self._retries = self._measure()  # before the last read
        self._ready: list[bytes] = []  # the next is the last
        self._count, self._lock = 0, threading.RLock()
        self._stopped: tuple[int, str] | None = None  # the status that ended the last read
        self._elements: Iterator[Any] | None = None
        self._native = None
        if _is_direct():
            opened = call(lib.tfb_open_records, os.fsencode(self._path), self._kind.encode(), bits or 0)
            self._native = own(opened, lib.tfb_close_records)

    def _measure(self) -> tuple[int, int]:
        """The file's size, and how often the reader may claim too early to be at its end.

        It does so once for each empty gzip member in its last buffer, as after joining shards.
        """
        if self._kind != "GZIP":
            return os.stat(self._path).st_size, 0
        descriptor = os.open(self._path, os.O_RDONLY)
        try:
            size = os.lseek(descriptor, 0, os.SEEK_END)
            tail = os.pread(descriptor, min(size, _BUFFER), max(size - _BUFFER, 0))
        finally:
            os.close(descriptor)
        return size, tail.count(_GZIP_MAGIC, 1)

    def _read_through_dataset(self, records: list[bytes]) -> None:
        with using_graph(None):
            elements, self._elements = self._elements, None
            elements = elements or iter(TFRecordDataset(self._path, self._kind).skip(self._count))
            for element in itertools.islice(elements, 1):
                self._elements = elements
                return records.append(element.numpy())
        raise errors.OutOfRangeError(None, None, "")

    def _has_grown(self) -> bool:
        before = self._size
        try:
            self._size, self._retries = self._measure()
        except OSError:
            return False
        return self._size != before

    def _refill(self) -> None:
        # To try again, the library inflates a compressed file from its start.
        while not self._ready and (self._stopped is None or self._has_grown()):
            records: list[bytes] = []
            self._stopped = None
            try:
                if self._native is None:
                    self._read_through_dataset(records)
                else:
                    call(lib.tfb_read_records, self._native, self._retries, object_address(records))
            except errors.OpError as error:
                self._stopped = error.error_code, error.message
            finally:
                self._ready = records[::-1]
                self._count += len(records)
        if self._stopped is not None and not self._ready:
            code, message = self._stopped
            if code == errors.OUT_OF_RANGE:
                raise StopIteration
            raise errors.from_code(code, f"{self._path}: record {self._count} cannot be read: {message}")

    def __iter__(self) -> RecordReader:
        return self

    def __next__(self) -> bytes:
        while True:
            try:
                return self._ready.pop()
            except IndexError:
                pass
            with self._lock:
                if not self._ready:
                    self._refill()

    def close(self) -> None:
        """Release the file. No more records come."""
        with self._lock:
            self._native = self._elements = None
            self._ready, self._stopped, self._path = [], (errors.OUT_OF_RANGE, ""), ""
