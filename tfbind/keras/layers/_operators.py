"""Python's operators and `keras.ops` on KerasTensors, as the steps that Keras records for them."""

from __future__ import annotations

import importlib
import operator
from collections.abc import Callable
from typing import Any

from tfbind._array import cast
from tfbind._values.dtypes import as_dtype
from tfbind._values.operand import Operand
from tfbind.keras.layers._layer import Layer


class Operator(Layer):
    """A step without weights, which is not among a model's `layers`."""

    _allow_non_tensor_positional_args = True
    _function: Callable[..., Any]
    _module_in_keras = "keras.src.ops.numpy"

    def __init__(self, name: str | None = None, dtype: Any = None) -> None:  # noqa: ARG002  (in old files)
        super().__init__(name=name, autocast=False)

    def call(self, *operands: Any, key: Any = None) -> Any:
        """The result. An integer or boolean operand takes the dtype of a float one."""
        if type(self).__name__ == "GetItem":
            key = operands[1] if len(operands) > 1 else key
            return operands[0][tuple(key) if isinstance(key, list) else key]
        tensors = [each for each in operands if isinstance(each, Operand)]
        floats = [each.dtype for each in tensors if each.dtype.is_floating]
        if floats or any(isinstance(each, float) for each in operands):
            dtype = floats[0] if floats else self._dtype
            operands = tuple(cast(each, dtype) if isinstance(each, Operand) else each for each in operands)
        return type(self)._function(*operands)

    def get_config(self) -> dict[str, Any]:
        """Only the name."""
        return {"name": self.name}


_FUNCTIONS = """Add add Subtract sub Multiply mul TrueDivide truediv Divide truediv FloorDivide floordiv
Mod mod Power pow Matmul matmul LogicalAnd and_ LogicalOr or_ LogicalNot invert Less lt LessEqual le
Greater gt GreaterEqual ge Equal eq NotEqual ne Negative neg Absolute abs GetItem getitem""".split()
OPERATORS: dict[str, Any] = {
    name: type(name, (Operator,), {"_function": getattr(operator, function), "__module__": __name__})
    for name, function in zip(_FUNCTIONS[::2], _FUNCTIONS[1::2])
}


class Function(Operator):
    """A step that calls a function of `keras.ops`, whose other arguments than tensors are its config."""

    def __init__(self, name: str | None = None, **settings: Any) -> None:
        super().__init__(name=name)
        if "dtype" in settings and settings["dtype"] is not None:
            settings["dtype"] = as_dtype(settings["dtype"]).name
        self._set_untracked(_settings=settings)

    def call(self, *operands: Any) -> Any:  # type: ignore[override]
        """The function's result."""
        return type(self)._function(*operands, **self._settings)  # type: ignore[attr-defined]

    def get_config(self) -> dict[str, Any]:
        """The name and the settings."""
        return {"name": self.name, **self._settings}  # type: ignore[attr-defined]


def with_settings(kind: str, function: Callable[..., Any]) -> Any:
    """The new class of the steps that call `function`."""
    OPERATORS[kind] = type(kind, (Function,), {"_function": function, "__module__": __name__})
    if function.__module__.endswith("._nn"):
        OPERATORS[kind]._module_in_keras = "keras.src.ops.nn"
    elif kind in ("Cast", "StopGradient"):
        OPERATORS[kind]._module_in_keras = "keras.src.ops.core"
    return OPERATORS[kind]


def find(kind: str) -> Any:
    """The class of steps of this name, or None."""
    if kind not in OPERATORS:
        importlib.import_module("tfbind.keras.ops")
    return OPERATORS.get(kind)


def __getattr__(name: str) -> Any:  # where pickle looks for the classes
    if name[:1].isupper() and (found := find(name)):
        return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
