"""A backward pass that a program repeats, as training does, runs as one native call."""

from __future__ import annotations

import copy
import itertools
import math
import operator
from typing import Any

from tfbind._core import dtypes
from tfbind._core.gate import key_of
from tfbind._core.layout import SHIFT, layout_of
from tfbind._core.tensor import EagerTensor, Tensor
from tfbind._graph.batch import REPEATS, Batch, Sightings, are_small, may_batch
from tfbind.autodiff._engine import backward, needed_for
from tfbind.autodiff._record import Record

_MIN_RECORDS, _MAX_RECORDS = 4, 20_000
_fields = operator.attrgetter("plan", "rule", "input_keys", "output_keys", "inputs", "outputs")
_chain = itertools.chain.from_iterable
_passes = Sightings(32)


def _is_ours(rule: Any) -> bool:
    """Our rules are nothing but ops. Any other may do something in Python each time."""
    return rule is not None and getattr(rule.function, "__module__", "").startswith("tfbind.autodiff.rules.")


def _is_setting(tensor: Tensor) -> bool:
    """Whether this is a variable's handle, or looks like axes or a shape, which a rule does best to know."""
    small = math.prod(tensor._dims) <= 16 and tensor.dtype in (dtypes.int32, dtypes.int64)
    return small or tensor.dtype is dtypes.resource


class _Pass:
    """One structure of tape: the same ops, joined in the same way, on the same dtypes and shapes."""

    def __init__(self) -> None:
        self.batch: Batch | None = None
        self.wait: float = REPEATS
        self._patience = REPEATS
        self._first_keys: list[int] | None = None
        # Positions among the kept tensors: those that the batch takes, and those that are built into it.
        self.passed: list[int] = []
        self.fixed: list[int] = []
        self.fixed_keys: list[int] = []
        self.answered: list[int] = []  # the positions of the sources that get a gradient

    def start_over(self) -> None:
        """What seemed fixed has changed."""
        self._patience *= 4
        self.batch, self._first_keys, self.wait = None, None, self._patience

    def see(
        self, records: list[Record], kept: list[Tensor], seeds: list[Any], sources: list[Any], needed: Any
    ) -> None:
        """Count one more run, and make the batch when it is due."""
        keys = list(map(key_of, kept))
        first_keys = self._first_keys = self._first_keys or keys
        self.wait -= 1
        if self.wait > 0:
            return
        self.wait = math.inf
        if any(layout_of(key).dtype._numpy is None for record in records for key in record.output_keys):
            return  # a layout does not say what is behind a handle
        firsts = {key: at for at, key in reversed(list(enumerate(keys)))}.values()
        fixed = {at for at in firsts if keys[at] == first_keys[at] and _is_setting(kept[at])}
        passed = sorted(set(firsts) - fixed)
        tensors = [kept[at] for at in passed]
        if not are_small(tensors) or any(tensor.dtype._numpy is None for tensor in tensors):
            return

        def work(tensors: list[Tensor]) -> list[Any]:
            stand_ins = {keys[at]: tensor for at, tensor in zip(passed, tensors)}
            grads = {key: stand_ins.get(seed._key, seed) for key, seed in zip(seeds, kept)}
            backward(
                [_with(stand_ins, record) for record in reversed(records)], grads, set(sources), needed()
            )
            self.answered = [at for at, key in enumerate(sources) if key in grads]
            return [grads[sources[at]] for at in self.answered]

        try:
            batch = Batch("backward", work, tensors)
        except Exception:  # a rule that needs a value, or an error that the ordinary pass will raise in full
            return
        if batch.captured:  # it would keep a variable alive
            return
        self.passed, self.fixed = passed, sorted(fixed)
        self.fixed_keys, self.batch = [keys[at] for at in self.fixed], batch


def _with(stand_ins: dict[int, Tensor], record: Record) -> Record:
    other = copy.copy(record)
    other.inputs, other.outputs = (
        kept and [None if tensor is None else stand_ins.get(tensor._key, tensor) for tensor in kept]
        for kept in (record.inputs, record.outputs)
    )
    return other


def backward_in_one_call(
    records: list[Record], grads: dict[Any, Any], sources: list[Any], watched: set[Any], tracked: set[Any]
) -> bool:
    """Put the gradients of the sources into `grads`, if this pass has been seen often enough."""
    if not _MIN_RECORDS <= len(records) <= _MAX_RECORDS or not may_batch():
        return False
    plans, rules, input_keys, output_keys, inputs, outputs = zip(*map(_fields, records))
    kept = [*grads.values(), *[x for x in _chain(filter(None, inputs + outputs)) if x is not None]]
    if not {EagerTensor}.issuperset(map(type, grads.values())):
        return False
    seeds = list(grads)
    keys = [*_chain(input_keys), *_chain(output_keys), *sources, *seeds, *map(key_of, grads.values())]
    if not {int}.issuperset(map(type, keys)):
        return False
    places = dict(zip(keys, itertools.count()))
    signature = (
        plans,
        rules,
        len(sources),
        tuple(map(places.__getitem__, keys)),
        tuple(map(operator.rshift, places, itertools.repeat(SHIFT))),
        tuple(map(tracked.__contains__, places)),
    )
    found = _passes.get(signature)
    if found is None:
        if not all(map(_is_ours, set(rules))):
            return False  # not even its plans are kept: those of calls hold their functions
        found = _passes.add(signature, _Pass())
    batch = found.batch
    if batch is None:
        found.see(records, kept, seeds, sources, lambda: needed_for(records, set(sources), watched, tracked))
        return False
    if [kept[at]._key for at in found.fixed] != found.fixed_keys:
        found.start_over()
        return False
    results = batch([kept[at] for at in found.passed])
    grads.clear()
    grads.update(zip(map(sources.__getitem__, found.answered), results))
    return True
