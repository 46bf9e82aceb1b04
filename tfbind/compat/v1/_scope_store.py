"""VariableScope, and what each graph remembers of its scopes and of the variables in them."""

from __future__ import annotations

import enum
import threading
from collections.abc import Iterator
from typing import Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.default import process_graph
from tfbind._graph.scopes import outside_functions
from tfbind._runtime.blocks import block
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind.compat.v1._graphs import get_collection


class _Reuse(enum.Enum):
    AUTO_REUSE = 1


AUTO_REUSE = _Reuse.AUTO_REUSE


class VariableScope:
    """A prefix for the names that `get_variable` takes, with defaults for its arguments."""

    def __init__(
        self,
        reuse: Any,
        name: str = "",
        initializer: Any = None,
        regularizer: Any = None,
        caching_device: Any = None,
        partitioner: Any = None,
        custom_getter: Any = None,
        name_scope: str = "",
        dtype: Any = dtypes.float32,
        use_resource: bool | None = None,
        constraint: Any = None,
    ) -> None:
        self.reuse, self.name, self.original_name_scope = reuse, name, name_scope
        self.initializer, self.regularizer, self.constraint = initializer, regularizer, constraint
        self.caching_device, self.custom_getter = caching_device, custom_getter
        self.dtype, self.use_resource = dtype, use_resource
        self.set_partitioner(partitioner)

    def reuse_variables(self) -> None:
        """From now on, `get_variable` finds existing variables in this scope."""
        self.reuse = True

    def set_initializer(self, initializer: Any) -> None:
        """Set the default initializer."""
        self.initializer = initializer

    def set_regularizer(self, regularizer: Any) -> None:
        """Set the default regularizer."""
        self.regularizer = regularizer

    def set_dtype(self, dtype: Any) -> None:
        """Set the default dtype."""
        self.dtype = dtype

    def set_use_resource(self, use_resource: bool | None) -> None:
        """Set the default kind of variable."""
        self.use_resource = use_resource

    def set_caching_device(self, caching_device: Any) -> None:
        """Set a hint that has no effect here."""
        self.caching_device = caching_device

    def set_custom_getter(self, custom_getter: Any) -> None:
        """Set the function through which `get_variable` goes."""
        self.custom_getter = custom_getter

    def set_partitioner(self, partitioner: Any) -> None:
        """Accept None only: variables are never split."""
        if partitioner is not None:
            raise ValueError("`partitioner` is not supported: a variable is never split into parts.")
        self.partitioner = None

    def get_collection(self, name: Any) -> list[Any]:
        """The items of a collection that are in this scope."""
        return get_collection(name, self.name + "/")

    def global_variables(self) -> list[Any]:
        """The global variables in this scope."""
        return self.get_collection(GraphKeys.GLOBAL_VARIABLES)

    def local_variables(self) -> list[Any]:
        """The local variables in this scope."""
        return self.get_collection(GraphKeys.LOCAL_VARIABLES)

    def trainable_variables(self) -> list[Any]:
        """The trainable variables in this scope."""
        return self.get_collection(GraphKeys.TRAINABLE_VARIABLES)


class Store(threading.local):
    """All threads share a graph's variables, and each has its own place in the scopes."""

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self.scope = VariableScope(False)
        self.opened: set[str] = set()  # the scopes whose names `default_name` must avoid
        self.keeper: dict[str, Any] | None = None  # see `keeping_variables`


def current_store() -> Store:
    """The store of the graph in which variables are made now."""
    held = vars(outside_functions(local.graph) or process_graph())
    return held.get("_variable_store") or held.setdefault("_variable_store", Store({}))


@block
def keeping_variables(variables: dict[str, Any] | None) -> Iterator[None]:
    """A scope in which `get_variable` keeps and finds its variables in this dict, eager ones too.

    What an inner scope keeps, the outer one keeps as well. None changes nothing.
    """
    store = current_store()
    outer = store.keeper
    store.keeper = outer if variables is None else variables
    try:
        yield
    finally:
        store.keeper = outer
        if outer is not None:
            outer.update(variables or {})


def get_variable_scope() -> VariableScope:
    """The innermost variable scope."""
    return current_store().scope
