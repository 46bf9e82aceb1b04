"""Calling a function on the calling thread.

The runtime hands every call of a function to its thread pool and waits, which costs more than a small
function does. It makes one exception: an eager While op runs its body where it was called. So a function
becomes the body of a loop of one round, which carries the inputs, a flag, and a place for each output.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfbind._dispatch import costs, gate, kernel_cache, opdef
from tfbind._dispatch.plan import plan_for
from tfbind._graph.control_ops import CALLS, WHILE_OPS
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.subgraph import Subgraph
from tfbind._native import errors, protos
from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._native.probes import probe
from tfbind._replay.call_plan import CallPlan
from tfbind._replay.dry_run import name_failed_op
from tfbind._runtime import context
from tfbind._runtime.state import recording_to
from tfbind._values import dtypes
from tfbind._values.convert import to_tensor
from tfbind._values.tensor import Tensor

_OWN = "inline_call_"  # the prefix of the names that the loop adds
_HANDED_OVER = (*CALLS, "TfbindPyFunc")
# By whether a function has seeded streams. The two ops run alike, but their kernels are dropped apart.
_LOOPS = {False: "StatelessWhile", True: "While"}
_MOST_UNUSED = 2000  # kernels
_seeded: weakref.WeakSet[InlineCall] = weakref.WeakSet()


def _build_in(body: Any, values: dict[int, Tensor]) -> None:
    """Replace the inputs at these positions, which are variables' handles, by constants.

    Carrying one costs about as much as a small op. The runtime finds the variable by its name.
    """
    args, renamed = body.signature.input_arg, {}
    serialize = plan_for(opdef.get("SerializeTensor"), {})
    for at in sorted(values, reverse=True):
        node = body.node_def.add(name=f"{_OWN}bound_{at}", op="Const")
        node.attr["dtype"].type = args[at].type
        node.attr["value"].tensor.ParseFromString(gate.run(serialize, [values[at]])[0].numpy())
        renamed.update({args[at].name: f"{node.name}:output:0", f"^{args[at].name}": f"^{node.name}"})
        del args[at]
    for node in body.node_def:
        node.input[:] = [renamed.get(source, source) for source in node.input]
    body.ret.update({name: renamed.get(source, source) for name, source in body.ret.items()})


def _loop(body: Any, built_in: dict[int, Tensor]) -> tuple[Any, Any]:
    """The FunctionDefs of the condition and the body, from that of the function."""
    _build_in(body, built_in)
    body.ClearField("arg_attr")
    signature = body.signature
    inputs, outputs = (
        [(arg.name, arg.type) for arg in args] for args in (signature.input_arg, signature.output_arg)
    )
    flag = dtypes.bool.as_datatype_enum
    del signature.input_arg[:], signature.output_arg[:]
    for name, kind in [*inputs, (_OWN + "go", flag)]:
        signature.input_arg.add(name=name, type=kind)
        signature.output_arg.add(name=f"{_OWN}same_{name}", type=kind)
        body.ret[f"{_OWN}same_{name}"] = name
    for name, kind in outputs:
        signature.input_arg.add(name=f"{_OWN}for_{name}", type=kind)
        signature.output_arg.add(name=name, type=kind)
    body.node_def.add(name=_OWN + "stop", op="LogicalNot", input=[_OWN + "go"])
    body.ret[f"{_OWN}same_{_OWN}go"] = _OWN + "stop:y:0"

    condition = protos.FunctionDef(ret={"again": _OWN + "go"})
    condition.signature.input_arg.extend(signature.input_arg)
    condition.signature.output_arg.add(name="again", type=flag)
    stem = f"{signature.name}_{os.urandom(4).hex()}"
    condition.signature.name, signature.name = stem + "_once", stem + "_inline"
    return condition, body


def _forget(names: list[str], loop: str, kernels: int) -> None:
    if not context.is_forked():
        for name in names:
            call(lib.TFE_ContextRemoveFunction, context.handle(), name.encode())
        kernel_cache.note_unused(loop, kernels)  # the loop's kernel stays cached, and holds those of the body


def _waits_inside(function: NativeFunction) -> bool:
    """Whether a function that it calls would wait for another thread, as a branch, a call or Python does.

    The single-threaded executor blocks meanwhile, so nested waits would use up the pool and never end.
    """
    return any(
        _waits_inside(callee) or any(step.plan.type.startswith(_HANDED_OVER) for step in callee.steps)
        for callee in function.callees
        if not callee.graph.compiled
    )


def fits_inline(function: NativeFunction) -> bool:
    """Whether the loop's executor can run it, and there is an empty tensor to stand for each output."""
    return (
        not function.graph.compiled  # the runtime calls XLA on this thread anyway, and faster
        and all(tensor.dtype._numpy is not None for tensor in function.outputs)
        and not function.is_opaque
        and not _waits_inside(function)
    )


def needs_no_pool(function: NativeFunction) -> bool:
    """Whether an inline call of it never leaves the calling thread, given kernels that keep to one."""
    plans = (step.plan for callee in function.with_callees() for step in callee.steps)
    return all(
        plan.type in WHILE_OPS or (plan.op.needs_no_pool and plan.type != "TfbindPyFunc") for plan in plans
    )


def has_room(function: NativeFunction) -> bool:
    """Whether inline calls work with this library, and the kernels of those that are gone can be dropped."""
    harmless = not (function.is_seeded and _seeded)
    return _runs_in_place() and kernel_cache.make_room(_LOOPS[function.is_seeded], _MOST_UNUSED, harmless)


class InlineCall(CallPlan):
    """Runs a registered function an op at a time, each on this thread alone.

    `definition` is the function's FunctionDef, or one that does the same.
    """

    def __init__(self, function: NativeFunction, bound: Sequence[Tensor], definition: Any = None) -> None:
        count = len(function.inputs) - len(bound)
        built_in = {at: tensor for at, tensor in enumerate(bound, count) if hasattr(tensor, "_variable")}
        carried = [tensor for at, tensor in enumerate(bound, count) if at not in built_in]
        definitions = _loop(definition or function.definition, built_in)
        for data in (definition.SerializeToString() for definition in definitions):
            call(lib.TFE_ContextAddFunctionDef, context.handle(), data, len(data))
        names = [definition.signature.name for definition in definitions]
        kernels = 10 + sum(len(callee.steps) for callee in function.with_callees())
        weakref.finalize(self, _forget, names, _LOOPS[function.is_seeded], kernels).atexit = False
        if function.is_seeded:
            _seeded.add(self)

        places = [to_tensor(np.empty(0, x.dtype._numpy), x.dtype.base_dtype) for x in function.outputs]
        last = [*carried, to_tensor(True), *places]
        loop = opdef.OpDef(opdef.get(_LOOPS[function.is_seeded]).proto)
        loop.reusable, loop.cost = not function.is_seeded, costs.SMALL_CALL
        loop.needs_no_pool = needs_no_pool(function)
        executor = {"_executor": protos.AttrValue(s=b"SINGLE_THREADED_EXECUTOR")}
        cond, body = (protos.NameAttrList(name=name, attr=executor) for name in names)
        super().__init__(loop, {"cond": cond, "body": body}, (count + len(last),), last)
        lib.tfb_plan_drop_outputs(self.native, self.outputs - len(places))
        if built_in:
            lib.tfb_plan_holds_variables(self.native)
        self.type = function.graph.name  # for error messages
        self.function, self._captured = function, bound

    def explained(self, error: errors.OpError, inputs: Sequence[Any]) -> errors.OpError:
        if super().explained(error, inputs).op is None:
            name_failed_op(error, self.function, [*inputs, *self._captured])
        return error


@probe("inline calls")
def _runs_in_place() -> bool:
    graph = Subgraph("probe")
    with graph.as_default(), recording_to():
        argument = graph.placeholder_like(to_tensor(1.0))
        [result] = graph._add_op(plan_for(opdef.get("Neg"), {}), [argument], None).outputs
    try:
        plan = InlineCall(NativeFunction(graph, [argument], [result]), ())
        return float(gate.run(plan, [to_tensor(1.0)])[0]) == -1
    except errors.OpError:
        return False
