"""Placing ops on a device."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from tfbind._native.bases import Scope
from tfbind._native.library import lib
from tfbind._runtime import context
from tfbind._runtime.device_spec import DeviceSpec
from tfbind._runtime.state import local

_LONGEST_NAME = 199  # bytes; see csrc/execute.c


class _EagerDevice(Scope):
    def __init__(self, spec: DeviceSpec | None) -> None:
        self._spec = spec
        self._outer: list[tuple[dict[str, Any], str]] = []

    def _enter(self) -> None:
        spec = self._spec
        name = "" if spec is None else DeviceSpec.from_string(local.device).make_merged_spec(spec).to_string()
        if len(name.encode()) > _LONGEST_NAME:
            raise ValueError(f"The device name {name!r} is too long: the most is {_LONGEST_NAME} bytes.")
        self._outer.append((local.__dict__, local.device))
        local.device = name
        lib.tfb_set_device(name.encode())

    def _leave(self) -> None:
        if not self._outer:
            return
        state, outer = self._outer[-1]
        if state is local.__dict__:  # another thread may finalize a generator that was left inside the scope
            local.device = outer
            lib.tfb_set_device(outer.encode())
        del self._outer[-1]


def device(device_name: Any) -> AbstractContextManager[Any]:
    """Place the ops of a `with` block on a device such as "CPU:0". None clears the enclosing placement.

    Args:
        device_name: A name, in full or in part, or None.

    Example:
        >>> with tf.device("CPU:0"):
        ...     print(tf.ones([]).device)
        /job:localhost/replica:0/task:0/device:CPU:0
    """
    if callable(device_name):
        raise RuntimeError("`device` takes the name of a device. For a function, use compat.v1.device.")
    if local.graph is not None:
        return local.graph.device(device_name)
    name = getattr(device_name, "name", device_name)  # a LogicalDevice
    if name is None or isinstance(name, DeviceSpec):
        return _EagerDevice(name)
    if not isinstance(name, str):
        raise ValueError(f"`device_name` must be a string, a LogicalDevice or None, but got {device_name!r}.")
    return _EagerDevice(DeviceSpec.from_string(name))


def resolved(name: str) -> str | None:
    """The full name of the device that an op with this placement prefers, or None if none fits."""
    context.handle()
    if not name or (len(context.devices) == 1 and context.config.allow_soft_placement):
        return context.devices[0][0]
    wanted = DeviceSpec.from_string(name)
    specs = ((full, DeviceSpec.from_string(full)) for full, _ in context.devices)
    return next((full for full, spec in specs if spec.make_merged_spec(wanted) == spec), None)


def is_cpu(name: str) -> bool:
    """Whether an op with this placement prefers a CPU."""
    home = resolved(name)
    return any(full == home and kind == "CPU" for full, kind in context.devices)
