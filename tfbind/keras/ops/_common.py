"""What the functions of `keras.ops` share: promotion of dtypes, and taking KerasTensors."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np

from tfbind._array import cast
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import flatten
from tfbind._values.tensor import Tensor
from tfbind.keras._settings import floatx
from tfbind.keras.layers._operators import OPERATORS, with_settings
from tfbind.keras.layers._symbolic import KerasTensor

P = ParamSpec("P")
R = TypeVar("R")


def step(kind: str, operands: int = 1) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Let a function's first `operands` arguments be KerasTensors. Keras's files call the step `kind`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        layer = OPERATORS.get(kind) or with_settings(kind, function)

        @functools.wraps(function)
        def either(*args: Any, **kwargs: Any) -> Any:
            if not any(map(_is_symbolic, (*args, *kwargs.values()))):
                return function(*args, **kwargs)
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            return layer(**dict(list(bound.arguments.items())[operands:]))(*bound.args[:operands])

        return either

    return decorate


def _is_symbolic(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(type(leaf) is KerasTensor for leaf in flatten(value))
    return type(value) is KerasTensor


def floats(x: Any) -> Tensor:
    """`x` as a tensor, cast to the default float type if it holds integers or booleans."""
    x = convert_to_tensor(x)
    return x if x.dtype.is_floating or x.dtype.is_complex else cast(x, floatx())


def counts(x: Any) -> Tensor:
    """`x` as a tensor, cast to int32 if its sums would not fit its type."""
    x = convert_to_tensor(x)
    return cast(x, "int32") if x.dtype.is_bool or x.dtype.is_integer and x.dtype.size < 4 else x


def _kind(tensor: Tensor) -> int:
    dtype = tensor.dtype
    return 3 if dtype.is_complex else 2 if dtype.is_floating else 1 if dtype.is_integer else 0


def alike(*values: Any) -> list[Tensor]:
    """Tensors of one dtype: the widest of the highest kind. Python's numbers count only by their kind."""
    tensors = [convert_to_tensor(value) for value in values]
    if all(tensor.dtype is tensors[0].dtype for tensor in tensors):
        return tensors
    plain = [type(value) in (bool, int, float, complex) for value in values]
    kind = max(map(_kind, tensors))
    typed = {tensor.dtype for tensor, weak in zip(tensors, plain) if _kind(tensor) == kind and not weak}
    if len(typed) > 1:
        dtype: Any = np.result_type(*(each.as_numpy_dtype for each in typed)).name
    else:
        dtype = typed.pop() if typed else next(each.dtype for each in tensors if _kind(each) == kind)
    return [
        convert_to_tensor(np.asarray(value), dtype) if type(value) is float else cast(tensor, dtype)
        for value, tensor in zip(values, tensors)
    ]
