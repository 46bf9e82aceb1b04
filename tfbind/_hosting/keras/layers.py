"""What a layer does here beyond Keras: plain variables and modules, more of `add_weight`, threads, sessions."""

from __future__ import annotations

import functools
import sys
import threading
import types
from collections.abc import Iterator
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around, is_of_keras, loaded
from tfbind._hosting.keras.variables import wrapped
from tfbind._runtime.locks import lock_of
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace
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


def _owned(layer: Any, seen: set[int]) -> Iterator[Any]:
    """For a `Module` that holds the layer."""
    for item in (*layer._flatten_layers(), *layer.variables):
        if id(item) not in seen and id(getattr(item, "_value", item)) not in seen:
            seen.add(id(item))
            yield item


def _add_weight(
    original: Any, layer: Any, *args: Any, synchronization: Any = "auto", getter: Any = None, **options: Any
) -> Any:
    if isinstance(options.get("aggregation"), tf.VariableAggregation):
        options["aggregation"] = options["aggregation"].name.lower()
    when = getattr(synchronization, "name", synchronization or "auto").lower()
    if when == "auto" and getter is None:
        return original(layer, *args, **options)
    if when.upper() not in tf.VariableSynchronization.__members__:
        raise ValueError(f"`synchronization` must be a VariableSynchronization, but is {synchronization!r}.")
    if when == "on_read" and options.get("trainable"):
        raise ValueError("A weight whose `synchronization` is ON_READ cannot be `trainable`.")
    options |= dict(zip(("shape", "initializer", "dtype"), args))
    keras, dtype = loaded["keras.src"], tf.as_dtype(options.pop("dtype", None) or layer.variable_dtype)
    initializer, trainable = options.pop("initializer", None), options.pop("trainable", None)
    how = options.pop("aggregation", None) or "none"
    regularizer, constraint = (
        options.pop("regularizer", None),
        keras.constraints.get(options.pop("constraint", None)),
    )
    given = {
        "name": options.pop("name", None),
        "shape": tuple(options.pop("shape", None) or ()),
        "initializer": keras.initializers.get(
            initializer or ("glorot_uniform" if dtype.is_floating else "zeros")
        ),
        "trainable": when != "on_read" if trainable is None else trainable,
    }
    autocast = options.pop("autocast", True)
    if options:
        raise ValueError(f"{sorted(options)} cannot be given together with `synchronization` or `getter`.")
    with keras.backend.name_scope(layer.name, caller=layer):
        if getter is None:
            made = keras.backend.Variable(
                **given, dtype=dtype, autocast=autocast, aggregation=how, synchronization=when
            )
        else:
            members = tf.VariableSynchronization[when.upper()], tf.VariableAggregation[how.upper()]
            made = getter(
                **given,
                dtype=dtype,
                constraint=constraint,
                synchronization=members[0],
                aggregation=members[1],
            )
    if not isinstance(made, (tf.Variable, VariableWrapper)):
        raise TypeError(f"`getter` must return a variable, but returned {made!r}.")
    weight = wrapped(made)
    weight.regularizer, weight.constraint = (
        keras.regularizers.get(regularizer),
        constraint or weight.constraint,
    )
    if not any(weight is known for known in layer._trainable_variables + layer._non_trainable_variables):
        layer._track_variable(weight)
    return made


class _Converted:
    """A method of the user's, whose control flow is converted in a trace although Keras is the caller."""

    def __init__(self, function: Any) -> None:
        self.__wrapped__ = function

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        method = self.__wrapped__.__get__(instance, owner)
        if instance is None or local.graph is None or sys._getframe(1).f_code.co_name == "__init__":
            return method
        return converted_in_trace(method)


class _Losses(threading.local):
    def __init__(self) -> None:
        self.added: list[Any] = []


def with_updates(original: Any, *args: Any, **kwargs: Any) -> Any:
    """A call in a graph for sessions, whose results wait for its assignments. No fetch would run them."""
    from tfbind._tracing.effects import after_updates

    graph: Any = local.graph
    since = graph.version
    return after_updates(original(*args, **kwargs), graph, since, ("_keras_mask", "_keras_logits"))


def in_sessions_too(cls: Any) -> None:
    """Make calls of a layer or metric move its state on in a session."""
    call = cls.__call__

    def calling(self: Any, *args: Any, **kwargs: Any) -> Any:
        if local.graph is None or local.graph.building_function:
            return call(self, *args, **kwargs)
        return with_updates(call, self, *args, **kwargs)

    cls.__call__ = functools.wraps(call)(calling)


@amends("metrics.metric")
def _metric(module: Any) -> None:
    in_sessions_too(module.Metric)


@amends("layers.layer")
def _layer(module: Any) -> None:
    cls, set_trainable = module.Layer, module.Layer.trainable.fset
    in_sessions_too(cls)
    around(cls, "add_weight")(_add_weight)
    cls._owned = _owned

    def fixed(layer: Any) -> list[Any]:
        return _fixed_variables(layer) if layer._tracker.modules else layer._fixed_variables

    cls._non_trainable_variables = property(fixed, lambda layer, x: vars(layer).update(_fixed_variables=x))
    # Each thread has the losses of its own call.
    cls._losses = property(
        lambda layer: layer._losses_by_thread.added,
        lambda layer, losses: setattr(
            vars(layer).setdefault("_losses_by_thread", _Losses()), "added", list(losses)
        ),
    )

    def set_all_trainable(layer: Any, value: Any) -> None:
        set_trainable(layer, value)
        for inner in (x for owned in layer._tracker.modules for x in owned.submodules if isinstance(x, cls)):
            inner.trainable = value

    cls.trainable = cls.trainable.setter(set_all_trainable)
    build = cls._maybe_build

    def build_once(layer: Any, call_spec: Any) -> None:
        if not layer.built:
            lock_of(layer).run(build, layer, call_spec)

    cls._maybe_build = build_once

    def init_subclass(subclass: Any, **kwargs: Any) -> None:
        super(cls, subclass).__init_subclass__(**kwargs)
        if not is_of_keras(subclass) and type(vars(subclass).get("call")) is types.FunctionType:
            subclass.call = _Converted(subclass.call)

    cls.__init_subclass__ = classmethod(init_subclass)
