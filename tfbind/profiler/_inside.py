"""The ops inside a function or a session's run, for which the runtime gives one time.

Each call takes its usual route, and is timed as a whole. After a few of them a dry run times the ops one by
one, which shows how to divide that time. Calls that take much longer or shorter than others, as for another
branch or shape, are divided by dry runs of their own.
"""

from __future__ import annotations

import contextlib
import math
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from tfbind._graph.blocking_ops import LOOPS
from tfbind._graph.native_function import NativeFunction, Step
from tfbind._native import errors, protos
from tfbind._replay.copying import size_of
from tfbind._replay.dry_run import DryRun, Runner
from tfbind._runtime.origins import Origin

Key = tuple[str, Origin | None]
_SAMPLED = (1, 2, 8, 32)  # the numbers of the calls
_SPREAD = 4  # the factor by which the times of like calls may differ, from each other and from a dry run
_LARGEST_UNFUSED = 1 << 24  # elements; XLA may never have held such a result in memory


def _key(op: Any) -> Key:
    return op.type, op._origin and op._origin._replace(layer=None)


class _LikeCalls:
    def __init__(self) -> None:
        self.calls = self.time = 0
        self.least: dict[Key, int] = {}  # over the samples, since an op's first run also makes its kernel
        self.counts: Counter[Key] = Counter()

    def learn(self, times: Counter[Key], counts: Counter[Key]) -> None:
        self.counts |= counts
        self.least |= {key: min(spent, self.least.get(key, spent)) for key, spent in times.items()}


class Inside:
    """The calls of one function. `note` adds a span to the timeline."""

    def __init__(self, name: str, line: Origin | None, note: Callable[..., None]) -> None:
        self.name, self.line, self._note = name, line, note
        self.calls = self.time = 0
        self._by_length: dict[int, _LikeCalls] = defaultdict(_LikeCalls)

    def ops(self) -> Iterator[tuple[Key, int, float]]:
        """Each op and line with its calls and time, and then the time that no sample explains."""
        groups = dict(self._by_length)
        sampled = [length for length, group in groups.items() if group.least]
        for length, group in groups.items():
            model = groups[min(sampled, key=lambda other: abs(other - length), default=length)]
            each = sum(model.least.values())
            explained = group.time if _SPREAD * each * group.calls > group.time else each * group.calls
            for key, spent in model.least.items():
                yield key, model.counts[key] * group.calls, explained * spent / max(1, each)
            if explained < group.time:
                yield (f"(the rest of {self.name})", self.line), group.calls, group.time - explained

    def _whole(self, work: Callable[..., Any], *args: Any) -> tuple[Any, _LikeCalls]:
        start = time.monotonic_ns()
        try:
            result = work(*args)
        finally:
            end = time.monotonic_ns()
            self._note("function", self.name, start, end, self.line)
            group = self._by_length[int(math.log(end - start + 1, _SPREAD))]
            for totals in self, group:
                totals.calls += 1
                totals.time += end - start
        return result, group

    def call(self, function: NativeFunction, bound: Sequence[Any], route: Any, inputs: Sequence[Any]) -> Any:
        """Do one call."""
        outputs, group = self._whole(route, inputs)
        if group.calls in _SAMPLED and not function.is_opaque:
            start = time.monotonic_ns()
            with contextlib.suppress(errors.OpError):  # such as for an op that only XLA has
                self._dry_run(function, bound, inputs, group)
            self._note("sample", f"dry run of {self.name}", start, time.monotonic_ns(), self.line)
        return outputs

    def _dry_run(
        self, function: NativeFunction, bound: Any, inputs: Sequence[Any], group: _LikeCalls
    ) -> None:
        times, counts = Counter[Key](), Counter[Key]()

        def around(step: Step, run: Runner) -> Runner:
            key = _key(step.op)
            if function.graph.compiled and max(map(size_of, step.outputs), default=0) > _LARGEST_UNFUSED:
                return lambda _: [None] * len(step.outputs)

            def timed(values: list[Any]) -> list[Any]:
                start = time.monotonic_ns()
                outputs, end = run(values), time.monotonic_ns()
                times[key] += end - start
                counts[key] += 1
                self._note("op", key[0], start, end, key[1])
                return outputs

            return timed

        try:
            DryRun(function, bound, around)(inputs)
        finally:
            group.learn(times, counts)

    def run_session(self, graph: Any, run: Callable[..., Any], options: Any, metadata: Any) -> Any:
        """Do one run. Here the runtime can report each node's time, at some cost."""
        is_taken = options is not None or metadata is not None
        # The report of a loop would grow with its length, and Ctrl-C could not end it.
        if self.calls + 1 not in _SAMPLED or is_taken or any(x.type in LOOPS for x in graph._operations):
            return self._whole(run, options, metadata)[0]
        metadata, offset = protos.RunMetadata(), time.monotonic_ns() - time.time_ns()
        arrays, group = self._whole(run, protos.RunOptions(trace_level="SOFTWARE_TRACE"), metadata)
        times, counts = Counter[Key](), Counter[Key]()
        for node in (node for device in metadata.step_stats.dev_stats for node in device.node_stats):
            if op := graph._by_name.get(node.node_name):
                key, start = _key(op), node.all_start_nanos + offset
                times[key] += node.all_end_rel_nanos
                counts[key] += 1
                self._note("op", op.type, start, start + node.all_end_rel_nanos, key[1])
        group.learn(times, counts)
        return arrays
