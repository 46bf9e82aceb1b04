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

from tfbind._dispatch import gate, kernel_cache, opdef
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._graph.control_ops import CALLS
from tfbind._graph.native_function import NativeFunction
from tfbind._native import errors, protos
from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._replay.failed_op import name_culprit
from tfbind._replay.route import Route
from tfbind._runtime import context
from tfbind._values import dtypes
from tfbind._values.convert import to_tensor
from tfbind._values.tensor import Tensor

_OWN = "inline_call_"  # the prefix of the names that the loop adds
_HANDED_OVER = (*CALLS, "TfbindPyFunc")
# By whether a function is free of seeded streams. The two ops run alike, but their kernels are dropped apart.
_LOOPS = {True: "StatelessWhile", False: "While"}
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


def _loop(function: NativeFunction, built_in: dict[int, Tensor]) -> tuple[Any, Any]:
    """The FunctionDefs of the condition and the body."""
    body = function.definition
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
    stem = f"{function.name}_{os.urandom(4).hex()}"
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


def can_call_inline(function: NativeFunction, unseeded: bool) -> bool:
    """Whether there is an empty tensor to stand for each output, and room for the kernels."""
    kinds = [tensor.dtype for tensor in function.outputs]
    return (
        not function.graph.compiled  # the runtime calls XLA on this thread anyway, and faster
        and not any(kind is dtypes.resource or kind is dtypes.variant for kind in kinds)
        and not function.is_opaque
        and not _waits_inside(function)
        and kernel_cache.make_room(_LOOPS[unseeded], _MOST_UNUSED, harmless=unseeded or not _seeded)
    )


class InlineCall(Route):
    """Runs a registered function, an op at a time. If `serial`, each op keeps to this thread too.

    Its last inputs are always `bound`.
    """

    def __init__(
        self, function: NativeFunction, bound: Sequence[Tensor], serial: bool, unseeded: bool
    ) -> None:
        count = len(function.inputs) - len(bound)
        built_in = {at: tensor for at, tensor in enumerate(bound, count) if hasattr(tensor, "_variable")}
        carried = [tensor for at, tensor in enumerate(bound, count) if at not in built_in]
        definitions = _loop(function, built_in)
        for data in (definition.SerializeToString() for definition in definitions):
            call(lib.TFE_ContextAddFunctionDef, context.handle(), data, len(data))
        names = [definition.signature.name for definition in definitions]
        kernels = 10 + sum(len(callee.steps) for callee in function.with_callees())
        weakref.finalize(self, _forget, names, _LOOPS[unseeded], kernels).atexit = False

        if not unseeded:
            _seeded.add(self)

        places = [to_tensor(np.empty(0, x.dtype._numpy), x.dtype.base_dtype) for x in function.outputs]
        last = [*carried, to_tensor(True), *places]
        loop = opdef.OpDef(opdef.get(_LOOPS[unseeded]).proto)
        loop.reusable = unseeded
        loop.cost = (lib.TFB_COST_SMALL_CALL if serial else lib.TFB_COST_UNKNOWN, 0, 0)
        executor = {"_executor": protos.AttrValue(s=b"SINGLE_THREADED_EXECUTOR")}
        cond, body = (protos.NameAttrList(name=name, attr=executor) for name in names)
        plan = Plan(loop, {"cond": cond, "body": body}, (count + len(last),))
        plan.drop_outputs(plan.outputs - len(places))
        if built_in:
            lib.tfb_plan_holds_variables(plan.native)
        plan.type = function.graph.name  # for error messages
        super().__init__(plan, last)
        self._function, self._bound = function, bound

    def _explain(self, error: errors.OpError, given: Sequence[Tensor]) -> None:
        inputs = [*given, *self._bound]
        if len(inputs) == len(self._function.inputs):
            name_culprit(error, self._function, inputs)
