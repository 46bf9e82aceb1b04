"""The batching rules of calls, branches and loops. Where rows part ways, each runs only its own code."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tfbind._graph.control_ops import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS
from tfbind._graph.native_function import NativeFunction
from tfbind._tracing.branches import cond, join, trace_branches
from tfbind._tracing.loops import flat_loop
from tfbind._tracing.rules import is_unchanged, op_functions
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind._vectorize.graphs import Rows, Value
from tfbind._vectorize.table import Call, Declined, Shared, rule
from tfbind.autodiff._values import element


class _Retry(Exception):
    """More of a loop's variables are stacked than it was built for."""


def _marked(tensors: Sequence[Tensor], stacked: Sequence[bool]) -> list[Any]:
    return [x if is_stacked else Shared(x) for x, is_stacked in zip(tensors, stacked)]


def _functions(op: Call) -> list[NativeFunction]:
    found = op_functions(op.plan.attrs)
    if not all(isinstance(function, NativeFunction) for function in found):
        raise Declined
    return found


def _call_on(
    rows: Rows, places: Tensor, function: NativeFunction, inputs: Sequence[Value], kept: Any = None
) -> list[Tensor]:
    """The stacked outputs of a function, all or those that are `kept`, for the rows at `places`."""
    if any(varies and x.dtype._numpy is None for x, varies in inputs):
        raise Declined
    some = rows.of(ops.Size(places))
    picked = [(ops.GatherV2(x, places, 0) if varies else x, varies) for x, varies in inputs]
    return [
        some.stacked(*value)
        for at, value in enumerate(some.call(function, picked))
        if kept is None or at in kept
    ]


def _check_fixed_shapes(*alike: Sequence[Tensor]) -> None:
    """Decline unless the tensors at each place of these lists are plain, and known to have one shape."""
    for column in zip(*alike):
        if any(
            x.dtype._numpy is None or not x.shape.is_fully_defined() or x.shape != column[0].shape
            for x in column
        ):
            raise Declined


@rule(" ".join(CALL_OPS), lists=True)
def _call(op: Call, *inputs: Tensor) -> Any:
    outputs = op.rows.call(*_functions(op), [*zip(inputs, op.stacked)])
    return [x if is_stacked else Shared(x) for x, is_stacked in outputs]


@rule(" ".join(IF_OPS + CASE_OPS), lists=True)
def _branches(op: Call, selector: Tensor, *inputs: Tensor) -> Any:
    rows, functions, values, is_if = (
        op.rows,
        _functions(op),
        [*zip(inputs, op.stacked[1:])],
        op.plan.type in IF_OPS,
    )
    if op.stacked[0]:
        return _branches_by_row(op, functions, values, is_if)
    graphs, results = trace_branches([functools.partial(rows.call, f, values) for f in functions], "cond")
    stacked = [any(varies for _, varies in column) for column in zip(*results)]
    for at, graph in enumerate(graphs):
        with graph.building():  # with one more result, so that there is always an op to wait for
            results[at] = [
                rows.stacked(*x) if varies else x[0] for x, varies in zip(results[at], stacked)
            ] + [0]
    return _marked(join(selector, graphs, results, "cond", is_if), [*stacked, False])


def _branches_by_row(op: Call, functions: list[NativeFunction], values: list[Value], is_if: bool) -> Any:
    _check_fixed_shapes(*(function.outputs for function in functions))
    chosen, last = op.inputs[0], len(functions) - 1
    if op.rank() or chosen.dtype is dtypes.string:
        raise Declined
    if is_if:
        chosen = ops.SelectV2(ops.Cast(chosen, DstT=dtypes.bool), 0, 1)
    else:
        chosen = ops.SelectV2((chosen < 0) | (chosen > last), last, chosen)
    groups = ops.DynamicPartition(ops.Range(0, op.count, 1), chosen, num_partitions=last + 1)

    def branch(function: NativeFunction, places: Tensor) -> list[Tensor]:
        return cond(
            ops.Size(places) > 0,
            lambda: [*_call_on(op.rows, places, function, values), places],
            lambda: [*(ops.Fill((0, *x._dims), element(0, x.dtype)) for x in function.outputs), places],
        )

    *columns, places = zip(*map(branch, functions, groups))
    order = ops.InvertPermutation(ops.ConcatV2(list(places), 0))
    return [ops.GatherV2(ops.ConcatV2(list(parts), 0), order, 0) for parts in columns] + [order]


@rule(" ".join(WHILE_OPS), lists=True)
def _loop(op: Call, *_: Tensor) -> Any:
    loop = _Loop(op)
    while True:
        try:
            return loop.by_row() if loop.parts else loop.together()
        except _Retry:
            continue


class _Loop:
    """A While op. Which of its variables are stacked is found by building it until that stays the same."""

    def __init__(self, op: Call) -> None:
        self._op, self._rows = op, op.rows
        self._test, self._body = _functions(op)
        self._changing = [at for at in range(len(op.inputs)) if not is_unchanged(self._body, at)]
        self._stacked = list(op.stacked)
        self.parts = False  # whether the rows may stop at different times

    def _values(self, state: Sequence[Tensor], stacked: Sequence[bool]) -> list[Value]:
        current = dict(zip(self._changing, state))
        return [(current.get(at, x), stacked[at]) for at, x in enumerate(self._op.inputs)]

    def _run(self, test: Any, step: Any, stacked: list[bool], *more: Tensor) -> list[Any]:
        op, body = self._op, self._body
        starts = [op.stack(at) if stacked[at] else op.inputs[at] for at in self._changing]
        shapes = [
            self._rows.shape(body.inputs[at].shape, stacked[at] and x.dtype._numpy is not None)
            for at, x in zip(self._changing, starts)
        ]
        limit_at = getattr(body.graph, "limit_at", None)  # XLA needs it for the gradient
        limit = (
            None if limit_at is None or stacked[limit_at] or not body.graph.compiled else op.inputs[limit_at]
        )
        shapes += [x.shape for x in more]
        ends = flat_loop(test, step, [*starts, *more], shapes, limit, op.attr("parallel_iterations"))
        return _marked([*(x for x, _ in self._values(ends, stacked)), ends[-1]], [*stacked, False])

    def together(self) -> list[Any]:
        """The loop, if its condition is shared."""
        rows, stacked = self._rows, list(self._stacked)

        def call(function: NativeFunction, state: list[Tensor]) -> list[Value]:
            for at, x in zip(self._changing, state):
                rows.carried[x._key] = functools.partial(self._stacked.__setitem__, at, True)
            return rows.call(function, self._values(state, stacked))

        def test(state: list[Tensor]) -> Tensor:
            [(goes_on, self.parts)] = call(self._test, state)
            if self.parts:
                raise _Retry
            return goes_on

        def step(state: list[Tensor]) -> list[Tensor]:
            results = call(self._body, state)
            for at in self._changing:
                self._stacked[at] |= results[at][1]
            if self._stacked != stacked:
                raise _Retry
            return [
                rows.stacked(*results[at]) if stacked[at] else results[at][0] for at in self._changing
            ] + state[-1:]

        return self._run(test, step, stacked, convert_to_tensor(0))

    def by_row(self) -> list[Any]:
        """The loop over the rows that still go on, which its last variable marks.

        It cannot carry their places: the optimizer of graphs takes a vector's first length for its only one.
        """
        op, rows, changing = self._op, self._rows, self._changing
        _check_fixed_shapes([self._body.inputs[at] for at in changing])
        stacked = [varies or at in changing for at, varies in enumerate(op.stacked)]

        def step(state: list[Tensor]) -> list[Tensor]:
            indices = ops.Where(state[-1])
            places = ops.Squeeze(indices, squeeze_dims=(1,))
            results = _call_on(rows, places, self._body, self._values(state, stacked), changing)
            new = [ops.TensorScatterUpdate(x, indices, part) for x, part in zip(state, results)]
            [goes_on] = _call_on(rows, places, self._test, self._values(new, stacked))
            return [*new, ops.TensorScatterUpdate(state[-1], indices, ops.Cast(goes_on, DstT=dtypes.bool))]

        [first] = rows.call(self._test, self._values([*map(op.stack, changing)], stacked))
        return self._run(
            lambda state: ops.Any(state[-1], 0),
            step,
            stacked,
            ops.Cast(rows.stacked(*first), DstT=dtypes.bool),
        )
