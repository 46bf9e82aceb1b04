"""Copying a native function op by op, to run it in another form. The copy has no gradients."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import gate, opdef
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._graph.native_function import NativeFunction, Step
from tfbind._graph.subgraph import Subgraph
from tfbind._native import errors
from tfbind._values import dtypes
from tfbind._values.convert import to_tensor
from tfbind._values.tensor import EagerTensor

_MEASURES: dict[str, Any] = {"Shape": list, "ShapeN": list, "Size": math.prod, "Rank": len}
_MOST_SIZES = 64  # in a tensor that is computed while copying


def size_of(tensor: Any) -> float:
    """The number of elements, or infinity if that is not known."""
    return math.prod(tensor._dims) if tensor.shape.is_fully_defined() else math.inf


def needs(step: Step) -> list[Any]:
    """The operations that must run first."""
    return [*(tensor.op for tensor in step.inputs), *step.controls]


def in_program_order(function: NativeFunction) -> list[Step]:
    """The steps as they were written, but each after those that a gradient has since made it need."""
    waiting = {step.op: step for step in sorted(function.steps, key=lambda step: step.op._id)}
    ordered, stack = [], list(waiting)[::-1]
    while stack:
        if (step := waiting.get(stack[-1])) is None:
            stack.pop()
        elif first := [op for op in needs(step) if op in waiting]:
            stack += first
        else:
            ordered.append(waiting.pop(step.op))
    return ordered


class Copy:
    """A new function with the inputs of `function`, whose first ones have the shapes of `like`."""

    def __init__(self, function: NativeFunction, like: Sequence[Any] = ()) -> None:
        self._function, self.graph = function, Subgraph(function.graph.name)
        self._inputs = [self.graph.placeholder_like(tensor, tensor.op.name) for tensor in function.inputs]
        for new, example in zip(self._inputs, like):
            if new.dtype._numpy is not None and new.shape.is_compatible_with(example.shape):
                new.set_shape(example.shape)
        self.values: dict[Any, Any] = {old._key: new for old, new in zip(function.inputs, self._inputs)}
        self.graph.order.distinct = {
            self.values[key]._key for key in function.graph.order.distinct & set(self.values)
        }
        self._ends: dict[Any, list[Any]] = {}  # by the original operation, those that stand for it
        self._made: dict[Any, Sequence[Any]] = {}
        self._name: str | None = None

    def _constant(self, value: EagerTensor) -> Any:
        key = value.dtype, value._dims, value.numpy().tobytes()
        if key not in self._made:
            self._made[key] = [self.graph._add_constant(value, None)]
        return self._made[key][0]

    def run(self, plan: Plan, inputs: Sequence[Any]) -> Sequence[Any]:
        """Add an op, unless an equal one is there, and give its outputs. Eager inputs become constants."""
        inputs = [self._constant(x) if type(x) is EagerTensor else x for x in inputs]
        key = (
            plan.type,
            *plan.encoded.items(),
            *(tensor._key for tensor in inputs),
            *self.graph._scopes.controls,
        )
        # A read waits for the last write, so reads with the same controls give the same value.
        is_pure = not plan.op.function_attrs and (not plan.op.is_stateful or plan.type == "ReadVariableOp")
        if not is_pure or key not in self._made:
            self._made[key] = self.graph._add_op(plan, inputs, self._name or "op").outputs
        return self._made[key]

    def op(self, op_type: str, *inputs: Any, lengths: tuple[int, ...] = (), **attrs: Any) -> Any:
        """`run` for an op with one output. Python values among the inputs become constants."""
        tensors = [x if hasattr(x, "dtype") else to_tensor(x) for x in inputs]
        return self.run(plan_for(opdef.get(op_type), attrs, lengths), tensors)[0]

    def replace(
        self, steps: Sequence[Step], inputs: Sequence[Any], outputs: Sequence[Any], make: Any
    ) -> None:
        """Let `make(self.run, copies of the inputs)` give the `outputs` of these steps."""
        controls = [end for step in steps for op in step.controls for end in self._ends.get(op, ())]
        given, before, self._name = (
            [self.values[x._key] for x in inputs],
            self.graph.version,
            steps[-1].op.name,
        )
        self.graph._copied_origin = steps[-1].op._origin
        with self.graph.control_dependencies(controls):
            results = make(self.run, given)
        for old, new in zip(outputs, results):
            if new._dims != old._dims and new.shape.is_compatible_with(old.shape) and new.op._id > before:
                new.set_shape(old.shape)
            self.values[old._key] = new
        ends = self.graph._operations[before:][-1:] or [tensor.op for tensor in results]
        self._ends.update({step.op: ends for step in steps})

    def add(self, step: Step) -> None:
        """Copy a step. What follows from shapes becomes a constant, and what changes nothing is left out."""

        def make(run: Any, inputs: list[Any]) -> Sequence[Any]:
            if (values := _known_outputs(step, inputs)) is not None:
                return [self.graph._add_constant(value, step.op.name) for value in values]
            is_same = step.op.type in ("Identity", "StopGradient") or (
                step.op.type == "Reshape"
                and size_of(inputs[0]) < math.inf
                and inputs[0]._dims == step.outputs[0]._dims
            )
            return inputs[:1] if is_same and not step.controls else run(step.plan, inputs)

        self.replace([step], step.inputs, step.outputs, make)

    def finish(self) -> NativeFunction:
        """The new function, which XLA does not compile as a whole."""
        identity = plan_for(opdef.get("Identity"), {})
        outputs = [
            self.graph._add_op(identity, [self.values[x._key]], None).outputs[0]
            for x in self._function.outputs
        ]
        for new, old in zip(outputs, self._function.outputs):
            new._handle_data = old._handle_data
        attrs = {} if self._function.graph.compiled else self._function.attrs
        return NativeFunction(self.graph, self._inputs, outputs, attrs)


def _known_outputs(step: Step, inputs: Sequence[Any]) -> Sequence[Any] | None:
    if step.op._constant is not None:
        return [step.op._constant]
    if step.op.type in _MEASURES and math.inf not in map(size_of, inputs):
        return [
            to_tensor(_MEASURES[step.op.type](x._dims), out.dtype) for x, out in zip(inputs, step.outputs)
        ]
    values = [tensor.op._constant for tensor in inputs]
    if (
        not inputs
        or step.plan.op.is_stateful
        or step.plan.op.function_attrs
        or any(x is None for x in values)
    ):
        return None
    are_sizes = all(x.dtype in (dtypes.int32, dtypes.int64, dtypes.bool) for x in (*inputs, *step.outputs))
    is_short = step.op.type in ("BroadcastGradientArgs", "BroadcastArgs") or all(
        size_of(x) <= _MOST_SIZES for x in step.outputs
    )
    try:
        return gate.run(step.plan, values) if are_sizes and is_short else None
    except errors.OpError:  # it may be in a branch that is never taken
        return None
