"""Ops that compute nothing and only order others."""

from __future__ import annotations

from typing import Any

from tfbind._core import nest, ops
from tfbind._core.convert import convert_to_tensor
from tfbind._core.operand import Operand
from tfbind._core.state import local
from tfbind._graph.operation import Operation


def no_op(name: str | None = None) -> Any:
    """An operation that does nothing, as a target for control dependencies. None when eager."""
    return None if local.graph is None else ops.NoOp(name=name)


def group(*inputs: Any, **kwargs: Any) -> Any:
    """An operation that has run once all of `inputs` have. None when eager. The one keyword is `name`."""
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"`group` takes only the keyword `name`, but got {', '.join(kwargs)}.")
    graph = local.graph
    if graph is None:
        return None
    items = nest.flatten(inputs, expand_composites=True)
    for item in items:
        if not isinstance(item, (Operand, Operation)):
            raise TypeError(f"`group` takes tensors, variables and operations, but got {item!r}.")
    with graph.control_dependencies(items):
        return ops.NoOp(name=name or "group_deps")


def _gated(item: Any) -> Any:
    if isinstance(item, nest.CompositeTensor):
        return item._rebuild([ops.Identity(part) for part in item._components()])
    if isinstance(item, Operation):
        return group(item)
    return None if item is None else ops.Identity(item, name="control_dependency")


def tuple_(tensors: Any, control_inputs: Any = None, name: str | None = None) -> list[Any]:
    """Copies of `tensors` of which none is ready before all of them, and `control_inputs`, are."""
    graph = local.graph
    if graph is None:
        return tensors
    with graph.name_scope(name or "tuple"):
        kept = (Operation, nest.CompositeTensor, type(None))
        items = [item if isinstance(item, kept) else convert_to_tensor(item) for item in tensors]
        waited = [item for item in items if item is not None] + list(control_inputs or ())
        if not waited:
            raise ValueError("`tensors` must hold at least one tensor.")
        with graph.control_dependencies([group(waited)]):
            return [_gated(item) for item in items]
