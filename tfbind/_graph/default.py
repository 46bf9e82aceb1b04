"""The process's default graph, and the switch between eager and graph mode."""

from __future__ import annotations

from typing import Any

from tfbind._graph.graph import Graph
from tfbind._runtime.state import ThreadState, local

_default: Graph | None = None


def process_graph() -> Graph:
    """The graph that is the default where no other has been entered."""
    global _default
    if _default is None:
        _default = Graph()
    return _default


def get_default_graph() -> Graph:
    """The graph that this thread has entered, or else the process's own."""
    return process_graph() if local.graph is None else local.graph


def reset_default_graph() -> None:
    """Replace the process's default graph by an empty one."""
    global _default
    if local.__dict__.get("graph") is not None and local.graph is not _default:
        raise AssertionError(
            "The default graph cannot be reset inside another graph's scope. Leave it first."
        )
    _default = None
    local.__dict__.pop("graph", None)
    if ThreadState.graph is not None:
        ThreadState.graph = process_graph()


def disable_eager_execution() -> None:
    """From now on, in every thread, add ops to the default graph instead of running them."""
    ThreadState.graph = process_graph()
    if local.graph is None:
        del local.graph


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> None:
    """Run ops at once again, which is how a process starts. The default graph must still be empty."""
    for name, value in (
        ("config", config),
        ("device_policy", device_policy),
        ("execution_mode", execution_mode),
    ):
        if value is not None:
            raise ValueError(f"`{name}` is not supported. Use the functions of tfbind.config.")
    if ThreadState.graph is not None and ThreadState.graph.version:
        raise ValueError(
            "The default graph has operations. Enable eager execution first, or reset the graph."
        )
    ThreadState.graph = None
