"""Determinism, memory growth, and the older names of the device settings."""

from tfbind._namespaces import serve_lazily
from tfbind.config._determinism import enable_op_determinism
from tfbind.config._devices import LogicalDeviceConfiguration as VirtualDeviceConfiguration
from tfbind.config._devices import get_logical_device_configuration as get_virtual_device_configuration
from tfbind.config._devices import (
    get_memory_growth,
    get_visible_devices,
    list_logical_devices,
    list_physical_devices,
    set_memory_growth,
    set_visible_devices,
)
from tfbind.config._devices import set_logical_device_configuration as set_virtual_device_configuration


def tensor_float_32_execution_enabled() -> bool:
    """Whether float32 may be multiplied with fewer bits, which only a GPU does."""
    return bool(list_physical_devices("GPU"))


__all__ = [
    "tensor_float_32_execution_enabled",
    "VirtualDeviceConfiguration",
    "enable_op_determinism",
    "get_memory_growth",
    "get_virtual_device_configuration",
    "get_visible_devices",
    "list_logical_devices",
    "list_physical_devices",
    "set_memory_growth",
    "set_virtual_device_configuration",
    "set_visible_devices",
]
serve_lazily(__name__)
