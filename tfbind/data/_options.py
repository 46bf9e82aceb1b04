"""Options: settings for a whole pipeline, as views of the proto that the runtime reads."""

from __future__ import annotations

import enum
from typing import Any

from tfbind._native import protos


class AutoShardPolicy(enum.IntEnum):
    """How a dataset is split among workers."""

    OFF = -1
    AUTO = 0
    FILE = 1
    DATA = 2


class ExternalStatePolicy(enum.IntEnum):
    """What copying a pipeline does about state outside it.

    A checkpoint of an iterator always refuses that.
    """

    WARN = 0
    IGNORE = 1
    FAIL = 2


class _Group:
    """Settings by name. One that is None takes the runtime's default."""

    _fields: dict[str, type] = {}

    def __init__(self) -> None:
        defaults = {name: kind() if issubclass(kind, _Group) else None for name, kind in self._fields.items()}
        vars(self).update(defaults, _mutable=True)

    def __setattr__(self, name: str, value: Any) -> None:
        kind = self._fields.get(name)
        if kind is None:
            raise self._unknown(name)
        if not self._mutable:
            raise ValueError("The options of a dataset cannot be changed. Give new ones to `with_options`.")
        if not isinstance(value, kind) and (value is not None or issubclass(kind, _Group)):
            raise TypeError(f"`{name}` must be of type {kind.__name__}, but got {value!r}.")
        vars(self)[name] = value

    def __getattr__(self, name: str) -> Any:
        raise self._unknown(name)

    def _unknown(self, name: str) -> AttributeError:
        return AttributeError(f"{type(self).__name__} has no setting {name!r}. It has {list(self._fields)}.")

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and all(getattr(self, x) == getattr(other, x) for x in self._fields)

    def _write(self, proto: Any) -> None:
        for name in self._fields:
            value = getattr(self, name)
            if isinstance(value, _Group):
                value._write(getattr(proto, _IN_PROTO[name]))
            elif value is not None:
                setattr(proto, _IN_PROTO.get(name, name), value)

    def _read(self, proto: Any, mutable: bool) -> None:
        given = {field.name: value for field, value in proto.ListFields()}
        for name, kind in self._fields.items():
            stored = _IN_PROTO.get(name, name)
            if issubclass(kind, _Group):
                getattr(self, name)._read(getattr(proto, stored), mutable)
            elif stored in given:
                vars(self)[name] = self._fields[name](given[stored])
        vars(self)["_mutable"] = mutable


class ThreadingOptions(_Group):
    """A thread pool of the pipeline's own, and the most threads that one op may use."""

    _fields = {"private_threadpool_size": int, "max_intra_op_parallelism": int}


class AutotuneOptions(_Group):
    """Whether AUTOTUNE adapts while the pipeline runs, and within how many cores and bytes."""

    _fields = {"enabled": bool, "cpu_budget": int, "ram_budget": int, "initial_parallelism": int}


class OptimizationOptions(_Group):
    """Which rewrites the runtime makes of the pipeline."""

    _fields = dict.fromkeys(
        """apply_default_optimizations filter_fusion filter_parallelization inject_prefetch
        map_and_batch_fusion map_and_filter_fusion map_fusion map_parallelization noop_elimination
        parallel_batch shuffle_and_repeat_fusion""".split(),
        bool,
    )


class DistributeOptions(_Group):
    """How a distribution strategy splits the dataset."""

    _fields = {"auto_shard_policy": AutoShardPolicy}

    def __init__(self) -> None:
        super().__init__()
        self.auto_shard_policy = AutoShardPolicy.AUTO


_IN_PROTO = {
    "autotune": "autotune_options",
    "threading": "threading_options",
    "experimental_optimization": "optimization_options",
    "experimental_distribute": "distribute_options",
    "experimental_external_state_policy": "external_state_policy",
    "experimental_slack": "slack",
    "experimental_warm_start": "warm_start",
}
_OLD_NAMES = {"experimental_deterministic": "deterministic", "experimental_threading": "threading"}


class Options(_Group):
    """Settings for `Dataset.with_options`. With `deterministic` off, parallel steps may reorder elements."""

    _fields = {
        "deterministic": bool,
        "autotune": AutotuneOptions,
        "threading": ThreadingOptions,
        "experimental_optimization": OptimizationOptions,
        "experimental_distribute": DistributeOptions,
        "experimental_external_state_policy": ExternalStatePolicy,
        "experimental_slack": bool,
        "experimental_warm_start": bool,
    }

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(_OLD_NAMES.get(name, name), value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self, _OLD_NAMES[name]) if name in _OLD_NAMES else super().__getattr__(name)

    def _serialized(self) -> bytes:
        proto = protos.Options()
        self._write(proto)
        return proto.SerializeToString()

    @classmethod
    def _frozen(cls, data: bytes, mutable: bool = False) -> Options:
        options = cls()
        options._read(protos.Options.FromString(data), mutable)
        return options

    def merge(self, options: Options) -> Options:
        """New options with the settings of both. Those of `options` win."""
        return self._frozen(self._serialized() + options._serialized(), mutable=True)
