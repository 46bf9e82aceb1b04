"""`vectorized_map`, and the rows of Jacobians and Hessians."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable
from typing import Any

from tfbind._graph.operation import Operation
from tfbind._runtime import seeds
from tfbind._runtime.state import local, surviving_interrupts
from tfbind._tensor_array import TensorArray
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._tracing.functional import map_fn
from tfbind._tracing.loops import while_loop
from tfbind._tracing.trace import Traced
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.specs import TensorSpec, from_tensor_list, type_spec_from_value
from tfbind._values.tensor import Tensor
from tfbind._vectorize import control_flow, rules  # noqa: F401  (they fill the table)
from tfbind._vectorize.eager import at_once, is_at_once
from tfbind._vectorize.effects import is_plain
from tfbind._vectorize.graphs import looped, over_rows
from tfbind._vectorize.table import merged

Flat = Callable[[list[Tensor]], list[Any]]
_MOST_EAGER_ROWS = 32  # that cost less one by one than tracing does
_is_plain: weakref.WeakKeyDictionary[Any, bool] = weakref.WeakKeyDictionary()  # by a function's code
_salts = seeds.Salts()


@surviving_interrupts
def _trace(fn: Flat, tensors: list[Tensor], autograph: bool = False) -> Traced:
    """`fn` on one row of each tensor."""
    graph = TracedGraph("vectorized_map")
    graph.autograph |= autograph
    if local.graph is None and seeds.global_seed is not None:
        # A new trace starts its streams again, and must not repeat the last one's numbers.
        graph.seed = hash((seeds.global_seed, _salts.next())) % seeds.LIMIT
    with graph.building():
        graph.inputs += [graph.placeholder(x.dtype, x.shape[1:], "row") for x in tensors]
        results = fn(list(graph.inputs))
    return Traced(graph, results)


def _mapped(
    route: Callable[..., list[Tensor]], traced: Traced, tensors: list[Tensor], *more: Any
) -> list[Tensor]:
    inputs = [(x, True) for x in tensors] + [(x, False) for x in traced.captured_inputs]
    return route(traced.function, inputs, *more)


def _rows_of(tensors: list[Tensor]) -> tuple[list[Tensor], Any]:
    """The tensors and their length. One that has a single row is repeated to that of the others."""
    lengths = [x._dims[0] if x._dims else None for x in tensors]
    known = set(lengths) - {1, None}
    if len(known) > 1:
        raise ValueError(f"The tensors of `elems` must be equally long, but have the lengths {known}.")
    if len(tensors) == 1 or (None not in lengths and len(set(lengths)) == 1):
        return tensors, ops.Shape(tensors[0])[0] if lengths[0] is None else lengths[0]
    sizes = [ops.Shape(x)[:1] if length is None else (length,) for x, length in zip(tensors, lengths)]
    common = sizes[0]
    for size in sizes[1:]:
        common = ops.BroadcastArgs(common, size)  # which refuses lengths that differ
    first = ops.Range(0, common[0], 1)
    tensors = [
        x if n in known and None not in lengths else ops.GatherV2(x, first % size[0], 0)
        for x, n, size in zip(tensors, lengths, sizes)
    ]
    return tensors, known.pop() if known else common[0]


def _dense(value: Any) -> Any:
    if value is None or isinstance(value, Operation):
        return None
    is_kept = isinstance(value, nest.CompositeTensor) and not isinstance(value, IndexedSlices)
    return value if is_kept else convert_to_tensor(value)


def _decoded(specs: list[Any], tensors: list[Any]) -> list[Any]:
    """Per spec the composite that its tensors encode, and per None the next tensor as it is."""
    rest = iter(tensors)
    return [
        next(rest) if spec is None else from_tensor_list(spec, [next(rest) for _ in spec._flat_tensor_specs])
        for spec in specs
    ]


def vectorized_map(
    fn: Callable[[Any], Any],
    elems: Any,
    fallback_to_while_loop: bool = True,
    warn: bool = True,  # noqa: ARG001
) -> Any:
    """`fn` of each row of `elems`, stacked. Each op of `fn` runs once, for all rows.

    An op that cannot runs in a loop over the rows, as does all of an `fn` with side effects. Without
    `fallback_to_while_loop`, that is a ValueError.

    `warn` is an ignored hint.
    """
    if not callable(fn):
        raise TypeError(f"`fn` must be callable, but got {fn!r}.")
    leaves: list[Any] = [
        x if isinstance(x, nest.CompositeTensor) else convert_to_tensor(x) for x in nest.flatten(elems)
    ]
    if not leaves or any(isinstance(x, Tensor) and x._dims == () for x in leaves):
        raise ValueError(f"`elems` must hold tensors of at least one axis, but got {elems!r}.")
    specs = [None if isinstance(x, Tensor) else type_spec_from_value(x) for x in leaves]
    tensors, count = _rows_of(
        [
            y
            for x, spec in zip(leaves, specs)
            for y in ([x] if spec is None else spec._to_batched_tensor_list(x))
        ]
    )
    returned: list[Any] = []  # the structure of the result, and the specs of its composites

    def flat(rows: list[Tensor]) -> list[Any]:
        row = _decoded([spec and spec._unbatch() for spec in specs], rows)
        result = converted_in_trace(fn)(nest.pack_sequence_as(elems, row))
        items = [*map(_dense, nest.flatten(result))]
        kinds = [type_spec_from_value(x) if isinstance(x, nest.CompositeTensor) else None for x in items]
        returned[:] = result, kinds
        return [
            y for x, spec in zip(items, kinds) for y in ([x] if spec is None else spec._to_tensor_list(x))
        ]

    # Where the shortcut gives up, `fn` is called again. So it serves only code whose traces have been plain.
    code = getattr(getattr(fn, "func", fn), "__code__", type(fn))
    is_tried = is_at_once() and (local.graph is not None or _is_plain.get(code, False))
    results = at_once(flat, tensors, count, fallback_to_while_loop) if is_tried else None
    if results is None:
        traced = _trace(flat, tensors, autograph=local.graph is None)
        _is_plain[code] = not is_tried and _is_plain.get(code, True) and is_plain(traced.function)
        results = traced.pack(_mapped(over_rows, traced, tensors, count, fallback_to_while_loop))
    batched = [spec and spec._batch(count if type(count) is int else None) for spec in returned[1]]
    return nest.pack_sequence_as(returned[0], _decoded(batched, results))


def _joined(parts: list[list[Any]]) -> list[Any]:
    if len(parts) == 1:
        return parts[0]
    return [None if column[0] is None else ops.ConcatV2(list(column), 0) for column in zip(*parts)]


def stacked_rows(row: Callable[[Any], list[Any]], count: Any, most: int) -> list[Any]:
    """The tensors of `row(0)`, `row(1)` … stacked, with None for None. At most `most` rows run at once."""

    def flat(index: list[Tensor]) -> list[Any]:
        return row(index[0])

    if is_at_once():
        step, parts = most, []
        for start in range(0, count, step) if step > 1 else ():
            stop = min(count, start + step)
            if (part := at_once(flat, [ops.Range(start, stop, 1)], stop - start)) is None:
                break
            parts.append(part)
        else:
            if parts:
                return _joined(parts)
        traced = None
        if step > 1 and count > _MOST_EAGER_ROWS:
            with contextlib.suppress(Exception):  # a custom gradient may need values, which the loop has
                traced = _trace(flat, [ops.Range(0, 0, 1)])
        if traced is None:
            return [None if x[0] is None else ops.Pack(list(x)) for x in zip(*map(row, range(count)))]
    else:
        traced = _trace(flat, [ops.Range(0, 0, 1)])

    def run(indices: Tensor, size: Any) -> list[Tensor]:
        return _mapped(looped if most == 1 else over_rows, traced, [indices], size)

    # XLA cannot compile parts of unknown sizes.
    is_whole = count <= most if type(count) is int else getattr(local.graph, "compiled", False)
    if is_whole or most == 1 or not traced.outputs:
        return traced.pack(run(ops.Range(0, count, 1), count))
    if type(count) is not int:
        return traced.pack(_in_parts(run, count, most, traced.outputs))
    rest = count % most
    indices = ops.Reshape(ops.Range(0, count - rest, 1), (count // most, most))
    specs = [TensorSpec([most] + x.shape, x.dtype) for x in traced.outputs]
    full = map_fn(lambda part: run(part, most), indices, parallel_iterations=1, fn_output_signature=specs)
    last = [run(ops.Range(count - rest, count, 1), rest)] if rest else []
    return traced.pack(_joined([[*map(merged, full)], *last]))


def _in_parts(run: Callable[..., list[Tensor]], count: Tensor, most: int, like: list[Tensor]) -> list[Tensor]:
    """`run(indices, size)` for an unknown `count`. Even for none, one part runs, for its shapes."""
    parts = ops.Maximum((count - 1) // most + 1, 1)

    def step(at: Tensor, arrays: list[TensorArray]) -> tuple[Tensor, list[TensorArray]]:
        size = ops.Minimum(count - at * most, most)
        results = run(ops.Range(0, size, 1) + at * most, size)
        return at + 1, [array.write(at, x) for array, x in zip(arrays, results)]

    arrays = [TensorArray(x.dtype, parts, element_shape=[None] + x.shape) for x in like]
    arrays = while_loop(lambda at, _: at < parts, step, (0, arrays), parallel_iterations=1)[1]
    return [array.concat() for array in arrays]
