"""The one table of batching rules, and the `op` that a rule receives."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, TypeVar

from tfbind._array._common import joined
from tfbind._dispatch.gate import convert_inputs, execute
from tfbind._dispatch.guards import guard_for
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._values import dtypes, ops
from tfbind._values.static import dims_of, shape_of, static_value
from tfbind._values.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])
_guard_for = functools.cache(guard_for)


class Declined(Exception):
    """The rule does not cover this case, so the op is to run once for each row."""


class NeedsLoop(Exception):
    """Only a loop over the whole function gives the right result. The message says why."""


class Shared(NamedTuple):
    """An output of a rule that is the same for all rows."""

    tensor: Tensor


class Rule(NamedTuple):
    """`function(op, *inputs)` gives the op's outputs, stacked unless they are wrapped in `Shared`."""

    function: Callable[..., Any]
    varying: Collection[int] | None = None  # the inputs that may be stacked, if not all may
    stacks: bool = False  # those inputs are all stacked first
    ranks: tuple[int, int] | None = None  # the least and the most axes of a row of the first of them
    lists: bool = False  # it knows stacked tensor lists


RULES: dict[str, Rule] = {}


def rule(op_types: str, *varying: int, **options: Any) -> Callable[[F], F]:
    """Register the decorated function for these ops, named with spaces between. See `Rule` for the rest."""

    def register(function: F) -> F:
        for op_type in op_types.split():
            if op_type in RULES:
                raise KeyError(f"{op_type} already has a batching rule.")
            RULES[op_type] = Rule(function, varying or None, **options)
        return function

    return register


def repeated(x: Tensor, count: Any) -> Tensor:
    """A shared tensor as a stacked one."""
    if x._dims == ():
        return ops.Fill((count,), x)
    if x.ndim is None or x.ndim > 4:
        return ops.GatherV2(ops.ExpandDims(x, 0), ops.Fill((count,), 0), 0)
    return ops.BroadcastTo(x, (count, *dims_of(x)))


def moved(x: Tensor, source: int, target: int) -> Tensor:
    """`x` with one axis in another place."""
    if x.ndim is None:
        raise Declined
    order = list(range(x.ndim))
    order.insert(target % x.ndim, order.pop(source))
    return x if order == sorted(order) else ops.Transpose(x, order)


def sizes(x: Tensor) -> list[Any]:
    """`dims_of`, for a rule that needs the rank."""
    if x._dims is None:
        raise Declined
    return dims_of(x)


def known(x: Tensor) -> Any:
    """The value of a shared tensor, in Python's numbers and lists, for a rule that needs it."""
    value = static_value(x)
    if value is None:
        raise Declined
    return value.tolist()


def merged(x: Tensor, axis: int = 0) -> Tensor:
    """`x` with an axis and the next as one."""
    dims = sizes(x)
    return ops.Reshape(x, [*dims[:axis], dims[axis] * dims[axis + 1], *dims[axis + 2 :]])


def parted(x: Tensor, first: Any, second: Any, axis: int = 0) -> Tensor:
    """The reverse of `merged`."""
    dims = sizes(x)
    return ops.Reshape(x, [*dims[:axis], first, second, *dims[axis + 1 :]])


def prefixed(first: Any, vector: Tensor) -> Any:
    """An integer vector, or a list of pairs, with one more item in front."""
    value = static_value(vector)
    if isinstance(first, Tensor):
        first = first if first.dtype is vector.dtype else ops.Cast(first, DstT=vector.dtype)
    elif value is not None and value.ndim and vector.dtype is dtypes.int32:
        return [first, *value.tolist()]
    return ops.ConcatV2([[first], ops.Reshape(vector, (-1,)) if vector._dims == () else vector], 0)


class Call:
    """One op on `count` rows, which is an int or a scalar. `stacked` says per input whether it is."""

    __slots__ = ("plan", "inputs", "stacked", "count", "rows")

    def __init__(self, plan: Plan, inputs: list[Tensor], stacked: list[bool], count: Any, rows: Any) -> None:
        self.plan, self.inputs, self.stacked, self.count = plan, inputs, stacked, count
        self.rows = rows  # in a graph, the `graphs.Rows` that is at work

    def attr(self, name: str) -> Any:
        """An attr in its normal form."""
        return self.plan.attr(name)

    def run(self, *inputs: Any, **attrs: Any) -> Any:
        """The same op on other flat inputs, and with some attrs changed."""
        plan = self.plan
        if attrs:
            plan = plan_for(plan.op, plan.attrs | attrs, plan.lengths if plan.op.takes_lists else ())
        return (_guard_for(plan.op) or execute)(plan, convert_inputs(plan, inputs), None)

    def stack(self, at: int) -> Tensor:
        """An input, stacked even if it is shared."""
        x = self.inputs[at]
        if self.stacked[at]:
            return x
        return self.rows.stacked(x) if x.dtype._numpy is None else repeated(x, self.count)

    def rank(self, at: int = 0) -> int:
        """The number of axes of one row of an input."""
        dims = self.inputs[at]._dims
        if dims is None:
            raise Declined
        return len(dims) - self.stacked[at]

    def dims(self, at: int = 0) -> list[Any]:
        """The sizes of one row of an input, as ints or scalars."""
        return sizes(self.inputs[at])[self.stacked[at] :]

    def shape(self, at: int = 0) -> Any:
        """The shape of one row of an input, like `shape_of`."""
        x, start = self.inputs[at], int(self.stacked[at])
        return shape_of(x)[start:] if x._dims is None or None in x._dims[start:] else x._dims[start:]

    def reshaped(self, x: Tensor, *row_shape: Any) -> Tensor:
        """A stacked tensor with its rows in the shape that these tuples and vectors make up."""
        return ops.Reshape(x, joined((self.count,), *row_shape))

    def axis(self, axis: Any, at: int = 0, extra: int = 0) -> Any:
        """What an axis, or several, of a row of an input with `extra` more is called in the stacked one."""
        value = static_value(axis) if isinstance(axis, Tensor) else axis
        if value is None:  # one that is too negative must not come to mean the rows
            is_first = ops.Equal(axis + ops.Cast(ops.Rank(self.stack(at)) + extra, DstT=axis.dtype), 0)
            return axis + ops.Cast(axis >= 0, DstT=axis.dtype) - ops.Cast(is_first, DstT=axis.dtype)
        value = value.tolist() if hasattr(value, "tolist") else value
        if type(value) is list:
            return tuple(self.axis(each, at, extra) for each in value)
        if self.inputs[at]._dims is None:
            return value + (value >= 0)
        rank = self.rank(at) + extra
        if not -rank <= value < rank:
            raise Declined
        return value % rank + 1


Outputs = tuple[Sequence[Tensor], Sequence[bool]]


def by_rule(op: Call) -> Outputs | None:
    """An op's flat outputs and which are stacked, or None if no rule covers the case."""
    found = RULES.get(op.plan.type)
    if found is None:
        return None
    function, varying, stacks, ranks, lists = found
    inputs = op.inputs
    for at, is_stacked in enumerate(op.stacked):
        if is_stacked and (
            (varying and at not in varying) or (not lists and inputs[at].dtype._numpy is None)
        ):
            return None
    try:
        if ranks and not ranks[0] <= op.rank(min(varying or (0,))) <= ranks[1]:
            return None
        if stacks:
            inputs = [op.stack(at) if not varying or at in varying else x for at, x in enumerate(inputs)]
        result = function(op, *inputs)
    except Declined:
        return None
    if isinstance(result, Tensor):
        return (result,), (True,)
    flat: Any = result if isinstance(result, (list, tuple)) and type(result) is not Shared else [result]
    return [x.tensor if type(x) is Shared else x for x in flat], [type(x) is not Shared for x in flat]
