"""Garbage collection for tapes: frees the ops whose results nobody holds, which no gradient can need.

A log asks for a sweep each time its memory has about doubled.
"""

from __future__ import annotations

import collections
import itertools
from collections.abc import Sequence
from typing import Any

from tfbind._native.library import lib
from tfbind._values import dtypes
from tfbind._values.tensor import EagerTensor, wrap
from tfbind.autodiff._record import Record

_MOST_ROUNDS = 8
_owners = lib.tfb_owners


def _own_copy(tensor: Any) -> Any:
    """A second object for the same tensor, so that the handle's owner count shows if the first is alive."""
    if type(tensor) is not EagerTensor or tensor.dtype is dtypes.resource:
        return tensor
    lib.tfb_retain(tensor._key)
    copy = wrap(tensor._key)
    if tensor._handle_data is not None:
        copy._handle_data = tensor._handle_data
    return copy


class _Survey:
    """One log as it was at the start of a sweep, and which of its items have been found to be live."""

    def __init__(self, log: Any) -> None:
        self.log = log
        self.items, snapshot = log.contents()
        self.keys, self.marks, self.entries = list(snapshot.keys), snapshot.marks(), snapshot.entries()
        self.live = bytearray(len(self.items))
        self.kept_numbers = bytearray(len(self.entries))

    def mark(self, needed: set[Any], held: dict[int, int], is_final: bool) -> None:
        """From last to first, find the items with an output that is `needed` or has an owner besides logs."""
        keys, entries, end = self.keys, self.entries, len(self.entries)
        for at in reversed(range(len(self.items))):
            item = self.items[at]
            if type(item) is Record:
                used = [*item.input_keys, *item.output_keys]
                is_live = not needed.isdisjoint(item.output_keys) or _is_held(item, held)
                # Release a dead record's tensors now, so that the earlier ops that made them are found dead
                # in this pass. Skip that if an op was recorded meanwhile, as it may need them.
                if is_final and not is_live and len(self.log.items) == len(self.items):
                    item.rule = item.inputs = item.outputs = None
            else:
                start, count = end - len(item.args) - item.outputs, item.outputs
                used, end = [keys[place] for place in entries[start:end]], start - 1
                is_live = not needed.isdisjoint(used[-count:]) or any(
                    _owners(key) > held.get(key, 0) for key in used[-count:]
                )
                if is_live:
                    self.kept_numbers[end : start + len(used)] = b"\1" + b"\2" * len(used)
            if is_live:
                self.live[at] = True
                needed.update(used)

    def places(self, needed: set[Any], held: dict[int, int]) -> bytes:
        """Per key, for `tfb_log_keep`: 2 if a live op uses it, 1 if tracked and held outside, else 0."""
        return bytes(
            2 if key in needed else bool(mark & lib.TFB_TRACKED and _owners(key) > held.get(key, 0))
            for key, mark in zip(self.keys, self.marks)
        )

    def keep(self, places: bytes) -> None:
        """Leave the log with its live items and these places."""
        live, numbers = list(itertools.compress(self.items, self.live)), bytes(self.kept_numbers)
        if lib.tfb_log_keep(self.log.native, id(live), len(self.items), places, len(places), numbers):
            self.log.forget(key for key, is_kept in zip(self.keys, places) if not is_kept)


def _is_held(record: Record, held: dict[int, int]) -> bool:
    """Whether an output is symbolic, or has an owner besides the logs and this record."""
    if not all(isinstance(key, int) for key in record.output_keys):
        return True
    own = set()
    if record.outputs:
        record.outputs = list(map(_own_copy, record.outputs))
        own = {x._key for x in record.outputs if x is not None and x.dtype is not dtypes.resource}
    return any(_owners(key) > held.get(key, 0) + (key in own) for key in record.output_keys)


def sweep(logs: Sequence[Any]) -> None:
    """Sweep the active logs together, since one tape's backward pass feeds its tensors to the others' ops."""
    surveys = list(map(_Survey, logs))
    held = collections.Counter(
        key for survey in surveys for key, mark in zip(survey.keys, survey.marks) if mark & lib.TFB_HELD
    )
    needed: set[Any] = set()
    for _ in range(_MOST_ROUNDS):
        count = len(needed)
        for survey in surveys:
            survey.mark(needed, held, len(surveys) == 1)
        if len(surveys) == 1 or len(needed) == count:
            kept = [survey.places(needed, held) for survey in surveys]  # before any `keep` makes `held` stale
            for survey, places in zip(surveys, kept):
                survey.keep(places)
            return
