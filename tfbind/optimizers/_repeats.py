"""A step that keeps coming back with the same variables and shapes runs as one native call."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._core import nest
from tfbind._core.gate import key_of
from tfbind._core.indexed_slices import IndexedSlices
from tfbind._core.layout import layout_number
from tfbind._core.tensor import EagerTensor
from tfbind._graph.batch import REPEATS, Batch, Sightings, are_small

_identity = operator.attrgetter("_serial", "constraint")


class RepeatedSteps:
    """The kinds of step that one optimizer has made, each with its count or its batch."""

    def __init__(self) -> None:
        self._seen = Sightings(8)

    def __reduce__(self) -> tuple[Any, ...]:
        return RepeatedSteps, ()  # a copy of an optimizer has other variables

    def run(self, step: Callable[[Any, Any], None], grads: Sequence[Any], variables: Sequence[Any]) -> bool:
        """Do `step(grads, variables)` in one call and return True, if it has been seen often enough."""
        kinds, tensors = tuple(map(type, grads)), grads
        if IndexedSlices in kinds:
            tensors = [
                x for grad in grads for x in (grad._components() if type(grad) is IndexedSlices else (grad,))
            ]
        try:
            keys = list(map(key_of, tensors))
            layouts = tuple(map(layout_number, keys))
            signature = (kinds, layouts, *map(_identity, variables))
            found = self._seen.get(signature, 0)
        except (
            AttributeError,
            TypeError,
        ):  # no tensors, no variables, or an unhashable constraint
            return False
        if type(found) is Batch:
            found(keys)
            return True
        if 0 in layouts or found > REPEATS or not {EagerTensor}.issuperset(map(type, tensors)):
            return False
        self._seen.add(signature, found + 1)
        # A constraint is the user's Python, and a shape that may change is checked at each step.
        if found == REPEATS and are_small(tensors):
            if all(
                variable.constraint is None and variable.shape.is_fully_defined() for variable in variables
            ):

                def work(stand_ins: list[Any]) -> list[Any]:
                    step(nest.pack_sequence_as(list(grads), stand_ins, expand_composites=True), variables)
                    return []

                # A step that needs a value, or that fails, goes on op by op.
                with contextlib.suppress(Exception):
                    self._seen[signature] = Batch("update", work, tensors)
        return False
