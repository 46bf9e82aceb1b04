"""Keras's variables as wrappers of ours, and ours in the places where Keras expects its own."""

from __future__ import annotations

import weakref
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around, loaded
from tfbind._values.operand import VariableWrapper


def wrapped(variable: Any) -> Any:
    """Keras's variable for one of ours, which is the same object for as long as anything holds it."""
    if isinstance(variable, VariableWrapper):
        return variable
    found = getattr(variable, "_wrapper", lambda: None)()
    if found is None:
        path = variable.name.removesuffix(":0")
        found = object.__new__(loaded["backend"].Variable)
        # Its own constructor refuses a partly unknown shape, and any value while shapes are being inferred.
        vars(found).update(vars(_template()), _value=variable, _name=path.rpartition("/")[2], _path=path)
        vars(found).update(
            _shape=tuple(variable.shape), _ndim=variable.shape.rank, _dtype=variable.dtype.name
        )
        vars(found).update(_trainable=variable.trainable, _constraint=variable.constraint, _is_plain=True)
        variable._wrapper = weakref.ref(found)
    return found


def _template() -> Any:
    with loaded["backend.common.stateless_scope"].StatelessScope(initialize_variables=False):
        made = loaded["backend"].Variable(lambda *_, **__: None, (), autocast=False, name="plain")
    loaded["backend.common.global_state"].get_global_attribute("uninitialized_variables").pop()
    made._initializer = None
    return made


@amends("backend.tensorflow")
def _variable(module: Any) -> None:
    cls = module.Variable

    def as_variable(self: Any) -> Any:
        if (variable := self._value) is not None:
            variable.constraint = self._constraint
        return variable

    cls._as_variable = as_variable

    @around(cls, "_initialize")
    def initialize(original: Any, self: Any, value: Any) -> None:
        original(self, value)
        if isinstance(self._value, tf.Variable):
            vars(self._value).update(_wrapper=weakref.ref(self), path=self.path, _short_name=self.name)

    def set_trainable(self: Any, value: Any) -> None:
        # A frozen weight keeps its gradient. One that was made frozen has had none, and needs it now.
        self._trainable = bool(value)
        if value and self._value is not None:
            self._value._trainable = True

    cls.trainable = cls.trainable.setter(set_trainable)
