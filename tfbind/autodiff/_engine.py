"""The backward pass: one sweep over records, from the last to the first."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator, Set
from types import FunctionType
from typing import Any

from tfbind._runtime import hooks
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.nest import listed
from tfbind.autodiff._closures import refuse_closed_over
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import RULES, Rule
from tfbind.autodiff._values import add, concatenated, sum_to_input, zeros_for


def downstream(records: Iterable[Record], sources: set[Any], tracked: set[Any]) -> set[Any]:
    """The tracked keys that are sources or depend on a source."""
    refuse_closed_over(tracked, sources)
    reached = sources & tracked
    for record in records:
        if not reached.isdisjoint(record.input_keys):
            reached.update(record.output_keys)
    return reached & tracked


def needed_for(
    records: Iterable[Record], sources: set[Any], watched: Set[Any], tracked: set[Any]
) -> set[Any]:
    """`downstream`, without a search if the sources are all that the tape watches."""
    return tracked if sources >= watched else downstream(records, sources, tracked)


def _late_rule(record: Record) -> Rule:
    if record.plan.op.function_attrs:
        hooks.control_flow()  # an imported graph may have control flow before any trace
    found = RULES.get(record.type)
    if found is None:
        raise LookupError(
            f"No gradient is defined for the op {record.type}. Put stop_gradient around it, or give it one "
            "with custom_gradient or RegisterGradient."
        )
    return found


def _upstream(record: Record, rule: Rule, found: list[Any]) -> list[Any]:
    for at, grad in enumerate(found):
        if grad is None and rule.zeros:
            found[at] = zeros_for(record.output_keys[at], record.outputs[at] if record.outputs else None)
        elif type(grad) is IndexedSlices and not rule.sparse:
            found[at] = convert_to_tensor(grad)
    return found


def wanted_gradients(rule: Rule, record: Record, grads: Iterable[Any]) -> list[Any]:
    """A rule's gradients with its lambdas evaluated, and None for the inputs that are not wanted."""
    return [
        None if not wanted else grad() if type(grad) is FunctionType else grad
        for wanted, grad in zip(record.wanted, listed(rule.function(record, *grads)))
    ]


def _join(keys: Iterable[Any], grads: dict[Any, Any], later: dict[Any, list[IndexedSlices]]) -> None:
    for key in keys:
        if key in later:
            grads[key] = concatenated([grads[key], *later.pop(key)])


def _draining(records: list[Record]) -> Iterator[Record]:
    while records:
        yield records.pop()


def tape_backward(
    records: list[Record], grads: dict[Any, Any], sources: Collection[Any], needed: Container[Any]
) -> None:
    """`backward` for a tape's records, which it uses up, so that their tensors are freed on the way.

    The gradient of a variable's read is added directly to the variable's gradient. So the terms are summed in
    the same order whether or not the tape has let ops share a read.
    """
    reads = (
        (x.output_keys[0], x.input_keys[0])
        for x in records
        if x.rule is RULES.get("ReadVariableOp") and x.rule
    )
    joined = {read: handle for read, handle in reads if read not in sources and read not in grads}
    backward(_draining(records), grads, sources, needed, joined)


def backward(
    last_to_first: Iterable[Record],
    grads: dict[Any, Any],
    sources: Collection[Any],
    needed: Container[Any],
    joined: dict[Any, Any] | None = None,
) -> None:
    """Carry `grads`, by key, back to the `sources`, through the keys that are `needed` on the way.

    A gradient is dropped once it has been used, unless it is a source's. `joined` redirects gradients: one
    for `key` is added to that of `joined[key]`.
    """
    # By key, the sparse gradients after the first. Concatenating them one by one would be quadratic.
    later: dict[Any, list[IndexedSlices]] = {}
    for record in last_to_first:
        keys = record.output_keys
        if later:
            _join(keys, grads, later)
        if len(keys) == 1:
            grad = grads.get(keys[0]) if keys[0] in sources else grads.pop(keys[0], None)
            if grad is None:
                continue
            found = [grad]
        else:
            found = [grads.get(key) if key in sources else grads.pop(key, None) for key in keys]
            if all(grad is None for grad in found):
                continue
        keys = record.input_keys
        wanted = record.wanted = [key in needed for key in keys]
        if True not in wanted:
            continue
        rule = record.rule or _late_rule(record)
        if len(found) > 1 or type(found[0]) is IndexedSlices:
            found = _upstream(record, rule, found)
        results = rule.function(record, *found)
        if type(results) is not tuple and type(results) is not list:
            results = (results,)
        for key, is_wanted, grad in zip(keys, wanted, results):
            if is_wanted:
                if type(grad) is FunctionType:
                    grad = grad()
                if grad is not None:
                    if rule.broadcasts:
                        grad = sum_to_input(grad, key)
                    if joined:
                        key = joined.get(key, key)
                    if key not in grads:
                        grads[key] = grad
                    elif type(grad) is IndexedSlices and type(grads[key]) is IndexedSlices:
                        later.setdefault(key, []).append(grad)
                    else:
                        if later:
                            _join((key,), grads, later)
                        grads[key] = add(grads[key], grad)
    if later:
        _join(list(later), grads, later)
