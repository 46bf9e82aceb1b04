"""Matching a checkpoint's object graph with live objects: now, and as more of them are made."""

from __future__ import annotations

import collections
import threading
import weakref
from typing import Any

from google.protobuf.message import DecodeError

from tfbind._native import errors, protos
from tfbind._runtime.state import undistributed
from tfbind._values import ops
from tfbind._variables import deferred
from tfbind._variables.variable import Variable
from tfbind.train import _trackable
from tfbind.train._checkpoint_files import CheckpointReader, eagerly
from tfbind.train._trackable import CONTAINERS, GRAPH_KEY, VALUE, ObjectGraph

_lock = threading.RLock()


def check_fit(reader: CheckpointReader, key: str, name: str, dtype: Any, shape: Any) -> None:
    """Raise ValueError unless the tensor `key` can be the value of a variable of this dtype and shape."""
    found = reader._dtype(key), tuple(reader._shape(key))
    if found[0] is not dtype.base_dtype or not shape.is_compatible_with(found[1]):
        raise ValueError(
            f"The checkpoint {reader._prefix} does not fit: {key!r} is {found[0].name} of shape {found[1]}, "
            f"but the variable {name!r} is {dtype.base_dtype.name} of shape {shape}."
        )


def saved_nodes(reader: CheckpointReader) -> Any:
    """The TrackableObjects of a checkpoint."""
    try:
        nodes = protos.TrackableObjectGraph.FromString(reader.get_tensor(GRAPH_KEY)).nodes
    except (DecodeError, TypeError):
        nodes = ()
    if not nodes or any(not 0 <= x.node_id < len(nodes) for node in nodes for x in node.children):
        raise errors.DataLossError(None, None, f"The object graph of {reader._prefix} is corrupt.")
    return nodes


def _nodes_by_name(reader: CheckpointReader) -> Any:
    """For a checkpoint of `Saver`: a root with an edge for each name."""
    nodes = protos.TrackableObjectGraph(nodes=[{}]).nodes
    for name in reader._entries:
        nodes[0].children.add(node_id=len(nodes), local_name=name)
        nodes.add().attributes.add(name=VALUE, checkpoint_key=name)
    return nodes


class Restore:
    """One restore. It reads all values at once, since the files may be gone when their variables come.

    An owner is *open* while the checkpoint has an edge to a value that it, or a container of its, lacks.
    The restore waits for as long as an open owner lives, and keeps only the values that those lead to.
    """

    def __init__(self, reader: CheckpointReader, root: Any) -> None:
        self.reader = reader
        self.restored: set[Any] = set()  # the identities of the variables that have got values
        self.for_sessions: list[tuple[Variable, Any]] = []  # variables of a graph, with their values
        self.is_trivial = True  # whether nothing but the root and its counter has been matched
        self._matched: set[int] = set()
        self._serials: dict[int, int] = {}  # of the variables, by node
        self._open: dict[int, tuple[Any, int, set[Any]]] = {}  # by id: the owner, its node, what it lacks
        self._busy = False
        by_name = not reader.has_tensor(GRAPH_KEY)
        self._nodes = _nodes_by_name(reader) if by_name else saved_nodes(reader)
        valued = _trackable.leading_to_values(self._nodes)
        self._edges = [{x.local_name: x.node_id for x in node.children} for node in self._nodes]
        self._wanted = [{name: at for name, at in named.items() if at in valued} for named in self._edges]
        self.unused = {at: x.checkpoint_key for at, node in enumerate(self._nodes) for x in node.attributes}
        self._values: dict[str, Any] | None = None
        with _lock:
            deferred.look_again()
            if by_name:
                root = {x._name.removesuffix(":0"): x for _, x in ObjectGraph(root).variables()}
            self._advance([(root, 0)])
            self._supersede()
            if self._open:
                deferred.waiting.append(self)

    def look_again(self, owner: Any) -> None:
        """Go on from one open owner, or from all."""
        if owner is not None and id(owner) not in self._open:
            return
        with _lock:
            if not self._busy:
                entries = self._open.copy().items()
                chosen = [(ref(), at) for key, (ref, at, _) in entries if owner is None or key == id(owner)]
                try:
                    self._advance([(found, at) for found, at in chosen if found is not None])
                except ValueError:  # it does not fit, which is said once
                    self._open.clear()
                    self._let_go()
                    raise

    def _advance(self, starts: list[tuple[Any, int]]) -> None:
        self._busy = True
        try:
            pairs, lacking = self._match(starts)
            pairs |= self._match_slots(pairs, lacking)
            self._assign(pairs)
            self._matched.update(pairs)
            for owner, at, missing in lacking.values():
                if missing and not isinstance(owner, CONTAINERS):
                    self._open[id(owner)] = weakref.ref(owner, self._closer(id(owner))), at, missing
                else:
                    self._open.pop(id(owner), None)
            if not self._open or not self._matched.difference(pairs):
                self._let_go()
        finally:
            self._busy = False

    def _match(self, starts: list[tuple[Any, int]]) -> tuple[dict[int, Any], dict[int, Any]]:
        """The objects of nodes that had none, and what each owner that was passed still lacks."""
        pairs = {at: value for value, at in starts if at not in self._matched}
        lacking: dict[int, Any] = {id(value): (value, at, set()) for value, at in starts}
        queue = collections.deque((value, at, id(value)) for value, at in starts)
        seen = set()
        while queue:
            value, at, owner = queue.popleft()
            held = _trackable.edges(value)
            for name, child_at in self._edges[at].items():
                if child_at in self._matched or child_at in pairs:
                    continue
                child = held.get(name)
                if isinstance(child, CONTAINERS):  # it may be replaced or grow, so it is never settled
                    if child_at not in seen:
                        seen.add(child_at)
                        queue.append((child, child_at, owner))
                elif isinstance(child, Variable) or (child is not None and _trackable.is_owner(child)):
                    pairs[child_at] = child
                    self.is_trivial &= name == "save_counter"
                    if not isinstance(child, Variable):
                        lacking.setdefault(id(child), (child, child_at, set()))
                        queue.append((child, child_at, id(child)))
                elif name in self._wanted[at]:
                    lacking[owner][2].add((at, name))
        return pairs, lacking

    def _match_slots(self, pairs: dict[int, Any], lacking: dict[int, Any]) -> dict[int, Any]:
        serials = self._serials
        serials.update({at: value._serial for at, value in pairs.items() if isinstance(value, Variable)})
        found = {}
        for owner, at, missing in lacking.values():
            for saved in self._nodes[at].slot_variables:
                if saved.slot_variable_node_id not in self._matched:
                    slots = _trackable.slots_of(owner).get(saved.slot_name, {})
                    slot = slots.get(serials.get(saved.original_variable_node_id, -1))
                    if slot is None:
                        missing.add((at, saved.slot_name))
                    else:
                        found[saved.slot_variable_node_id] = slot
        return found

    def _keys(self, attribute: Any) -> list[str]:
        key = attribute.checkpoint_key
        return [key] if attribute.name == VALUE else [x for x in self.reader._entries if x.startswith(key)]

    def _assign(self, pairs: dict[int, Any]) -> None:
        """Check and read everything, and only then change anything."""
        variables, states = [], []
        for at, value in pairs.items():
            for attribute in self._nodes[at].attributes:
                key = attribute.checkpoint_key
                if attribute.name == VALUE and isinstance(value, Variable):
                    check_fit(self.reader, key, value._name, value.dtype, value.shape)
                    variables.append((at, value, key))
                elif attribute.name in (own := _trackable.states_of(value)):
                    states.append((at, own[attribute.name], attribute))
        if self._values is None:
            attributes = [x for node in self._nodes for x in node.attributes if x.name == VALUE]
            attributes += [attribute for _, _, attribute in states]
            self._values = self.reader._read([key for x in attributes for key in self._keys(x)])
        values = self._values
        with eagerly(), self.reader._named_in_errors():
            for at, state, attribute in states:
                if keys := [key for key in self._keys(attribute) if key in values]:
                    state.write({key.removeprefix(attribute.checkpoint_key): values.pop(key) for key in keys})
                    self.unused.pop(at, None)
            for at, variable, key in variables:
                if variable._graph is None:
                    with undistributed():
                        ops.AssignVariableOp(deferred.handle_of(variable), variable._written(values.pop(key)))
                    deferred.release(variable)  # only now, as other threads may use it at once
                else:
                    self.for_sessions.append((variable, values.pop(key)))
                self.restored.add(_trackable.identity(variable))
                self.unused.pop(at, None)

    def _closer(self, key: int) -> Any:
        this = weakref.ref(self)

        def close(_: Any) -> None:
            if (restore := this()) is not None:
                restore._open.pop(key, None)
                if not restore._busy:
                    restore._let_go()

        return close

    def _let_go(self) -> None:
        """Drop the values that no open owner leads to, and stop waiting if none is left."""
        stack = [at for _, at, _ in self._open.copy().values()]
        reached = set(stack)
        while stack:
            at = stack.pop()
            slots = (slot.slot_variable_node_id for slot in self._nodes[at].slot_variables)
            new = {*self._wanted[at].values(), *slots} - reached - self._matched
            reached |= new
            stack += new
        kept = {self.unused.get(at) for at in reached}
        self._values = {key: value for key, value in (self._values or {}).items() if key in kept}
        if not self._open and self in deferred.waiting:
            deferred.waiting.remove(self)

    def _supersede(self) -> None:
        """End the waiting of older restores for what this one waits for too."""
        for older in deferred.waiting[:]:
            for key, (_, _, missing) in self._open.copy().items():
                entry = older._open.get(key)
                if entry and {name for _, name in entry[2]} <= {name for _, name in missing}:
                    older._open.pop(key, None)
            older._let_go()
