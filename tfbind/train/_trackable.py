"""The object graph: which objects a checkpoint or a SavedModel follows, and by what names.

Variables are its leaves. Lists, tuples and dicts have an edge per item. Modules, optimizers, generators
and `Trackable`s have one per attribute, unless a method `_checkpoint_edges` gives other names.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfbind._native import protos
from tfbind._values.operand import VariableWrapper, unwrapped
from tfbind._variables import deferred
from tfbind._variables.module import Module
from tfbind._variables.variable import Variable

GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
VALUE = "VARIABLE_VALUE"
CONTAINERS = (list, tuple, dict)
# Classes that are followed by their attributes. One whose module is not loaded has no instances.
_OWNERS = {"tfbind.optimizers._optimizer": "Optimizer", "tfbind.random._generator": "Generator"}


class Trackable:
    """An object whose attributes are followed."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if deferred.waiting:
            deferred.look_again(self)


def is_owner(value: Any) -> bool:
    """Whether `value` has edges and is not a container."""
    if isinstance(value, (Module, Trackable)) or hasattr(type(value), "_checkpoint_edges"):
        return True
    return any(isinstance(value, getattr(sys.modules.get(at), name, ())) for at, name in _OWNERS.items())


def announces(owner: Any) -> bool:
    """Whether an owner gets its edges only through a `__setattr__` that tells the restores that wait."""
    if hasattr(type(owner), "_checkpoint_edges"):
        return isinstance(owner, Trackable) and getattr(owner, "_root", owner) is None  # a plain Checkpoint
    return isinstance(owner, (Module, Trackable))


def _held(value: Any) -> Mapping[Any, Any]:
    if hasattr(type(value), "_checkpoint_edges"):
        return value._checkpoint_edges()
    if isinstance(value, dict):
        return value
    if isinstance(value, (list, tuple)):
        return dict(zip(getattr(value, "_fields", ()), value)) | {str(at): x for at, x in enumerate(value)}
    return vars(value) if is_owner(value) else {}


def edges(value: Any) -> Mapping[Any, Any]:
    """What `value` holds, by name, whether or not it is followed."""
    return {name: unwrapped(child) for name, child in list(_held(value).items())}


def is_followed(value: Any, leaves: tuple[type, ...] = (Variable,)) -> bool:
    """Whether `value` is one of `leaves` or an owner, or is a container with one of those inside."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if not isinstance(value, CONTAINERS):
            if type(value) not in (int, float, str) and (
                isinstance(value, (*leaves, VariableWrapper)) or is_owner(value)
            ):
                return True
        elif id(value) not in seen:
            seen.add(id(value))
            pending += value.values() if isinstance(value, dict) else value
    return False


def children(value: Any) -> dict[Any, Any]:
    """The edges that a checkpoint follows."""
    return {name: child for name, child in edges(value).items() if is_followed(child)}


def identity(value: Any) -> Any:
    """What is equal for two references to one node. Several objects may stand for one variable."""
    return ("variable", value._serial) if isinstance(value, Variable) else id(value)


def states_of(value: Any) -> Mapping[str, Any]:
    """State other than variables, by kind: `read()` gives tensors by their keys' endings, for `write`."""
    return getattr(value, "_checkpoint_states", {})


def slots_of(value: Any) -> Mapping[str, Mapping[int, Variable]]:
    """The slots of a v1 optimizer, by name and then by the serial number of their variable."""
    return value._slots if hasattr(type(value), "get_slot_names") else {}


def _escaped(name: str) -> str:
    return name.replace(".", "..").replace("/", ".S")


class ObjectGraph:
    """All that can be reached from a root, numbered breadth first, each with the shortest path to it."""

    def __init__(self, root: Any, children_of: Callable[[Any], Mapping[Any, Any]] = children) -> None:
        self.objects: list[Any] = []
        self.paths: list[str] = []
        self.edges: list[dict[str, int]] = []
        self.slots: dict[int, list[tuple[int, str, int]]] = {}  # by optimizer: variable, name, slot
        self._numbers: dict[Any, int] = {}
        self.add(root, "")
        for at, value in enumerate(self.objects):  # which grows
            for name, child in children_of(value).items():
                if not isinstance(name, str):
                    raise ValueError(
                        f"The dict at {self.paths[at]!r} cannot be saved: it holds variables or modules "
                        f"under the key {name!r}, and such keys must be strings."
                    )
                self.edges[at][name] = self.add(child, f"{self.paths[at]}{'/' * bool(at)}{_escaped(name)}")
        for at, value in enumerate(self.objects[:]):
            for name, slots in sorted(slots_of(value).items()):
                for serial, slot in slots.items():
                    if (of := self._numbers.get(("variable", serial))) is not None:
                        path = f"{self.paths[of]}/.OPTIMIZER_SLOT/{self.paths[at]}/{_escaped(name)}"
                        self.slots.setdefault(at, []).append((of, name, self.add(slot, path)))

    def add(self, value: Any, path: str) -> int:
        """The number of a node, which is added without edges if it is new."""
        number = self._numbers.setdefault(identity(value), len(self.objects))
        if number == len(self.objects):
            self.objects.append(value)
            self.paths.append(path)
            self.edges.append({})
        return number

    def variables(self) -> Iterator[tuple[str, Variable]]:
        """Each variable with its path."""
        return ((path, x) for path, x in zip(self.paths, self.objects) if isinstance(x, Variable))

    def key(self, at: int, attribute: str = VALUE) -> str:
        """The name in a checkpoint of a node's value."""
        return f"{self.paths[at]}/.ATTRIBUTES/{_escaped(attribute)}"

    def link(self, at: int, node: Any) -> None:
        """Write a node's edges and slots into its TrackableObject or SavedObject."""
        for name, child in self.edges[at].items():
            node.children.add(node_id=child, local_name=name)
        for of, name, slot in self.slots.get(at, ()):
            node.slot_variables.add(original_variable_node_id=of, slot_name=name, slot_variable_node_id=slot)

    def contents(self) -> dict[str, Any]:
        """What a checkpoint holds, by key: variables, tensors of other state, and the graph as bytes."""
        proto, found = protos.TrackableObjectGraph(), {}
        for at, value in enumerate(self.objects):
            self.link(at, node := proto.nodes.add())
            if isinstance(value, Variable):
                name = value._name.removesuffix(":0")
                node.attributes.add(name=VALUE, full_name=name, checkpoint_key=self.key(at))
                found[self.key(at)] = value
            for name, state in states_of(value).items():
                node.attributes.add(name=name, checkpoint_key=self.key(at, name))
                found |= {self.key(at, name) + ending: tensor for ending, tensor in state.read().items()}
        valued = leading_to_values(proto.nodes)
        for at, node in enumerate(proto.nodes):
            node.has_checkpoint_values.value = at in valued
        return found | {GRAPH_KEY: proto.SerializeToString()}


def leading_to_values(nodes: Any) -> set[int]:
    """The numbers of the TrackableObjects that have a value or slots, or lead to one that has."""
    parents: dict[int, list[int]] = {}
    for at, node in enumerate(nodes):
        for child in node.children:
            parents.setdefault(child.node_id, []).append(at)
    stack = [at for at, node in enumerate(nodes) if node.attributes or node.slot_variables]
    found = set(stack)
    while stack:
        new = set(parents.get(stack.pop(), ())) - found
        found |= new
        stack += new
    return found
