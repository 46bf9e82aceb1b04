"""Keeping the ops of signal handlers out of the function that the main thread is tracing."""

from __future__ import annotations

import contextlib
import functools
import signal
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._runtime.interrupts import on_main_thread
from tfbind._runtime.state import NOT_RECORDING, local

_SIGNALS = sorted(signal.valid_signals())


def _eagerly(handler: Callable[..., Any], *args: Any) -> Any:
    before = dict(local.__dict__)
    try:
        local.__dict__.update(NOT_RECORDING, graph=None)
        return handler(*args)
    finally:
        local.__dict__.update({"graph": None, **NOT_RECORDING, **before})


@contextlib.contextmanager
def apart_from_handlers() -> Iterator[None]:
    """A scope for a trace that starts in eager code, in which signal handlers still run eagerly."""
    shields = {}
    try:
        for number in _SIGNALS if local.graph is None and on_main_thread() else ():
            if callable(handler := signal.getsignal(number)) and handler is not signal.default_int_handler:
                shields[number] = functools.partial(_eagerly, handler)
                signal.signal(number, shields[number])
        yield
    finally:
        for number, shield in shields.items():
            if signal.getsignal(number) is shield:
                signal.signal(number, shields[number].args[0])
