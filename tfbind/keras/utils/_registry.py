"""The user's classes and functions, by the names that files know them by."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from tfbind import _configs


def get_custom_objects() -> dict[str, Any]:
    """The registry itself, which may be changed."""
    return _configs.custom_objects


def register_keras_serializable(package: str = "Custom", name: str | None = None) -> Callable[[Any], Any]:
    """A decorator that registers a class or function as "package>name", so that files can name it."""

    def register(obj: Any) -> Any:
        if isinstance(obj, type) and not hasattr(obj, "get_config"):
            raise ValueError(f"{obj.__name__} needs a `get_config` method to be registered.")
        _configs.custom_objects[f"{package}>{name or obj.__name__}"] = obj
        return obj

    return register


def get_registered_name(obj: Any) -> str:
    """The name under which a class or function is registered, or else its own."""
    return _configs.registered_name(obj)


def get_registered_object(
    name: str,
    custom_objects: Mapping[str, Any] | None = None,
    module_objects: Mapping[str, Any] | None = None,
) -> Any:
    """What has this name in the registry, or else in one of the two mappings, or else None."""
    return {**(module_objects or {}), **(custom_objects or {}), **_configs.custom_objects}.get(name)


class CustomObjectScope:
    """A scope in which `custom_objects` are registered."""

    def __init__(self, custom_objects: Mapping[str, Any] | None) -> None:
        self.custom_objects = dict(custom_objects or {})

    def __enter__(self) -> CustomObjectScope:
        registry = _configs.custom_objects
        self._hidden = {name: registry[name] for name in self.custom_objects if name in registry}
        registry.update(self.custom_objects)
        return self

    def __exit__(self, *exception: object) -> None:
        for name in self.custom_objects:
            _configs.custom_objects.pop(name, None)
        _configs.custom_objects.update(self._hidden)


custom_object_scope = CustomObjectScope
