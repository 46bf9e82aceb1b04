"""Local files and directories, with TensorFlow's errors. A path is a str, bytes or a Path."""

from __future__ import annotations

import fnmatch as _fnmatch
import os as _os
import posixpath as _posixpath
import shutil as _shutil
import stat as _stat
import typing as _typing

from tfbind._namespaces import serve_lazily as _serve_lazily
from tfbind._native import errors as _errors
from tfbind.io import _paths
from tfbind.io._file import GFile

if _typing.TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

__all__ = [
    "GFile",
    "copy",
    "exists",
    "get_registered_schemes",
    "glob",
    "isdir",
    "join",
    "listdir",
    "makedirs",
    "mkdir",
    "remove",
    "rename",
    "rmtree",
    "stat",
    "walk",
]


class _FileStatistics(_typing.NamedTuple):
    length: int
    mtime_nsec: int
    is_directory: bool


def get_registered_schemes() -> list[str]:
    """The schemes that these functions take."""
    return ["file", ""]


def exists(path: Any) -> bool:
    """Whether there is a file or directory at `path`."""
    return _os.path.exists(_paths.local_path(path))


def isdir(path: Any) -> bool:
    """Whether `path` is a directory."""
    return _os.path.isdir(_paths.local_path(path))


def stat(path: Any) -> _FileStatistics:
    """The `length`, `mtime_nsec` and `is_directory` of `path`."""
    with _paths.accessing(path) as local:
        found = _os.stat(local)
    return _FileStatistics(found.st_size, found.st_mtime_ns, _stat.S_ISDIR(found.st_mode))


def join(path: Any, *paths: Any) -> str:
    """The parts as one path."""
    first, *rest = map(_os.fsdecode, (path, *paths))
    return _posixpath.join(first, *rest) if _paths.SCHEME.match(first) else _os.path.join(first, *rest)


def listdir(path: Any) -> list[str]:
    """The names in a directory, in no particular order."""
    with _paths.accessing(path) as local:
        if not _os.path.isdir(local):
            raise _errors.NotFoundError(None, None, f"{local}: No such directory")
        return _os.listdir(local)


def walk(
    top: Any, topdown: bool = True, onerror: Callable[[Exception], Any] | None = None
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each directory under `top`, with the names of its directories and of its files. Follows links."""
    top = _os.fsdecode(top)
    try:
        names = listdir(top)
    except _errors.NotFoundError as error:
        if onerror is not None:
            onerror(error)
        return
    directories: list[str] = []
    files: list[str] = []
    for name in names:
        (directories if isdir(join(top, name)) else files).append(name)
    if topdown:
        yield top, directories, files
    for name in directories:
        yield from walk(join(top, name), topdown, onerror)
    if not topdown:
        yield top, directories, files


def _matches(pattern: str) -> list[str]:
    """Unlike Python's glob, this finds hidden files and negates a set with ^ too."""
    if not any(sign in pattern for sign in "*?["):
        return [pattern] if _os.path.exists(pattern) else []
    parent, last = _os.path.split(pattern.rstrip("/"))
    found = []
    for directory in _matches(parent or "."):
        try:
            names = _os.listdir(directory)
        except (NotADirectoryError, FileNotFoundError, PermissionError):
            continue
        found += [_os.path.join(directory, name) for name in _fnmatch.filter(names, last.replace("[^", "[!"))]
    return found


def glob(pattern: Any) -> list[str]:
    """The paths that match a pattern, or each of a list of patterns, with `*`, `?` and `[...]`."""
    if not isinstance(pattern, (str, bytes, _os.PathLike)):
        return [path for each in pattern for path in glob(each)]
    with _paths.accessing(pattern) as local:
        scheme = _os.fsdecode(pattern).removesuffix(local)
        return [scheme + path for path in _matches(local)]


def mkdir(path: Any) -> None:
    """Make one directory, unless something is there already."""
    with _paths.accessing(path) as local:
        try:
            _os.mkdir(local)
        except FileExistsError:
            pass


def makedirs(path: Any) -> None:
    """Make a directory and all its missing parents."""
    with _paths.accessing(path) as local:
        try:
            _os.makedirs(local or ".", exist_ok=True)
        except FileExistsError as error:
            raise _errors.FailedPreconditionError(None, None, f"{error.filename}: Not a directory") from None


def remove(path: Any) -> None:
    """Delete a file."""
    with _paths.accessing(path) as local:
        _os.remove(local)


def rmtree(path: Any) -> None:
    """Delete a file, or a directory with all that is in it. A link goes, and what it points to stays."""
    with _paths.accessing(path) as local:
        if _os.path.isdir(local) and not _os.path.islink(local):
            _shutil.rmtree(local)
        else:
            _os.remove(local)


def _target(dst: Any, overwrite: bool) -> str:
    local = _paths.local_path(dst)
    if not overwrite and _os.path.exists(local):
        raise _errors.AlreadyExistsError(None, None, f"{local} exists. Pass overwrite=True to replace it.")
    return local


def copy(src: Any, dst: Any, overwrite: bool = False) -> None:
    """Copy the contents of the file `src` to the file `dst`."""
    with _paths.accessing(src) as local:
        if _os.path.isdir(local):
            raise _errors.InvalidArgumentError(
                None, None, f"{local} is a directory, and only files are copied."
            )
        _shutil.copyfile(local, _target(dst, overwrite))


def rename(src: Any, dst: Any, overwrite: bool = False) -> None:
    """Move a file or directory."""
    with _paths.accessing(src) as local:
        _os.replace(local, _target(dst, overwrite))


_serve_lazily(__name__)
