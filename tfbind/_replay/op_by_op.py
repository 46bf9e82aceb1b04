"""Running a native function from Python, an op at a time and unrecorded.

This is the ordinary route of a small function, which an inline call must equal. It needs none of the
runtime's threads, so it also serves a forked child.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch import gate
from tfbind._dispatch.plan import Plan
from tfbind._graph.control_ops import CALL_OPS, CALLS, CASE_OPS, IF_OPS, WHILE_OPS
from tfbind._graph.failures import blame
from tfbind._graph.native_function import NativeFunction, Step, functions_in
from tfbind._native import errors, protos
from tfbind._native.library import lib
from tfbind._replay.copying import in_program_order
from tfbind._runtime import context
from tfbind._values.tensor import Tensor

Call = Callable[[NativeFunction, Sequence[Any]], list[Any]]
_kernel_numbers = itertools.count()


def run_control_flow(plan: Plan, inputs: Sequence[Any], call: Call) -> list[Any]:
    """Do in Python what a branch, a loop or a call does. `call(function, inputs)` runs its functions."""
    attrs = plan.attrs
    if plan.type in IF_OPS:
        return call(attrs["then_branch" if inputs[0] else "else_branch"], inputs[1:])
    if plan.type in CASE_OPS:
        index, branches = int(inputs[0]), attrs["branches"]
        return call(branches[index if 0 <= index < len(branches) else -1], inputs[1:])
    if plan.type in CALL_OPS:
        return call(attrs["f"], inputs)
    while call(attrs["cond"], inputs)[0]:
        inputs = call(attrs["body"], inputs)
    return list(inputs)


def with_threads(threads: int, work: Callable[..., list[Any]], *args: Any) -> list[Any]:
    """`work(*args)`, whose ops get these threads: a `tfb_threads`."""
    before = lib.tfb_set_threads(threads)
    try:
        return work(*args)
    finally:
        lib.tfb_set_threads(before)


def _with_own_kernel(plan: Plan) -> Plan:
    """Eager ops with equal attrs share a kernel, and so its stream of numbers. A function's ops do not."""
    mark = protos.AttrValue(i=next(_kernel_numbers)).SerializeToString()
    return plan.changed({"_tfbind_kernel": mark})


def is_run_in_python(plan: Plan) -> bool:
    """Whether `OpByOp` goes into the op's functions, as it does unless XLA compiles them."""
    return plan.type in CALLS + WHILE_OPS and (
        context.is_forked() or not any(callee.graph.compiled for callee in functions_in(plan))
    )


class OpByOp:
    """Runs a registered function, and lets go of each value after its last use."""

    def __init__(self, function: NativeFunction, bound: Sequence[Tensor] = ()) -> None:
        self._function = function
        self._callees: dict[NativeFunction, OpByOp] = {}
        given = function.inputs[: len(function.inputs) - len(bound)]
        self._given = [tensor._key for tensor in given]
        self._fixed = {inner._key: outer for inner, outer in zip(function.inputs[len(given) :], bound)}
        self._results = [tensor._key for tensor in function.outputs]
        self._steps: list[tuple[Any, ...]] = []
        needed = set(self._results)
        for step in reversed(in_program_order(function)):
            inputs, outputs = ([x._key for x in tensors] for tensors in (step.inputs, step.outputs))
            if step.op._constant is not None:
                self._fixed[outputs[0]] = step.op._constant
                continue
            self._steps.append((step.op, self._runner(step), inputs, outputs, {*inputs, *outputs} - needed))
            needed.update(inputs)
        self._steps.reverse()

    def _inner(self, function: NativeFunction) -> OpByOp:
        """What runs a branch, a body or a callee."""
        return OpByOp(function)

    def _runner(self, step: Step) -> Callable[[list[Any]], list[Any]]:
        plan, callees = step.plan, self._callees
        if not is_run_in_python(plan):
            return functools.partial(gate.run, _with_own_kernel(plan) if plan.is_seeded else plan)
        callees.update(
            {callee: self._inner(callee) for callee in functions_in(plan) if callee not in callees}
        )
        run = functools.partial(run_control_flow, plan, call=lambda callee, inputs: callees[callee](inputs))
        # The runtime hands a branch to its pool, where kernels may use all threads.
        return run if plan.type in WHILE_OPS else functools.partial(with_threads, lib.TFB_POOL, run)

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        return self.finish(self.start(inputs))

    def start(self, inputs: Sequence[Any]) -> dict[Any, Any]:
        """The values for `finish`, which may be all that holds the inputs by then."""
        return self._fixed | dict(zip(self._given, inputs))

    def finish(self, values: dict[Any, Any]) -> list[Any]:
        """The outputs."""
        for op, run, inputs, outputs, dead in self._steps:
            try:
                values.update(zip(outputs, run([values[key] for key in inputs])))
            except errors.OpError as error:
                blame(error, op)
                raise
            for key in dead:
                del values[key]
        return [values[key] for key in self._results]
