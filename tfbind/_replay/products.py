"""Merging a sum of thin matrix products, as in a recurrent layer's weight gradient, into a few large ones."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tfbind._graph.native_function import Step
from tfbind._replay.copying import Copy, size_of

_ROWS = 512  # per merged product; this bounds the memory of the operands that wait for it
_LEAST_RESULT = 1 << 14


def _is_thin(step: Step) -> bool:
    if step.op.type != "MatMul" or not step.plan.attr("transpose_a") or step.plan.attr("transpose_b"):
        return False
    known = all(tensor.shape.is_fully_defined() for tensor in step.inputs)
    return known and step.inputs[0]._dims[0] <= _ROWS // 4 and size_of(step.outputs[0]) >= _LEAST_RESULT


class Products:
    """Replaces the steps of each sum of thin products while a function is copied."""

    def __init__(self, copy: Copy, steps: Sequence[Step], outputs: Sequence[Any]) -> None:
        self._copy, self.has_merged = copy, False
        uses = Counter(x._key for x in (*outputs, *(x for step in steps for x in step.inputs)))
        awaited = {op for step in steps for op in step.controls}
        self._free = {step.op for step in steps if not step.controls and step.op not in awaited}
        sums = [
            x
            for x in steps
            if x.op.type == "AddV2" and x.op in self._free and x.inputs[0]._dims == x.inputs[1]._dims
        ]
        self._sums = {step.op for step in sums if step.outputs[0].shape.is_fully_defined()}
        self._only_added = {
            x._key for step in sums if step.op in self._sums for x in step.inputs if uses[x._key] == 1
        }
        self._pending: dict[Any, Any] = {}  # by key: pairs to multiply, and other terms

    def takes(self, step: Step) -> bool:
        """Handle the step if it is part of such a sum. If this returns False, the caller must copy it."""
        values, pending = self._copy.values, self._pending
        if step.op in self._free and _is_thin(step) and step.outputs[0]._key in self._only_added:
            pending[step.outputs[0]._key] = [[values[tensor._key] for tensor in step.inputs]], []
            return True
        if step.op not in self._sums or not any(tensor._key in pending for tensor in step.inputs):
            return False
        sides: list[Any] = [pending.pop(x._key, None) or ([], [values[x._key]]) for x in step.inputs]
        left, right = sides
        pairs, others, key = left[0] + right[0], left[1] + right[1], step.outputs[0]._key
        is_last = key not in self._only_added
        if is_last or sum(a._dims[0] for a, _ in pairs) >= _ROWS:
            pairs, others = [], [*others, self._product(pairs)] if pairs else others
        others = [functools.reduce(functools.partial(self._copy.op, "AddV2"), others)] if others else []
        if pairs:
            pending[key] = pairs, others
        else:
            values[key] = others[0]
        return True

    def _product(self, pairs: list[Any]) -> Any:
        sides = pairs[0]
        if len(pairs) > 1:
            self.has_merged = True
            sides = [self._copy.op("ConcatV2", *side, 0, lengths=(len(side), -1)) for side in zip(*pairs)]
        return self._copy.op("MatMul", *sides, transpose_a=True)
