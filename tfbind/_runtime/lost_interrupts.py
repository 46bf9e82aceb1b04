"""Ctrl-C that lands in a finalizer.

Python raises KeyboardInterrupt in whatever code is running, and discards what a `__del__` or the callback of
a weak reference raises, also in the standard library's weak containers. But each such exception goes to
`sys.unraisablehook`, where our hook arranges for it to be raised again.
"""

from __future__ import annotations

import _thread
import contextlib
import signal
import sys
import threading
import time
from typing import Any

from tfbind._native.library import lib

# Seconds. Without a delay, the new interrupt would land in the hook or in the finalizers that run next.
_DELAY = 0.005


def _interrupt_again(main: Any) -> None:
    time.sleep(_DELAY)
    if not main.is_alive():
        return
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.pthread_kill(main.ident, signal.SIGINT)  # a real signal also ends a blocking call
    else:  # the program's own handler has already run, so only raise the exception
        lib.tfb_interrupt_thread(main.ident)


def raise_again_from_now_on() -> None:
    """Install the hook. Other exceptions are passed on to the previous hook."""
    report = sys.unraisablehook

    def hook(unraisable: Any) -> None:
        main = threading.main_thread()
        if unraisable.exc_type is KeyboardInterrupt and threading.get_ident() == main.ident:
            with contextlib.suppress(RuntimeError):  # Python is about to exit, or has no room for a thread
                _thread.start_new_thread(_interrupt_again, (main,))
                return
        report(unraisable)

    sys.unraisablehook = hook
