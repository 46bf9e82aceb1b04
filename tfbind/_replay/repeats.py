"""Noticing work that keeps coming back often enough to repay making something for it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any

from tfbind._runtime import switches
from tfbind._runtime.state import local

REPEATS = 16  # making a function of small work costs about what this many runs of it save
# Large work is compiled. What has come a few times mostly goes on, but each further shape of the same work
# must come more often, up to the count that repays a compilation by itself.
LARGE_REPEATS, _MOST_REPEATS = 4, 1024
LARGE = 1 << 20  # elements


class Entry:
    """One kind of work. `made` is what does it faster, once it has come often enough."""

    def __init__(self, patience: int = 1) -> None:
        self.made: Any = None
        self.first: Any = None  # for its user: something of the first run that is counted
        self.runs: float = 0
        self.patience = patience

    def start_over(self) -> None:
        """Drop what was made, because a value that is built into it has changed, and wait longer."""
        self.made, self.first, self.runs, self.patience = None, None, 0, self.patience * 4


class Repeats:
    """The latest kinds of one piece of work, by key. So many `shapes` of large work are compiled soon."""

    def __init__(self, name: str, room: int = 8, shapes: int = 2) -> None:
        self.name, self._room, self._shapes = name, room, shapes
        self._entries: dict[Hashable, Entry] = {}
        self._compiled: Counter[Hashable] = Counter()

    def __reduce__(self) -> tuple[Any, ...]:
        return Repeats, (self.name,)

    def entry(self, *key: Hashable) -> Entry:
        """The entry for this key on the thread's device. The oldest makes room for a new one."""
        key += (local.device, switches.generation)
        entries = self._entries
        found = entries.get(key)
        if found is None:
            for oldest in list(entries)[: max(0, len(entries) + 1 - self._room)]:
                entries.pop(oldest, None)
            found = entries[key] = Entry()
            if switches.observers:
                switches.missed(self.name, "its shapes, ops or settings were new. Keep them the same")
        return found

    def count(
        self, entry: Entry, make: Callable[[bool], Any], is_large: Callable[[], bool], family: Hashable = None
    ) -> None:
        """Count a run on the ordinary route. When it is due, `make(whether to fuse)` gets its one try.

        `family` is what all shapes of the same work share.
        """
        entry.runs += 1
        if entry.runs < min(REPEATS, LARGE_REPEATS) * entry.patience:
            return
        fuse = not switches.determinism and is_large()  # or a step's bits would change along the way
        beyond = max(0, self._compiled[family] + 1 - self._shapes)
        if entry.runs < (min(LARGE_REPEATS * 4**beyond, _MOST_REPEATS) if fuse else REPEATS) * entry.patience:
            return
        entry.runs = -math.inf
        if fuse:
            self._compiled[family] += 1
        try:
            entry.made = make(fuse)
        except Exception:  # it needs a value, or the ordinary route will raise it in full
            switches.missed(
                self.name, "it needs the value of a tensor, or has an op that must run alone", REPEATS
            )
