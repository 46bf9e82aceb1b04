"""More arguments of `add_weight`, and Python's control flow in a layer's `call`."""

from __future__ import annotations

import functools
import inspect
import types
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around, is_of_keras, loaded
from tfbind._hosting.keras.variables import wrapped
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._values.operand import VariableWrapper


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


def _converting(method: Any) -> Any:
    """A method of the user's, whose control flow is converted in a trace although Keras is the caller."""

    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        return (method if local.graph is None else converted_in_trace(method))(*args, **kwargs)

    vars(call)["__signature__"] = inspect.signature(method)
    return call


@amends("layers.layer")
def _layer(module: Any) -> None:
    cls = module.Layer
    around(cls, "add_weight")(_add_weight)

    def init_subclass(subclass: Any, **kwargs: Any) -> None:
        super(cls, subclass).__init_subclass__(**kwargs)
        if not is_of_keras(subclass) and type(vars(subclass).get("call")) is types.FunctionType:
            subclass.call = _converting(subclass.call)

    cls.__init_subclass__ = classmethod(init_subclass)
