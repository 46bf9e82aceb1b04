"""Devices and threads. Most settings are read once, when the first op runs."""

from tfbind._namespaces import serve_lazily
from tfbind._runtime.switches import (
    functions_run_eagerly,
    get_shortcuts,
    run_functions_eagerly,
    set_shortcuts,
)
from tfbind.config import experimental, optimizer, threading
from tfbind.config._devices import (
    LogicalDevice,
    LogicalDeviceConfiguration,
    PhysicalDevice,
    get_logical_device_configuration,
    get_soft_device_placement,
    get_visible_devices,
    list_logical_devices,
    list_physical_devices,
    set_logical_device_configuration,
    set_soft_device_placement,
    set_visible_devices,
)

__all__ = [
    "LogicalDevice",
    "LogicalDeviceConfiguration",
    "PhysicalDevice",
    "functions_run_eagerly",
    "get_logical_device_configuration",
    "get_shortcuts",
    "get_soft_device_placement",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "run_functions_eagerly",
    "set_logical_device_configuration",
    "set_shortcuts",
    "set_soft_device_placement",
    "set_visible_devices",
]
serve_lazily(__name__)
