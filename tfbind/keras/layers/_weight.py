"""Keras's kind of variable, which is also an ordinary one."""

from __future__ import annotations

import re
import threading
from typing import Any

from tfbind import _configs
from tfbind._values import dtypes
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.tensor import Tensor
from tfbind._variables import variable as plain
from tfbind._variables.creators import creators, through_creators
from tfbind.keras._settings import floatx
from tfbind.keras.layers import _tracking


class _Path(threading.local):
    layers: tuple[Any, ...] = ()  # those that are being built or called for the first time, outermost first


path = _Path()


def member(enumeration: Any, value: Any) -> Any:
    """The member of VariableSynchronization or VariableAggregation for itself, its name or None."""
    if not isinstance(value, str):
        return enumeration(0 if value is None else value)
    if value.upper() not in enumeration.__members__:
        names = [name.lower() for name in enumeration.__members__]
        raise ValueError(f"{value!r} is not a {enumeration.__name__}. Choose from {names}.")
    return enumeration[value.upper()]


def _initial_value(initializer: Any, shape: Any, dtype: Any) -> tuple[Any, Any]:
    from tfbind.keras import initializers

    if isinstance(initializer, str):
        initializer = initializers.get(initializer)
    if not callable(initializer):
        if dtype is None and not hasattr(initializer, "dtype"):
            dtype = floatx() if convert_to_tensor(initializer).dtype.is_floating else None
        return initializer, dtype
    if shape is None or any(size is None for size in shape):
        raise ValueError(f"A variable made by an initializer needs a fully known `shape`, but got {shape}.")
    sizes, dtype = tuple(map(int, shape)), dtypes.as_dtype(dtype or floatx())
    return lambda: initializer(sizes, dtype=dtype.name), dtype


class Variable(plain.Variable):
    """A variable with a short `name`, a `path` through its layers, and a `trainable` that can be set."""

    regularizer: Any = None

    def __init__(
        self,
        initializer: Any,
        shape: Any = None,
        dtype: Any = None,
        trainable: bool = True,
        autocast: bool = True,  # noqa: ARG002  (it acts only under mixed precision)
        aggregation: Any = "none",
        synchronization: Any = "auto",
        name: str | None = None,
    ) -> None:
        name = name or _configs.auto_name("variable")
        if not isinstance(name, str) or "/" in name:
            raise ValueError(f"The name of a variable must be a string without '/', but got {name!r}.")
        self._short_name = name
        self.path = "/".join([*(layer.name for layer in path.layers), name])
        value, dtype = _initial_value(initializer, shape, dtype)
        arguments = {
            "initial_value": value,
            "trainable": bool(trainable),
            "name": re.sub(r"[^A-Za-z0-9_./-]", "_", self.path).lstrip("_-") or "variable",
            "dtype": dtype,
            "shape": None if shape is None else tuple(shape),
            "synchronization": member(plain.VariableSynchronization, synchronization),
            "aggregation": member(plain.VariableAggregation, aggregation),
        }
        if creators.stack:  # stand for whatever the creators make
            vars(self).update(vars(through_creators(self._make, arguments)))
        else:
            self._make(**arguments)

    def _make(self, **arguments: Any) -> Variable:
        plain.Variable.__init__(self, **arguments)
        return self

    @property
    def name(self) -> str:
        """The name within its layer, such as "kernel"."""
        return self._short_name

    @property
    def trainable(self) -> bool:
        """Whether tapes watch the variable, and `fit` changes it."""
        return self._trainable

    @trainable.setter
    def trainable(self, value: bool) -> None:
        self._trainable = bool(value)
        _tracking.changed()

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def value(self) -> Any:  # type: ignore[override]
        """The same variable without Keras's additions. Calling that gives the present value."""
        bare = object.__new__(_Bare)
        bare.__dict__ = self.__dict__
        return bare

    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Replace the value by one of the same shape, which is cast to the variable's dtype."""
        if isinstance(value, Operand) and value.dtype is not self._dtype:
            from tfbind._array import cast

            value = cast(value, self._dtype)
        return super().assign(value, use_locking, name, read_value)

    def __repr__(self) -> str:
        return f"<Variable path={self.path}, shape={self._shape}, dtype={self._dtype.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        options = (self._trainable, True, self.aggregation, self.synchronization, self._short_name)
        state = {"path": self.path, "regularizer": self.regularizer, "constraint": self.constraint}
        return Variable, (self._as_tensor(), None, None, *options), super().__reduce__()[2] | state


class _Bare(plain.Variable):
    def __call__(self) -> Tensor:
        return self._as_tensor()
