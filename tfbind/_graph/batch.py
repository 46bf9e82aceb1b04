"""Eager work that keeps coming back, such as a backward pass, as one native function.

An op costs the runtime several times less inside a function than alone, and no Python at all. The
function holds the same kernels in the same order and is not optimised, so the results do not change.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from tfbind._core import context, nest, ops
from tfbind._core.state import local, recording_to, surviving_interrupts
from tfbind._core.tensor import Tensor
from tfbind._graph.launch import Launcher
from tfbind._graph.native_function import NativeFunction
from tfbind._graph.subgraph import Subgraph

REPEATS = 16  # making a function costs about what this many runs of it save
_MAX_ELEMENTS = (
    1 << 22
)  # beyond this the kernels are the cost, and holding all inputs to the end wastes memory


def may_batch() -> bool:
    """Whether nothing would see the single ops: no graph, no tape and no choice of device."""
    return local.graph is None and not local.recorders and context.is_plain()


def are_small(tensors: Sequence[Tensor]) -> bool:
    """Whether work on these tensors is worth a batch."""
    return sum(math.prod(tensor._dims) for tensor in tensors) <= _MAX_ELEMENTS


class Batch:
    """What `work(tensors)` does, for any tensors with the dtypes and shapes of `examples`."""

    @surviving_interrupts
    def __init__(self, name: str, work: Callable[[list[Tensor]], Any], examples: Sequence[Tensor]) -> None:
        graph = Subgraph(name)
        with graph.as_default(), recording_to():
            arguments = [graph.placeholder_like(tensor) for tensor in examples]
            self._result = work(arguments)
            leaves = nest.flatten(self._result, expand_composites=True)
            self._is_flat = all(isinstance(item, Tensor) for item in self._result)
            outputs = [ops.Identity(leaf) for leaf in leaves]
        self.captured = [outer for outer, _ in graph.captures.values()]
        inputs = arguments + [inner for _, inner in graph.captures.values()]
        self._launch = Launcher(NativeFunction(graph, inputs, outputs), as_written=True)

    def __call__(self, tensors: list[Tensor]) -> list[Any]:
        """The list of tensors and composites that `work` returns."""
        outputs = self._launch(tensors + self.captured)
        return (
            outputs if self._is_flat else nest.pack_sequence_as(self._result, outputs, expand_composites=True)
        )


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
