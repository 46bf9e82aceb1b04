"""Writing the graphs of the functions that ran, and a profile of them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._native import protos
from tfbind._runtime import switches
from tfbind._runtime.observers import Observer
from tfbind._runtime.state import local
from tfbind.profiler import experimental as profiling
from tfbind.summary._recording import write

_active: list[_Trace] = []


class _Trace(Observer):
    def __init__(self, has_graphs: bool, has_profile: bool) -> None:
        self.has_graphs, self.has_profile = has_graphs, has_profile
        self.graphs: dict[str, Any] = {}

    def around_call(self, function: Any, bound: Sequence[Any], route: Callable[..., Any]) -> Any:  # noqa: ARG002
        self.graphs[function.name] = function.graph
        return route


def trace_on(graph: bool = True, profiler: bool = False, profiler_outdir: Any = None) -> None:
    """Note the graphs of the functions that run, and with `profiler` a profile, until `trace_export`."""
    if local.graph is not None or _active:
        logging.getLogger("tensorflow").warning("`trace_on` is ignored in a graph, and while a trace is on.")
        return
    if profiler:
        if profiler_outdir is None:
            raise ValueError("With `profiler`, give the folder for the profile as `profiler_outdir`.")
        profiling.start(profiler_outdir)
    _active.append(_Trace(graph, profiler))
    switches.observe(_active[0], bool(graph))


def _end(save: bool) -> _Trace:
    switches.observe(trace := _active.pop(), False)
    if trace.has_profile:
        profiling.stop(save)
    return trace


def trace_off() -> None:
    """End the trace, if one is on, and drop what it has."""
    if _active:
        _end(save=False)


def trace_export(name: str, step: Any = None, profiler_outdir: Any = None) -> None:  # noqa: ARG001
    """End the trace, and write its graphs under `name` with the default writer.

    The profile goes to the folder that `trace_on` got. As in TensorFlow, `profiler_outdir` is ignored.
    """
    if not _active:
        raise ValueError("There is no trace to export. Call `trace_on` first.")
    trace, found = _end(save=True), protos.RunMetadata()
    for graph in trace.graphs.values():
        found.function_graphs.add().pre_optimization_graph.CopyFrom(graph.as_graph_def(add_shapes=True))
    if trace.has_graphs:
        about = protos.SummaryMetadata(
            plugin_data={"plugin_name": "graph_run_metadata_graph", "content": b"1"}
        )
        write(name, found.SerializeToString(), step, about)
