"""Replacing several files at once, so that a reader finds all the old ones or all the new ones.

The new files are written and synced in a hidden folder. To overwrite, each name becomes a symbolic link
that leads through the link `current` to its old file. One rename turns `current` to the new files, and then
the names become plain files again. The next save tidies what a killed one has left.
"""

from __future__ import annotations

import contextlib
import errno
import fcntl
import glob
import os
import shutil
from collections.abc import Iterator, Sequence

from tfbind._native import errors
from tfbind.io._paths import op_error

_NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.ENOSYS, errno.EXDEV, errno.EMLINK)
_held: set[int] = set()  # the descriptors of `locked`


def _sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some file systems cannot sync a folder
            raise
    finally:
        os.close(descriptor)


def _files(folder: str) -> list[str]:
    return [os.path.relpath(os.path.join(at, x), folder) for at, _, names in os.walk(folder) for x in names]


def _sync_folders(folder: str, names: Sequence[str]) -> None:
    for parent in {folder, *(os.path.dirname(os.path.join(folder, name)) for name in names)}:
        _sync(parent)


@contextlib.contextmanager
def locked(path: str, wait: bool = True) -> Iterator[None]:
    """A scope that has a file's or folder's lock. Without `wait`, one that is taken is a BlockingIOError."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _held.add(descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except OSError as error:  # not every file system has locks
            if isinstance(error, BlockingIOError):
                raise
        yield
    finally:
        _held.discard(descriptor)
        with contextlib.suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing would not, if a fork has copied the descriptor
        os.close(descriptor)


def _let_go_in_child() -> None:
    """A child's copy of a descriptor would keep the lock after its parent has been killed."""
    while _held:
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), _held.pop(), inheritable=False)


os.register_at_fork(after_in_child=_let_go_in_child)


def _point(link: str, target: str, stage: str) -> None:
    spare = os.path.join(stage, "link")
    os.symlink(os.path.relpath(target, os.path.realpath(os.path.dirname(link))), spare)
    os.replace(spare, link)


def _settle(folder: str, stage: str) -> None:
    """Make plain files of the names that lead into `stage`, and remove it."""
    for name in _files(os.path.join(stage, "new")):
        path = os.path.join(folder, name)
        if os.path.islink(path) and os.path.basename(stage) in os.readlink(path):
            if os.path.exists(path):
                os.replace(os.path.realpath(path), path)
            else:
                os.remove(path)
            _sync(os.path.dirname(path))
    shutil.rmtree(stage, ignore_errors=True)


def _switch(folder: str, stage: str, names: Sequence[str]) -> None:
    old, current = os.path.join(stage, "old"), os.path.join(stage, "current")
    for name in names:
        os.makedirs(os.path.dirname(os.path.join(old, name)), exist_ok=True)
        if os.path.exists(os.path.join(folder, name)):
            os.link(os.path.realpath(os.path.join(folder, name)), os.path.join(old, name))
    _point(current, old, stage)
    _sync_folders(old, names)
    _sync(stage)
    for name in names:
        _point(os.path.join(folder, name), os.path.join(current, name), stage)
    _sync_folders(folder, names)
    _point(current, os.path.join(stage, "new"), stage)
    _sync(stage)


def _publish(folder: str, stage: str, last: str) -> None:
    new = os.path.join(stage, "new")
    names = sorted(_files(new), key=lambda name: name == last)
    for name in names:
        _sync(os.path.join(new, name))
        os.makedirs(os.path.dirname(os.path.join(folder, name)), exist_ok=True)
        if os.path.isdir(os.path.join(folder, name)):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.path.join(folder, name))
    if len(names) > 1 and os.path.exists(os.path.join(folder, last)):
        _sync_folders(new, names)
        try:
            return _switch(folder, stage, names)
        except OSError as error:
            if error.errno not in _NO_LINKS:
                raise
    for name in names:
        if name == last:
            _sync_folders(folder, names)
        os.replace(os.path.join(new, name), os.path.join(folder, name))
    _sync(folder)


@contextlib.contextmanager
def replacing_files(folder: str, last: str) -> Iterator[str]:
    """A scope that gives an empty folder, whose files then go to `folder` together.

    `last` names the file without which a reader ignores the others.
    """
    folder = os.path.realpath(folder)
    with locked(folder):  # saves take turns, so a hidden folder that one finds is a dead one's
        for dead in glob.glob(os.path.join(glob.escape(folder), ".saving-" + "[0-9a-f]" * 12)):
            _settle(folder, dead)
        stage = os.path.join(folder, f".saving-{os.urandom(6).hex()}")
        try:
            os.makedirs(os.path.join(stage, "new"))
            yield os.path.join(stage, "new")
            _publish(folder, stage, last)
        finally:
            _settle(folder, stage)


@contextlib.contextmanager
def staged(folder: str, last: str) -> Iterator[str]:
    """`replacing_files`, which makes the folder, and whose errors are TensorFlow's."""
    shown = os.path.join(folder, last)
    try:
        os.makedirs(folder or ".", exist_ok=True)
        with replacing_files(folder, last) as new:
            yield new
    except (OSError, errors.OpError) as error:
        cause = op_error(error, shown) if isinstance(error, OSError) else error
        raise errors.from_code(cause.error_code, f"{shown} could not be saved: {cause.message}") from None


def write_file(path: str, data: bytes) -> None:
    """Make or replace one file, whole or not at all."""
    folder, name = os.path.split(path)
    with staged(folder, name) as new, open(os.path.join(new, name), "wb") as stream:
        stream.write(data)
