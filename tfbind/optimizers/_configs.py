"""Optimizers and schedules as the dicts that Keras's files hold, and the names that unnamed ones get.

Only classes that the caller lists, or that the user has registered, are ever made from a dict.
"""

from __future__ import annotations

import collections
import re
from collections.abc import Mapping
from typing import Any

custom_objects: dict[str, Any] = {}  # the user's classes and functions, by registered name
name_counts: collections.Counter[str] = collections.Counter()


def snake_case(class_name: str) -> str:
    """A class's name in lower case, with underscores between its words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", re.sub(r"\W+", "", class_name)).lower()


def auto_name(class_name: str) -> str:
    """ "dense", then "dense_1", for the class Dense."""
    name = snake_case(class_name)
    count = name_counts[name]
    name_counts[name] += 1
    return f"{name}_{count}" if count else name


def describe(instance: Any, keras_module: str) -> dict[str, Any]:
    """The dict for an object with `get_config`. A class of ours goes under its module in Keras."""
    cls = type(instance)
    ours = cls.__module__.startswith(("tfbind.", "keras.src."))
    registered = registered_name(cls)
    return {
        "module": keras_module if ours else None,
        "class_name": cls.__name__,
        "config": instance.get_config(),
        "registered_name": None if ours else registered,
    }


def rebuild(
    config: Mapping[str, Any], known: Mapping[str, Any], custom: Mapping[str, Any] | None, kind: str
) -> Any:
    """The object for such a dict, whose class is among the user's or else in `known`."""
    if not isinstance(config, Mapping) or "class_name" not in config:
        raise ValueError(
            f"The description of {kind} is a dict with `class_name` and `config`, but got {config!r}."
        )
    classes = {**known, **custom_objects, **(custom or {})}
    cls = classes.get(config.get("registered_name") or "") or classes.get(config["class_name"])
    if cls is None:
        raise ValueError(
            f"{config['class_name']!r} is not known as {kind}. If it is yours, pass it in `custom_objects`."
        )
    added = {name: value for name, value in (custom or {}).items() if name not in custom_objects}
    custom_objects.update(added)  # for the objects nested in this one
    try:
        return cls.from_config(dict(config.get("config") or {}))
    finally:
        for name in added:
            custom_objects.pop(name, None)


def registered_name(obj: Any) -> str:
    """The name under which the user registered a class or function, or else its own."""
    return next((name for name, known in custom_objects.items() if known is obj), obj.__name__)
