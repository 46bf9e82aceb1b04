"""`DeviceSpec`: a device name such as "/job:worker/task:0/device:GPU:1", whole or in part."""

from __future__ import annotations

import functools
from typing import Any

_FIELDS = ("job", "replica", "task", "device_type", "device_index")
_SHORT_TYPES = frozenset({"CPU", "GPU", "TPU", "EPU", "CUSTOM"})  # These need no "device:" before them.


def _number(text: str, name: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"Malformed device name {name!r}: {text!r} is not an integer.") from None


@functools.lru_cache(maxsize=512)
def _parse(name: str) -> tuple[Any, ...]:
    fields: dict[str, Any] = dict.fromkeys(_FIELDS)
    for part in filter(None, name.split("/")):
        match part.split(":"):
            case ["job", job]:
                fields["job"] = job
                continue
            case ["replica" | "task" as field, number]:
                fields[field] = _number(number, name)
                continue
            case ["device", device_type, index]:
                pass
            case [short] if short.upper() in _SHORT_TYPES:
                device_type, index = short.upper(), "*"
            case [short, index] if short.upper() in _SHORT_TYPES:
                device_type = short.upper()
            case _:
                raise ValueError(
                    f"Malformed device name {name!r}: cannot read {part!r}. "
                    "Names look like 'CPU:0' or '/job:worker/replica:0/task:0/device:GPU:0'."
                )
        if fields["device_type"] is not None:
            raise ValueError(f"Malformed device name {name!r}: it names more than one device.")
        fields["device_type"] = device_type
        fields["device_index"] = None if index == "*" else _number(index, name)
    return tuple(fields.values())


class DeviceSpec:
    """An immutable device name. A field that is None places no constraint."""

    __slots__ = ("_device_index", "_device_type", "_job", "_name", "_replica", "_task")

    def __init__(
        self,
        job: str | None = None,
        replica: int | None = None,
        task: int | None = None,
        device_type: str | None = None,
        device_index: int | None = None,
    ) -> None:
        self._job = None if job is None else str(job)
        self._replica = None if replica is None else int(replica)
        self._task = None if task is None else int(task)
        if device_type in ("cpu", "gpu"):
            device_type = device_type.upper()
        self._device_type = None if device_type is None else str(device_type)
        self._device_index = None if device_index is None else int(device_index)
        index = "*" if device_index is None else self._device_index
        device = None if device_type is None else f"{device_type}:{index}"
        parts = {"job": self._job, "replica": self._replica, "task": self._task, "device": device}
        self._name = "".join(f"/{label}:{value}" for label, value in parts.items() if value is not None)
        if not self._name.isprintable():  # the library would read only as far as a NUL
            raise ValueError(
                f"Malformed device name {self._name!r}: it has a character that cannot be printed."
            )

    @property
    def job(self) -> str | None:
        """The name of the job."""
        return self._job

    @property
    def replica(self) -> int | None:
        """The index of the replica within the job."""
        return self._replica

    @property
    def task(self) -> int | None:
        """The index of the task within the replica."""
        return self._task

    @property
    def device_type(self) -> str | None:
        """The kind of device, such as "CPU"."""
        return self._device_type

    @property
    def device_index(self) -> int | None:
        """The index among the task's devices of that kind."""
        return self._device_index

    def _fields(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in _FIELDS}

    @classmethod
    def from_string(cls, spec: str | None) -> DeviceSpec:
        """Parse a device name. Short forms such as "GPU:0", "/cpu:0" and "cpu" are accepted."""
        if spec is not None and not isinstance(spec, str):
            raise TypeError(f"A device name is a string, but got {spec!r}.")
        return cls(*_parse(spec or ""))

    def parse_from_string(self, spec: str | None) -> DeviceSpec:
        """The same as `from_string`; this object is not changed."""
        return self.from_string(spec)

    def to_string(self) -> str:
        """The canonical name, without the fields that are None."""
        return self._name

    def replace(self, **kwargs: Any) -> DeviceSpec:
        """A copy with the given fields changed."""
        return type(self)(**(self._fields() | kwargs))

    def make_merged_spec(self, dev: DeviceSpec) -> DeviceSpec:
        """A copy in which every field that `dev` sets takes its value from `dev`."""
        return self.replace(**{field: value for field, value in dev._fields().items() if value is not None})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DeviceSpec) and self._name == other._name

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"<DeviceSpec({', '.join(f'{field}={value}' for field, value in self._fields().items())})>"
