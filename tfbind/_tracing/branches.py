"""`cond`, `case` and `switch_case`, on the If and Case ops."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfbind._dispatch.guards.call import INPUT_CHECK
from tfbind._graph.operation import Operation
from tfbind._graph.scopes import control_dependencies
from tfbind._native import protos
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._tracing.trace import Traced, all_captured
from tfbind._tracing.traced_graph import TracedGraph
from tfbind._values import dtypes, nest, ops
from tfbind._values.composites import is_rebuilt_by_spec
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import HandleData, Tensor

_LOWERED = {"_lower_using_switch_merge": protos.AttrValue(b=True).SerializeToString()}


def lowering() -> dict[str, bytes]:
    """The attr that lets the runtime inline an op's functions. It is left out under XLA, which needs them."""
    return {} if getattr(local.graph, "compiled", False) else _LOWERED


def _common_shape(shapes: Sequence[TensorShape]) -> TensorShape:
    return functools.reduce(TensorShape.most_specific_compatible_shape, shapes)


def as_predicate(value: Any) -> Tensor:
    """A tensor of one element as the scalar that If and While test."""
    tensor = convert_to_tensor(value)
    dims = tensor._dims
    if dims and any(size not in (None, 1) for size in dims):
        raise ValueError(f"A condition must be a single value, but has the shape {tensor.shape}.")
    return tensor if dims == () else ops.Reshape(tensor, ())


def as_count(value: Any) -> Tensor:
    """A number as the int32 that Case and a loop's counter take. It is clipped, so it never wraps around."""
    tensor = convert_to_tensor(value)
    if tensor.dtype is dtypes.int32:
        return tensor
    wide = tensor if tensor.dtype is dtypes.int64 else ops.Cast(tensor, DstT=dtypes.float64)
    return ops.Cast(ops.Maximum(ops.Minimum(wide, dtypes.int32.max), -1), DstT=dtypes.int32)


def trace_branches(fns: Sequence[Callable[[], Any]], name: str) -> tuple[list[TracedGraph], list[Any]]:
    """A graph for each function, which is not finished yet, and what each function returned."""
    graphs, results = [TracedGraph(f"{name}_{at}") for at in range(len(fns))], []
    for graph, fn in zip(graphs, fns):
        with graph.building():
            results.append(fn())
    return graphs, results


def _alike(graphs: Sequence[TracedGraph], results: Sequence[Any]) -> list[Any]:
    """The results in one structure, with True for an operation so that a session can fetch it."""
    for other in results[1:]:
        nest.assert_same_structure(results[0], other, check_types=False)
    rows = [nest.flatten(result) for result in results]
    for at, column in enumerate(zip(*rows)):
        mixed = len({isinstance(leaf, IndexedSlices) for leaf in column}) > 1
        for graph, row, leaf in zip(graphs, rows, column):
            if isinstance(leaf, Operation):
                row[at] = True
            elif mixed and leaf is not None:
                with graph.building():
                    row[at] = convert_to_tensor(leaf)
        kinds = {type(x) if isinstance(x := row[at], nest.CompositeTensor) else x is None for row in rows}
        if len(kinds) > 1:
            raise ValueError(f"The branches must return the same kinds of values, but give {list(column)}.")
    return [nest.pack_sequence_as(results[0], row) for row in rows]


def join(
    selector: Tensor, graphs: Sequence[TracedGraph], results: Sequence[Any], name: str, is_if: bool
) -> Any:
    """Add the op that runs one of these graphs: chosen by a truth value, or else by an index."""
    traces = [Traced(graph, result) for graph, result in zip(graphs, _alike(graphs, results))]
    columns = list(zip(*(traced.outputs for traced in traces), strict=True))
    for column in columns:
        if len({tensor.dtype for tensor in column}) > 1:
            found = [tensor.dtype.name for tensor in column]
            raise TypeError(f"The branches must return the same dtypes, but one result has {found}.")
    captured = all_captured(traces)
    functions = [traced.function_of(captured, traced.outputs) for traced in traces]
    for graph in graphs:
        graph.announce_reads()
    stateful = [step.op for function in functions for step in function.steps if step.plan.op.is_stateful]
    if not is_if:  # An iterator with a stateful Case cannot be saved. An If is judged by its branches.
        stateful = [op for op in stateful if op.type != "Assert" or INPUT_CHECK not in op.name]
    prefix = "" if stateful else "Stateless"
    outputs = getattr(ops, prefix + ("If" if is_if else "Case"))(
        selector,
        captured,
        Tout=[column[0].dtype for column in columns],
        output_shapes=[_common_shape([tensor.shape for tensor in column]) for column in columns],
        name=name,
        **({"then_branch": functions[0], "else_branch": functions[1]} if is_if else {"branches": functions}),
        **lowering(),
    )
    for tensor, column in zip(outputs, columns):
        behind = [found for part in column if (found := part._handle_data) is not None]
        if behind:
            tensor._handle_data = HandleData(
                behind[0].dtype, _common_shape([found.shape for found in behind])
            )
    return _packed(traces, outputs)


def _covering(*results: Any) -> Any:
    """A template for one result: the first branch's value, or for a composite a spec that covers them all."""
    if not is_rebuilt_by_spec(results[0]):
        return results[0]
    first, *others = specs = [result._type_spec for result in results]
    found = first.most_specific_common_supertype(others)
    if found is None:
        raise TypeError(f"The branches must return the same kinds of values, but one result has {specs}.")
    return found


def _packed(traces: Sequence[Traced], outputs: Sequence[Tensor]) -> Any:
    like = nest.map_structure(_covering, *(traced.structured_outputs for traced in traces))
    rest = iter(outputs)
    return nest.map_structure(lambda leaf: None if leaf is None else next(rest), like, expand_composites=True)


def cond(
    pred: Any,
    true_fn: Callable[[], Any] | None = None,
    false_fn: Callable[[], Any] | None = None,
    name: str | None = None,
) -> Any:
    """`true_fn()` if `pred` holds, else `false_fn()`. In a graph both are traced, and one runs."""
    if not callable(true_fn) or not callable(false_fn):
        raise TypeError(f"`true_fn` and `false_fn` must be callable, but got {true_fn!r} and {false_fn!r}.")
    if local.graph is None:
        return true_fn() if pred else false_fn()
    pred = as_predicate(pred)
    graphs, results = trace_branches([converted_in_trace(true_fn), converted_in_trace(false_fn)], "cond")
    return join(pred, graphs, results, name or "cond", is_if=True)


def case(
    pred_fn_pairs: Any,
    default: Callable[[], Any] | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """The result of the function of the first pair whose predicate holds, or else of `default`.

    With `exclusive`, two true predicates are an error. Unless `strict`, a list of one result is unpacked.
    """
    if not isinstance(pred_fn_pairs, (list, tuple)) or not all(
        isinstance(pair, tuple) and len(pair) == 2 and callable(pair[1]) for pair in pred_fn_pairs
    ):
        raise TypeError(
            f"`pred_fn_pairs` must be a list of (predicate, callable), but got {pred_fn_pairs!r}."
        )
    if default is not None and not callable(default):
        raise TypeError(f"`default` must be callable, but got {default!r}.")
    if not pred_fn_pairs:
        raise ValueError("`pred_fn_pairs` is empty.")
    preds = [convert_to_tensor(pred) for pred, _ in pred_fn_pairs]
    if any(pred.dtype is not dtypes.bool for pred in preds):
        raise TypeError(f"The predicates must be bool, but are {[pred.dtype.name for pred in preds]}.")
    fns: list[Any] = [fn for _, fn in pred_fn_pairs] + [default] * (default is not None)
    truths = ops.Cast(ops.Pack([*map(as_predicate, preds), True]), DstT=dtypes.int32)
    checks = []
    if exclusive or default is None:
        count = ops.Sum(truths, 0) - 1
        least, most = int(default is None), 1 if exclusive else len(preds)
        message = f"{name}: between {least} and {most} predicates must hold, but the number that do is"
        checks.append(ops.Assert((count >= least) & (count <= most), [message, count]))
    with control_dependencies(filter(None, checks)):
        first = ops.ArgMax(truths * tuple(range(len(preds) + 1, 0, -1)), 0, output_type=dtypes.int32)
    result = _indexed(first, fns, name)
    return result[0] if not strict and type(result) in (list, tuple) and len(result) == 1 else result


def _indexed(index: Any, fns: Sequence[Callable[[], Any]], name: str) -> Any:
    if local.graph is None:
        return fns[int(index) if 0 <= int(index) < len(fns) else -1]()
    return join(index, *trace_branches([*map(converted_in_trace, fns)], "case"), name, is_if=False)


def switch_case(
    branch_index: Any, branch_fns: Any, default: Callable[[], Any] | None = None, name: str = "switch_case"
) -> Any:
    """The result of the function at `branch_index`. Out of range, that of `default` or else of the last."""
    if not isinstance(branch_index, Operand) or not branch_index.dtype.is_integer:
        raise TypeError(f"`branch_index` must be an integer tensor, but got {branch_index!r}.")
    if not isinstance(branch_fns, (list, tuple, Mapping)):
        raise TypeError(f"`branch_fns` must be a list, tuple or dict, but got {branch_fns!r}.")
    items = list(branch_fns.items() if isinstance(branch_fns, Mapping) else branch_fns)
    pairs: Any = list(enumerate(items)) if all(map(callable, items)) else items
    if not all(isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[0], int) for pair in pairs):
        raise TypeError(
            f"`branch_fns` must hold callables, or pairs of an int and a callable: {branch_fns!r}."
        )
    if not pairs or sorted(key for key, _ in pairs) != list(range(len(pairs))):
        raise ValueError(
            f"The branches must be numbered 0, 1, 2 and so on, but are {[key for key, _ in pairs]}."
        )
    fns: list[Any] = [fn for _, fn in sorted(pairs)] + [default] * (default is not None)
    if not all(map(callable, fns)):
        raise TypeError(f"Every branch must be callable, but got {fns!r}.")
    return _indexed(as_count(branch_index), fns, name)
