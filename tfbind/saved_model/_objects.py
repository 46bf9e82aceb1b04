"""What stands for the objects of a saved model once it is loaded."""

from __future__ import annotations

import os
from typing import Any

from tfbind.train._trackable import Trackable
from tfbind.train._trackable_resources import ANONYMOUS_TABLES, Resource, TableState


class LoadedObject(Trackable):
    """An object with the variables, functions and objects that were saved as its attributes."""

    def __getattr__(self, name: str) -> Any:
        offered = [known for known in vars(self) if not known.startswith("_")]
        raise AttributeError(f"The loaded object has no attribute {name!r}. It has {offered}.")


class CallableObject(LoadedObject):
    """One whose `__call__` was saved."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__dict__["__call__"](*args, **kwargs)


class LoadedResource(Resource):
    """A table or another resource, whose three methods are attributes."""

    _checkpoint_states: dict[str, TableState]


class Unshared:
    """Edits nodes so that one load of a model shares no resource with another."""

    def __init__(self, anonymous: bool = False) -> None:
        self._suffix, self._anonymous = f"_load_{os.urandom(6).hex()}".encode(), anonymous

    def __call__(self, node: Any) -> None:
        if self._anonymous and node.op in ANONYMOUS_TABLES:
            node.op = ANONYMOUS_TABLES[node.op]
        elif "shared_name" in node.attr or "use_node_name_sharing" in node.attr:
            name = node.attr["shared_name"]
            if not name.s and "use_node_name_sharing" in node.attr and node.attr["use_node_name_sharing"].b:
                name.s = node.name.encode()
            name.s = name.s and name.s + self._suffix
