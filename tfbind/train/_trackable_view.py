"""TrackableView: what a checkpoint of an object would follow."""

from __future__ import annotations

from typing import Any

from tfbind._variables.variable import Variable
from tfbind.train import _trackable


def _checked(obj: Any) -> Any:
    if not (isinstance(obj, (Variable, *_trackable.CONTAINERS)) or _trackable.is_owner(obj)):
        raise TypeError(f"A checkpoint does not follow {obj!r}, which is no module, variable or container.")
    return obj


class TrackableView:
    """The objects that can be reached from `root`."""

    def __init__(self, root: Any) -> None:
        self.root = _checked(root)

    @classmethod
    def children(cls, obj: Any, save_type: str = "checkpoint", **kwargs: Any) -> dict[str, Any]:
        """The variables, modules and containers of those that `obj` holds, by name. Hints are ignored."""
        del kwargs
        if save_type not in ("checkpoint", "savedmodel"):
            raise ValueError(f"`save_type` must be 'checkpoint' or 'savedmodel', but is {save_type!r}.")
        return _trackable.children(_checked(obj))

    def descendants(self) -> list[Any]:
        """The root and all that it leads to, each once, breadth first."""
        graph = _trackable.ObjectGraph(self.root)
        slots = {slot for found in graph.slots.values() for *_, slot in found}
        return [obj for at, obj in enumerate(graph.objects) if at not in slots]
