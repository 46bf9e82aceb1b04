"""Matching a checkpoint's object graph with live objects: now, and as more of them are made."""

from __future__ import annotations

import collections
import weakref
from typing import Any

from google.protobuf.message import DecodeError

from tfbind._native import errors, protos
from tfbind._runtime.locks import Lock
from tfbind._runtime.state import undistributed
from tfbind._values import ops
from tfbind._variables import deferred
from tfbind._variables.variable import Variable
from tfbind.train import _trackable
from tfbind.train._checkpoint_files import CheckpointReader, eagerly
from tfbind.train._trackable import CONTAINERS, GRAPH_KEY, VALUE, ObjectGraph

_lock = Lock()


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
    for name in reader._names:
        nodes[0].children.add(node_id=len(nodes), local_name=name)
        nodes.add().attributes.add(name=VALUE, checkpoint_key=name)
    return nodes


def _variables_by_name(owner: Any) -> dict[str, Variable]:
    return {x._name.removesuffix(":0"): x for _, x in ObjectGraph(owner).variables()}


class Restore:
    """One restore. It reads a value when its variable is there, from files that it keeps open until then.

    An owner is *open* while the checkpoint has an edge to a value that it, or a container of its, lacks.
    The restore waits for as long as an open owner lives.
    """

    def __init__(self, reader: CheckpointReader, root: Any) -> None:
        self.prefix = reader._prefix
        self.restored: set[Any] = set()  # the identities of the variables that have got values
        self.for_sessions: list[tuple[Variable, Any]] = []  # variables of a graph, with their values
        self.is_trivial = True  # whether nothing but the root and its counter has been matched
        self._reader: Any = reader  # None once it has stopped waiting
        self._matched: set[int] = set()
        self._serials: dict[int, int] = {}  # of the variables, by node
        self._open: dict[int, tuple[Any, int, set[Any]]] = {}  # by id: the owner, its node, what it lacks
        self._unannounced: set[int] = set()  # the open owners that may get what they lack without saying so
        self._busy = False
        self._by_name = not reader.has_tensor(GRAPH_KEY)
        self._nodes = _nodes_by_name(reader) if self._by_name else saved_nodes(reader)
        valued = _trackable.leading_to_values(self._nodes)
        self._edges = [{x.local_name: x.node_id for x in node.children} for node in self._nodes]
        self._wanted = [{name: at for name, at in named.items() if at in valued} for named in self._edges]
        self.unused = {at: x.checkpoint_key for at, node in enumerate(self._nodes) for x in node.attributes}
        _lock.run(self._begin, root)

    def _begin(self, root: Any) -> None:
        deferred.look_again()
        # What a Checkpoint holds often outlives it, and names do not say below which owner they belong.
        held = [getattr(root, "_root", None), *_trackable.edges(root).values()] if self._by_name else []
        self._advance([(owner, 0) for owner in (root, *filter(_trackable.is_owner, held))], is_late=False)
        self._supersede()
        if (reader := self._reader) is not None:
            reader._pin()
            deferred.start(self)

    def awaits(self, variable: Variable) -> bool:
        """Whether the variable could get a value if it turned up."""
        if self._by_name:
            return self._edges[0].get(variable._name.removesuffix(":0")) in self.unused
        return ("variable", variable._serial) not in self.restored

    def look_again(self, owner: Any = None) -> None:
        """Go on from one open owner, or from all."""
        if owner is None or (id(owner) in self._open and not self._by_name):
            _lock.run(self._look, list(self._open) if owner is None else [id(owner)])

    def look_where_unannounced(self) -> None:
        """Go on from the owners that would not have called `look_again` themselves."""
        if self._unannounced:
            _lock.run(self._look, list(self._unannounced))

    def _look(self, keys: list[int]) -> None:
        if self._busy or self._reader is None:
            return
        entries = [(entry[0](), entry[1]) for entry in map(self._open.get, keys) if entry]
        try:
            self._advance([(owner, at) for owner, at in entries if owner is not None], is_late=True)
        except (ValueError, errors.OpError):  # which is said once, and ends the restore
            self._close(*list(self._open))
            raise

    def _advance(self, starts: list[tuple[Any, int]], is_late: bool) -> None:
        self._busy = True
        try:
            pairs, lacking = self._match(starts)
            pairs |= self._match_slots(pairs, lacking)
            if pairs:
                self._assign(pairs, is_late)
            self._matched.update(pairs)
            for key, (owner, at, missing) in lacking.items():
                if missing:
                    self._open[key] = weakref.ref(owner, self._closer(key)), at, missing
                    is_direct = all(name in self._edges[at] and of == at for of, name in missing)
                    if self._by_name or not (is_direct and _trackable.announces(owner)):
                        self._unannounced.add(key)
                    else:
                        self._unannounced.discard(key)
        finally:
            self._busy = False
        self._close(*(key for key, (_, _, missing) in lacking.items() if not missing))

    def _match(self, starts: list[tuple[Any, int]]) -> tuple[dict[int, Any], dict[int, Any]]:
        """The objects of nodes that had none, and what each owner that was passed still lacks."""
        pairs = {at: value for value, at in starts if at not in self._matched}
        lacking: dict[int, Any] = {id(value): (value, at, set()) for value, at in starts}
        queue = collections.deque((value, at, id(value)) for value, at in starts)
        seen = set()
        while queue:
            value, at, owner = queue.popleft()
            held = _variables_by_name(value) if self._by_name else _trackable.edges(value)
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

    def _assign(self, pairs: dict[int, Any], is_late: bool) -> None:
        """Check and read everything, and only then change anything."""
        reader, variables, states = self._reader, [], []
        for at, value in pairs.items():
            for attribute in self._nodes[at].attributes:
                key = attribute.checkpoint_key
                if attribute.name == VALUE and isinstance(value, Variable):
                    if _trackable.identity(value) in self.restored:  # it has been put in a second place
                        continue
                    check_fit(reader, key, value._name, value.dtype, value.shape)
                    if is_late and deferred.uses_of(value) >= deferred.MOST_USES:
                        raise ValueError(
                            f"The variable {value._name!r} has long been in use, and only now has the place "
                            f"of {key!r} in the checkpoint {self.prefix}. It keeps its value, and the "
                            "restore has ended. Restore again to overwrite it."
                        )
                    variables.append((at, value, key))
                elif attribute.name in (own := _trackable.states_of(value)):
                    keys = {x.removeprefix(key): x for x in reader._names if x.startswith(key)}
                    states += [(at, own[attribute.name], keys)] * bool(keys)
        wanted = [key for _, _, key in variables] + [key for _, _, keys in states for key in keys.values()]
        values = reader._read(wanted)
        with eagerly(), undistributed(), reader._for_ops():
            for at, state, keys in states:
                state.write({ending: values[key] for ending, key in keys.items()})
                self.unused.pop(at, None)
            for at, variable, key in variables:
                if variable._graph is None:
                    ops.AssignVariableOp(deferred.handle_of(variable), variable._written(values.pop(key)))
                else:
                    self.for_sessions.append((variable, values.pop(key)))
                self.restored.add(_trackable.identity(variable))  # only now may other threads use it at once
                self.unused.pop(at, None)

    def _closer(self, key: int) -> Any:
        this = weakref.ref(self)
        return lambda _: restore._close(key) if (restore := this()) else None

    def _close(self, *keys: int) -> None:
        """Wait no more for these owners, and let go of the files if none is left."""
        for key in keys:
            self._open.pop(key, None)
            self._unannounced.discard(key)
        if not self._busy and not (self._open and self.unused):
            self._open.clear()
            self._reader = None
            deferred.stop(self)

    def _supersede(self) -> None:
        """End the waiting of older restores for what this one waits for too."""
        for older in deferred.waiting[:]:
            for key, (_, _, missing) in self._open.copy().items():
                entry = older._open.get(key)
                if entry and {name for _, name in entry[2]} <= {name for _, name in missing}:
                    older._close(key)
