"""Which devices there are, and how the context is to use them."""

from __future__ import annotations

import ctypes
import functools
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from tfbind._dispatch import kernel_cache
from tfbind._native.handles import call
from tfbind._native.library import lib
from tfbind._runtime import context
from tfbind._runtime.device_spec import DeviceSpec


class PhysicalDevice(NamedTuple):
    """A piece of hardware that the runtime can use."""

    name: str
    device_type: str


class LogicalDevice(NamedTuple):
    """A device that ops can be placed on."""

    name: str
    device_type: str


class LogicalDeviceConfiguration(NamedTuple):
    """One of the logical devices that a physical one is split into. The limit is in MiB, and for GPUs."""

    memory_limit: float | None = None
    experimental_priority: int | None = None
    experimental_device_ordinal: int | None = None


_hidden: set[PhysicalDevice] = set()
_splits: dict[PhysicalDevice, list[LogicalDeviceConfiguration]] = {}
_growth: dict[PhysicalDevice, bool] = {}


def _gpu_count() -> int:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    # The C API lists devices only through a context, and the first of a process fixes its GPU settings.
    code = (
        "import sys; sys.path[:] = sys.argv[1:]; from tfbind.config import _devices; _devices._print_gpus()"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, *sys.path], capture_output=True, text=True, timeout=600
    )
    if done.returncode:
        raise RuntimeError(f"The process that lists the GPUs has failed:\n{done.stderr}")
    return int(done.stdout.split()[-1])


def _print_gpus() -> None:
    context.config.gpu_options.allow_growth = True  # so that it takes no memory up front
    print(sum(kind == "GPU" for _, kind in context.devices_of(context.handle())))


@functools.cache
def _physical() -> list[PhysicalDevice]:
    names = [("CPU", 0)] + [("GPU", index) for index in range(_gpu_count())]
    return [PhysicalDevice(f"/physical_device:{kind}:{index}", kind) for kind, index in names]


def _known(device: PhysicalDevice) -> PhysicalDevice:
    if device not in _physical():
        raise ValueError(f"{device!r} is not one of list_physical_devices().")
    return device


def refuse_if_started(what: str) -> None:
    """Raise if the context exists, since it has read its settings."""
    if context.exists():
        raise RuntimeError(
            f"{what} cannot be changed after the first op has run. Set it at the start of the program."
        )


def _write_config() -> None:
    config = context.config
    gpus = get_visible_devices("GPU")
    config.device_count["CPU"] = len(_splits.get(_physical()[0], [None]))
    config.device_count["GPU"] = len(gpus)
    options = config.gpu_options
    options.visible_device_list = ",".join(device.name.rpartition(":")[2] for device in gpus)
    options.allow_growth = any(_growth.get(device) for device in gpus)
    del options.experimental.virtual_devices[:]
    for device in gpus if any(device in _splits for device in gpus) else ():
        columns = [
            [value for value in column if value is not None] for column in zip(*_splits.get(device, ()))
        ]
        options.experimental.virtual_devices.add(
            **dict(zip(("memory_limit_mb", "priority", "device_ordinal"), columns))
        )


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The hardware, or that of one type such as "GPU". Settings can still be changed afterwards."""
    return [device for device in _physical() if device_type in (None, device.device_type)]


def list_logical_devices(device_type: str | None = None) -> list[LogicalDevice]:
    """The devices that ops can be placed on. This starts the runtime, which fixes its settings."""
    found = []
    for name, kind in context.devices_of(context.handle()):
        spec = DeviceSpec.from_string(name)
        short = spec.replace(job=None, replica=None, task=None).to_string()
        found.append(LogicalDevice(short if spec.job == "localhost" else name, kind))
    return [device for device in found if device_type in (None, device.device_type)]


def get_visible_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The physical devices that the runtime uses."""
    return [device for device in list_physical_devices(device_type) if device not in _hidden]


def set_visible_devices(
    devices: PhysicalDevice | Sequence[PhysicalDevice], device_type: str | None = None
) -> None:
    """Use only these devices, among those of `device_type` if that is given. The CPU is always used."""
    chosen = [_known(device) for device in ([devices] if isinstance(devices, PhysicalDevice) else devices)]
    if any(device not in list_physical_devices(device_type) for device in chosen):
        raise ValueError(f"Not all of {chosen} are of the type {device_type}.")
    affected = {device for device in list_physical_devices(device_type) if device.device_type != "CPU"}
    hidden = (_hidden - affected) | (affected - set(chosen))
    if hidden != _hidden:
        refuse_if_started("The visible devices")
        _hidden.clear()
        _hidden.update(hidden)
        _write_config()


def get_logical_device_configuration(device: PhysicalDevice) -> list[LogicalDeviceConfiguration] | None:
    """How a device has been split, if it has."""
    return _splits.get(_known(device))


def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Split a physical device into one logical device per configuration."""
    is_cpu = _known(device).device_type == "CPU"
    parts = list(logical_devices)
    if not parts:
        raise ValueError("`logical_devices` is empty.")
    if is_cpu and any(part != LogicalDeviceConfiguration() for part in parts):
        raise ValueError("A logical CPU takes no memory limit, priority or ordinal.")
    if not is_cpu and any(part.memory_limit is None for part in parts):
        raise ValueError("A logical GPU needs a `memory_limit`.")
    if _splits.get(device) != parts:
        refuse_if_started("The logical devices")
        _splits[device] = parts
        _write_config()


def get_memory_growth(device: PhysicalDevice) -> bool | None:
    """Whether a GPU takes memory as it needs it, or None if that has not been set."""
    if _known(device).device_type == "CPU":
        raise ValueError("Memory growth is a setting of GPUs, not of the CPU.")
    return _growth.get(device)


def set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """Have GPUs take memory as they need it instead of all at once. The runtime has one setting for all."""
    if get_memory_growth(device) != enable:
        if device in _splits:
            raise ValueError("Memory growth cannot be set on a device that has been split.")
        refuse_if_started("Memory growth")
        _growth[device] = enable
        _write_config()


def get_soft_device_placement() -> bool:
    """Whether an op that cannot run on the device it was given runs on another."""
    return context.config.allow_soft_placement


def set_soft_device_placement(enabled: bool) -> None:
    """Choose between another device and an error, for an op that cannot run on the one it was given."""
    context.config.allow_soft_placement = bool(enabled)
    if context.exists():
        call(lib.TFE_ContextSetSoftDevicePlacement, context.handle(), bool(enabled))
        kernel_cache.clear()
        context.placement_changed()
