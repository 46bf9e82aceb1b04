"""Work on a list of tensors that keeps coming back with the same shapes, such as an update, as one call."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfbind._dispatch.gate import key_of
from tfbind._replay.recording import REPEATS, Batch, are_small
from tfbind._replay.table import Sightings
from tfbind._values import nest
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.layout import layout_number
from tfbind._values.tensor import only_eager


class Repeats:
    """The kinds of one piece of work that have been seen, each with its count or its batch."""

    def __init__(self, name: str) -> None:
        self._name, self._seen = name, Sightings(8)

    def __reduce__(self) -> tuple[Any, ...]:
        return Repeats, (self._name,)  # a copy of an optimizer has other variables

    def run(
        self,
        work: Callable[[list[Any]], list[Any]],
        items: Sequence[Any],
        settings: Hashable,
        allowed: Callable[[], bool] = lambda: True,
    ) -> list[Any] | None:
        """`work(items)` in one call, or None if it has not been seen often enough. Ask `may_batch` first.

        The items are tensors and IndexedSlices. `settings` is all else that decides which ops `work` runs.
        """
        kinds, tensors = tuple(map(type, items)), items
        if IndexedSlices in kinds:
            tensors = [
                x
                for item in items
                for x in (item._as_components() if type(item) is IndexedSlices else (item,))
            ]
        try:
            keys = list(map(key_of, tensors))
            layouts = tuple(map(layout_number, keys))
            signature = kinds, layouts, settings
            found = self._seen.get(signature, 0)
        except (AttributeError, TypeError):  # an item that is no tensor, or a setting that cannot be hashed
            return None
        if type(found) is Batch:
            return found(keys, tensors)
        if 0 in layouts or found > REPEATS or not only_eager(map(type, tensors)):
            return None
        self._seen.add(signature, found + 1)
        if found == REPEATS and are_small(tensors) and allowed():

            def traced(stand_ins: list[Any]) -> list[Any]:
                return work(nest.pack_sequence_as(list(items), stand_ins, expand_composites=True))

            with contextlib.suppress(Exception):  # work that needs a value, or that fails, goes on op by op
                self._seen[signature] = Batch(self._name, traced, tensors)
        return None
