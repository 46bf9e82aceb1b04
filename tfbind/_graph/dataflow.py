"""TensorFlow 1's control flow, whose branches and loops are plain nodes: Switch, Merge, Enter and the like.

The branch that is not taken gives no values, and a loop is a cycle. So these nodes run only as a whole graph.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tfbind._graph.operation import Operation
from tfbind._graph.subgraph import Subgraph
from tfbind._graph.subgraph_order import ProgramOrder
from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._values import ops

MERGES = ("Merge", "RefMerge")
NEXT_ITERATIONS = ("NextIteration", "RefNextIteration")
_ROUTING = {"Switch", "Enter", "Exit", "RefSwitch", "RefEnter", "RefExit", "LoopCond", "ControlTrigger"}
_ROUTING.update(MERGES, NEXT_ITERATIONS)


def is_dataflow(op_type: str) -> bool:
    """Whether an op is part of such control flow. Its arrays and stacks last for one run of the graph."""
    return op_type in _ROUTING or op_type.startswith(("TensorArray", "Stack"))


def back_edges(op: Operation) -> list[int]:
    """The positions of the inputs that come from the previous round of a loop."""
    inputs = op.inputs if op.type in MERGES else ()
    return [at for at, tensor in enumerate(inputs) if tensor.op.type in NEXT_ITERATIONS]


def opened(inputs: Sequence[Any], back: Sequence[int]) -> list[Any]:
    """The inputs of a Merge, with its initial value in place of the back edges, which do not exist yet."""
    first = next((item for at, item in enumerate(inputs) if at not in back), None)
    if first is None:
        raise ValueError("A loop's Merge has no value for the first round.")
    return [first if at in back else item for at, item in enumerate(inputs)]


def close_loop(merge: Operation, at: int, tensor: Any) -> None:
    """Connect a back edge to a Merge that was built from `opened` inputs."""
    call(lib.TF_UpdateEdge, merge.graph._c_graph, tensor._c_output, (merge._c_op, at))
    merge.inputs = (*merge.inputs[:at], tensor, *merge.inputs[at + 1 :])


class _NoOrder(ProgramOrder):
    def note(self, op: Operation) -> None:
        pass


@contextlib.contextmanager
def without_program_order(graph: Subgraph) -> Iterator[None]:
    """A scope that adds no control edges for program order, for copying TensorFlow 1's control flow.

    Such an edge could cross a loop's boundary, or make an op depend on a branch that is not taken.
    """
    order, graph.order = graph.order, _NoOrder()
    try:
        yield
    finally:
        graph.order = order


def keeps_order(graph: Subgraph) -> bool:
    """Whether the graph is outside `without_program_order`."""
    return type(graph.order) is not _NoOrder


def keep_effects(graph: Subgraph, targets: Sequence[Operation]) -> None:
    """Make a function run these ops, which were added `without_program_order`."""
    if targets:
        with graph.control_dependencies(targets):
            graph.order.note(ops.NoOp())
