"""`if`, `while` and `for` in converted code.

malt turns each block into a function, with `get_state` and `set_state` for the variables that it assigns.

An iterable takes over a `for` loop in a graph by a method `_traced_for(loop)`, which gets a `Loop`:

    def _traced_for(self, loop):
        def step(optional):
            loop.body(optional.get_value())
            return iterator.get_next_as_optional()
        loop.run(lambda optional: optional.has_value(), step, iterator.get_next_as_optional())
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfbind._runtime.state import local
from tfbind._tensor_array import TensorArray
from tfbind._tracing.autograph.undefined import Undefined, UndefinedReturnValue
from tfbind._tracing.branches import as_predicate, join, trace_branches
from tfbind._tracing.fillers import filler
from tfbind._tracing.loops import LoopState, flat_loop
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor

_MISSING = (Undefined, UndefinedReturnValue, type(None))


def is_staged(value: Any) -> bool:
    """Whether `value` decides only when the graph that is being built runs."""
    return isinstance(value, Operand) and local.graph is not None


def _label(name: str) -> str:
    return "The returned value" if name.startswith("retval_") else f"`{name}`"


def _filler_like(value: Any) -> Any:
    """A value of the same kind, for a path on which it is never read."""

    def like(leaf: Any) -> Any:
        return filler(leaf) if isinstance(leaf, Operand) else leaf

    return nest.map_structure(like, value, expand_composites=True)


def _agreed(name: str, graphs: Sequence[TracedGraph], pair: list[Any], returned: list[bool]) -> list[Any]:
    """A variable's values after the two branches, made alike where that is safe."""
    for at, graph in enumerate(graphs):
        ours, theirs = pair[at], pair[1 - at]
        with graph.building():
            if isinstance(ours, UndefinedReturnValue) or (returned[at] and isinstance(ours, Undefined)):
                pair[at] = _filler_like(theirs)
            elif isinstance(ours, (Undefined, type(None))) and not isinstance(theirs, _MISSING):
                raise ValueError(
                    f"{_label(name)} has a value after only one branch of an `if` on a tensor. Set it in "
                    "both branches, or before the `if`."
                )
            elif isinstance(ours, numbers.Number) and isinstance(theirs, Operand):
                pair[at] = convert_to_tensor(ours, dtype_hint=theirs.dtype)
    return pair


def if_stmt(
    test: Any, body: Any, orelse: Any, get_state: Any, set_state: Any, names: Sequence[str], outputs: int
) -> None:
    """`if test: body() else: orelse()`. Only the first `outputs` variables are read afterwards."""
    if not is_staged(test):
        (body if test else orelse)()
        return
    test, before = as_predicate(test), get_state()

    def state_after(block: Any) -> Any:
        set_state(before)
        block()
        return get_state()

    graphs, states = trace_branches([lambda: state_after(body), lambda: state_after(orelse)], "if")
    returned = [dict(zip(names, state)).get("do_return") is True for state in states]
    after, pairs = list(before), {}
    for at in range(outputs):
        first, second = pair = _agreed(names[at], graphs, [state[at] for state in states], returned)
        if isinstance(first, _MISSING) or (first is second and type(first) not in (int, float)):
            after[at] = first
        else:
            pairs[at] = pair
    results = [[pair[side] for pair in pairs.values()] for side in (0, 1)]
    try:
        joined = join(test, graphs, results, "cond", is_if=True)
    except (TypeError, ValueError) as error:
        involved = ", ".join(_label(names[at]) for at in pairs)
        raise type(error)(
            f"{involved} must be alike after both branches of an `if` on a tensor. {error}"
        ) from None
    for at, value in zip(pairs, joined):
        after[at] = value
    set_state(after)


class _ShapesRelaxed(Exception):
    """The loop must be traced again, with the invariants as they are now."""


def _relaxed(shape: TensorShape, value: Any) -> TensorShape:
    """`shape`, with only what also holds for a variable's value after an iteration."""
    if value is None or isinstance(value, nest.CompositeTensor):  # it has changed its kind, which is refused
        return shape
    return shape.most_specific_compatible_shape(
        value.shape if isinstance(value, Operand) else np.shape(value)
    )


@dataclass
class Loop:
    """A Python loop: its body, the variables that it assigns, and whether it has been left early."""

    body: Callable[..., None]
    not_broken: Callable[[], Any] | None
    get_state: Callable[[], Sequence[Any]]
    set_state: Callable[[Sequence[Any]], None]
    names: Sequence[str]
    options: dict[str, Any]

    def _completed(self, step: Callable[[Any], Any], own: Any, invariants: dict[int, Any]) -> list[Any]:
        """The variables, where one that first gets its value in the loop has a filler of that kind."""
        before = list(self.get_state())
        if not any(isinstance(value, _MISSING) for value in before):
            return before
        trial = TracedGraph("trial")
        with trial.building():
            step(own)
        for at, value in enumerate(self.get_state()):
            if isinstance(before[at], _MISSING) and not isinstance(value, _MISSING):
                before[at] = _filler_like(value)
                for made, like in zip(nest.flatten(before[at]), nest.flatten(value)):
                    if isinstance(made, Tensor):
                        invariants[id(made)] = like.shape
        return before

    def run(
        self,
        test: Callable[[Any], Any],
        step: Callable[[Any], Any],
        own: Any,
        limit: Any = None,
        relaxes: bool = False,
    ) -> None:
        """Build `while test(own): own = step(own)`, where `own` is a nest and `step` calls the body.

        With `relaxes`, a tensor whose static shape changes gets an invariant that allows that.
        """
        invariants = {id(value): shape for value, shape in self.options.get("shape_invariants", ())}
        start = [*self._completed(step, own, invariants), own]
        labels = [*map(_label, self.names), "The position of the loop"]
        leaves = [(leaf, label) for value, label in zip(start, labels) for leaf in nest.flatten(value)]
        carried = [at for at, (leaf, _) in enumerate(leaves) if not isinstance(leaf, _MISSING)]
        values, names = [leaves[at][0] for at in carried], [leaves[at][1] for at in carried]
        shapes = [invariants.get(id(value)) for value in values]
        state = LoopState(values, shapes, names)
        declared = {id(value) for value, _ in self.options.get("shape_invariants", ())}
        free = [at for at, value in enumerate(values) if relaxes and id(value) not in declared]

        def relax(before: list[Any], after: list[Any]) -> None:
            is_changed = False
            for at in free:
                if isinstance(before[at], Tensor):
                    shape = TensorShape(shapes[at]) if shapes[at] is not None else before[at].shape
                    shapes[at] = relaxed = _relaxed(shape, after[at])
                    is_changed |= relaxed._dims != shape._dims
            if is_changed:
                raise _ShapesRelaxed

        def enter(tensors: list[Tensor]) -> Any:
            found = dict(zip(carried, state.values(tensors)))
            *variables, own = nest.pack_sequence_as(
                start, [found.get(at, x) for at, (x, _) in enumerate(leaves)]
            )
            self.set_state(variables)
            return own

        def goes_on(tensors: list[Tensor]) -> Any:
            more = test(enter(tensors))
            return more if self.not_broken is None else ops.LogicalAnd(more, self.not_broken())

        def advance(tensors: list[Tensor]) -> list[Tensor]:
            own = step(enter(tensors))
            end = [*self.get_state(), own]
            for first, last, label in zip(start, end, labels):
                try:
                    nest.assert_same_structure(first, last, check_types=False)
                except ValueError as error:
                    raise TypeError(
                        f"{label} must keep its structure in a loop on tensors. {error}"
                    ) from None
            flat = nest.flatten(end)
            after = [flat[at] for at in carried]
            relax(state.values(state.tensors), after)
            return state.checked(after)

        limit = self.options.get(
            "maximum_iterations", limit if getattr(local.graph, "compiled", False) else None
        )
        parallel = self.options.get("parallel_iterations", 10)
        while True:
            try:
                results = flat_loop(goes_on, advance, state.tensors, state.shapes, limit, parallel)
                break
            except _ShapesRelaxed:
                state = LoopState(state.values(state.tensors), shapes, names)
        enter(results)


def while_stmt(test: Any, body: Any, *state: Any) -> None:
    """`while test(): body()`. It becomes a loop of the graph as soon as the test gives a tensor."""
    while not is_staged(more := test()):
        if not more:
            return
        body()

    def step(_: Any) -> Tensor:
        body()
        return as_predicate(test())

    Loop(body, None, *state).run(lambda more: more, step, as_predicate(more))


def _for_rows(tensor: Any, loop: Loop) -> None:
    if tensor._dims == ():
        raise TypeError(f"A `for` loop needs a tensor of at least one axis, but got {tensor!r}.")
    source = getattr(tensor, "op", None)
    if source is not None and source.type == "Range" and tensor.dtype.is_integer:  # it need not be made
        start, stop, delta = source.inputs
        count = ops.Maximum(-((start - stop) // delta), 0)

        def row(index: Tensor) -> Tensor:
            return start + index * delta
    else:
        count = dims_of(tensor)[0] if tensor._dims else ops.Shape(tensor)[0]
        row = TensorArray(tensor.dtype, count).unstack(tensor).read  # type: ignore[assignment]

    def step(index: Tensor) -> Tensor:
        loop.body(row(index))
        return index + 1

    count = convert_to_tensor(count)
    loop.run(lambda index: index < count, step, convert_to_tensor(0, count.dtype), count)


def for_stmt(iterable: Any, not_broken: Any, body: Any, *state: Any) -> None:
    """`for item in iterable: body(item)`, for as long as `not_broken()`, if that is given."""
    if local.graph is not None and hasattr(type(iterable), "_traced_for"):
        iterable._traced_for(Loop(body, not_broken, *state))
    elif is_staged(iterable):
        _for_rows(convert_to_tensor(iterable), Loop(body, not_broken, *state))
    else:
        for item in iterable:
            body(item)
            more = not_broken is None or not_broken()
            if is_staged(more):
                raise NotImplementedError(
                    "A tensor decides on a `break` or `return` in a loop over a Python iterable. Loop over a "
                    "tensor instead, such as tf.range(n)."
                )
            if not more:
                break
