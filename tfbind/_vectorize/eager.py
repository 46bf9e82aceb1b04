"""The shortcut for eager code: each op meets its rule at the gate, and runs at once. Nothing is traced.

It covers plain ops only. Side effects, control flow, errors and whatever needs a real graph end it before
anything has changed, and the traced route, which is the definition, starts over.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import Plan
from tfbind._graph.graph_scopes import GraphScopes
from tfbind._graph.operation import Key
from tfbind._graph.subgraph import Subgraph
from tfbind._runtime import seeds, switches
from tfbind._runtime.state import local, recording
from tfbind._values import nest, ops
from tfbind._values.layout import Layout, layout_of
from tfbind._values.tensor import Tensor
from tfbind._vectorize import effects
from tfbind._vectorize.table import Call, Outputs, by_rule, repeated

_CACHE_SIZE = 4096
_row_layouts: dict[Layout, Layout] = {}


class _NeedsGraph(BaseException):
    """No Exception, so that it passes the handlers of the function that is being mapped."""


def _needs_graph(*_: Any) -> NoReturn:
    raise _NeedsGraph


class _Row(Tensor):
    """What the mapped function sees of a stacked tensor."""

    __slots__ = ("whole", "owner")
    op = graph = name = property(_needs_graph)
    __bool__ = __array__ = _needs_graph

    def __init__(self, whole: Tensor, owner: _Gate) -> None:
        self.whole, self.owner = whole, owner
        self._key = key = Key()
        layout = layout_of(whole._key)
        if (row := _row_layouts.get(layout)) is None:
            if layout.dtype._numpy is None:
                raise _NeedsGraph
            if len(_row_layouts) >= _CACHE_SIZE:
                _row_layouts.clear()
            row = _row_layouts[layout] = Layout(layout.dtype, layout.dims[1:])
        key.layout = row

    def __repr__(self) -> str:
        return f"<tf.Tensor: a row in vectorized_map, shape={self.shape} dtype={self.dtype.name}>"


class _Done:
    """Stands for an operation, which has run."""

    __slots__ = ("outputs",)
    outputs: Sequence[Any]
    _gradient_rule = _gradient_type = property(lambda _: None, lambda _, rule: rule and _needs_graph())


class _Gate(Subgraph):
    """Takes the place of a graph, and of the outermost recorder, so that tapes outside see stacked ops."""

    _c_graph = closures = property(_needs_graph)  # type: ignore[assignment]
    name, compiled, _forward = "vectorized_map", False, None

    def __init__(self, count: int, may_loop: bool) -> None:
        GraphScopes.__init__(self)
        self.outer_graph, self.kept, self._collections = local.graph, [], {}
        self.seed, self._auto_random_seed = seeds.global_seed, 0
        self.suspended: dict[Any, Any] = {recorder: set() for recorder in local.recorders}
        self._count, self._may_loop = count, may_loop
        self._outside = {**recording(local.recorders), "graph": local.graph}

    def _add_op(self, plan: Plan, inputs: Sequence[Any], name: str | None) -> Any:  # noqa: ARG002
        op, scopes = plan.op, self._scopes
        if (
            op.function_attrs
            or scopes.devices
            or scopes.overrides
            or (op.is_stateful and (effects.is_effect(plan) or effects.is_random(plan)))
        ):
            raise _NeedsGraph
        stacked = [type(x) is _Row and x.owner is self for x in inputs]
        done, state = _Done(), local.__dict__
        inside = state.copy()
        state.update(self._outside)
        try:
            if True in stacked:
                tensors = [x.whole if is_stacked else x for x, is_stacked in zip(inputs, stacked)]
                call = Call(plan, tensors, stacked, self._count, None)
                outputs, varying = by_rule(call) or self._in_a_loop(call)
                done.outputs = [
                    _Row(x, self) if varies else x for x, varies in zip(outputs[: plan.outputs], varying)
                ]
            else:
                done.outputs = _flat(plan, inputs)
        except Exception:  # the traced route reports it for one row
            raise _NeedsGraph from None
        finally:
            state.update(inside)
        return done

    def _in_a_loop(self, op: Call) -> Outputs:
        if not self._may_loop or self.outer_graph is not None:
            raise _NeedsGraph
        count = self._count
        columns = [
            ops.Unpack(x, num=count) if varies else [x] * count for x, varies in zip(op.inputs, op.stacked)
        ]
        rows = [_flat(op.plan, [column[at] for column in columns]) for at in range(count)]
        return [ops.Pack(list(parts)) for parts in zip(*rows)], [True] * op.plan.outputs

    def _add_constant(self, value: Any, name: str | None) -> Tensor:  # noqa: ARG002
        return value

    def _lift(self, tensor: Tensor) -> Tensor:
        return _needs_graph() if type(tensor) is _Row else tensor

    def control_dependencies(self, control_inputs: Any) -> Any:  # noqa: ARG002
        """Ops run in the order of the program as it is."""
        return contextlib.nullcontext()

    def _variable_read(self, variable: Any) -> None:
        for recorder in self.suspended:
            recorder._variable_read(variable)

    def _ignored(self, *_: Any) -> None:
        pass

    _record = _watches = _variable_created = _ignored
    _closure_runs = announce_reads = _needs_graph


def _flat(plan: Plan, inputs: Sequence[Tensor]) -> list[Tensor]:
    result = execute(plan, inputs)
    return [result] if plan.is_single else nest.flatten(result)[: plan.outputs]


def is_at_once() -> bool:
    """Whether the thread runs its ops now, be it for one row or for all."""
    return local.graph is None or type(local.graph) is _Gate


def at_once(
    fn: Callable[[list[Tensor]], list[Any]], tensors: Sequence[Tensor], count: int, may_loop: bool = True
) -> list[Any] | None:
    """The stacked results of `fn(rows)`, which are tensors and Nones. None if the shortcut does not do."""
    if not switches.shortcuts and local.graph is None:
        return None
    gate, state = _Gate(count, may_loop), local.__dict__
    before = state.copy()
    try:
        rows: list[Tensor] = [_Row(x, gate) for x in tensors] if count else _needs_graph()
        state.update(recording((gate,)), graph=gate)  # type: ignore[arg-type]
        results = fn(rows)
        if any(x is not None and x.dtype._numpy is None for x in results):
            raise _NeedsGraph
    except (_NeedsGraph, Exception):
        if gate.outer_graph is not None:
            raise _NeedsGraph from None
        return None
    finally:
        state.clear()
        state.update(before)
        gate.suspended, gate._outside = {}, {}  # a function that was traced inside keeps the gate
    return [
        x if x is None else x.whole if type(x) is _Row and x.owner is gate else repeated(x, count)
        for x in results
    ]
