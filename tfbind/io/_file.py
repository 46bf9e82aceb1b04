"""GFile."""

from __future__ import annotations

import codecs
import io
import os
from typing import Any, BinaryIO

from tfbind._native import errors
from tfbind.io._paths import accessing, as_bytes


class GFile:
    """A local file, opened on first use, whose failures are `errors.OpError`s.

    `mode` is "r", "w" or "a", with "+" to both read and write and "b" to read bytes instead of UTF-8 text.
    """

    def __init__(self, name: Any, mode: str = "r") -> None:
        self._kind = mode.replace("b", "")
        if self._kind not in ("r", "w", "a", "r+", "w+", "a+"):
            message = f"The mode is r, w or a, with an optional + and b, but got {mode!r}."
            raise errors.InvalidArgumentError(None, None, message)
        self._name, self._mode, self._access = name, mode, accessing(name)
        self._reader: BinaryIO | None = None
        self._writer: BinaryIO | None = None
        self._written = self._closed = False

    @property
    def name(self) -> Any:
        """The path, as it was given."""
        return self._name

    @property
    def mode(self) -> str:
        """The mode, as it was given."""
        return self._mode

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    def _refuse(self, action: str) -> errors.OpError:
        return errors.PermissionDeniedError(
            None, None, f"{self._name}: mode {self._mode!r} is not for {action}."
        )

    def _source(self, path: str) -> BinaryIO:
        if self._kind in ("w", "a"):
            raise self._refuse("reading")
        if self._writer is not None:
            self._writer.flush()
        if self._reader is None:
            self._reader = open(path, "rb")
        return self._reader

    def _sink(self, path: str) -> BinaryIO:
        if self._kind == "r":
            raise self._refuse("writing")
        if self._writer is None:
            # A write after close() adds to what was written before it.
            self._writer = open(path, "ab") if self._written or "a" in self._kind else open(path, "wb")
            self._written = True
        return self._writer

    def read(self, n: int = -1) -> Any:
        """The next `n` bytes, or all the rest. Text goes on to the end of its last character."""
        with self._access as path:
            source = self._source(path)
            data = source.read(n)
            if "b" in self._mode:
                return data
            decoder = codecs.getincrementaldecoder("utf-8")()
            text = decoder.decode(data)
            while decoder.getstate()[0]:
                more = source.read(1)
                text += decoder.decode(more, final=not more)
            return text

    def readline(self) -> Any:
        """The next line with its newline, or an empty string at the end. Text loses its carriage returns."""
        with self._access as path:
            line = self._source(path).readline()
        return line if "b" in self._mode else line.decode().replace("\r", "")

    def readlines(self) -> list[Any]:
        """All the remaining lines."""
        return list(self)

    def write(self, file_content: Any) -> None:
        """Add text or bytes to the file."""
        data = as_bytes(file_content)
        with self._access as path:
            self._sink(path).write(data)

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> None:
        """Move the place of reading: from the start (0), from here (1) or from the end (2)."""
        if (offset is None) == (position is None):
            raise TypeError("seek needs `offset`, or its old name `position`, and not both.")
        if whence not in (0, 1, 2):
            raise errors.InvalidArgumentError(None, None, f"`whence` is 0, 1 or 2, but got {whence!r}.")
        with self._access as path:
            self._source(path).seek(offset or position or 0, whence)

    def seekable(self) -> bool:
        """True."""
        return True

    def tell(self) -> int:
        """The place of reading, in bytes; or of writing, for a file that is only written."""
        with self._access as path:
            return (self._sink(path) if self._kind in ("w", "a") else self._source(path)).tell()

    def size(self) -> int:
        """The length of the file in bytes."""
        self.flush()
        with self._access as path:
            return os.path.getsize(path)

    def fileno(self) -> int:
        """Raise `io.UnsupportedOperation`, which tells libraries to go through `read` and `write`."""
        raise io.UnsupportedOperation("A GFile has no file descriptor.")

    def flush(self) -> None:
        """Hand what has been written to the operating system."""
        if self._writer is not None:
            with self._access:
                self._writer.flush()

    def close(self) -> None:
        """Flush and release the file. One that was opened for writing exists afterwards."""
        with self._access as path:
            if not self._written and self._reader is None and not self._closed and "r" not in self._kind:
                self._sink(path)
            streams, self._reader, self._writer, self._closed = (self._reader, self._writer), None, None, True
            for stream in streams:
                if stream is not None:
                    stream.close()

    def __del__(self) -> None:
        # Dropping a GFile without closing it is usual, and should not warn.
        for stream in (getattr(self, "_reader", None), getattr(self, "_writer", None)):
            if stream is not None:
                stream.close()

    def __enter__(self) -> GFile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __iter__(self) -> GFile:
        return self

    def __next__(self) -> Any:
        line = self.readline()
        if not line:
            raise StopIteration
        return line

    next = __next__
