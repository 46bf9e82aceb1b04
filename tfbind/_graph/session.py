"""Session: runs parts of a graph, and holds the state of its variables."""

from __future__ import annotations

import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tfbind._dispatch import costs
from tfbind._graph.default import get_default_graph
from tfbind._graph.default_session import sessions
from tfbind._graph.failures import blame_named_node
from tfbind._graph.feeds import Fetches, checked_array, checked_feeds
from tfbind._graph.graph import HIDDEN, Graph
from tfbind._graph.native_function import steps_to
from tfbind._graph.session_interrupts import Tripwires
from tfbind._native import errors, protos
from tfbind._native.bases import Scope
from tfbind._native.handles import buffer_bytes, call, new_buffer, own
from tfbind._native.library import ffi, lib
from tfbind._runtime import context, switches
from tfbind._runtime.blocks import Block, block
from tfbind._runtime.capacity import check_config
from tfbind._runtime.state import ThreadState, local
from tfbind._values import host
from tfbind._values.tensor import from_array, wrap


class DeviceAttributes(NamedTuple):
    """One device of a session."""

    name: str
    device_type: str
    memory_limit_bytes: int


def _delete(c_session: Any, exiting: Any = sys.is_finalizing) -> None:
    # At exit the module's names may be gone, and a forked child would wait for threads that it lacks.
    if not exiting() and not context.is_forked():
        call(lib.TF_DeleteSession, c_session)


def _serialized(proto: Any, kind: str, role: str) -> bytes:
    if not protos.is_a(proto, kind):
        raise TypeError(f"`{role}` must be a {kind} proto, but is a {type(proto).__name__}.")
    return proto.SerializeToString()


def _without_pool(options: Any, roots: list[Any], feeds: Any) -> Any:
    """RunOptions that keep a run on the calling thread, as a forked child needs."""
    steps = steps_to(roots, [key.tensor for key in feeds])
    steps += [x for function in roots[0].graph._functions.values() for x in function.steps]
    for op_type in {step.op.type for step in steps}:
        if costs.waits(op_type) or op_type.startswith("TfbindPyFunc"):
            raise context.fork_error(op_type)
    given = b"" if options is None else _serialized(options, "RunOptions", "options")
    return protos.RunOptions.FromString(
        given + protos.RunOptions(inter_op_thread_pool=-1).SerializeToString()
    )


_INVOLUTIONS = frozenset({"Neg", "Conj", "Reciprocal", "Invert", "LogicalNot"})
_copy_numbers = itertools.count()


def _fetched(tensor: Any) -> Any:
    """The native output to fetch for a tensor.

    The graph optimizer cancels `-reshape(-x)` by dropping both signs, but never drops a node that is fetched,
    which leaves one. So an op that undoes itself is fetched through a hidden copy.
    """
    op = tensor.op
    if op.type not in _INVOLUTIONS:
        return tensor._c_output
    if "_fetched_copy" not in vars(op):
        made = lib.TF_NewOperation(
            op.graph._c_graph, b"Identity", f"{HIDDEN}copy_{next(_copy_numbers)}".encode()
        )
        lib.TF_AddInput(made, (op._c_op, 0))
        op._fetched_copy = call(lib.TF_FinishOperation, made)
    return op._fetched_copy, 0


def session_options(target: str | bytes = "", config: Any = None) -> Any:
    """Owned TF_SessionOptions, for a session that is about to be made."""
    context.refuse_after_fork("A session")
    if not isinstance(target, (str, bytes)):
        raise TypeError(f"`target` must be a string, but got {target!r}. Pass a graph as `graph=`.")
    if config is None:
        config = protos.ConfigProto()
        config.CopyFrom(context.config)
        config.allow_soft_placement = context.config.allow_soft_placement and ThreadState.graph is None
    data = _serialized(config, "ConfigProto", "config")
    check_config(config)
    options = own(lib.TF_NewSessionOptions(), lib.TF_DeleteSessionOptions)
    lib.TF_SetTarget(options, target.encode() if isinstance(target, str) else target)
    call(lib.TF_SetConfig, options, data, len(data))
    context.note_threads(config)
    return options


class Session(Scope):
    """Runs `graph`, or else the default graph. As a scope it is the default session, and then closes.

    Args:
        target: Empty, for this process.
        graph: The graph to run.
        config: A `ConfigProto` with its threads and devices.

    Example:
        >>> with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        ...     print(session.run(tf.constant(2) + 3))
        5
    """

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"`graph` must be a Graph, but is a {type(graph).__name__}.")
        self._graph = get_default_graph() if graph is None else graph
        self._target = target
        self._entered: list[Block[Session] | None] = []  # None for an entry that was refused
        options = session_options(target, config)
        self._c_session = own(call(lib.TF_NewSession, self._graph._c_graph, options), _delete)

    @property
    def graph(self) -> Graph:
        """The graph that this session runs."""
        return self._graph

    @property
    def graph_def(self) -> Any:
        """The GraphDef of the graph."""
        return self._graph.as_graph_def()

    @property
    def sess_str(self) -> str:
        """The target that the session was made with."""
        return self._target

    def _open(self) -> Any:
        """The TF_Session. Holding it keeps it alive, should another thread close the session."""
        c_session = self._c_session
        if c_session is None:
            raise RuntimeError("This session has been closed.")
        context.refuse_functions_after_fork("A session")
        return c_session

    def run(self, fetches: Any, feed_dict: Any = None, options: Any = None, run_metadata: Any = None) -> Any:
        """Compute `fetches`: tensors, variables, operations or their names, in any nest.

        `feed_dict` gives values to tensors, usually placeholders. The result has the structure of
        `fetches`, with NumPy values for tensors and None for operations.
        """
        c_session = self._open()
        if not self._graph._operations:
            raise RuntimeError("The session's graph is empty. Add ops to it, with eager execution disabled.")
        values = checked_feeds(self._graph, feed_dict)
        wanted = Fetches(self._graph, fetches)
        keys = [key for key in wanted.keys if key not in values]
        if keys or wanted.targets:
            run: Any = functools.partial(self._run, c_session, values, keys, wanted.targets)
            for observer in switches.observers:
                run = observer.around_session(self._graph, (*keys, *wanted.targets), run)
            arrays = run(options, run_metadata)
            values.update(zip(keys, arrays))
        return wanted.results(values)

    def _assign(self, assignment: Any, source: Any, value: Any) -> None:
        """Run one op on a value for its input, even if other ops were built around that input's value."""
        self._run(self._open(), {source._key: checked_array(source, value)}, [], [assignment], None, None)

    def _run(
        self,
        c_session: Any,
        feeds: dict[Any, np.ndarray],
        keys: list[Any],
        targets: Any,
        options: Any,
        metadata: Any,
    ) -> list[np.ndarray]:
        fed = [from_array(array, key.layout.dtype) for key, array in feeds.items()]
        inputs = [host.resolve(tensor._key) for tensor in fed]
        outputs = ffi.new("TF_Tensor*[]", len(keys))
        report = ffi.NULL if metadata is None else new_buffer()
        graph = self._graph
        graph._seen_by_sessions = len(graph._operations)
        wires = graph._tripwires = graph._tripwires or Tripwires(graph)
        if context.is_forked():
            options = _without_pool(options, [*(key.tensor.op for key in keys), *targets], feeds)
        added = wires.targets(keys, targets, feeds) if metadata is None and not context.is_forked() else []
        c_targets = [op._c_op for op in targets] + added
        arguments = (
            lib.TF_SessionRun,
            c_session,
            ffi.NULL if options is None else new_buffer(_serialized(options, "RunOptions", "options")),
            *([key.tensor._c_output for key in feeds], inputs, len(inputs)),
            *([_fetched(key.tensor) for key in keys], outputs, len(keys)),
            *(c_targets, len(c_targets), report),
        )
        try:
            lib.tfb_work_for_us(True)
            if added:
                wires.watch(c_session, lambda: call(*arguments))
            else:
                call(*arguments)
            if metadata is not None:
                metadata.ParseFromString(buffer_bytes(report))
            # Copies, because a fetched ref variable is the variable's own memory.
            fetched = [wrap(host.adopt_native(output)) for output in outputs]
            return [host.to_array(tensor._key) for tensor in fetched]
        except errors.OpError as error:
            blame_named_node(error, graph.get_operations())
            raise
        finally:
            lib.tfb_work_for_us(False)
            for output in outputs:
                lib.TF_DeleteTensor(output)

    def make_callable(
        self, fetches: Any, feed_list: Any = None, accept_options: bool = False
    ) -> Callable[..., Any]:
        """A function that runs `fetches`, with one argument for each tensor of `feed_list`."""
        if not isinstance(feed_list, (list, tuple, type(None))):
            raise TypeError(f"`feed_list` must be a list or a tuple, but got {feed_list!r}.")
        targets = list(feed_list or ())
        Fetches(self._graph, fetches)

        def run(*values: Any, **options: Any) -> Any:
            if len(values) != len(targets) or (options and not accept_options):
                raise TypeError(f"This callable takes {len(targets)} values, and options only if made to.")
            return self.run(fetches, dict(zip(targets, values)), **options)

        return run

    def list_devices(self) -> list[DeviceAttributes]:
        """The devices on which this session can place ops."""
        found = own(call(lib.TF_SessionListDevices, self._open()), lib.TF_DeleteDeviceList)
        return [
            DeviceAttributes(
                ffi.string(call(lib.TF_DeviceListName, found, at)).decode(),
                ffi.string(call(lib.TF_DeviceListType, found, at)).decode(),
                call(lib.TF_DeviceListMemoryBytes, found, at),
            )
            for at in range(lib.TF_DeviceListCount(found))
        ]

    def close(self) -> None:
        """Cancel what is running, and free the variables and other resources."""
        c_session, self._c_session = self._c_session, None
        if c_session is not None and not context.is_forked():
            call(lib.TF_CloseSession, c_session)

    @block
    def as_default(self) -> Iterator[Session]:
        """A scope in which `tensor.eval()` and `operation.run()` use this session. It does not close it."""
        entered, token = sessions.entered, object()
        try:
            entered[token] = self
            yield self
        finally:
            entered.pop(token, None)

    @block
    def _until_closed(self) -> Iterator[Session]:
        try:
            with self._graph.as_default(), self.as_default():
                yield self
        finally:
            self.close()

    def _enter(self) -> Session:
        self._entered.append(None if self._entered else self._until_closed())
        if (entered := self._entered[-1]) is None:
            raise RuntimeError("This session has been entered already. Use `with session.as_default()`.")
        return entered.__enter__()

    def _leave(self) -> None:
        if not self._entered:
            self.close()
        elif (entered := self._entered[-1]) is not None:
            entered.__exit__()
        del self._entered[-1:]


class InteractiveSession(Session):
    """A session that is the default from when it is made until it is closed, as is a `graph` given to it."""

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        sessions.entered[self] = self
        self._graph_scope = None if graph is None else graph.as_default()
        if self._graph_scope is not None:
            self._graph_scope.__enter__()

    def close(self) -> None:
        """Close the session, which stops being the default."""
        if self._c_session is not None:
            sessions.entered.pop(self, None)
            if self._graph_scope is not None and local.graph is self._graph:
                self._graph_scope.__exit__(None, None, None)
        super().close()


def get_default_session() -> Session | None:
    """The innermost session that this thread has entered, or None."""
    return sessions.default
