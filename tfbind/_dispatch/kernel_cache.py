"""Keeping the runtime's cache of kernels bounded.

The runtime keeps a kernel for every set of attrs that it has seen. Clearing the cache would restart every
seeded random stream, whose state lives in its kernel. So kernels are evicted for one op at a time. If the
runtime has a list for a function with the op's name, it adds each new kernel to that list, and evicts them
all when the function is removed. Adding a function with an op's name fails, but still creates the list.
"""

import contextlib
import functools

from tfbind._dispatch import opdef
from tfbind._native import errors, protos
from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._native.probes import probe
from tfbind._runtime import context
from tfbind._values import ops

_unused: dict[str, int] = {}  # kernels, of about 1.6 KB each, by op
_with_streams: set[str] = set()


class SingleUse(int):
    """A seed that is used only once, so the kernel that holds its random stream may be evicted."""


def note_stream(op: str) -> None:
    """Note that a kernel of this op with a seeded stream may exist from now on."""
    _with_streams.add(op)


def note_unused(op: str, kernels: int) -> None:
    """Count kernels of an op that will not run again. A finalizer may call this."""
    _unused[op] = _unused.get(op, 0) + kernels


def make_room(op: str, most: int, harmless: bool = True) -> bool:
    """Evict the op's kernels if over `most` are unused and it is safe. Return whether the limit now holds."""
    if (
        _unused.get(op, 0) > most
        and harmless
        and op not in _with_streams
        and context.is_running()
        and _drops_kernels()
    ):
        drop(op)
    return _unused.get(op, 0) <= most


def drop(op: str) -> None:
    """Evict the kernels made for an op since it was last dropped. The first call only starts the list."""
    namesake = protos.FunctionDef(signature={"name": op}).SerializeToString()
    with contextlib.suppress(errors.OpError):
        call(lib.TFE_ContextRemoveFunction, context.handle(), op.encode())
    with contextlib.suppress(errors.OpError):
        call(lib.TFE_ContextAddFunctionDef, context.handle(), namesake, len(namesake))
    _unused[op] = 0


def clear() -> None:
    """Forget all kernels."""
    if context.exists():
        lib.TFE_ContextClearCaches(context.handle())
    _unused.clear()


@functools.cache
def thread_op() -> opdef.OpDef:
    """Our op that chooses the threads for the ops after it (csrc/threads.c).

    It counts its live kernels, which lets the probe below see whether eviction works.
    """
    with contextlib.suppress(errors.AlreadyExistsError):
        call(lib.tfb_define_thread_op, b"TfbindThreads")
    return opdef.get("TfbindThreads")


@probe("kernel eviction")
def _drops_kernels() -> bool:
    name = thread_op().name
    drop(name)
    ops.TfbindThreads(serial=0)
    kernels = lib.tfb_thread_kernels()
    drop(name)
    return lib.tfb_thread_kernels() < kernels and not lib.TFE_ContextHasFunction(
        context.handle(), name.encode()
    )
