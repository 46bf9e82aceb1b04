"""`while_loop`, on the While op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._tracing.branches import as_count, as_predicate, lowering
from tfbind._tracing.trace import Traced, all_captured
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest, ops
from tfbind._values.composites import is_rebuilt_by_spec
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import listed
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec, dense_specs, type_spec_from_value
from tfbind._values.tensor import Tensor

Flat = Callable[[list[Any]], Any]


def _trace(fn: Flat, tensors: Sequence[Tensor], shapes: Sequence[TensorShape], name: str) -> Traced:
    graph = TracedGraph(name)
    with graph.building():
        for tensor, shape in zip(tensors, shapes):
            graph.inputs.append(graph.placeholder(tensor.dtype, shape, "loop_var", tensor._handle_data))
        result = fn(list(graph.inputs))
    return Traced(graph, result)


def flat_loop(
    test: Flat,
    step: Flat,
    tensors: Sequence[Tensor],
    shapes: Sequence[TensorShape],
    limit: Any = None,
    parallel_iterations: int = 10,
    name: str = "while",
) -> list[Tensor]:
    """Add a While op over a list of tensors that keep to `shapes`, for at most `limit` iterations."""
    count = len(tensors)
    if limit is not None:
        limit = as_count(limit)
        tensors, shapes = [*tensors, convert_to_tensor(0), limit], [*shapes, *[TensorShape(())] * 2]

    def goes_on(values: list[Any]) -> Tensor:
        result = as_predicate(test(values[:count]))
        return result if limit is None else ops.LogicalAnd(values[-2] < values[-1], result)

    def advanced(values: list[Any]) -> list[Tensor]:
        return [*step(values[:count]), *(() if limit is None else (values[-2] + 1, values[-1]))]

    cond, body = (
        _trace(goes_on, tensors, shapes, "while_cond"),
        _trace(advanced, tensors, shapes, "while_body"),
    )
    body.graph.limit_at = None if limit is None else count + 1
    captured = all_captured([cond, body])
    functions = {
        "cond": cond.function_of(captured, cond.outputs),
        "body": body.function_of(captured, [*body.outputs, *map(body.graph.input_for, captured)]),
    }
    cond.graph.announce_reads()
    body.graph.announce_reads()
    make = ops.While if any(function.is_stateful for function in functions.values()) else ops.StatelessWhile
    outputs = make(
        [*tensors, *captured],
        output_shapes=[*shapes, *(tensor.shape for tensor in captured)],
        parallel_iterations=parallel_iterations,
        name=name,
        **functions,
        **lowering(),
    )
    for tensor, inner in zip(outputs, functions["body"].outputs):
        tensor._handle_data = inner._handle_data
    return outputs[:count]


def _converted(value: Any, dtype: Any = None) -> Any:
    return value if isinstance(value, nest.CompositeTensor) else convert_to_tensor(value, dtype_hint=dtype)


def _read(value: Any, dtype: Any = None) -> Any:
    """A tensor, or a composite all of whose parts are tensors."""
    value = _converted(value, dtype)
    if all(isinstance(part, Tensor) for part in nest.flatten(value, expand_composites=True)):
        return value
    return nest.map_structure(convert_to_tensor, value, expand_composites=True)


def _template(value: Any, invariant: Any, name: str) -> Any:
    """What a loop variable is rebuilt from: itself, or the spec that it keeps to."""
    if not is_rebuilt_by_spec(value):
        return value
    if invariant is not None and not isinstance(invariant, TypeSpec):
        if not hasattr(value, "_shape_invariant_to_type_spec"):
            raise TypeError(f"The shape invariant of {name}, a {type(value).__name__}, must be a spec.")
        invariant = value._shape_invariant_to_type_spec(TensorShape(invariant))
    if invariant is not None and not value._type_spec.is_subtype_of(invariant):
        raise ValueError(f"{name} starts as {value._type_spec}, which does not fit {invariant}.")
    return value._type_spec if invariant is None else invariant


def _invariant_shapes(value: Any, invariant: Any, name: str) -> list[TensorShape]:
    """The shapes that the tensors of one loop variable keep to."""
    if isinstance(value, Tensor):
        shape = invariant.shape if isinstance(invariant, TensorSpec) else invariant
        shape = value.shape if invariant is None else TensorShape(shape)
        if not value.shape.is_subtype_of(shape):
            raise ValueError(f"{name} starts with the shape {value.shape}, which does not fit {shape}.")
        return [shape]
    if isinstance(value, TypeSpec):
        return [part.shape for part in dense_specs(value)]
    spec = invariant if isinstance(invariant, TypeSpec) else value._type_spec
    shapes = [part.shape for part in dense_specs(spec)]
    if invariant is not None and spec is not invariant:  # a shape says only that the sizes vary
        return [TensorShape(None if shape.rank is None else [None] * shape.rank) for shape in shapes]
    return shapes


class LoopState:
    """Loop variables, each a tensor or a composite, as one list of tensors."""

    def __init__(self, values: Sequence[Any], invariants: Sequence[Any], names: Sequence[str]) -> None:
        self._values, self._names = [*map(_read, values)], names
        self.tensors = nest.flatten(self._values, expand_composites=True)
        self._templates = [*map(_template, self._values, invariants, names)]
        self._shapes = [*map(_invariant_shapes, self._templates, invariants, names)]
        self.shapes = [shape for shapes in self._shapes for shape in shapes]

    def values(self, tensors: list[Tensor]) -> list[Any]:
        """The variables that these tensors make up."""
        return nest.pack_sequence_as(self._templates, tensors, expand_composites=True)

    def checked(self, results: Sequence[Any]) -> list[Tensor]:
        """The tensors of the variables after an iteration, which must not have changed their kinds."""
        tensors = []
        for at, (start, result) in enumerate(zip(self._values, results)):
            template, shapes, name = self._templates[at], self._shapes[at], self._names[at]
            if result is None:
                raise ValueError(f"{name} is None after an iteration, but must stay a tensor.")
            result = _read(result, getattr(start, "dtype", None))
            if not isinstance(result, Tensor if isinstance(start, Tensor) else type(start)):
                raise TypeError(f"{name} starts as {start!r}, but is {result!r} after an iteration.")
            if isinstance(template, TypeSpec):
                if not (found := type_spec_from_value(result)).is_subtype_of(template):
                    raise ValueError(
                        f"{name} is {template} before an iteration, but {found} after it. To let "
                        "it vary, give `shape_invariants` a spec with None for the sizes that change."
                    )
            elif result.dtype.base_dtype is not start.dtype.base_dtype:
                raise TypeError(
                    f"{name} starts as {start.dtype.name}, but is {result.dtype.name} after an iteration."
                )
            parts = nest.flatten(result, expand_composites=True)
            for part, shape in zip(parts, shapes, strict=True):
                if part.dtype._numpy is not None and not part.shape.is_subtype_of(shape):
                    raise ValueError(
                        f"{name} has the shape {shape} before an iteration, but {part.shape} after it. To "
                        "let it vary, give `shape_invariants` a shape with None for the sizes that change."
                    )
            tensors += parts
        return tensors


def _eager_loop(cond: Any, body: Any, loop_vars: Any, limit: Any) -> Any:
    values, bare, done = loop_vars, False, 0
    while (limit is None or done < limit) and cond(*values):
        values, done = body(*values), done + 1
        bare = len(loop_vars) == 1 and not isinstance(values, (list, tuple))
        values = (values,) if bare else values
        if not isinstance(values, (list, tuple)):
            raise TypeError(f"`body` must return {len(loop_vars)} loop variables, but gave {values!r}.")
        nest.assert_same_structure(list(loop_vars), list(values), check_types=False)
    values = nest.map_structure(_converted, values)
    return values[0] if bare else values


def _graph_loop(cond: Any, body: Any, loop_vars: Any, invariants: Any, *options: Any) -> Any:
    leaves = nest.flatten(loop_vars)
    if invariants is not None:
        invariants = nest.flatten_up_to(loop_vars, invariants, check_types=False)
    names = [f"Loop variable {at}" for at in range(len(leaves))]
    state = LoopState(leaves, invariants or [None] * len(leaves), names)

    def packed(tensors: list[Tensor]) -> Any:
        return nest.pack_sequence_as(loop_vars, state.values(tensors))

    def step(tensors: list[Tensor]) -> list[Tensor]:
        results = body(*packed(tensors))
        results = listed(results)
        nest.assert_same_structure(list(loop_vars), results, check_types=False)
        return state.checked(nest.flatten(results))

    return packed(
        flat_loop(lambda tensors: cond(*packed(tensors)), step, state.tensors, state.shapes, *options)
    )


def without_gradient(result: Any) -> Any:
    """A nest of results through which no gradient flows."""
    return nest.map_structure(ops.StopGradient, result, expand_composites=True)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,  # noqa: ARG001
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """Repeat `loop_vars = body(*loop_vars)` while `cond(*loop_vars)` holds, and return the variables.

    In a graph each variable keeps its dtype, and its shape as far as `shape_invariants` does not relax it.

    Args:
        cond: A function of the variables that returns a bool scalar.
        body: A function that returns their next values.
        loop_vars: A list or tuple of tensors, composites and nests of them.
        shape_invariants: In a graph, a shape for each variable that holds in every round.
        parallel_iterations: How many rounds the runtime may overlap.
        back_prop: With False, no gradient flows through a graph's loop.
        swap_memory: An ignored hint.
        maximum_iterations: A bound on the number of rounds.
        name: A name for the op in a graph.

    Example:
        >>> _, total = tf.while_loop(lambda i, _: i < 4, lambda i, total: (i + 1, total + i), (0, 0))
        >>> int(total)
        6
    """
    if not callable(cond) or not callable(body):
        raise TypeError(f"`cond` and `body` must be callable, but got {cond!r} and {body!r}.")
    if parallel_iterations < 1:
        raise TypeError(f"`parallel_iterations` must be positive, but is {parallel_iterations}.")
    if not isinstance(loop_vars, (list, tuple)):
        raise TypeError(f"`loop_vars` must be a list or tuple, but got {loop_vars!r}.")
    if not loop_vars:
        raise ValueError("`loop_vars` is empty, but a loop needs at least one variable.")
    limit = None if maximum_iterations is None else convert_to_tensor(maximum_iterations)
    if limit is not None and limit._dims != ():
        raise ValueError(f"`maximum_iterations` must be a scalar, but has the shape {limit.shape}.")
    if local.graph is None:
        return _eager_loop(cond, body, loop_vars, None if limit is None else int(limit))  # type: ignore[call-overload]
    cond, body = converted_in_trace(cond), converted_in_trace(body)
    result = _graph_loop(cond, body, loop_vars, shape_invariants, limit, parallel_iterations, name or "while")
    return result if back_prop else without_gradient(result)
