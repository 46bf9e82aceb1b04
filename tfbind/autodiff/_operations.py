"""The operations of a graph as records for the backward pass, each with its rule."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfbind._graph.native_function import Step
from tfbind._graph.operation import Operation
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import NO_GRADIENT, RULES, Rule, load_rules


def _unregistered(op_name: str, name: str) -> Rule:
    """Stands for a rule that is missing, which is an error only once a gradient needs it."""

    def function(record: Record, *grads: Any) -> Any:
        if name not in RULES:
            raise LookupError(f"{op_name} is to use the gradient {name!r}, which is not registered.")
        return RULES[name].function(record, *grads)

    return Rule(function, inputs=True, outputs=True)


def own_rule(op: Operation) -> Rule | None:
    """The rule that an operation has instead of that of its type. A custom gradient beats an override."""
    if op._gradient_rule is not None or op._gradient_type is None:
        return op._gradient_rule
    load_rules()
    return RULES.get(op._gradient_type) or _unregistered(op.name, op._gradient_type)


def reached_records(
    nodes: Iterable[Operation | Step], reached: set[Any], flows: Callable[[Tensor], bool]
) -> Iterator[tuple[Operation, Record]]:
    """A record for each node with an input in `reached`, to which its outputs that pass `flows` are added."""
    load_rules()
    for node in nodes:
        keys = [tensor._key for tensor in node.inputs]
        if node.outputs and not reached.isdisjoint(keys):
            op = node.op if isinstance(node, Step) else node
            rule = own_rule(op) or RULES.get(op.type)
            if rule is not NO_GRADIENT:
                reached.update(tensor._key for tensor in node.outputs if flows(tensor))
                yield op, Record(node.plan, rule, keys, node.inputs, node.outputs)
