"""Sessions, placeholders, collections and scopes."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from tfbind._graph import scopes
from tfbind._graph.collections import GraphKeys
from tfbind._graph.default import get_default_graph, reset_default_graph
from tfbind._graph.graph import Graph
from tfbind._graph.grouping import group, no_op
from tfbind._graph.scopes import colocate_with, executing_eagerly_outside_functions
from tfbind._graph.session import InteractiveSession, Session, get_default_session
from tfbind._runtime import devices
from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.dimension import Dimension
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensorValue
from tfbind._values.tensor import Tensor


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor that must be fed whenever a session needs it.

    Args:
        dtype: The type of the elements.
        shape: Its sizes, with None for those that may vary, or None for any shape.
        name: A name for the op in a graph.

    Example:
        >>> with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        ...     x = tf.compat.v1.placeholder(tf.int32, [None])
        ...     print(session.run(x * 2, {x: [1, 2]}))
        [2 4]
    """
    if local.graph is None:
        raise RuntimeError("A placeholder needs a graph. Call disable_eager_execution(), or enter a Graph.")
    return ops.Placeholder(dtype=dtype, shape=TensorShape(shape), name=name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A placeholder whose value is `input` unless it is fed."""
    return ops.PlaceholderWithDefault(input, shape=TensorShape(shape), name=name)


def collecting_graph() -> Graph:
    """The graph whose collections are in use. The branches and loops of a graph share its collections."""
    return scopes.outside_functions(local.graph) or get_default_graph()


def add_to_collection(name: Any, value: Any) -> None:
    """Append `value` to a collection of the default graph."""
    collecting_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """Append `value` to several collections of the default graph."""
    collecting_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """A copy of a collection. With `scope`, only the items whose name begins with that pattern."""
    return collecting_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """A collection of the default graph itself."""
    return collecting_graph().get_collection_ref(key)


def tables_initializer(name: str = "init_all_tables") -> Any:
    """An operation that initializes all lookup tables."""
    initializers = get_collection(GraphKeys.TABLE_INITIALIZERS)
    return group(initializers, name=name) if initializers else no_op(name)


initialize_all_tables = tables_initializer


class name_scope(scopes.name_scope):
    """A scope that prefixes names with `name`, or `default_name` if that is None. Without both, it clears.

    `values` is an ignored hint.
    """

    def __init__(self, name: str | None, default_name: str | None = None, values: Any = None) -> None:
        if name is None and default_name is None and values is not None:
            raise ValueError("With `values`, one of `name` and `default_name` is needed.")
        super().__init__((default_name if name is None else name) or "")


def device(device_name_or_function: Any) -> AbstractContextManager[Any]:
    """Place the ops of a `with` block on a device or, in a graph, on `function(op)`."""
    if local.graph is not None:
        return local.graph.device(device_name_or_function)
    if callable(device_name_or_function):
        raise RuntimeError("A device function needs a graph. When executing eagerly, name the device.")
    return devices.device(device_name_or_function)


__all__ = [
    "Dimension",
    "GraphKeys",
    "InteractiveSession",
    "Session",
    "SparseTensorValue",
    "add_to_collection",
    "add_to_collections",
    "colocate_with",
    "device",
    "executing_eagerly_outside_functions",
    "get_collection",
    "get_collection_ref",
    "get_default_graph",
    "get_default_session",
    "initialize_all_tables",
    "name_scope",
    "placeholder",
    "placeholder_with_default",
    "reset_default_graph",
    "tables_initializer",
]
