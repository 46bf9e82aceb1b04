"""A backward pass that a program repeats, as training does, runs as one native call."""

from __future__ import annotations

import copy
import functools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch.gate import layouts
from tfbind._native import errors
from tfbind._native.library import lib
from tfbind._replay.recording import Recording, Unrecordable, may_replay, note_miss
from tfbind._replay.repeats import LARGE, Repeats
from tfbind._values import dtypes
from tfbind._values.layout import NUMBERED, layout_of
from tfbind._values.tensor import Tensor, wrap
from tfbind.autodiff._engine import needed_for, tape_backward
from tfbind.autodiff._jacobian import Rows
from tfbind.autodiff._log import Log, Snapshot
from tfbind.autodiff._record import Record
from tfbind.autodiff._values import ones_for

_MIN_RECORDS, _MAX_RECORDS = 2, 20_000
_passes = Repeats("backward", 32)


def _is_setting(tensor: Tensor) -> bool:
    """Whether this is a variable's handle, or looks like axes or a shape, which a rule does best to know."""
    small = math.prod(tensor._dims) <= 16 and tensor.dtype in (dtypes.int32, dtypes.int64)
    return small or tensor.dtype is dtypes.resource


class _Pass:
    """The backward pass of one structure of tape: the same ops, joined alike, on the same dtypes and shapes.

    Tensors are named by their places in the log. Settings that have kept their keys are built in.
    """

    def __init__(
        self,
        log: Log,
        keys: list[int],
        first_keys: list[int],
        seeds: dict[int, Any],
        sources: list[int],
        rows: Rows | None,
        fuse: bool,
    ) -> None:
        given = [key for key, seed in seeds.items() if seed is not None]
        if not all(map(log.tracks, seeds)) or min(keys) < NUMBERED:  # or the key lacks the shapes
            raise Unrecordable
        records, tracked = log.records()
        kept = {
            x._key: x for op in records for x in (*(op.inputs or ()), *(op.outputs or ())) if x is not None
        }
        places = [place for place, key in enumerate(keys) if key in kept]
        fixed = {at: keys[at] for at in places if keys[at] == first_keys[at] and _is_setting(kept[keys[at]])}
        self._fixed, self._fixed_keys = list(fixed), list(fixed.values())
        self._passed = [place for place in places if place not in fixed]
        tensors = [kept[keys[place]] for place in self._passed] + [seeds[key] for key in given]
        if any(tensor.dtype._numpy is None for tensor in tensors):
            raise Unrecordable

        def work(tensors: list[Tensor]) -> list[Any]:
            stand_ins = {keys[place]: tensor for place, tensor in zip(self._passed, tensors)}
            replayed = [_with(stand_ins, record) for record in records]
            if rows is None:
                grads = {key: ones_for(key) for key, seed in seeds.items() if seed is None}
                grads.update(zip(given, tensors[len(self._passed) :]))
                needed = needed_for(records, set(sources), log.watched.keys(), tracked)
                tape_backward(replayed, grads, set(sources), needed)
            else:
                grads = {key: x for key, x in zip(sources, rows.of(replayed, tracked)) if x is not None}
            answered = {key: at for at, key in enumerate(dict.fromkeys(filter(grads.__contains__, sources)))}
            self._answers = [answered.get(key, -1) for key in sources]  # which result is a source's, if any
            return [grads[key] for key in answered]

        self._recording = Recording("backward", work, tensors, fuse)
        if self._recording.captured:  # it would keep a variable alive
            raise Unrecordable

    def fits(self, keys: Sequence[int]) -> bool:
        """Whether the settings that are built in are still those of the log."""
        return list(map(keys.__getitem__, self._fixed)) == self._fixed_keys

    def __call__(
        self, keys: Sequence[int], seeds: list[Tensor], spend: Callable[[], None]
    ) -> list[Any] | None:
        recording, passed = self._recording, map(keys.__getitem__, self._passed)
        if recording.stepwise:
            values = recording.stepwise.start([*map(_owner, passed), *seeds])
            spend()
            results = recording.packed(recording.stepwise.finish(values))
        else:
            try:
                results = recording([*passed, *seeds])
            except errors.OpError:  # the ordinary pass raises it from the op itself
                return None
            spend()
        return list(map([*results, None].__getitem__, self._answers))


def _owner(key: int) -> Tensor:
    lib.tfb_retain(key)
    return wrap(key)


def _is_large(keys: Sequence[int]) -> bool:
    return min(keys) >= NUMBERED and sum(math.prod(layout_of(key).dims) for key in keys) >= LARGE


def _with(stand_ins: dict[int, Tensor], record: Record) -> Record:
    other = copy.copy(record)
    other.inputs, other.outputs = (
        kept and [None if tensor is None else stand_ins.get(tensor._key, tensor) for tensor in kept]
        for kept in (record.inputs, record.outputs)
    )
    return other


def backward_in_one_call(
    log: Log, seeds: dict[Any, Any], sources: list[Any], spend: Callable[[], None], rows: Rows | None = None
) -> list[Any] | None:
    """The gradients of the sources, if this pass has been seen often enough. A seed of None means ones.

    It then calls `spend` as soon as it no longer needs the log. With `rows`, it gives those of Jacobians.
    """
    if not (log.is_native and _MIN_RECORDS <= len(log.items) <= _MAX_RECORDS and seeds and may_replay()):
        if len(log.items) >= _MIN_RECORDS:
            own = "the tape holds a custom gradient or a call of a traced function"
            note_miss(_passes.name, f"it has over {_MAX_RECORDS:,} ops" if log.is_native else own)
        return None
    given = [seed for seed in seeds.values() if seed is not None]
    kinds = tuple(seed is None or layouts([seed]) for seed in seeds.values()) if given else len(seeds)
    if given and layouts(given) is None:
        return None
    try:
        snapshot = Snapshot(log, [*seeds, *sources])
    except struct.error:  # one of them is a graph's
        return None
    entry, keys = _passes.entry(snapshot.structure, kinds, rows and rows.settings), snapshot.keys
    if (made := entry.made) is None:
        entry.first = entry.first or list(keys)
        make = functools.partial(_Pass, log, list(keys), entry.first, seeds, sources, rows)
        _passes.count(entry, make, lambda: _is_large(keys), hash(snapshot.entries().tobytes()))  # type: ignore[attr-defined]
    elif made.fits(keys):
        return made(keys, given, spend)
    else:
        entry.start_over()
    return None
