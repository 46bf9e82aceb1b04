"""The gate: it runs an op or adds it to the graph being built, and then tells the recorders.

Its way for a plain eager op is in csrc/gate.c, which calls the private functions here for all else.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tfbind._dispatch import kernels, opdef
from tfbind._dispatch.opdef import Arg
from tfbind._dispatch.plan import Plan
from tfbind._native.handles import object_address, take_error
from tfbind._native.library import lib
from tfbind._native.probes import probe
from tfbind._runtime import context
from tfbind._runtime.state import local
from tfbind._values.convert import as_operand, as_sizes, to_tensor
from tfbind._values.layout import checked_key, layout_of  # noqa: F401  (csrc/gate.c calls the first)
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, Tensor


def _first_of_its_type(value: Any, arg: Arg) -> Tensor:
    if type(value) is int:
        return as_operand(value, None, arg.default)
    tensor = as_operand(value, None, None if hasattr(value, "__array__") else arg.default)
    if arg.default and arg.allowed and tensor.dtype.as_datatype_enum not in arg.allowed:
        return to_tensor(value, None, arg.default)
    return tensor


def convert_inputs(plan: Plan, values: Sequence[Any]) -> list[Tensor]:
    """Flat inputs as tensors. A plain value takes the dtype that the definition or another input sets."""
    inputs = list(values)
    plain = []
    for at, value in enumerate(values):
        if type(value) is not EagerTensor:
            if isinstance(value, Operand):
                inputs[at] = value._as_input(plan.args[at])
            else:
                plain.append(at)
    for at in plain:
        arg = plan.args[at]
        if arg.dtype:
            inputs[at] = as_sizes(values[at], arg.dtype)
            continue
        dtype = None
        for peer in plan.peers[at]:
            if isinstance(inputs[peer], Tensor):
                dtype = inputs[peer].dtype.base_dtype
                break
        inputs[at] = as_operand(values[at], dtype) if dtype else _first_of_its_type(values[at], arg)
    return inputs


def _build(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    operation = local.graph._add_op(plan, inputs, name)
    return _recorded(plan, inputs, operation.outputs) if plan.output_lengths else operation


def _recover(failure: int, plan: Plan, inputs: Sequence[Tensor]) -> Any:
    """What `execute` returns for an op that has not run: one that Python must record, or help to run."""
    outputs = run(plan, inputs) if failure == lib.TFB_ASK else _run_otherwise(failure, plan, inputs)
    return _recorded(plan, inputs, outputs) if plan.output_lengths else None


def _recorded(plan: Plan, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Any:
    for recorder in local.recorders:
        recorder._record(plan, inputs, outputs)
    return outputs[0] if plan.is_single else plan.structure(outputs)


def _run_otherwise(failure: int, plan: Plan, inputs: Sequence[Any]) -> list[Any]:
    """The outputs of an op that the native path has not run, or its error raised."""
    if failure == lib.TFB_CHOOSE:
        return kernels.run_chosen(run, plan, inputs, layouts(inputs))
    if failure == lib.TFB_NO_CONTEXT:  # the first op of the process
        context.handle()
        return run(plan, inputs)
    if failure == lib.TFB_FORKED:
        raise context.fork_error(plan.type)
    if failure == lib.TFB_NOT_EAGER:
        stray = next((tensor for tensor in inputs if type(tensor) is not EagerTensor), None)
        raise TypeError(
            f"{plan.type} cannot run eagerly on {stray!r}, which belongs to a graph and is out of scope "
            "here. Return the tensor from the function that made it, or enter its graph."
        )
    shown = [layout_of(getattr(tensor, "_key", tensor)) for tensor in inputs[:12]]
    given = [f"{layout.dtype.name}{list(layout.dims)}" for layout in shown] + ["..."] * (len(inputs) > 12)
    raise plan.explained(take_error(failure, f"{plan.type}({', '.join(given)}): "), inputs)


if TYPE_CHECKING:

    def execute(plan: Plan, inputs: Sequence[Tensor], name: str | None = None, /) -> Any:
        """Run or build one op on flat tensors, and return its result in the form that `ops` describes."""

    def run(plan: Plan, inputs: Sequence[Any], /) -> list[EagerTensor]:
        """Run one op now, unrecorded, on tensors or the keys of live ones, and return its flat outputs."""

    def layouts(values: Sequence[Any], /) -> tuple[int, ...] | None:
        """The numbers of the values' dtypes and shapes, or None unless each is an eager tensor with one."""

    def observe(observer: Callable[[Plan, int, int], None] | None, /) -> None:
        """Have each eager op of any thread reported after its run, with its start and end in ns."""


lib.tfb_define_gate(object_address(sys.modules[__name__]))


@probe("kept ops")
def _keeps_ops() -> bool:
    plan = Plan(opdef.get("Neg"), {})
    [once] = run(plan, [to_tensor(1.0)])
    return lib.tfb_plan_keeps_op(plan.native) and float(run(plan, [once])[0]) == 1
