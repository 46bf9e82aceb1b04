"""A backward pass that a program repeats, as training does, runs as one native call."""

from __future__ import annotations

import copy
import math
import struct
from typing import Any, NamedTuple

from tfbind._native import errors
from tfbind._replay.recording import REPEATS, Batch, are_small, may_batch
from tfbind._replay.table import Sightings
from tfbind._values import dtypes
from tfbind._values.layout import NUMBERED, layout_number
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.autodiff._engine import backward, needed_for
from tfbind.autodiff._log import Log, Snapshot
from tfbind.autodiff._record import Record
from tfbind.autodiff._values import ones_for

_MIN_RECORDS, _MAX_RECORDS = 2, 20_000
_passes = Sightings(32)


def _is_setting(tensor: Tensor) -> bool:
    """Whether this is a variable's handle, or looks like axes or a shape, which a rule does best to know."""
    small = math.prod(tensor._dims) <= 16 and tensor.dtype in (dtypes.int32, dtypes.int64)
    return small or tensor.dtype is dtypes.resource


class _Made(NamedTuple):
    batch: Batch
    passed: list[int]  # the places of the tensors that it takes, before the seeds
    fixed: list[int]  # the places of those that are built into it
    fixed_keys: list[int]
    answers: list[int]  # per source: which of its results is the gradient, or -1


class _Pass:
    """One structure of tape: the same ops, joined in the same way, on the same dtypes and shapes."""

    def __init__(self) -> None:
        self.wait: float = REPEATS
        self._patience = REPEATS
        self._first_keys: list[int] | None = None
        self.made: _Made | None = None

    def start_over(self) -> None:
        """What seemed fixed has changed."""
        self._patience *= 4
        self.made, self._first_keys, self.wait = None, None, self._patience

    def see(self, log: Log, keys: list[int], seeds: dict[int, Any], sources: list[int]) -> None:
        """Count one more run, and make the batch when it is due."""
        first_keys = self._first_keys = self._first_keys or keys
        self.wait -= 1
        if self.wait > 0:
            return
        self.wait = math.inf
        given = [key for key, seed in seeds.items() if seed is not None]
        if any(type(seeds[key]) is not EagerTensor for key in given) or not all(map(log.tracks, seeds)):
            return
        if min([*keys, *(seeds[key]._key for key in given)]) < NUMBERED:
            return  # the structure does not say what the shapes are
        records, tracked = log.records()
        kept = {
            x._key: x for op in records for x in (*(op.inputs or ()), *(op.outputs or ())) if x is not None
        }
        places = [place for place, key in enumerate(keys) if key in kept]
        fixed = {at: keys[at] for at in places if keys[at] == first_keys[at] and _is_setting(kept[keys[at]])}
        passed = [place for place in places if place not in fixed]
        tensors = [kept[keys[place]] for place in passed] + [seeds[key] for key in given]
        if not are_small(tensors) or any(tensor.dtype._numpy is None for tensor in tensors):
            return
        answers: list[int] = []

        def work(tensors: list[Tensor]) -> list[Any]:
            stand_ins = {keys[place]: tensor for place, tensor in zip(passed, tensors)}
            grads = {key: ones_for(key) for key, seed in seeds.items() if seed is None}
            grads.update(zip(given, tensors[len(passed) :]))
            needed = needed_for(records, set(sources), log.watched.keys(), tracked)
            backward([_with(stand_ins, record) for record in reversed(records)], grads, set(sources), needed)
            answered = {key: at for at, key in enumerate(dict.fromkeys(filter(grads.__contains__, sources)))}
            answers.extend(answered.get(key, -1) for key in sources)
            return [grads[key] for key in answered]

        try:
            batch = Batch("backward", work, tensors)
        except Exception:  # a rule that needs a value, or an error that the ordinary pass will raise in full
            return
        if not batch.captured:  # it would keep a variable alive
            self.made = _Made(batch, passed, list(fixed), list(fixed.values()), answers)


def _with(stand_ins: dict[int, Tensor], record: Record) -> Record:
    other = copy.copy(record)
    other.inputs, other.outputs = (
        kept and [None if tensor is None else stand_ins.get(tensor._key, tensor) for tensor in kept]
        for kept in (record.inputs, record.outputs)
    )
    return other


def backward_in_one_call(log: Log, seeds: dict[Any, Any], sources: list[Any]) -> list[Any] | None:
    """The gradients of the sources, if this pass has been seen often enough. A seed of None means ones."""
    if not (log.is_native and _MIN_RECORDS <= len(log.items) <= _MAX_RECORDS and seeds and may_batch()):
        return None
    given = [seed._key if type(seed) is EagerTensor else 0 for seed in seeds.values() if seed is not None]
    try:
        snapshot = Snapshot(log, [*seeds, *sources])
    except struct.error:  # one of them is a graph's
        return None
    signature = (snapshot.structure, len(seeds), *map(layout_number, given))
    found = _passes.get(signature) or _passes.add(signature, _Pass())
    made, keys = found.made, snapshot.keys
    if made is None:
        found.see(log, list(keys), seeds, sources)
        return None
    if list(map(keys.__getitem__, made.fixed)) != made.fixed_keys:
        found.start_over()
        return None
    try:
        results = made.batch([*map(keys.__getitem__, made.passed), *given])
    except errors.OpError:  # the ordinary pass raises it from the op itself
        return None
    return list(map([*results, None].__getitem__, made.answers))
