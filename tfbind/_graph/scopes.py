"""The scopes that work in whatever mode the thread is in, and the thread's default graph."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from tfbind._native.bases import Scope
from tfbind._runtime.blocks import Block, block
from tfbind._runtime.devices import device
from tfbind._runtime.state import local, recording_to

NAME = re.compile(r"[A-Za-z0-9.][\w.\\/>-]*", re.ASCII)
_INHERITED = object()


class using_graph(Scope):
    """A scope in which the thread's ops go to `graph`, or run eagerly if that is None."""

    def __init__(self, graph: Any) -> None:
        self._graph = graph
        self._outer: list[Any] = []

    def _enter(self) -> Any:
        self._outer.append((local.__dict__, local.__dict__.get("graph", _INHERITED)))
        local.graph = self._graph
        return self._graph

    def _leave(self) -> None:
        if not self._outer:
            return
        state, outer = self._outer[-1]  # of the thread that entered: any may finalize a generator
        if outer is _INHERITED:  # the thread goes back to following the process-wide mode
            state.pop("graph", None)
        else:
            state["graph"] = outer
        del self._outer[-1]


def outside_functions(graph: Any) -> Any:
    """The nearest graph, from `graph` outwards, that is not the body of a function. None means eager."""
    while graph is not None and graph.building_function:
        graph = graph.outer_graph
    return graph


def executing_eagerly_outside_functions() -> bool:
    """Whether the thread is eager, or is tracing a function that it will run eagerly."""
    return outside_functions(local.graph) is None


def inside_function() -> bool:
    """Whether the thread is tracing a function."""
    return local.graph is not None and local.graph.building_function


def get_current_name_scope() -> str:
    """The enclosing name scopes, joined by slashes."""
    return local.name_scope[:-1] if local.graph is None else local.graph.get_name_scope()


def _named(name: str) -> Iterator[str]:
    if local.graph is not None:
        with local.graph.name_scope(name) as prefix:
            yield prefix
        return
    state, outer = local.__dict__, local.name_scope
    try:
        local.name_scope = name if not name or name.endswith("/") else f"{outer}{name}/"
        yield local.name_scope
    finally:
        state["name_scope"] = outer


class name_scope(Block[str]):
    """A scope that prefixes the names of ops and variables. A name that ends in "/" is the whole prefix.

    Args:
        name: Letters, digits and `_.-/`.

    Example:
        >>> with tf.name_scope("block"):
        ...     print(tf.Variable(0.0, name="w").name)
        block/w:0
    """

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"The name of a scope must be a string, but got {name!r}.")
        self._name = name
        super().__init__(functools.partial(_named, name))

    @property
    def name(self) -> str:
        """The name as it was given."""
        return self._name


def control_dependencies(control_inputs: Any) -> AbstractContextManager[Any]:
    """A scope whose ops run only after `control_inputs`. None clears the enclosing ones."""
    if local.graph is not None:
        return local.graph.control_dependencies(control_inputs)
    for item in control_inputs or ():
        if callable(item):
            item()
    return contextlib.nullcontext()


def colocate_with(op: Any, ignore_existing: bool = False) -> AbstractContextManager[Any]:
    """A scope whose ops run on the device of `op`: an operation, a tensor or a variable."""
    if local.graph is not None:
        return local.graph.colocate_with(op, ignore_existing)
    return contextlib.nullcontext() if op is None else device(op.device)


@block
def init_scope() -> Iterator[None]:
    """A scope that leaves the functions being traced, and is free of control dependencies and tapes."""
    inner, prefix = local.graph, get_current_name_scope()
    outer = outside_functions(inner)
    nothing, leaves = contextlib.nullcontext(), outer is not inner
    with (
        recording_to(),
        using_graph(outer) if leaves else nothing,
        name_scope(prefix + "/") if leaves and prefix else nothing,
        device(inner._scopes.device) if leaves and inner._scopes.device else nothing,
        nothing if outer is None else outer.control_dependencies(None),
    ):
        yield
