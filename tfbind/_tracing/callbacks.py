"""The Python threads that serve the requests of the callback op (csrc/callbacks.c).

At least one thread is kept idle, so a callback may itself run functions that call back.
"""

from __future__ import annotations

import contextlib
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

from tfbind._native import errors
from tfbind._native.handles import call
from tfbind._native.library import ffi, lib
from tfbind._native.probes import probe
from tfbind._runtime import at_exit, context, interrupts
from tfbind._runtime.state import local
from tfbind._values.layout import checked_key, packer
from tfbind._values.tensor import Tensor, wrap

STATEFUL_OP, STATELESS_OP = "TfbindPyFunc", "TfbindPyFuncStateless"
_SPARE_THREADS = 4
_EXITING = "Python is shutting down."  # as in callbacks.c
_CODES = (
    ((ValueError, TypeError), errors.INVALID_ARGUMENT),
    (StopIteration, errors.OUT_OF_RANGE),
    (MemoryError, errors.RESOURCE_EXHAUSTED),
    (NotImplementedError, errors.UNIMPLEMENTED),
)

# The callbacks by token, held weakly: a graph keeps those of its ops alive. They raise only OpErrors.
registry: weakref.WeakValueDictionary[int, Callable[[list[Tensor]], list[Tensor]]] = (
    weakref.WeakValueDictionary()
)
_lock = threading.Lock()
_server: _Server | None = None


@probe("asynchronous callbacks")
def _knows_closures() -> bool:
    """Whether the library's `std::function` is libstdc++'s, which shows in the names that it exports."""
    return bool(lib.tfb_symbol(b"_ZN3tsl6thread10ThreadPool8ScheduleESt8functionIFvvEE"))


def code_of(error: BaseException) -> int:
    """The status for an exception. Other libraries' exceptions have an `error_code` of another meaning."""
    if isinstance(error, errors.OpError):
        return error.error_code
    return next((code for kinds, code in _CODES if isinstance(error, kinds)), errors.UNKNOWN)


def _inputs(request: Any) -> list[Tensor]:
    return [wrap(checked_key(lib.tfb_input(request, at))) for at in range(lib.tfb_input_count(request))]


class _Server:
    def __init__(self) -> None:
        self._pipe, sending = os.pipe()
        self._idle = 0
        self._lock = threading.Lock()
        self._running: set[Any] = set()  # whoever takes a request out of here answers it
        self._process = os.getpid()
        lib.tfb_send_requests_to(sending)
        call(lib.tfb_define_callback_op, STATEFUL_OP.encode(), True, _knows_closures())
        call(lib.tfb_define_callback_op, STATELESS_OP.encode(), False, _knows_closures())
        at_exit.steps.callback(self._stop)
        interrupts.cancellers.append(lambda: self._abandon("Interrupted by Ctrl-C."))
        with self._lock:
            self._add_thread()

    def _add_thread(self) -> None:
        threading.Thread(target=self._serve, name="tfbind-callbacks", daemon=True).start()
        self._idle += 1

    def _serve(self) -> None:
        size, pointer = ffi.sizeof("tfb_request"), ffi.typeof("tfb_request*")
        while data := os.read(self._pipe, size):
            request = ffi.new(pointer)
            ffi.memmove(request, data, size)
            with self._lock:
                self._idle -= 1
                if not self._idle:
                    with contextlib.suppress(RuntimeError):  # without a thread, requests wait their turn
                        self._add_thread()
            self._run(request)
            with self._lock:
                if self._idle >= _SPARE_THREADS:
                    return
                self._idle += 1

    def _run(self, request: Any) -> None:
        try:
            try:
                inputs = _inputs(request)
            finally:
                self._running.add(request)
            callback = registry.get(request.token)
            if callback is None:
                raise errors.NotFoundError(None, None, "The Python function of this op no longer exists.")
            local.graph = None  # also where the process builds a graph by default
            outputs = callback(inputs)
            keys = packer(len(outputs))(*[tensor._key for tensor in outputs])
        except BaseException as error:  # whatever happens, the runtime must get an answer
            self._answer(request, code_of(error), str(error))
        else:
            self._answer(request, errors.OK, "", keys)

    def _answer(self, request: Any, code: int, message: str, keys: bytes = b"") -> None:
        try:
            self._running.remove(request)
        except KeyError:
            return
        lib.tfb_answer(request, keys, len(keys) // 8, code, message.encode(errors="replace"))

    def _abandon(self, reason: str) -> None:
        """Stop the runtime's wait for the callbacks that are running. Their results will be dropped."""
        for request in list(self._running) if os.getpid() == self._process else ():
            self._answer(request, errors.CANCELLED, reason)

    def _stop(self) -> None:
        """Cancel all requests at exit, when these threads freeze. Otherwise freeing an iterator hangs."""
        report = threading.excepthook  # a daemon thread whose call is cancelled here should end in silence
        threading.excepthook = lambda args: None if _EXITING in str(args.exc_value) else report(args)
        deadline = time.monotonic() + 2
        while os.getpid() == self._process and lib.tfb_send_requests_to(-1) and time.monotonic() < deadline:
            self._abandon(_EXITING)
            time.sleep(0.001)


def register(callback: Callable[[list[Tensor]], list[Tensor]]) -> int:
    """The token by which an op calls `callback`, for as long as something else keeps that alive."""
    global _server
    context.refuse_after_fork("A Python function in a graph")
    context.note_threads(context.config)
    with _lock:
        _server = _server or _Server()
    token = int.from_bytes(os.urandom(7), "little")  # so that a graph from another process finds nothing
    registry[token] = callback
    return token
