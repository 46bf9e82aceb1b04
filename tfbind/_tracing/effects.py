"""Making side effects run in a session's graph, which otherwise runs only what a fetch depends on."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._tracing.function import function
from tfbind._values import nest, ops
from tfbind._values.tensor import Tensor

_UPDATES = ("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")


def in_order(work: Callable[[], Any], name: str) -> Any:
    """The result of `work`, traced as one call op, so that all its side effects run in program order."""

    def body() -> Any:
        return work()

    body.__name__ = name
    return function(body, autograph=False)()


def after_updates(values: Any, graph: Any, since: int, attributes: Sequence[str]) -> Any:
    """A nest whose tensors wait for the assignments added after `graph.version` was `since`.

    The named `attributes` are copied to the new tensors.
    """
    updates = [op for op in graph._operations[since:] if op.type in _UPDATES]
    if updates:
        variables = graph.get_collection("variables") + graph.get_collection("local_variables")
        initializers = {variable.initializer for variable in variables}
        updates = [op for op in updates if op not in initializers]
    if not updates:
        return values

    def waiting(value: Any) -> Any:
        if not isinstance(value, Tensor):
            return value
        copy = ops.Identity(value)
        vars(copy).update({name: getattr(value, name) for name in attributes if hasattr(value, name)})
        return copy

    with graph.control_dependencies(updates):
        return nest.map_structure(waiting, values)
