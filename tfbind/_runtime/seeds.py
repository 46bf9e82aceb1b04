"""The process's seeds, and those of the random ops in graphs."""

from __future__ import annotations

import collections
import random
from typing import Any, NamedTuple

LIMIT = 2**31 - 1
_DEFAULT_GLOBAL_SEED = 87654321

# `random.set_seed` writes these two, and the graph of a function starts from the first.
global_seed: int | None = None
restarts = 0
# In a cluster, a `random.Random` that is the same on every worker. It seeds datasets that have no seed.
shared: Any = None


def pair(first: int | None, second: int) -> tuple[int, int]:
    """The `seed` and `seed2` of a kernel, for a global seed and an op's."""
    found = (_DEFAULT_GLOBAL_SEED if first is None else first) % LIMIT, second % LIMIT
    return (0, LIMIT) if found == (0, 0) else found  # to a kernel, two zeros mean unseeded


class Stream(NamedTuple):
    """Where the second seed of an op comes from. Its first is the global one, whatever that is by then."""

    number: int
    is_given: bool  # by the user, as the op's seed; else it counts the graph's ops, as in TensorFlow


class Streams:
    """The random ops of one graph with its branches, loops and inner functions.

    Each of those counts its ops from 0, so a number may come again. Only its first use keeps it, and none
    does with a `salt`, which tells a second copy of a graph from the first.
    """

    def __init__(self, salt: int = 0) -> None:
        self._salt, self._uses = salt, collections.Counter[int]()
        self.is_baked = False  # whether the global seed has gone into the graph in another way than a Stream

    def claim(self, stream: Stream) -> Stream:
        """The stream for one more op."""
        if stream.is_given:
            return stream
        turn = self._uses[stream.number]
        self._uses[stream.number] += 1
        if not (turn or self._salt):
            return stream
        return Stream(random.Random(f"{stream.number} {turn} {self._salt}").randrange(LIMIT), False)


def attrs_in(graph: Any, stream: Stream) -> dict[str, Any]:
    """The seeds for a new op of `graph`, as attrs. Unless the graph has set its own seed, the stream too."""
    stream = graph._streams.claim(stream)
    first, second = (
        pair(graph.seed, stream.number) if stream.is_given or graph.seed is not None else (None, None)
    )
    return {"seed": first, "seed2": second, "_stream": stream if graph._follows_global_seed else None}


class Salts:
    """Numbers the copies of one function in the order in which they first run under a seed."""

    def __init__(self) -> None:
        self._restarts, self._count = restarts, 0

    def next(self) -> int:
        """0 for the first since `set_seed`, which so has TensorFlow's numbers."""
        if self._restarts != restarts:
            self._restarts, self._count = restarts, 0
        self._count += 1
        return self._count - 1
