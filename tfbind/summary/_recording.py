"""Whether, at which step and under which tag a summary is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any

from tfbind._graph.graph import Graph
from tfbind._graph.scopes import control_dependencies, get_current_name_scope, name_scope
from tfbind._native import protos
from tfbind._runtime.blocks import block
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.convert import constant, convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.summary._writers import defaults

WRITES = "_SUMMARY_V2"  # the collection of a graph that holds its summaries' ops


def get_step() -> Any:
    """This thread's default step, or None."""
    return defaults.step


def set_step(step: Any) -> None:
    """Set the step of summaries that name none. A traced function follows only a variable's changes."""
    defaults.step = step


@block
def record_if(condition: Any) -> Iterator[None]:
    """A scope whose summaries are written only if `condition` holds: a bool, a tensor or a function."""
    outer, defaults.condition = defaults.condition, condition
    try:
        yield
    finally:
        defaults.condition = outer


def _condition() -> Any:
    if defaults.writer is None:
        return False
    condition = defaults.condition() if callable(defaults.condition) else defaults.condition
    return True if condition is None else condition


def should_record_summaries() -> Tensor:
    """Whether a summary would be written now: there is a default writer, and `record_if` allows it."""
    return convert_to_tensor(_condition(), dtypes.bool)


def tag_of(name: str) -> str:
    """`name` below the current name scope."""
    if not isinstance(name, str):
        raise TypeError(f"The name of a summary must be a string, but got {name!r}.")
    scope = get_current_name_scope()
    return f"{scope}/{name}" if scope else name


@block
def summary_scope(name: str, default_name: str = "summary", values: Any = None) -> Iterator[tuple[str, str]]:  # noqa: ARG001
    """A name scope for one summary's ops. It gives the summary's tag, and the scope's prefix.

    `values` is an ignored hint.
    """
    tag = tag_of(name or default_name)
    with name_scope(
        re.sub(r"[^\w/.-]", "", name or "", flags=re.ASCII).strip("_/-") or default_name
    ) as scope:
        yield tag, scope


def _recorded(step: Any, emit: Callable[[Tensor, Tensor], Any]) -> Tensor:
    """Call `emit(writer's handle, step)` if summaries are being recorded, and tell whether they are."""
    writer, condition = defaults.writer, _condition()

    def record() -> Tensor:
        when = defaults.step if step is None else step
        if when is None:
            raise ValueError("A summary needs a step. Pass `step`, or call summary.experimental.set_step.")
        writer._check_open()
        written = emit(writer._handle, convert_to_tensor(when, dtypes.int64))
        writer._written()
        with control_dependencies([written]):
            return constant(True)

    with recording_to():
        known = condition if local.graph is None else static_value(condition)
        if known is None:
            from tfbind._tracing.branches import cond

            result = cond(condition, record, lambda: constant(False))
        else:
            result = record() if known else constant(False)
    if local.graph is not None and not local.graph.building_function:
        local.graph.add_to_collection(WRITES, result)
    return result


def write(tag: Any, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None) -> Tensor:
    """Write `tensor`, or what a function gives, with a `SummaryMetadata`. Tells whether it was written."""
    serialized = metadata.SerializeToString() if hasattr(metadata, "SerializeToString") else metadata

    def emit(handle: Tensor, when: Tensor) -> Any:
        value = tensor() if callable(tensor) else tensor
        return ops.WriteSummary(
            handle, when, value, tag, b"" if serialized is None else serialized, name=name
        )

    return _recorded(step, emit)


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Tensor:
    """Write one or more serialized `Summary` messages."""
    return _recorded(step, lambda handle, when: ops.WriteRawProtoSummary(handle, when, tensor, name=name))


def serialized_graph(graph_data: Any) -> bytes:
    """A graph with its shapes, or a GraphDef, as bytes."""
    if isinstance(graph_data, Graph):
        graph_data = graph_data.as_graph_def(add_shapes=True)
    if type(graph_data).__name__ != protos.GraphDef.__name__:
        raise ValueError(f"A Graph or a GraphDef is needed here, but got {graph_data!r}.")
    return graph_data.SerializeToString()


def graph(graph_data: Any) -> Tensor:
    """Write a Graph or GraphDef, such as a concrete function's `graph`. Works only eagerly."""
    if local.graph is not None:
        raise ValueError("summary.graph works only eagerly.")
    return _recorded(
        0, lambda handle, when: ops.WriteGraphSummary(handle, when, serialized_graph(graph_data))
    )
