"""Local paths as the `os` module wants them, and its failures as TensorFlow's errors."""

from __future__ import annotations

import errno
import os
import re
from typing import Any

from tfbind._native import errors

SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9.]*)://")
_ERRNOS = {
    errors.INVALID_ARGUMENT: "EINVAL ENAMETOOLONG ESPIPE EILSEQ",
    errors.DEADLINE_EXCEEDED: "ETIMEDOUT",
    errors.NOT_FOUND: "ENOENT ENODEV ENXIO",
    errors.ALREADY_EXISTS: "EEXIST",
    errors.PERMISSION_DENIED: "EPERM EACCES EROFS",
    errors.FAILED_PRECONDITION: "ENOTEMPTY EISDIR ENOTDIR EBADF EBUSY EPIPE ETXTBSY",
    errors.RESOURCE_EXHAUSTED: "ENOSPC EDQUOT EMFILE ENFILE EMLINK ENOMEM",
    errors.OUT_OF_RANGE: "EFBIG EOVERFLOW",
    errors.UNIMPLEMENTED: "ENOSYS ENOTSUP EXDEV",
}
_CODES = {getattr(errno, name): code for code, names in _ERRNOS.items() for name in names.split()}


def local_path(path: Any) -> str:
    """A str, bytes or Path as a str without "file://". Any other scheme is refused."""
    text = os.fsdecode(path)
    scheme = SCHEME.match(text)
    if scheme is None:
        return text
    if scheme[1] != "file":
        message = (
            f"tfbind reads and writes local files only, so it cannot use the scheme {scheme[0]} of {text!r}."
        )
        raise errors.UnimplementedError(None, None, message)
    return text[scheme.end() :]


def op_path(path: Any) -> Any:
    """An op's input for a path, which may also be a tensor already."""
    return os.fsencode(path) if isinstance(path, os.PathLike) else path


def as_bytes(data: Any) -> Any:
    """Text as UTF-8, and bytes as they are."""
    if isinstance(data, str):
        return data.encode()
    if isinstance(data, bytes):
        return data
    if isinstance(data, (bytearray, memoryview)):
        return bytes(data)
    raise TypeError(f"Only str and bytes can be written, not a {type(data).__name__}.")


def op_error(error: OSError, path: str) -> errors.OpError:
    """The TensorFlow error for a failure of the operating system. It names the file."""
    names = [
        os.fsdecode(name) for name in (error.filename, error.filename2) if isinstance(name, (str, bytes))
    ]
    message = f"{' -> '.join(names) or path}: {error.strerror or error}"
    return errors.from_code(_CODES.get(error.errno, errors.UNKNOWN), message)


class accessing:
    """A scope that gives the local form of a path, and turns an OSError into `op_error`."""

    def __init__(self, path: Any) -> None:
        self._path = local_path(path)

    def __enter__(self) -> str:
        return self._path

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            raise op_error(error, self._path) from None
