"""The checkpoints that a killed manager has left: written but not listed, or unlisted but not deleted.

A checkpoint that the list lacks may as well be one that is kept on purpose. So each save names those that it
may orphan in a hidden file, which it holds locked, and removes when it is done.
"""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Collection, Iterable, Iterator

from tfbind.io._paths import accessing
from tfbind.train import _checkpoint_files
from tfbind.train._staging import locked


@contextlib.contextmanager
def noting(folder: str) -> Iterator[str]:
    """A scope that gives a new note. After an error, that stays for the next save to act on."""
    with accessing(folder):
        os.makedirs(folder or ".", exist_ok=True)
        with open(path := os.path.join(folder, f".unlisted-{os.urandom(6).hex()}"), "xb"), locked(path):
            yield path
            with contextlib.suppress(FileNotFoundError):
                os.remove(path)


def note(path: str, prefixes: Iterable[str]) -> None:
    """Add checkpoints to a note."""
    with open(path, "ab") as stream:
        for prefix in prefixes:
            stream.write(os.fsencode(os.path.relpath(prefix, os.path.dirname(path) or ".")) + b"\0")
        stream.flush()
        os.fsync(stream.fileno())


def sweep(own: str, listed: Collection[str]) -> None:
    """Delete the notes of dead saves that lie beside `own`, and their checkpoints other than `listed`."""
    folder, kept = os.path.dirname(own), set(map(os.path.realpath, listed))
    for path in glob.glob(os.path.join(glob.escape(folder), ".unlisted-" + "[0-9a-f]" * 12)):
        with contextlib.suppress(FileNotFoundError, BlockingIOError), locked(path, wait=False):
            if path != own:
                with open(path, "rb") as stream:
                    prefixes = [os.path.join(folder, os.fsdecode(x)) for x in stream.read().split(b"\0")[:-1]]
                for prefix in prefixes:
                    if os.path.realpath(prefix) not in kept:
                        _checkpoint_files.remove(prefix)
                os.remove(path)
