"""The process's seeds, and those of the random ops in graphs."""

from __future__ import annotations

import collections
import random
from typing import Any, NamedTuple

LIMIT = 2**31 - 1
_DEFAULT_GLOBAL_SEED = 87654321

# `random.set_seed` writes these two. A function's graph takes `global_seed` as its initial seed.
global_seed: int | None = None
restarts = 0
# In a cluster, a `random.Random` that is the same on every worker. It seeds datasets that have no seed.
shared: Any = None


def pair(first: int | None, second: int) -> tuple[int, int]:
    """The `seed` and `seed2` of a kernel, for a global seed and an op's."""
    found = (_DEFAULT_GLOBAL_SEED if first is None else first) % LIMIT, second % LIMIT
    return (0, LIMIT) if found == (0, 0) else found  # to a kernel, two zeros mean unseeded


class Stream(NamedTuple):
    """The source of an op's second seed. The first is the global seed, which may change after tracing."""

    number: int
    is_given: bool  # True for the user's op seed; otherwise a count of the graph's ops, as in TensorFlow


class Streams:
    """The random ops of one graph with its branches, loops and inner functions.

    Each subgraph counts its ops from 0, so two ops may get the same number. The first keeps it, and later
    ones get a derived number. A nonzero `salt` changes every such number, so that copies of a graph differ.
    """

    def __init__(self, salt: int = 0) -> None:
        self._salt, self._uses = salt, collections.Counter[int]()
        self.is_baked = False  # whether the graph depends on the global seed other than through a Stream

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
    """The seed attrs for a new op of `graph`, with `_stream` set unless the graph has its own seed."""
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
        """The next salt. The first copy after `set_seed` gets 0, so its random numbers match TensorFlow's."""
        if self._restarts != restarts:
            self._restarts, self._count = restarts, 0
        self._count += 1
        return self._count - 1
