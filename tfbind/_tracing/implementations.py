"""Functions that declare themselves interchangeable, of which each device has a favourite."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace

_NAME, _DEVICE = "api_implements", "api_preferred_device"
_for_cpu: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()


def selecting(fn: Callable[..., Any], attributes: Mapping[str, Any]) -> Callable[..., Any]:
    """`fn`, or outside XLA the function of the same `api_implements` that prefers the CPU."""
    if others := sorted(attributes.keys() - {_NAME, _DEVICE}):
        raise ValueError(f"`experimental_attributes` may hold only {_NAME} and {_DEVICE}, but has {others}.")
    name = attributes.get(_NAME, "")

    @functools.wraps(fn)
    def selected(*args: Any, **kwargs: Any) -> Any:
        best = selected if getattr(local.graph, "compiled", False) else _for_cpu.get(name, selected)
        return converted_in_trace(best.__wrapped__)(*args, **kwargs)

    if name and attributes.get(_DEVICE) == "CPU":
        _for_cpu[name] = selected
    return selected
