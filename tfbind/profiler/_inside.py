"""The ops inside a function or a session's run, for which the runtime gives one time.

Each call is timed as a whole. A few are also timed op by op, which shows how to divide that time.
"""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._graph.control_ops import WHILE_OPS
from tfbind._graph.failures import named_op
from tfbind._graph.native_function import NativeFunction, Step
from tfbind._native import errors, protos
from tfbind._replay.dry_run import DryRun, Runner
from tfbind._replay.op_by_op import OpByOp, is_run_in_python
from tfbind._runtime import switches
from tfbind._runtime.origins import Origin

Key = tuple[str, Origin | None]
_SAMPLED = frozenset(4**power // 2 or 1 for power in range(16))  # the calls 1, 2, 8, 32 and so on
_BRIEF = 500_000_000  # nanoseconds of a call with loops, which take several times as long op by op


class _Timed(OpByOp):
    def __init__(self, function: NativeFunction, bound: Sequence[Any], around: Any) -> None:
        self._around = around
        super().__init__(function, bound)

    def _inner(self, function: NativeFunction) -> OpByOp:
        return _Timed(function, (), self._around)

    def _runner(self, step: Step) -> Runner:
        run = super()._runner(step)
        return run if is_run_in_python(step.plan) else self._around(step, run)


def _line(op: Any) -> Origin | None:
    return op._origin and op._origin._replace(layer=None)


class Inside:
    """The calls of one function. `note` adds a span to the timeline."""

    def __init__(self, name: str, line: Origin | None, note: Callable[..., None]) -> None:
        self.name, self.line, self._note = name, line, note
        self.calls = self.time = 0
        self._last = _BRIEF
        self._least: dict[Key, int] = {}  # over the samples, since an op's first run also makes its kernel
        self._counts: Counter[Key] = Counter()

    def ops(self) -> list[tuple[Key, int, float]]:
        """Each op and line, with its calls and its part of the time."""
        if not (total := sum(self._least.values())):
            return [((f"({self.name} as a whole)", self.line), self.calls, self.time)]
        return [
            (key, self._counts[key] * self.calls, self.time * x / total) for key, x in self._least.items()
        ]

    def _learn(self, spans: list[tuple[Key, int, int]], are_real: bool) -> None:
        times: Counter[Key] = Counter()
        for key, start, end in spans:
            times[key] += end - start
            if are_real:
                self._note("op", key[0], start, end, key[1])
        self._counts |= Counter(key for key, _, _ in spans)
        self._least |= {key: min(spent, self._least.get(key, spent)) for key, spent in times.items()}

    def _whole(self, work: Callable[..., Any], *args: Any) -> Any:
        start = time.monotonic_ns()
        try:
            return work(*args)
        finally:
            self._last = time.monotonic_ns() - start
            self.time += self._last

    def _may_run_op_by_op(self, function: NativeFunction) -> bool:
        """Not if the results could differ by more than rounding, or if it might take long."""
        if function.is_seeded or function.graph.compiled or switches.determinism:
            return False
        steps = (step for callee in function.with_callees() for step in callee.steps)
        return self._last < _BRIEF or not any(step.plan.type in WHILE_OPS for step in steps)

    def call(self, function: NativeFunction, bound: Sequence[Any], route: Any, inputs: Sequence[Any]) -> Any:
        """Do one call."""
        self.calls += 1
        if self.calls not in _SAMPLED or function.is_opaque:
            return self._whole(route, inputs)
        spans: list[tuple[Key, int, int]] = []

        def around(step: Step, run: Runner) -> Runner:
            key = step.op.type, _line(step.op)

            def timed(values: list[Any]) -> list[Any]:
                start = time.monotonic_ns()
                outputs = run(values)
                spans.append((key, start, time.monotonic_ns()))
                return outputs

            return timed

        if is_real := self._may_run_op_by_op(function):
            outputs = _Timed(function, bound, around)(inputs)
            self._last = sum(end - start for _, start, end in spans)
            self.time += self._last
        else:
            outputs = self._whole(route, inputs)
            with contextlib.suppress(errors.OpError):  # such as for an op that only XLA has
                DryRun(function, bound, around)(inputs)
        self._learn(spans, is_real)
        return outputs

    def run_session(self, graph: Any, run: Callable[..., Any], options: Any, metadata: Any) -> Any:
        """Do one run, for which the runtime can report each node's time."""
        self.calls += 1
        if self.calls not in _SAMPLED or options is not None or metadata is not None:
            return self._whole(run, options, metadata)
        metadata, offset = protos.RunMetadata(), time.monotonic_ns() - time.time_ns()
        arrays = self._whole(run, protos.RunOptions(trace_level="SOFTWARE_TRACE"), metadata)
        spans = []
        for node in (node for device in metadata.step_stats.dev_stats for node in device.node_stats):
            if op := graph._by_name.get(node.node_name) or named_op(node.node_name, graph._operations):
                start = node.all_start_nanos + offset
                spans.append(((op.type, _line(op)), start, start + node.all_end_rel_nanos))
        self._learn(spans, True)
        return arrays
