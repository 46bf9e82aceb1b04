"""The ops that lead to a tensor, followed out of branches, loops and functions through what they capture."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from tfbind._graph.native_function import Step
from tfbind._graph.operation import Operation
from tfbind._graph.subgraph import Subgraph
from tfbind._runtime.state import local, recording_to
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.autodiff._operations import own_rule


class Originals:
    """Maps a subgraph's stand-in to the outer tensor that it captures. Other tensors map to themselves."""

    def __init__(self) -> None:
        self._by_graph: dict[Subgraph, dict[Any, Tensor]] = {}

    def __call__(self, tensor: Any) -> Tensor:
        while type(tensor) is not EagerTensor and isinstance(graph := tensor.graph, Subgraph):
            if graph not in self._by_graph:
                self._by_graph[graph] = graph.originals()
            if tensor._key not in self._by_graph[graph]:
                break
            tensor = self._by_graph[graph][tensor._key]
        return tensor


def ancestors(ys: Iterable[Tensor], originals: Originals, stops: Callable[[Operation], bool]) -> list[Step]:
    """The ops that lead to `ys`, in topological order. The search excludes and ends at ops where `stops`.

    A step's inputs are the originals, as a tape would have recorded them.
    """
    ordered, seen = [], set()
    pending: list[tuple[Any, Iterator[Any]]] = [(None, iter(ys))]
    while pending:
        for tensor in pending[-1][1]:
            op = None if type(tensor) is EagerTensor else tensor.op
            if op is not None and op not in seen and op.inputs and not stops(op):
                seen.add(op)
                inputs = [*map(originals, op.inputs)]
                pending.append((Step(op, op.plan, inputs, op.outputs, ()), iter(inputs)))
                break
        else:
            ordered.append(pending.pop()[0])
    return ordered[:-1]


def catch_up(targets: Iterable[Tensor], which: Callable[[Any], bool]) -> None:
    """Show the outer recorders that `which` selects the ops that lead to `targets` in unfinished subgraphs.

    A recorder normally sees only the finished subgraph, as one op: too late for a derivative taken inside it.
    """
    graph, inside = local.graph, []
    while isinstance(graph, Subgraph):
        inside.append(graph)
        for recorder, told in getattr(graph, "suspended", {}).items():
            if which(recorder):
                _tell(recorder, told, inside, targets)
        graph = graph.outer_graph


def _tell(recorder: Any, told: set[Operation], graphs: list[Any], targets: Iterable[Tensor]) -> None:
    with recording_to((recorder,)):
        for graph in graphs:
            graph.announce_reads()
    for step in ancestors(targets, Originals(), lambda op: op in told or op.graph not in graphs):
        told.add(step.op)
        recorder._record(step.plan, step.inputs, step.outputs, own_rule(step.op))
