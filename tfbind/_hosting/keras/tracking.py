"""Plain variables and modules in a layer, which Keras itself neither trains nor saves."""

from __future__ import annotations

import sys
import types
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around, is_of_keras
from tfbind._hosting.keras.variables import wrapped
from tfbind._values.operand import VariableWrapper

_TRACKING = ("keras.src.utils.tracking", "keras.src.layers.layer", "tfbind._hosting.")


def _is_set_by_keras() -> bool:
    """Keras's own layers keep some state in plain variables, which their files hold in another way."""
    frame: Any = sys._getframe()
    while frame.f_back and (name := frame.f_globals.get("__name__", "")).startswith(_TRACKING):
        if name.endswith("_test"):
            break
        frame = frame.f_back
    return is_of_keras(types.SimpleNamespace(__module__=frame.f_globals.get("__name__")))


def _own(tracker: Any, value: Any) -> None:
    """Make a plain variable or a module part of a layer, even of one that is built."""
    if isinstance(value, tf.Module):
        if not any(value is known for known in tracker.modules):
            tracker.modules = (*tracker.modules, value)
        return
    locked, tracker.locked = tracker.locked, False
    try:
        tracker.track(wrapped(value))
    finally:
        tracker.locked = locked


@amends("utils.tracking")
def _tracking(module: Any) -> None:
    tracker, track, plain = module.Tracker, module.Tracker.track, (tf.Variable, tf.Module)
    tracker.modules = ()

    def track_ours(self: Any, attr: Any) -> Any:
        if not isinstance(attr, plain):
            return track(self, attr)
        if "layers" in self.config and module.is_tracking_enabled() and not _is_set_by_keras():
            _own(self, attr)
        return attr

    tracker.track = track_ours

    @around(tracker, "untrack")
    def untrack(original: Any, self: Any, value: Any) -> None:
        self.modules = tuple(known for known in self.modules if known is not value)
        original(self, wrapped(value) if isinstance(value, tf.Variable) else value)

    # Keras misses a layer that gets into a container in these two ways, and never trains it.
    def set_item(self: Any, index: Any, value: Any) -> None:
        items = value = list(value) if isinstance(index, slice) else [value]
        for item in items if self.tracker else ():
            if not isinstance(item, VariableWrapper) and not _is_set_by_keras():
                self.tracker.track(item)
        list.__setitem__(self, index, value if isinstance(index, slice) else value[0])

    def set_default(self: Any, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]

    module.TrackedList.__setitem__, module.TrackedDict.setdefault = set_item, set_default


def _fixed_variables(layer: Any) -> list[Any]:
    """The layer's own list, then the variables of its modules, which may make more at any time."""
    found = vars(layer)["_fixed_variables"]
    for variable in (x for owned in layer._tracker.modules for x in owned.variables):
        wrapper = wrapped(variable)
        if wrapper is not variable:
            wrapper._trainable = variable.trainable and layer._trainable
        if not any(
            layer._tracker.is_in_store(x, wrapper) for x in ("trainable_variables", "non_trainable_variables")
        ):
            found = [*found, wrapper]
            vars(layer).setdefault("_of_modules", {})[id(wrapper)] = wrapper
    return found


@amends("layers.layer")
def _layer(module: Any) -> None:
    cls, set_trainable = module.Layer, module.Layer.trainable.fset

    def fixed(layer: Any) -> list[Any]:
        return _fixed_variables(layer) if layer._tracker.modules else layer._fixed_variables

    cls._non_trainable_variables = property(fixed, lambda layer, x: vars(layer).update(_fixed_variables=x))

    def set_all_trainable(layer: Any, value: Any) -> None:
        set_trainable(layer, value)
        for inner in (x for owned in layer._tracker.modules for x in owned.submodules if isinstance(x, cls)):
            inner.trainable = value

    cls.trainable = cls.trainable.setter(set_all_trainable)
