"""Noticing work that keeps coming back, and running it as a recording."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfbind._dispatch.gate import layouts
from tfbind._replay.recording import Recording
from tfbind._runtime import switches
from tfbind._runtime.state import local
from tfbind._values import nest
from tfbind._values.indexed_slices import IndexedSlices

REPEATS = 16  # making a function costs about what this many runs of it save


class Entry:
    """One kind of work. `made` is what does it in one call, once it has come often enough."""

    def __init__(self) -> None:
        self.made: Any = None
        self.first: Any = None  # for its user: something of the first run that is counted
        self._patience = REPEATS
        self._wait: float = REPEATS

    def count(self, record: Callable[[], Any]) -> None:
        """Count a run on the ordinary route. When it is due, `record()` gets its one try."""
        self._wait -= 1
        if self._wait <= 0:
            self._wait = math.inf
            try:
                self.made = record()
            except Exception:  # it needs a value, or has an error that the ordinary route will raise in full
                return

    def start_over(self) -> None:
        """Drop the recording, because a value that was built into it has changed, and wait longer."""
        self._patience *= 4
        self.made, self.first, self._wait = None, None, self._patience


class Repeats:
    """The latest kinds of one piece of work, by their keys. Ask `may_replay` before using it."""

    def __init__(self, name: str, room: int = 8) -> None:
        self.name, self._room = name, room
        self._entries: dict[Hashable, Entry] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Repeats, (self.name, self._room)  # a copy of an optimizer has other variables

    def entry(self, *key: Hashable) -> Entry:
        """The entry for this key on the thread's device. The oldest makes room for a new one."""
        key += (local.device, switches.generation)
        entries = self._entries
        found = entries.get(key)
        if found is None:
            for oldest in list(entries)[: max(0, len(entries) + 1 - self._room)]:
                entries.pop(oldest, None)
            found = entries[key] = Entry()
        return found

    def run(
        self, work: Callable[[Sequence[Any]], list[Any]], items: Sequence[Any], key: Hashable
    ) -> list[Any]:
        """`work(items)`, for tensors and IndexedSlices. `key` holds all else that decides which ops it runs.

        With None for a key, or with other items, the work takes the ordinary route.
        """
        tensors, kinds = items, layouts(items)
        if kinds is None and IndexedSlices in map(type, items):
            parts = [item._as_components() if type(item) is IndexedSlices else (item,) for item in items]
            tensors = [tensor for part in parts for tensor in part]
            kinds = (numbers := layouts(tensors)) and (*numbers, 0, *map(len, parts))
        if kinds is None or key is None:
            return work(items)
        entry = self.entry(kinds, key)
        if entry.made is not None:
            return entry.made(tensors)
        results = work(items)  # first, so that what it makes once, such as slots, is there

        def traced(stand_ins: list[Any]) -> list[Any]:
            return work(nest.pack_sequence_as(list(items), stand_ins, expand_composites=True))

        entry.count(lambda: Recording(self.name, traced, tensors))
        return results
