"""Building the ops of a traced function again, for all rows at once."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._graph.native_function import NativeFunction, Step, steps_to
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph_extension import differentiating
from tfbind._runtime.devices import device
from tfbind._runtime.state import local
from tfbind._tracing.call import Caller
from tfbind._tracing.functional import map_fn
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec
from tfbind._values.static import dims_of
from tfbind._values.tensor import EagerTensor, HandleData, Tensor
from tfbind._vectorize import effects
from tfbind._vectorize.rules.lists import stacked_list
from tfbind._vectorize.table import Call, Declined, NeedsLoop, Outputs, by_rule, repeated
from tfbind.autodiff._ancestry import Originals
from tfbind.autodiff._custom import _attach
from tfbind.autodiff._engine import wanted_gradients
from tfbind.autodiff._operations import own_rule
from tfbind.autodiff._record import Record

Value = tuple[Tensor, bool]  # with whether it is stacked


def _in_a_loop(fn: Any, values: Sequence[Value], count: Any, like: Sequence[Tensor]) -> list[Tensor]:
    """`fn(tensors)` for each row. Its results are `like` these, and the loop's counter follows them."""

    def row(items: list[Tensor]) -> list[Tensor]:
        own = iter(items[1:])
        return [*fn([next(own) if is_stacked else x for x, is_stacked in values]), items[0]]

    elems = [ops.Range(0, count, 1), *(x for x, is_stacked in values if is_stacked)]
    specs = [*(TensorSpec(x.shape, x.dtype) for x in like), TensorSpec((), dtypes.int32)]
    return map_fn(row, elems, fn_output_signature=specs)


class Rows:
    """Builds ops for `count` rows in the current graph. An op without a rule needs `may_loop`."""

    def __init__(self, count: Any, may_loop: bool, carried: dict[Any, Any] | None = None) -> None:
        self.count, self.may_loop = count, may_loop
        # By the key of a shared list that a loop carries: what to call if it has to be stacked after all.
        self.carried = {} if carried is None else carried

    def of(self, count: Any) -> Rows:
        """The same for some of the rows."""
        return Rows(count, self.may_loop, self.carried)

    def shape(self, row: TensorShape, is_stacked: bool = True) -> TensorShape:
        """The static shape of a value whose rows have this one."""
        first = TensorShape([self.count if type(self.count) is int else None])
        return first.concatenate(row) if is_stacked else row

    def stacked(self, x: Any, is_stacked: bool = False) -> Tensor:
        """A value as a stacked one."""
        if is_stacked:
            return x
        if x.dtype._numpy is not None:
            return repeated(x, self.count)
        origin, behind = Originals()(x), x._handle_data
        if origin._key in self.carried:
            self.carried[origin._key]()  # the loop is built again, so any list will do
            items = ops.TensorListReserve(-1, 0, element_dtype=behind.dtype if behind else dtypes.float32)
        elif type(origin) is EagerTensor:
            raise NeedsLoop(f"the rows use a {x.dtype.name} handle in different ways")
        else:
            items = stacked_list(origin, self.count, self.stacked)
        return self._described(items, x, True)

    def _described(self, x: Tensor, row: Tensor, is_stacked: bool) -> Tensor:
        """`x`, which is told what is known of one row of it."""
        if type(x) is EagerTensor:
            return x
        if x.dtype._numpy is not None:
            if x.shape.is_compatible_with(shape := self.shape(row.shape, is_stacked)):
                x.set_shape(shape)
        elif (behind := row._handle_data) is not None:
            x._handle_data = HandleData(behind.dtype, self.shape(behind.shape, is_stacked))
        return x

    def call(self, function: NativeFunction, inputs: Sequence[Value]) -> list[Value]:
        """The outputs of a function."""
        graph = local.graph
        graph.kept.extend(function.graph.kept)
        values = {}
        for inner, (x, is_stacked) in zip(function.inputs, inputs):
            values[inner._key] = graph._capture(x), is_stacked
        self._build(function.steps, values)
        return [values[x._key] for x in function.outputs]

    def _build(self, steps: Sequence[Step], values: dict[Any, Value]) -> None:
        graph, made = local.graph, dict[Operation, list[Any]]()
        for step in steps:
            controls = [x for op in step.controls for x in made.get(op, ())]
            with contextlib.ExitStack() as scopes:
                if controls:
                    scopes.enter_context(graph.control_dependencies(controls))
                if placed := step.op.device:
                    scopes.enter_context(device(placed))
                outputs, stacked = self._outputs(step, [values[x._key] for x in step.inputs])
            made[step.op] = [x for x in outputs if type(x) is not EagerTensor]
            for row, x, is_stacked in zip(step.outputs, outputs, stacked):
                values[row._key] = self._described(x, row, is_stacked), is_stacked
            if own_rule(step.op) is not None:
                self._keep_gradient(step, values)

    def _outputs(self, step: Step, inputs: list[Value]) -> Outputs:
        """An op's outputs, followed by anything else that has to be waited for in its place."""
        plan, tensors, stacked = step.plan, [x for x, _ in inputs], [is_stacked for _, is_stacked in inputs]
        if step.op._constant is not None:
            return [local.graph._add_constant(step.op._constant, None)], [False]
        is_for_each = effects.is_effect(plan) and not plan.op.function_attrs
        if not (
            any(stacked) or is_for_each or any(map(effects.is_random, [plan, *effects.plans_within(plan)]))
        ):
            op = local.graph._add_op(plan, tensors, None)
            return [*op.outputs, op], [False] * len(op.outputs)
        # The op is valid for one row, but shape inference refuses some valid ops whose sizes are unknown.
        with contextlib.suppress(ValueError):
            if found := by_rule(Call(plan, tensors, stacked, self.count, self)):
                return found
        if not self.may_loop:
            raise NeedsLoop(f"no rule covers this use of {plan.type}")
        if any(x.dtype._numpy is None for x in (*step.outputs, *(x for x, varies in inputs if varies))):
            raise NeedsLoop(f"{plan.type} gives each row a handle of its own")
        if not all(x.shape.is_fully_defined() for x in step.outputs):
            raise NeedsLoop(f"{plan.type} may give each row another shape")

        def one(row: list[Tensor]) -> list[Tensor]:
            return nest.flatten(execute(plan, row))[: len(step.outputs)]

        return _in_a_loop(one, inputs, self.count, step.outputs), [True] * len(step.outputs)

    def _keep_gradient(self, step: Step, values: dict[Any, Value]) -> None:
        """Give the outputs of an op that has a custom gradient that gradient, for each row."""
        rule: Any = own_rule(step.op)
        used = [x for x in step.outputs if x.dtype._differentiable and x.consumers()]
        if any(x.dtype._numpy is None for x in used):
            raise NeedsLoop(f"{step.op.name} has a custom gradient for a handle")
        inputs = [values[x._key] for x in step.inputs]

        @differentiating.around
        def backward(*grads: Tensor) -> list[Any]:
            record = Record(step.plan, rule, [x._key for x in step.inputs], step.inputs, step.outputs)
            record.wanted = [x.dtype._differentiable for x in step.inputs]
            graph = TracedGraph("custom_gradient", forward=step.op.graph)  # type: ignore[arg-type]
            with graph.building():
                given = {x._key: graph.placeholder_like(x) for x in used}
                graph.inputs += given.values()
                upstream = [given.get(x._key, ops.ZerosLike(x) if rule.zeros else None) for x in step.outputs]
                found = [
                    x if x is None else convert_to_tensor(x) for x in wanted_gradients(rule, record, upstream)
                ]
            traced, known = Traced(graph, found), dict(values)
            rows = Rows(dims_of(grads[0])[0] if grads[0].ndim else ops.Shape(grads[0])[0], True)
            outer: Sequence[Any] = traced.captured_inputs
            unbuilt = [x.op for x in outer if getattr(x, "graph", None) is step.op.graph]
            steps = steps_to(unbuilt, [key.tensor for key in known], controls=False)
            rows._build(steps, known)  # what only the gradient needs
            captured = [known.get(x._key, (x, False)) for x in traced.captured_inputs]
            results = traced.pack(
                over_rows(traced.function, [*((x, True) for x in grads), *captured], rows.count)
            )
            return [x if x is None or varies else ops.Sum(x, 0) for x, (_, varies) in zip(results, inputs)]

        if used:
            copies = _attach([self.stacked(*values[x._key]) for x in used], [x for x, _ in inputs], backward)
            values.update((x._key, (copy, True)) for x, copy in zip(used, copies))


def over_rows(
    function: NativeFunction, inputs: Sequence[Value], count: Any, may_loop: bool = True
) -> list[Tensor]:
    """The stacked outputs of a traced function, in whatever mode the thread is in."""
    graph = TracedGraph("vectorized")  # of its own, so that nothing is left of an attempt that fails
    try:
        if (effect := effects.ordered_effect(function)) is not None:
            raise NeedsLoop(f"{effect} has side effects")
        if function.is_opaque or any(varies and x.dtype._numpy is None for x, varies in inputs):
            raise NeedsLoop("it has TensorFlow 1's control flow, or its rows are handles")
        with graph.building():
            function.graph.announce_reads()  # type: ignore[attr-defined]
            rows = Rows(count, may_loop)
            outputs = rows.call(function, inputs)
            if any(x.dtype._numpy is None for x, _ in outputs):
                raise NeedsLoop("it returns handles")
            results = [
                rows._described(rows.stacked(*x), row, True) for x, row in zip(outputs, function.outputs)
            ]
        whole = Traced(graph, results)
    except (NeedsLoop, Declined) as reason:
        if not may_loop:
            raise ValueError(
                f"The function cannot be vectorized, because {reason}. Set `fallback_to_while_loop=True`."
            ) from None
        return looped(function, inputs, count)
    return Caller(whole.function)(whole.captured_inputs)


def looped(function: NativeFunction, inputs: Sequence[Value], count: Any) -> list[Tensor]:
    """`over_rows`, by calling the function for one row after another."""
    return _in_a_loop(Caller(function), inputs, count, function.outputs)[:-1]
