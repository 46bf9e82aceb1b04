"""The gradients of the ops that hold functions: calls, If, Case and While.

Each rule differentiates the op's functions, and then extends the op to return the intermediate tensors that
the gradient needs. A loop returns a list for each such tensor, with one item per iteration.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from tfbind._graph.control_ops import CALL_OPS, CASE_OPS, IF_OPS, WHILE_OPS
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph_extension import differentiating, extend, extended_plan
from tfbind._runtime.blocks import block
from tfbind._runtime.state import local, recording_to
from tfbind._tracing.backward import Backward, has_gradient, records_from
from tfbind._tracing.branches import join, trace_branches
from tfbind._tracing.call import Caller, describe_outputs
from tfbind._tracing.fillers import filler
from tfbind._tracing.interpreter import interpret
from tfbind._tracing.library import functions_of
from tfbind._tracing.loops import flat_loop
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.static import element_shape
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.autodiff._partial_sums import add_part, add_rows, is_partial, is_zero, terms_of
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff._values import add, filled_like


class _Site:
    """The operation of a record, which may have gained inputs and outputs since it was recorded."""

    def __init__(self, record: Record, grads: Sequence[Any]) -> None:
        self.op = op = record.output_keys[0].tensor.op
        self.inputs = [*record.inputs, *op.inputs[len(record.inputs) :]]
        self.wanted = [*record.wanted, *[False] * (len(op.inputs) - len(record.wanted))]
        self.grads: list[Any] = [None] * len(op.outputs)
        for key, grad in zip(record.output_keys, grads):
            self.grads[key.tensor.value_index] = grad
        self.seeded = [grad is not None for grad in self.grads]
        self.functions = functions_of(op)

    def extended(
        self, functions: dict[str, Any], added: Sequence[Any], inputs: Sequence[Any] = ()
    ) -> list[Any]:
        """Replace the op's functions, and return its new outputs, with the dtypes and shapes of `added`."""
        op, count = self.op, len(self.op.outputs)
        plan = extended_plan(op, functions, added, len(inputs))
        if op._id <= op.graph._seen_by_sessions:
            if any(function.has_effects for function in op_functions(self.functions)):
                raise RuntimeError(
                    f"{op.name!r} is random or has side effects, and its graph has been run, so it is too "
                    "late to differentiate it. Build the gradients before the first run."
                )
            with _inside(op.graph):  # sessions ignore changes to an op, so add a copy that recomputes it
                op = op.graph._add_op(plan, [*op.inputs, *inputs], op.name)
            describe_outputs(op.outputs, [*self.op.outputs, *added])
        else:
            extend(op, plan, added, inputs)
        return op.outputs[count:]

    def recorded(self, outputs: Sequence[Any]) -> None:
        """Tell the active tapes about outputs that gradients have added to the op, before they are used."""
        recorders, graph = dict.fromkeys(local.recorders), local.graph
        while graph is not self.op.graph and hasattr(graph, "suspended"):  # as for the rows of a Jacobian
            recorders |= dict.fromkeys(graph.suspended)
            graph = graph.outer_graph
        for recorder in recorders:
            unseen = [tensor for tensor in outputs if has_gradient(tensor) and not recorder._watches(tensor)]
            for op in {tensor.op: None for tensor in unseen}:
                inputs = [*self.inputs, *op.inputs[len(self.inputs) :]]
                recorder._record(op.plan, inputs, [tensor for tensor in unseen if tensor.op is op])


def op_functions(functions: dict[str, Any]) -> list[NativeFunction]:
    """Function attrs as one list: the branches in order, or a loop's condition and body."""
    names = ("f", "then_branch", "else_branch", "cond", "body")
    return functions.get("branches") or [functions[name] for name in names if name in functions]


@block
def _inside(graph: Any) -> Iterator[None]:
    with graph.as_default(), graph.control_dependencies(None), recording_to():
        yield


def _with_outputs(
    function: NativeFunction, outputs: Sequence[Any], inputs: Sequence[Any] = ()
) -> NativeFunction:
    return NativeFunction(
        function.graph, [*function.inputs, *inputs], [*function.outputs, *outputs], function.attrs
    )


def _by_key(inner: Sequence[Tensor], outer: Sequence[Tensor]) -> dict[Any, Tensor]:
    return {tensor._key: value for tensor, value in zip(inner, outer)}


@rule(*CALL_OPS, inputs=True, zeros=False)
@differentiating.around
def _call(record: Record, *grads: Any) -> Any:
    site = _Site(record, grads)
    function = site.functions["f"]
    backward = Backward(function, site.seeded, site.wanted)
    values = _by_key(function.inputs + function.outputs, [*site.inputs, *site.op.outputs])
    if saved := [tensor for tensor in backward.saved if tensor._key not in values]:
        values |= _by_key(saved, site.extended({"f": _with_outputs(function, saved)}, saved))
    site.recorded([values[tensor._key] for tensor in backward.saved])
    return backward.traced.pack(Caller(backward.function)(backward.inputs(site.grads, values)))


@rule(*IF_OPS, *CASE_OPS, inputs=True, zeros=False)
@differentiating.around
def _branches(record: Record, *grads: Any) -> Any:
    site = _Site(record, grads)
    selector, *inputs = site.inputs
    branches, is_if = op_functions(site.functions), record.type in IF_OPS
    backwards = [Backward(branch, site.seeded, site.wanted[1:]) for branch in branches]
    columns = zip(*(backward.traced.structured_outputs for backward in backwards))
    flowing = [at for at, column in enumerate(columns) if any(grad is not None for grad in column)]
    if not flowing:
        return ()
    values = {x._key: outer for branch in branches for x, outer in zip(branch.outputs, site.op.outputs)}
    saved: list[Any] = [x for backward in backwards for x in backward.saved if x._key not in values]
    if saved:
        longer = []
        for branch in branches:
            with _inside(branch.graph):
                longer.append(
                    _with_outputs(branch, [x if x.graph is branch.graph else filler(x) for x in saved])
                )
        functions = {"then_branch": longer[0], "else_branch": longer[1]} if is_if else {"branches": longer}
        values |= _by_key(saved, site.extended(functions, saved))
    site.recorded([values[tensor._key] for backward in backwards for tensor in backward.saved])

    def gradients(backward: Backward) -> list[Tensor]:
        found = backward.inline(site.grads, values | _by_key(backward.forward.inputs, inputs))
        return [
            filled_like(inputs[at], 0) if found[at] is None else convert_to_tensor(found[at])
            for at in flowing
        ]

    graphs, results = trace_branches([functools.partial(gradients, each) for each in backwards], "cond_grad")
    found = dict(zip(flowing, join(selector, graphs, results, "cond_grad", is_if)))
    return [None, *map(found.get, range(len(inputs)))]


def is_unchanged(body: NativeFunction, at: int) -> bool:
    """Whether the body of a loop passes this variable on as it is."""
    tensor = body.outputs[at]
    while tensor.op.type == "Identity":
        tensor = tensor.op.inputs[0]
    return tensor is body.inputs[at] or tensor.dtype is dtypes.resource


def _carried(body: NativeFunction, site: _Site, fixed: Sequence[bool]) -> tuple[list[bool], list[int]]:
    """The loop variables that depend on a wanted input, and the changing ones that carry a gradient back."""
    active, before = site.wanted, None
    while active != before:
        records, reached = records_from(body, active)
        before, active = active, [was or tensor._key in reached for was, tensor in zip(active, body.outputs)]
    changing = [at for at, tensor in enumerate(body.inputs) if tensor._key in reached and not fixed[at]]
    carried, count = [at for at in changing if site.seeded[at]], -1
    while len(carried) != count:
        count, live = len(carried), {body.outputs[at]._key for at in carried}
        for record in reversed(records):
            if not live.isdisjoint(record.output_keys):
                live.update(record.input_keys)
        carried = [at for at in changing if site.seeded[at] or body.inputs[at]._key in live]
    return active, carried


def _history(site: _Site, kept: Sequence[Tensor]) -> list[Tensor]:
    """Have a loop count its iterations and list the values of `kept`. Returns the count and the lists."""
    op: Operation = site.op
    cond, body = op_functions(site.functions)
    # The outputs that an earlier gradient has added, by tensor key. The iteration count is under None.
    known: dict[Any, Any] = vars(op).setdefault("_histories", {})
    new = [tensor for tensor in kept if tensor._key not in known]
    if new or not known:
        limit_at = getattr(body.graph, "limit_at", None)
        with _inside(op.graph):
            # XLA needs a limit.
            limit = op.inputs[limit_at] if limit_at is not None and body.graph.compiled else -1
            lists = [ops.EmptyTensorList(element_shape(x.shape), limit, element_dtype=x.dtype) for x in new]
            starts = [convert_to_tensor(0), *lists]
        with _inside(body.graph):
            inner = [*map(body.graph.placeholder_like, starts)]
            ends = [inner[0] + 1, *map(ops.TensorListPushBack, inner[1:], new)]
        functions = {
            "cond": _with_outputs(cond, (), [*map(cond.graph.placeholder_like, starts)]),
            "body": _with_outputs(body, ends, inner),
        }
        added = dict(zip([None, *(tensor._key for tensor in new)], site.extended(functions, inner, starts)))
        known.update(added if added[None].op is op else {})  # not cached if they are on a copy of the op
        known = known | added
    return [known[None], *(known[tensor._key] for tensor in kept)]


def _branch_terms(term: Any) -> list[list[Any]]:
    """If `term` comes from an If or Case without side effects, its summands in each branch. Else empty."""
    if type(term) is EagerTensor or term.op.type not in IF_OPS + CASE_OPS:
        return []
    branches = op_functions(functions_of(term.op))
    return (
        []
        if any(f.has_effects for f in branches)
        else [terms_of(f.outputs[term.value_index]) for f in branches]
    )


def _has_parts(terms: list[Any]) -> bool:
    return any(is_partial(term) or any(map(_has_parts, _branch_terms(term))) for term in terms)


def _summed(total: Tensor, grad: Any) -> Tensor:
    """`total + grad` in a loop's body, skipping the parts of `grad` that are known to be zero."""
    if type(grad) is IndexedSlices:
        return add_rows(total, grad.values, grad.indices)
    terms = [term for term in terms_of(grad) if not is_zero(term)]
    if terms and not _has_parts(terms):
        return add(total, grad)
    for term in terms:
        if is_partial(term):
            total = add_part(total, term)
        # Add inside the branches; the graph optimizer then prunes the original result.
        elif _has_parts([term]):
            total = _summed_in_branches(total, term)
        else:
            total = add(total, term)
    return total


def _summed_in_branches(total: Tensor, term: Any) -> Tensor:
    selector, *inputs = term.op.inputs

    def summed(branch: NativeFunction) -> Tensor:
        return _summed(total, interpret(branch, inputs)[term.value_index])

    fns = [functools.partial(summed, branch) for branch in op_functions(functions_of(term.op))]
    return join(selector, *trace_branches(fns, "cond_sum"), "cond_sum", term.op.type in IF_OPS)


@rule(*WHILE_OPS, inputs=True, zeros=False)
@differentiating.around
def _loop(record: Record, *grads: Any) -> Any:
    site = _Site(record, grads)
    body, results = site.functions["body"], list(site.grads)
    fixed = [is_unchanged(body, at) for at in range(len(body.inputs))]
    active, carried = _carried(body, site, fixed)
    if not carried:
        return results
    backward = Backward(body, [at in carried for at in range(len(fixed))], active, dense=carried)
    found = backward.traced.structured_outputs
    summed = [at for at, grad in enumerate(found) if fixed[at] and grad is not None]
    values = {x._key: outer for x, outer, same in zip(body.inputs, site.inputs, fixed) if same}
    kept = [tensor for tensor in backward.needs if tensor._key not in values]
    counters = _history(site, kept)
    site.recorded(counters)
    flowing = carried + summed
    starts = [
        filled_like(site.inputs[at] if fixed[at] else site.op.outputs[at], 0)
        if results[at] is None
        else results[at]
        for at in flowing
    ]

    def step(state: list[Tensor]) -> list[Tensor]:
        (remaining, *lists), current = state[len(flowing) :], dict(zip(flowing, state))
        popped = [
            ops.TensorListPopBack(x, element_shape(like.shape), element_dtype=like.dtype)
            for x, like in zip(lists, kept)
        ]
        elements = [element for _, element in popped]
        describe_outputs(elements, kept)
        new = backward.inline(current, values | _by_key(kept, elements))
        totals = [_summed(current[at], new[at]) for at in summed]
        return [*(new[at] for at in carried), *totals, remaining - 1, *(rest for rest, _ in popped)]

    shapes = [
        *(body.inputs[at].shape for at in carried),
        *(x.shape for x in starts[len(carried) :] + counters),
    ]
    parallel = record.get_attr("parallel_iterations")
    ends = flat_loop(
        lambda state: state[len(flowing)] > 0, step, starts + counters, shapes, None, parallel, "while_grad"
    )
    for at, grad in zip(flowing, ends):
        results[at] = grad
    return results
