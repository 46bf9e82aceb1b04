"""`gradients`: the backward pass over the edges of a graph, where a tape would have records."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

from tfbind._graph.grouping import tuple_
from tfbind._graph.operation import Operation
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.composites import carriers, gradient_carriers, with_carriers
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.nest import listed
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff._ancestry import Originals, ancestors
from tfbind.autodiff._engine import backward, wanted_gradients
from tfbind.autodiff._operations import reached_records
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import Rule
from tfbind.autodiff._tape import UnconnectedGradients, traced_tensor
from tfbind.autodiff._values import add, filled_like


class AggregationMethod:
    """Ways to sum the gradients that meet at one tensor. All give the same result."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def _gated(rule: Rule) -> Rule:
    """The rule, with none of its results ready before all are."""

    def function(op: Record, *grads: Any) -> Any:
        results = wanted_gradients(rule, op, grads)
        return tuple_(results) if sum(grad is not None for grad in results) > 1 else results

    return dataclasses.replace(rule, function=function)


def _scoped(records: list[tuple[Operation, Record]], prefix: str, colocate: bool) -> Iterator[Record]:
    """The records from last to first. While the engine works on one, new ops are named after its op."""
    scopes = local.graph._scopes
    for op, record in reversed(records):
        scopes.name = f"{prefix}{op.name}_grad/"
        if colocate:
            with local.graph.colocate_with(op):
                yield record
        else:
            yield record


def _seed(y: Tensor, given: Any) -> Any:
    if given is None:
        if y.dtype.is_complex:
            raise TypeError(f"{y!r} is complex, so its gradient must be given in `grad_ys`.")
        return filled_like(y, 1)
    if not isinstance(given, IndexedSlices):
        given = ops.Identity(convert_to_tensor(given, dtype_hint=y.dtype), name="grad_ys")
    if y.dtype._numpy is not None and given.dtype is not y.dtype:
        raise TypeError(f"`grad_ys` holds a {given.dtype.name} tensor for {y!r}.")
    return given


def _visible(tensor: Any, graph: Any) -> Any:
    """`tensor`, if ops in `graph` can take it as it is. Capturing any other copies it, or raises."""
    if graph.building_function and (type(tensor) is EagerTensor or graph._can_see(tensor.graph)):
        return tensor
    return tensor if type(tensor) is not EagerTensor and tensor.graph is graph else graph._capture(tensor)


def _enclosing(graph: Any) -> Iterator[Any]:
    """A graph, and those whose tensors it may use."""
    while graph is not None:
        yield from filter(None, (graph, getattr(graph, "_forward", None)))
        graph = getattr(graph, "outer_graph", None)


def _opened(values: list[Any]) -> list[Any]:
    return [part for x in values for part in (carriers(x) if isinstance(x, nest.CompositeTensor) else [x])]


def graph_gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """Add ops for the gradient of the sum of `ys`, weighted by `grad_ys`, with respect to each of `xs`."""
    if local.graph is None:
        raise RuntimeError("`gradients` works on graphs. When executing eagerly, use a GradientTape.")
    if aggregation_method not in (None, 0, 1, 2):
        raise ValueError(
            f"`aggregation_method` must be an AggregationMethod, but got {aggregation_method!r}."
        )
    zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    nest.refuse_endless(xs)
    ys, given = listed(ys), listed(xs)
    weights = [None] * len(ys) if grad_ys is None else listed(grad_ys)
    if len(weights) != len(ys):
        raise ValueError(f"`grad_ys` has {len(weights)} items for {len(ys)} in `ys`.")
    weights = gradient_carriers(ys, weights)
    ys, xs = [*map(convert_to_tensor, _opened(ys))], _opened(given)
    builder = local.graph if local.graph.building_function or not ys else getattr(ys[0], "graph", local.graph)
    # A branch, a loop's body or a function may differentiate the graphs around it too.
    graphs, originals = list(_enclosing(builder)), Originals()
    with builder.as_default(), builder.name_scope(name or "gradients") as prefix:
        ys = [originals(_visible(y, builder)) for y in ys]
        sources = [originals(_visible(traced_tensor(x, "xs"), builder)) for x in xs]
        stopped = [] if stop_gradients is None else listed(stop_gradients)
        stops = {
            graph._operation_for(item)
            for item in stopped
            for graph in graphs
            if graph is builder or graph is getattr(item, "graph", builder)
        }
        keys = {source._key for source in sources if source.dtype._differentiable}
        needed = set(keys)
        for closure in {closure for graph in graphs for closure in getattr(graph, "closures", ())}:
            closure.watch(x for x in xs if isinstance(x, Variable))
            closure.refuse(keys)
        path = ancestors(ys, originals, stops.__contains__)
        records = list(reached_records(path, needed, lambda x: x.dtype._differentiable))
        for _, record in records if gate_gradients else ():
            if record.rule is not None and len(record.input_keys) > 1:
                record.rule = _gated(record.rule)
        grads: dict[Any, Any] = {}
        for y, weight in zip(ys, weights):
            if y._key in needed:
                seed = _seed(y, weight)
                grads[y._key] = add(grads[y._key], seed) if y._key in grads else seed
        steps: Any = _scoped(records, prefix, colocate_gradients_with_ops)
        try:
            backward(steps, grads, keys, needed)
        finally:
            steps.close()
        builder._scopes.name = prefix
        found = iter([_finished(source, grads.get(source._key), zeros) for source in sources])
        return [
            with_carriers(x, found) if isinstance(x, nest.CompositeTensor) else next(found) for x in given
        ]


def _finished(source: Tensor, grad: Any, zeros: bool) -> Any:
    if grad is None:
        return filled_like(source._as_tensor(), 0) if zeros else None
    if type(grad) is EagerTensor:
        return ops.Identity(grad)
    behind = source._handle_data if source.dtype._numpy is None else source
    if isinstance(grad, Tensor) and behind is not None and grad.dtype._numpy is not None:
        grad.set_shape(behind.shape)
    return grad


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """Add ops for the gradient of the sum of `ys`, weighted by `grad_ys`, with respect to each of `xs`.

    It works in graphs and functions only. No gradient flows back through the tensors in `stop_gradients`.

    Args:
        ys, xs: A tensor or a list of them. `xs` may have variables.
        grad_ys: A weight for each of `ys`, by default ones.
        name: The name scope of the new ops.
        gate_gradients: Whether all gradients of an op are computed before any is used.
        aggregation_method: An ignored hint.
        stop_gradients: Tensors to treat as constants.
        unconnected_gradients: "none" or "zero", for an `x` on which no `y` depends.

    Example:
        >>> slope = tf.function(lambda x: tf.gradients(x * x, x)[0])
        >>> float(slope(tf.constant(3.0)))
        6.0
    """
    options = (gate_gradients, aggregation_method, stop_gradients, unconnected_gradients)
    return graph_gradients(ys, xs, grad_ys, name, False, *options)
