"""Ctrl-C for a session's run, which the C API can cancel only by closing the session.

These nodes exist only in the native graph: the Graph object does not list them, and no GraphDef has them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._graph.blocking_ops import WAITING, may_not_end
from tfbind._graph.control_ops import CALLS, LOOPS
from tfbind._graph.graph import HIDDEN, Graph
from tfbind._graph.native_function import functions_in
from tfbind._graph.operation import Operation
from tfbind._native import errors, protos
from tfbind._native.handles import call, new_buffer
from tfbind._native.library import ffi, lib
from tfbind._runtime import interrupts
from tfbind._values import dtypes

_MAX_KINDS_OF_RUN = 256


def _may_not_end(op: Operation) -> bool:
    if op.type in CALLS:
        functions = list(functions_in(op.plan))  # an imported graph has only their names
        return not functions or any(map(may_not_end, functions))
    return op.type in LOOPS or op.type.startswith(WAITING)


class Tripwires:
    """The hidden nodes that let Ctrl-C cancel the runs of one graph. Only the main thread uses them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._seen = 0  # how many of the graph's operations have been checked
        self._endless: set[Operation] = set()
        self._nodes = 0
        self._queue: Any = None
        self._alarm: Any = None
        # Never evicted: the nodes would stay in the graph, as each run's executor stays in the session.
        self._targets: dict[frozenset[Operation], list[Any]] = {}
        self._ending: set[frozenset[Operation]] = set()  # the sets of roots whose runs always end

    def _node(self, kind: str, inputs: Sequence[Any] = (), after: Sequence[Any] = (), **attrs: Any) -> Any:
        self._nodes += 1
        name = f"{HIDDEN}{self._nodes}"
        values = {key.encode(): protos.AttrValue(**value).SerializeToString() for key, value in attrs.items()}
        made = lib.TF_NewOperation(self._graph._c_graph, kind.encode(), name.encode())
        for source in inputs:
            if isinstance(source, list):
                lib.TF_AddInputList(made, [(item, 0) for item in source], len(source))
            else:
                lib.TF_AddInput(made, (source, 0))
        for c_op in after:
            lib.TF_AddControlInput(made, c_op)
        for key, data in values.items():
            call(lib.TF_SetAttrValueProto, made, key, data, len(data))
        return call(lib.TF_FinishOperation, made)

    def _reaches_endless(self, roots: frozenset[Operation]) -> bool:
        seen, pending = set(roots), list(roots)
        while pending:
            op = pending.pop()
            if op in self._endless:
                return True
            new = {*(tensor.op for tensor in op.inputs), *op.control_inputs} - seen
            seen |= new
            pending += new
        return False

    def _build(self, roots: frozenset[Operation]) -> list[Any]:
        flag = dtypes.bool.as_datatype_enum
        kinds = {"list": {"type": [flag]}}
        if self._queue is None:
            queue = self._node("FIFOQueueV2", component_types=kinds)
            self._alarm, self._queue = self._node("QueueCloseV2", [queue]), queue
        # Unlike other ops, a trigger runs even after a branch that was not taken.
        done = self._node("ControlTrigger", after=[op._c_op for op in roots])
        token = self._node(
            "Const", dtype={"type": flag}, value={"tensor": {"dtype": flag, "bool_val": [True]}}
        )
        return [
            self._node("QueueEnqueueV2", [self._queue, [token]], [done]),
            self._node("QueueDequeueV2", [self._queue], component_types=kinds),
        ]

    def targets(self, keys: Any, operations: Any, feeds: Any) -> list[Any]:
        """The native operations to add to a run of these tensors and operations. Empty if it surely ends."""
        known = self._graph._operations
        if self._seen < len(known):
            new = known[self._seen :]
            self._endless.update(filter(_may_not_end, new))
            self._seen += len(new)
        if not self._endless or not interrupts.on_main_thread():
            return []
        roots = frozenset([*[key.tensor.op for key in keys], *operations])
        if feeds:  # a control edge would make an op run although it is fed
            roots = roots.difference([key.tensor.op for key in feeds])
        if roots not in self._ending and roots not in self._targets:
            if self._reaches_endless(roots):
                self._targets[roots] = self._build(roots)
            else:
                if len(self._ending) >= _MAX_KINDS_OF_RUN:
                    self._ending.clear()
                self._ending.add(roots)
        return self._targets.get(roots, [])

    def watch(self, c_session: Any, run: Callable[[], object]) -> None:
        """Call `run`, which must include the nodes from `targets`, and cancel it at Ctrl-C."""

        def trip() -> None:
            alarm, self._queue = self._alarm, None  # a closed queue stays closed
            self._targets.clear()
            here = new_buffer(protos.RunOptions(inter_op_thread_pool=-1).SerializeToString())
            nothing = (ffi.NULL, ffi.NULL, 0)
            try:
                call(lib.TF_SessionRun, c_session, here, *nothing, *nothing, [alarm], 1, ffi.NULL)
            except errors.OpError:  # another thread has closed the session, which has the same effect
                pass

        def watched() -> None:
            try:
                interrupts.cancellers.append(trip)
                run()
            finally:
                interrupts.cancellers.remove(trip)

        interrupts.interruptible(watched)
