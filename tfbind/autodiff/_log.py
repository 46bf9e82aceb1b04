"""What a tape has recorded. The fast path enters ordinary eager ops natively, without any Python.

These native entries become Records only if the backward pass goes op by op. Other ops are Records from the
start: ops in a graph, ops on handles, and ops whose rule is not one of ours.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any

from tfbind._native.handles import address_of, int64s
from tfbind._native.library import ffi, lib
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind._values.layout import NUMBERED, checked_key, layout_of, packer
from tfbind._values.tensor import EagerTensor, Tensor, wrap
from tfbind.autodiff._record import Record, is_kept
from tfbind.autodiff._registry import NO_GRADIENT, RULES, Rule
from tfbind.autodiff._sweep import sweep

_WITH_GRADIENT = sum(
    1 << enum for enum, dtype in dtypes.BY_ENUM.items() if enum < 64 and dtype._differentiable
)
# The (length, bytes) of logs in which a sweep freed almost nothing. Each step of a training loop reaches the
# same sizes, so later steps skip those sweeps.
_swept_in_vain: deque[tuple[int, int]] = deque(maxlen=32)
_track, _read = lib.tfb_log_track, lib.tfb_log_read


def _is_ours(rule: Rule | None) -> bool:
    """Whether a rule is built in, and so only runs ops. Any other rule may have side effects in Python."""
    return rule is not None and getattr(rule.function, "__module__", "").startswith("tfbind.autodiff.rules.")


def _keeps(plan: Any, rule: Rule) -> bytes:
    return bytes(is_kept(rule.inputs, len(plan.args)) + is_kept(rule.outputs, plan.outputs))


class Snapshot:
    """A copy of a native log. A key's index is its "place", and `structure` is everything except the keys."""

    def __init__(self, log: Log, asked: Sequence[int]) -> None:
        count, room = len(asked), 0
        packed, size = packer(count)(*asked), _read(log.address, b"", count, 0, 0)
        while size > room:  # again, if another thread has added to it
            (data, address), room = int64s(size), size
            size = _read(log.address, packed, count, address, room)
        places = data[0]
        self.keys, self._rest, self._entries = data[2 : 2 + places], data[2 + places :], data[1]
        self.structure = places, self._entries, self._rest.tobytes()

    def marks(self) -> Sequence[int]:
        """Per key: the flags TFB_TRACKED and TFB_HELD, with the number of its layout in the higher bits."""
        return self._rest[: len(self.keys)]

    def entries(self) -> Sequence[int]:
        """Per op: the number of its plan, and the places of its inputs and outputs."""
        return self._rest[len(self.keys) :][: self._entries]


class Log:
    """The ops on tracked tensors, in order: those that are watched, and those that depend on them."""

    def __init__(self) -> None:
        self.items: list[Any] = []  # per op a Record, or the plan of a native entry
        self.native = ffi.gc(lib.tfb_new_log(id(self.items), _WITH_GRADIENT), lib.tfb_delete_log)
        self.address = address_of(self.native)
        self.is_native = True  # whether every op and tracked key is in the native log
        self.watched: dict[Any, Any] = {}  # by key: the variable, or None for a tensor
        self._symbolic: set[Any] = set()  # the tracked keys of symbolic tensors
        # Tracked resource handles, kept for their variable's dtype and shape.
        self._handles: dict[int, Tensor] = {}
        self._weighed: set[int] = set()  # the keys that `weigh` has already counted
        self._last: tuple[Any, Any] = None, None  # the cache of `records`: the log's lengths, and the result

    def __reduce__(self) -> tuple[Any, ...]:
        if self.items:
            raise TypeError("A tape that holds recorded ops cannot be copied.")
        return Log, ()

    def clear(self) -> None:
        """Forget all but `watched`, and let go of the tensors."""
        self.items.clear()
        lib.tfb_log_clear(self.native)
        self.is_native, self._symbolic, self._handles = True, set(), {}
        self._last, self._weighed = (None, None), set()

    def watch(self, tensor: Tensor) -> None:
        """Track a tensor, as a possible source."""
        self._track(tensor)
        self.watched.setdefault(tensor._key)

    def watch_variable(self, variable: Any) -> bool:
        """Note a variable, and track its handle if it can have a gradient."""
        key, has_gradient = variable.handle._key, variable._dtype._differentiable
        if has_gradient and not (type(key) is int and _track(self.address, key)):
            self._track(variable.handle)
        self.watched[key] = variable
        return has_gradient

    def _track(self, tensor: Tensor) -> None:
        if type(tensor) is not EagerTensor:
            self._symbolic.add(tensor._key)
            self.is_native = False
        elif not _track(self.address, tensor._key):
            raise MemoryError("The tape has no room for another tensor.")
        elif tensor.dtype is dtypes.resource:
            self._handles[tensor._key] = tensor

    def tracks(self, key: Any) -> bool:
        """Whether an op on the tensor with this key would be recorded."""
        return lib.tfb_log_tracks(self.native, key) if isinstance(key, int) else key in self._symbolic

    def add(self, plan: Any, inputs: Sequence[Tensor], outputs: Sequence[Tensor], rule: Rule | None) -> None:
        """Record an op that C did not, and if possible teach C to record the next op of this plan itself."""
        keys = [tensor._key for tensor in inputs]
        if self._symbolic.isdisjoint(keys) and not any(map(self.tracks, keys)):
            return
        if lib.tfb_log_is_heavy(self.native):
            self._sweep()
        if rule is None:
            rule = RULES.get(plan.type)
            if rule is NO_GRADIENT:
                lib.tfb_plan_logging(plan.native, id(plan), ffi.NULL, 0)
                return
            if _is_ours(rule) and self._enter(plan, rule, keys, outputs):
                return
        elif rule is NO_GRADIENT:
            return
        for tensor in outputs:
            if layout_of(tensor._key).dtype._differentiable:
                self._track(tensor)
        self.is_native = False
        self.items.append(Record(plan, rule, keys, inputs, outputs))
        if local.graph is None:
            self.weigh((*inputs, *outputs))

    def weigh(self, tensors: Iterable[Tensor]) -> None:
        """Add the memory of tensors that a Record or its rule may keep to the total that triggers a sweep."""
        keys = {tensor._key for tensor in tensors if type(tensor) is EagerTensor} - self._weighed
        self._weighed |= keys
        lib.tfb_log_weigh(self.native, list(keys), len(keys))

    def _sweep(self) -> None:
        logs = list({self, *filter(None, (getattr(tape, "_log", None) for tape in local.recorders))})
        # Raise the thresholds first, or ops that a finalizer runs during this sweep would start another.
        sizes = {log: (len(log.items), lib.tfb_log_allow_more(log.native)) for log in logs}
        if sizes[self] in _swept_in_vain:
            return
        for log in logs:
            log._last = None, None  # the cached records would keep every tensor alive
        sweep(logs)
        for log in logs:
            log._last, log._weighed = (None, None), set(filter(lib.tfb_owners, log._weighed))
            weight = lib.tfb_log_allow_more(log.native)
            if len(log.items) > 0.9 * sizes[log][0] and weight > 0.9 * sizes[log][1]:
                _swept_in_vain.append(sizes[log])

    def contents(self) -> tuple[list[Any], Snapshot]:
        """A consistent copy of the items and the native log, even if another thread is recording."""
        while True:
            items, snapshot = self.items[:], Snapshot(self, ())
            if len(items) == len(self.items):
                return items, snapshot

    def forget(self, keys: Iterable[int]) -> None:
        """Stop watching tensors that are gone, and that no record names."""
        for key in self.watched.keys() & keys:
            if self.watched[key] is None:
                del self.watched[key]

    def _enter(self, plan: Any, rule: Any, keys: list[Any], outputs: Sequence[Tensor]) -> bool:
        plain = [x._key for x in outputs if type(x) is EagerTensor and x.dtype._numpy is not None]
        if not plain or len(plain) != plan.outputs:
            return False
        keeps = _keeps(plan, rule)
        lib.tfb_plan_logging(plan.native, id(plan), keeps, len(keeps))
        return lib.tfb_log_op(self.native, plan.native, keys, len(keys), plain)

    def records(self) -> tuple[list[Record], set[Any]]:
        """A new list of all records, and the tracked keys."""
        state = len(self.items), len(self.watched)
        if self._last[0] != state:  # a persistent tape is often asked several times
            self._last = state, self._unpack()
        records, tracked = self._last[1]
        return list(records), tracked

    def _unpack(self) -> tuple[list[Record], set[Any]]:
        items, snapshot = self.contents()
        keys, entries = list(snapshot.keys), snapshot.entries()
        tensors: list[Any] = [None] * len(keys)
        tracked = set(self._symbolic)
        for place, mark in enumerate(snapshot.marks()):
            key = keys[place]
            if mark & lib.TFB_HELD:
                key = keys[place] = key if key >= NUMBERED else checked_key(key)
                tensors[place] = self._owner(key)
            if mark & lib.TFB_TRACKED:
                tracked.add(key)
        end = 0
        for at, plan in enumerate(items):
            if type(plan) is not Record:
                start, end = end + 1, end + 1 + len(plan.args) + plan.outputs
                places = entries[start:end]
                own_keys, kept = [keys[place] for place in places], [tensors[place] for place in places]
                items[at] = Record.of_keys(plan, RULES[plan.type], own_keys, kept)
        return items, tracked

    def _owner(self, key: int) -> Tensor:
        if layout_of(key).dtype is dtypes.resource:
            return self._handles[key] if key in self._handles else self.watched[key].handle
        lib.tfb_retain(key)
        return wrap(key)
