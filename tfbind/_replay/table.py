"""Counting how often the same kind of work comes back."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any


class Sightings(dict[Hashable, Any]):
    """A bounded table of the kinds of work seen so far. The oldest is forgotten first."""

    def __init__(self, size: int) -> None:
        self._size = size

    def add(self, signature: Hashable, entry: Any) -> Any:
        """Note a new kind, and return its entry."""
        for oldest in list(self)[: max(0, len(self) + (signature not in self) - self._size)]:
            self.pop(oldest, None)
        self[signature] = entry
        return entry
