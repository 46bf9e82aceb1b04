"""Keeping the runtime's cache of kernels bounded.

The runtime keeps a kernel for every set of attrs that it has seen, and can only forget all at once. That
restarts seeded random streams, which live in their kernels, so it is done only while there are none.
"""

from tfbind._core import context
from tfbind._native.library import lib

_MOST_UNUSED = 10_000  # kernels, of about 1.6 KB each
_unused = 0
_has_streams = False


def note_unused(kernels: int) -> None:
    """Count kernels that will not run again. A finalizer may call this."""
    global _unused
    _unused += kernels


def note_stream() -> None:
    """Note that a kernel with a seeded stream may exist from now on."""
    global _has_streams
    _has_streams = True


def clear() -> None:
    """Forget all kernels."""
    global _unused
    if context.exists():
        lib.TFE_ContextClearCaches(context.handle())
    _unused = 0


def make_room() -> bool:
    """Clear the cache if that is due and harmless, and say whether it is within its bound."""
    if _unused > _MOST_UNUSED and not _has_streams:
        clear()
    return _unused <= _MOST_UNUSED
