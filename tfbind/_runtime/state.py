"""Each thread's state (graph, tapes, device and strategy), and the scopes that change it."""

from __future__ import annotations

import functools
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar

from tfbind._native.bases import Scope
from tfbind._native.handles import int64s
from tfbind._runtime import lost_interrupts
from tfbind._runtime.blocks import block
from tfbind._runtime.protocols import Distribution, Recorder

P = ParamSpec("P")
T = TypeVar("T")


def recording(recorders: tuple[Recorder, ...]) -> dict[str, Any]:
    """The entries of `local.__dict__` for these recorders, for one `update` that Ctrl-C cannot interrupt."""
    if len(recorders) == 1 and (log := getattr(recorders[0], "_native_log", 0)):
        return {"recorders": recorders, "logs": log, "only_tape": recorders[0]}
    found = [getattr(recorder, "_native_log", 0) for recorder in recorders]
    listed, address = int64s(len(found) + 1)
    for at, log in enumerate(found):
        listed[at] = log
    return {"recorders": recorders, "logs": address if all(found) else 0, "only_tape": None, "_list": listed}


NOT_RECORDING = recording(())


class ThreadState(threading.local):
    """The class attributes are what a thread sees until it sets its own."""

    graph: Any = None  # a `protocols.GraphBuilder`; None while executing eagerly
    recorders: tuple[Recorder, ...] = ()  # outermost first; see `record_to`
    logs: int = NOT_RECORDING["logs"]  # address of the list of native logs; 0 if any recorder lacks one
    only_tape: Any = None  # the one recorder, if it has a log
    distribution: Distribution | None = None
    device: str = ""  # of eager ops
    name_scope: str = ""  # of eager variables; empty, or ending in a slash


local = ThreadState()
lost_interrupts.raise_again_from_now_on()  # here, because every module with a finalizer imports this one


def executing_eagerly() -> bool:
    """Whether this thread runs ops at once, as opposed to adding them to a graph."""
    return local.graph is None


@block
def undistributed() -> Iterator[None]:
    """A scope outside every strategy, whose new variables belong to this process alone."""
    outer, local.distribution = local.distribution, None
    try:
        yield
    finally:
        local.distribution = outer


def surviving_interrupts(function: Callable[P, T]) -> Callable[P, T]:
    """Wrap `function` so that Ctrl-C restores the thread's state, even if it interrupts a scope's exit."""

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> T:
        before = dict(local.__dict__)
        try:
            return function(*args, **kwargs)
        except KeyboardInterrupt as interrupt:
            traceback.clear_frames(interrupt.__traceback__)  # a scope that was left open ends now, not later
            local.__dict__.clear()
            local.__dict__.update(before)
            raise

    return guarded


def record_to(recorders: tuple[Recorder, ...]) -> None:
    """Replace the thread's recorders."""
    local.__dict__.update(recording(recorders))


class recording_to(Scope):
    """A scope in which only `recorders` are told of ops: none, by default."""

    _outer: tuple[Recorder, ...] | None = None

    def __init__(self, recorders: tuple[Recorder, ...] = ()) -> None:
        self._recorders = recorders

    def _enter(self) -> None:
        self._outer = local.recorders
        local.__dict__.update(recording(self._recorders) if self._recorders else NOT_RECORDING)

    def _leave(self) -> None:
        if (outer := self._outer) is None:
            return
        if sys.exc_info()[0] is GeneratorExit:  # may come late, from a generator that Ctrl-C abandoned
            if local.recorders != self._recorders:
                return
            outer = tuple(recorder for recorder in outer if not getattr(recorder, "_has_ended", False))
        local.__dict__.update(recording(outer) if outer else NOT_RECORDING)
