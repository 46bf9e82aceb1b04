"""What a profile records: each op exactly, and the lines of Python by sampling."""

from __future__ import annotations

import functools
import os
import re
import sys
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

from tfbind._dispatch import gate
from tfbind._runtime import origins, switches
from tfbind._runtime.observers import Observer
from tfbind._runtime.origins import Origin
from tfbind.profiler._inside import Inside

MOST_EVENTS = 200_000  # in a timeline; the totals go on
_SAMPLE_SECONDS = 0.001
_SWITCH_SECONDS = 0.0002  # with Python's 5 ms, samples would cluster at the ops that give up the GIL
_RECORDED = {"backward": "(backward pass as one call)", "update": "(update as one call)"}


class Event(NamedTuple):
    """A span of the timeline, in nanoseconds."""

    kind: str
    name: str
    start: int
    end: int
    thread: int
    details: Any  # an Origin, a dict or None


class _Thread(threading.local):
    is_in_call = False  # of a function, which is timed as a whole


@functools.lru_cache(4096)
def op_name(plan_type: str) -> str:
    """The public name of an op, whichever kernel runs it."""
    return _RECORDED.get(plan_type) or re.sub(r"^_Mkl(Native)?", "", plan_type)


class Recorder(Observer):
    """Records all threads' ops from its making until `stop`, and the Python of the thread that made it."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.ops: dict[tuple[str, Origin | None], list[int]] = defaultdict(lambda: [0, 0])  # calls and time
        self.functions: dict[Hashable, Inside] = {}
        self.sampled: Counter[Origin | None] = Counter()  # all the time that the thread spent on each line
        self.native: Counter[Origin | None] = Counter()  # the part of that which was not Python's
        self.kernel_time = self.other_threads = 0
        self.traces: list[tuple[str, str | None, Origin | None, int]] = []
        self.misses: Counter[tuple[str, str, Origin | None]] = Counter()
        self.own_time = 0  # of dry runs
        self.process, self._thread, self._state = os.getpid(), threading.get_ident(), _Thread()
        self._switch_interval, self._is_over = sys.getswitchinterval(), False
        self.start = self.end = time.monotonic_ns()
        self._sampler = threading.Thread(target=self._sample, name="tfbind profiler", daemon=True)
        self._sampler.start()
        sys.setswitchinterval(min(_SWITCH_SECONDS, self._switch_interval))
        switches.observe(self, True)
        _observe_ops()

    def stop(self) -> None:
        """End the recording."""
        switches.observe(self, False)
        _observe_ops()
        self.end, self._is_over = time.monotonic_ns(), True
        sys.setswitchinterval(self._switch_interval)
        self._sampler.join()

    def _sample(self) -> None:
        last = self.start
        while time.sleep(_SAMPLE_SECONDS) or not self._is_over:  # type: ignore[func-returns-value]
            line, now = origins.of_frame(sys._current_frames().get(self._thread)), time.monotonic_ns()
            self.sampled[line] += now - last
            last = now

    def note(self, kind: str, name: str, start: int, end: int, details: Any = None) -> None:
        """Add a span to the timeline."""
        if len(self.events) < MOST_EVENTS:
            self.events.append(Event(kind, name, start, end, threading.get_ident(), details))

    def _spent(self, line: Origin | None, kernels: int, own: int = 0) -> None:
        if threading.get_ident() == self._thread:
            self.native[line] += kernels + own
            self.kernel_time += kernels
            self.own_time += own
        else:
            self.other_threads += kernels

    def _op(self, plan: Any, start: int, end: int) -> None:
        if not self._state.is_in_call:
            name, line = op_name(plan.type), origins.here()
            totals = self.ops[name, line]
            totals[0] += 1
            totals[1] += end - start
            self._spent(line, end - start)
            self.note("op", name, start, end, line)

    def _timed(self, inside: Inside, work: Callable[[], Any]) -> Any:
        outer, self._state.is_in_call, line = self._state.is_in_call, True, origins.here()
        start, before = time.monotonic_ns(), inside.time
        try:
            return work()
        finally:
            self._state.is_in_call, end = outer, time.monotonic_ns()
            if not outer:
                self._spent(line, inside.time - before, end - start - (inside.time - before))

    def _inside(self, key: Hashable, name: str) -> Inside:
        return self.functions.get(key) or self.functions.setdefault(
            key, Inside(name, origins.here(), self.note)
        )

    def around_call(self, function: Any, bound: Sequence[Any], route: Callable[..., Any]) -> Any:
        inside = self._inside(function.name, function.graph.name)
        return lambda inputs: self._timed(inside, lambda: inside.call(function, bound, route, inputs))

    def around_session(self, graph: Any, fetches: Hashable, run: Callable[..., Any]) -> Any:
        inside = self._inside(tuple(map(id, fetches)), "Session.run")  # type: ignore[call-overload]
        return lambda *given: self._timed(inside, lambda: inside.run_session(graph, run, *given))

    def traced(self, name: str, cause: str | None, start: int) -> None:
        end = time.monotonic_ns()
        self.traces.append((name, cause, origins.here(), end - start))
        self.note("trace", f"trace {name}", start, end, {"cause": cause or "the first call"})

    def missed(self, work: str, reason: str, times: int) -> None:
        if not self._state.is_in_call:
            self.misses[work, reason, origins.here()] += times


def _observe_ops() -> None:
    """There are two recorders if a script profiles itself under `tfbind profile`."""
    each = [x._op for x in switches.observers if isinstance(x, Recorder)]

    def all_of_them(*event: Any) -> None:
        for observer in each:
            observer(*event)

    gate.observe(all_of_them if each[1:] else each[0] if each else None)
