"""Ctrl-C for native calls that block the main thread.

Python runs its signal handlers only between bytecodes, but writes each signal's number to a wake-up file at
once. During a call that file is our pipe. A thread reads it, and cancels a call that is still running `GRACE`
seconds after Ctrl-C.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from tfbind._native.library import ffi, lib

T = TypeVar("T")

# Called on another thread at Ctrl-C, to end the waits that the runtime's cancellation does not reach.
cancellers: list[Callable[[], object]] = []
cancelled: set[int] = set()  # the keys of the tensors that were passed to a call that Ctrl-C has cancelled
# Seconds that a call gets to finish, since cancelling leaves a step half done and ends an iterator.
GRACE = 1.0


class _Watcher:
    def __init__(self) -> None:
        self._pipe, self.wakeup = os.pipe()
        os.set_blocking(self._pipe, False)
        os.set_blocking(self.wakeup, False)
        self.manager = lib.TFE_NewCancellationManager()
        self.busy: tuple[Any, ...] = ()  # the function and the arguments of the call under way
        self.displaced = -1  # the program's own wake-up file, such as an event loop's
        self._lock = threading.Lock()
        threading.Thread(target=self._watch, name="tfbind-interrupts", daemon=True).start()

    def _take_signals(self) -> bytes:
        numbers = b""
        with contextlib.suppress(OSError):
            numbers = os.read(self._pipe, 4096)
            # The displaced file may be our own pipe, if a finalizer interrupted a call.
            if self.displaced not in (-1, self.wakeup):
                os.write(self.displaced, numbers)
        return numbers

    def _watch(self) -> None:
        poll = select.poll()
        poll.register(self._pipe, select.POLLIN)
        doomed: tuple[Any, ...] = ()
        deadline = 0.0
        while all(event == select.POLLIN for _, event in poll.poll(10 if doomed else None)):
            with self._lock:
                pressed = signal.SIGINT in self._take_signals()
                if doomed and doomed is self.busy:
                    if pressed or time.monotonic() >= deadline:
                        self._cancel(doomed[1])
                        # Cancel again later, in case a wait has yet to begin.
                        deadline = time.monotonic() + GRACE
                # Cancel only under Python's default handler: the program's own may want the work to go on.
                elif pressed and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                    doomed, deadline = self.busy, time.monotonic() + GRACE
                else:
                    doomed = ()

    def _cancel(self, args: tuple[Any, ...]) -> None:
        cancelled.update(getattr(x, "_key", 0) for arg in args if isinstance(arg, (list, tuple)) for x in arg)
        lib.TFE_CancellationManagerStartCancel(self.manager)
        for cancel in cancellers[::-1]:
            cancel()

    def recover(self) -> None:
        """Keep a signal that has been dealt with from cancelling a later call."""
        with self._lock:
            self._take_signals()
            if lib.TFE_CancellationManagerIsCancelled(self.manager):
                spent, self.manager = self.manager, lib.TFE_NewCancellationManager()
                lib.TFE_DeleteCancellationManager(spent)


_watcher: _Watcher | None = None
_main = threading.main_thread().ident


def on_main_thread() -> bool:
    """Whether this is the thread that Ctrl-C interrupts."""
    return threading.get_ident() == _main


def interruptible(function: Callable[..., T], *args: Any) -> T:
    """`function(*args)`. On the main thread, Ctrl-C cancels its ops and raises KeyboardInterrupt."""
    global _watcher
    if not on_main_thread():
        return function(*args)
    watcher = _watcher = _watcher or _Watcher()
    if watcher.busy:
        return function(*args)
    displaced = watcher.displaced = signal.set_wakeup_fd(watcher.wakeup)
    try:
        try:
            watcher.busy = function, args
            lib.tfb_set_cancellation(watcher.manager)
            return function(*args)
        finally:
            watcher.busy = ()
            _restore(displaced)
    except BaseException:  # a function that fails cancels the manager too
        _restore(displaced)  # the interrupt may have cut the first `_restore` short
        watcher.recover()
        raise


def _restore(wakeup: int) -> None:
    lib.tfb_set_cancellation(ffi.NULL)
    signal.set_wakeup_fd(wakeup)


def _after_fork() -> None:
    global _watcher, _main
    _watcher, _main = None, threading.get_ident()


os.register_at_fork(after_in_child=_after_fork)
