"""Keeping the runtime's cache of kernels bounded.

The runtime keeps a kernel for every set of attrs that it has seen. Clearing the cache would restart every
seeded random stream, because those live in their kernels. So kernels are dropped for one op at a time:
the runtime lists each new kernel under the function of the same name, and drops the list with the function.
An attempt to add a function with an op's name is refused, but starts such a list.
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
    """A seed that will not be given again, so that its stream need not be kept."""


def note_stream(op: str) -> None:
    """Note that a kernel of this op with a seeded stream may exist from now on."""
    _with_streams.add(op)


def note_unused(op: str, kernels: int) -> None:
    """Count kernels of an op that will not run again. A finalizer may call this."""
    _unused[op] = _unused.get(op, 0) + kernels


def make_room(op: str, most: int, harmless: bool = True) -> bool:
    """Drop the op's kernels if that is due and harmless, and say whether at most `most` are unused."""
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
    """Forget the kernels that an op has made since the last call for it."""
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
    """Our op that chooses the threads for the ops after it (csrc/threads.c). Its kernels can be counted."""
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
