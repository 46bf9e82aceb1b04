"""Which files a checkpoint's prefix stands for, and whether the library's reader can be trusted with them.

Today's format is an index and data files. The first was one file, or shards that a pattern names. An index
and such a file are tables: blocks with checksums, and a footer that says where the last two blocks are.
"""

from __future__ import annotations

import glob
import os
import re
import shutil
import weakref
from collections.abc import Mapping

from tfbind._native import errors
from tfbind._native.library import lib
from tfbind.io._paths import accessing

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER = 48
_SHARDS = re.compile(r"(.*)-\?{5}-of-(\d{5})", re.DOTALL)


def data_files(prefix: str) -> list[str]:
    """The data files that exist for a prefix."""
    return sorted(glob.glob(f"{glob.escape(prefix)}.data-?????-of-?????"))


def tables(prefix: str) -> list[str]:
    """The index, or the files of the first format. Without all of them there is no checkpoint, and none."""
    if os.path.exists(f"{prefix}.index"):
        return [f"{prefix}.index"]
    paths = [prefix]
    if shards := _SHARDS.fullmatch(prefix):
        paths = [f"{shards[1]}-{at:05}-of-{shards[2]}" for at in range(int(shards[2]))]
    return paths if all(map(os.path.isfile, paths)) else []


def _fault(path: str, is_index: bool) -> str | None:
    with accessing(path), open(path, "rb") as stream:
        end = stream.seek(max(os.fstat(stream.fileno()).st_size - _FOOTER, 0))
        footer = stream.read()
        stream.seek(0)
        if len(footer) < _FOOTER or not footer.endswith(_MAGIC):
            return "it is truncated, or is not a checkpoint"
        # The library allocates what the footer says, and passes over a damaged block of an index in silence.
        varints = re.findall(rb"[\x80-\xff]*[\0-\x7f]", footer)[2:4]
        if sum((byte & 127) << 7 * at for varint in varints for at, byte in enumerate(varint)) + 5 != end:
            return "its footer is corrupt"
        if is_index and not lib.tfb_blocks_are_intact(blocks := stream.read(end), len(blocks)):
            return "a checksum does not match, so it is corrupt"
    return None


def checked_tables(prefix: str) -> list[str]:
    """`tables`, or an error that says what is wrong with them."""
    found, stem = tables(prefix), re.sub(r"\.(index|meta|data-\d+-of-\d+)$", "", prefix)
    hint = (
        f" Give the prefix, {stem}."
        if found != [f"{prefix}.index"] and stem != prefix and tables(stem)
        else ""
    )
    if hint or not found:
        missing = "a shard" if _SHARDS.fullmatch(prefix) else f"{prefix}.index"
        raise errors.NotFoundError(
            None, None, f"There is no checkpoint {prefix}: {missing} is missing.{hint}"
        )
    for path in found:
        if fault := _fault(path, path == f"{prefix}.index"):
            raise errors.DataLossError(None, None, f"{path} cannot be read: {fault}.")
    return found


class Alias:
    """Another prefix for some files, which are given by their endings. It lasts as long as this object."""

    def __init__(self, targets: Mapping[str, str]) -> None:
        import tempfile

        folder, maker = tempfile.mkdtemp(), os.getpid()
        weakref.finalize(self, lambda: shutil.rmtree(folder, True) if os.getpid() == maker else None)
        self.prefix = os.path.join(folder, "checkpoint")
        for ending, target in targets.items():
            os.symlink(os.path.abspath(target), self.prefix + ending)
