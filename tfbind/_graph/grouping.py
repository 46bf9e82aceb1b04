"""Ops that compute nothing and only order others."""

from __future__ import annotations

import contextlib
from typing import Any

from tfbind._graph.operation import Operation
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand

MaybeNone = Any  # None when eager. Code that builds a graph should not have to rule that out.


def no_op(name: str | None = None) -> Operation | MaybeNone:
    """An operation that does nothing, as a target for control dependencies. None when eager."""
    return None if local.graph is None else ops.NoOp(name=name)


def group(*inputs: Any, **kwargs: Any) -> Operation | MaybeNone:
    """An operation that has run once all of `inputs` have. None when eager. The one keyword is `name`.

    Args:
        *inputs: Operations and tensors, or nests of them.
        **kwargs: Only `name`.

    Example:
        >>> with tf.Graph().as_default():
        ...     print(tf.group(tf.constant(1), tf.constant(2)).type)
        NoOp
    """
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
    graph = graph._home_of(items)
    by_device: dict[str, list[Any]] = {}
    for item in items:
        op = None if graph.building_function else graph._operation_for(item)
        by_device.setdefault(op.device if op else "", []).append(item)
    with graph.as_default(), graph.name_scope(name or "group_deps") as scope:
        if len(by_device) == 1:
            return _after(graph, items, next(iter(by_device)), scope)
        # One edge leaves each device, instead of one for each input.
        return _after(graph, [_after(graph, by_device[at], at, None) for at in sorted(by_device)], "", scope)


def _after(graph: Any, items: list[Any], device: str, name: str | None) -> Operation:
    with graph.control_dependencies(items), graph.device(device) if device else contextlib.nullcontext():
        return ops.NoOp(name=name)


def _gated(item: Any) -> Any:
    if isinstance(item, nest.CompositeTensor):
        return nest.map_structure(ops.Identity, item, expand_composites=True)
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
