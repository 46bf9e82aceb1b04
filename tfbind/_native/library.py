"""Find and load TensorFlow's native library. Importing this module does both."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator

from tfbind._native import log
from tfbind._native._ffi import ffi, lib

__all__ = ["ffi", "lib", "path", "version"]

OLDEST = (2, 16)
# With this, the thread that calls one of oneDNN's kernels does a share of the work, and spares a hand-off.
_CALLER_WORKS = "TF_ONEDNN_THREADPOOL_USE_CALLER_THREAD"
CALLER_WORKS_SYMBOL = b"_ZN10tensorflow25ThreadPoolUseCallerThreadEv"
_FILES = ("libtensorflow_cc.so.2", "libtensorflow.so.2", "libtensorflow.so")


def _inside(folder: str) -> str:
    files = [os.path.join(folder, name) for name in _FILES]
    return next(filter(os.path.exists, files), files[0])


def _candidates() -> Iterator[tuple[str, str]]:
    chosen = os.environ.get("TFBIND_LIBRARY")
    if chosen:
        # No falling back: another library than the one that the user named would mislead.
        yield "TFBIND_LIBRARY", _inside(chosen) if os.path.isdir(chosen) else chosen
        return
    # The wheel is looked for on disk, so that it is found where importing it is blocked or redirected.
    for entry in sys.path:
        file = _inside(os.path.abspath(os.path.join(entry, "tensorflow")))
        if os.path.exists(file):
            yield "installed wheel", file
    for name in _FILES:
        yield "system path", name


@contextlib.contextmanager
def _environment(settings: dict[str, str]) -> Iterator[None]:
    """Settings that the library reads as it loads, and that child processes should not inherit."""
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)


def _open(file: str) -> str | None:
    """Load `file`, or say why it cannot be used."""
    # oneDNN's blanket rewriting makes small ops several times slower, and its allocator keeps freed memory.
    settings = {"TF_ENABLE_ONEDNN_OPTS": "0", _CALLER_WORKS: os.environ.get(_CALLER_WORKS, "1")}
    with log.filtering(), _environment(settings | log.ENVIRONMENT):
        reason = lib.tfb_load(os.fsencode(file))
        if not reason:
            log.settle_level()
            if reader := lib.tfb_symbol(CALLER_WORKS_SYMBOL):  # its first call fixes its answer
                ffi.cast("bool(*)(void)", reader)()
    if reason:
        return os.fsdecode(ffi.string(reason))
    found = ffi.string(lib.TF_Version()).decode()
    if tuple(map(int, re.findall(r"\d+", found)[:2])) < OLDEST:
        return f"too old: version {found}"
    return None


def _load() -> str:
    tried = []
    for place, file in _candidates():
        reason = _open(file)
        if reason is None:
            return file
        tried.append(f"  {place}: {file} ({reason})")
    if tried[0].startswith("  system path"):
        tried[:0] = [
            "  TFBIND_LIBRARY: not set",
            "  installed wheel: no tensorflow or tensorflow-cpu on sys.path",
        ]
    wanted = "{}.{}".format(*OLDEST)
    raise ImportError(
        f"tfbind needs TensorFlow's native library, version {wanted} or later. It tried:\n"
        + "\n".join(tried)
        + f"\nRun `pip install 'tensorflow>={wanted}'` and leave TFBIND_LIBRARY unset, "
        "or set it to a libtensorflow file or its folder."
    )


path: str = _load()
version: str = ffi.string(lib.TF_Version()).decode()
