"""Running a function's ops once more without their side effects, to see which one fails or is slow."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._graph.control_ops import WHILE_OPS
from tfbind._graph.failures import blame
from tfbind._graph.native_function import NativeFunction, Step, functions_in
from tfbind._graph.subgraph_order import RANDOM, READS
from tfbind._native import errors
from tfbind._replay.op_by_op import OpByOp, is_run_in_python

Runner = Callable[[list[Any]], list[Any]]
_SECONDS = 0.5  # after which no further op starts, since a loop may not end without its side effects
_MOST_SUSPECTS = 4


def _is_harmless(step: Step) -> bool:
    plan = step.plan
    if any(functions_in(plan)):
        return False
    return not plan.op.is_stateful or plan.type in (*READS, "Assert") or plan.type.startswith(RANDOM)


class DryRun(OpByOp):
    """An op that is left out gives None for its outputs, and so do all that depend on it.

    `around(step, runner)` wraps the runner of each op. `left_out` collects the ops with side effects.
    """

    def __init__(
        self,
        function: NativeFunction,
        bound: Sequence[Any],
        around: Callable[[Step, Runner], Runner],
        outer: DryRun | None = None,
    ) -> None:
        self._around = around
        self._top: DryRun = outer or self
        self.left_out: dict[Any, None] = {}
        super().__init__(function, bound)
        self._deadline = time.monotonic() + _SECONDS

    def _inner(self, function: NativeFunction) -> OpByOp:
        return DryRun(function, (), self._around, self._top)

    def _runner(self, step: Step) -> Runner:
        top, nothing, is_flow = self._top, [None] * len(step.outputs), is_run_in_python(step.plan)
        if not (is_flow or _is_harmless(step)):
            return lambda _: top.left_out.update({step.op: None}) or nothing  # type: ignore[func-returns-value]
        run = super()._runner(step)
        run = run if is_flow else self._around(step, run)
        chooses = step.plan.type not in WHILE_OPS and "f" not in step.plan.attrs
        needed = slice(0, int(chooses)) if is_flow else slice(None)

        def guarded(inputs: list[Any]) -> list[Any]:
            if any(x is None for x in inputs[needed]) or time.monotonic() > top._deadline:
                return nothing
            return run(inputs)

        return guarded


def name_failed_op(error: errors.OpError, function: NativeFunction, inputs: Sequence[Any]) -> None:
    """For an inline call, whose executor does not say which op failed."""
    alike: dict[Any, None] = {}

    def around(step: Step, run: Runner) -> Runner:
        def tried(values: list[Any]) -> list[Any]:
            try:
                return run(values)
            except errors.OpError as again:
                reason = again.message.partition("): ")[2].partition("\n")[0]
                if type(again) is type(error) and reason[-24:] in error.message:
                    alike[step.op] = None
                return [None] * len(step.outputs)

        return tried

    (dry := DryRun(function, (), around))(inputs)
    # The call may have changed variables before it failed, so that now an earlier op fails too.
    suspects = list(alike or dry.left_out)[: None if dry.left_out else 1]
    if len(suspects) == 1:
        blame(error, suspects[0])
    elif "The op that failed" not in error.message:
        lines = dict.fromkeys(
            f"\n    {x.type} at {x._origin.file}:{x._origin.line}" for x in suspects if x._origin
        )
        lead = "one of these" if alike else "one with a side effect, or uses the result of one. The first are"
        error.message += f"\nThe op that failed is {lead}:" * bool(lines) + "".join([*lines][:_MOST_SUSPECTS])
