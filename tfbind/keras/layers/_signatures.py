"""What a layer's `call`, `build` and `__init__` take."""

from __future__ import annotations

import functools
import inspect
from typing import Any, NamedTuple

from tfbind._values import nest
from tfbind.keras.layers._symbolic import shapes_of

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class Parameters(NamedTuple):
    """Those of a method, without `self`."""

    names: tuple[str, ...]
    positional: tuple[str, ...]
    has_training: bool
    default_training: Any
    masks: tuple[str, ...]  # `mask`, and `x_mask` for each parameter x


@functools.lru_cache(maxsize=1024)
def _parameters(function: Any, skip: int) -> Parameters:
    found = list(inspect.signature(function).parameters.values())[skip:]
    named = {each.name: each for each in found if each.kind not in _VARIADIC}
    default = named["training"].default if "training" in named else None
    return Parameters(
        tuple(named),
        tuple(name for name, each in named.items() if each.kind is not each.KEYWORD_ONLY),
        "training" in named,
        None if default is inspect.Parameter.empty else default,
        tuple(name for name in named if name == "mask" or name.endswith("_mask") and name[:-5] in named),
    )


def parameters_of(method: Any) -> Parameters:
    """The parameters of a bound method, or of another callable."""
    if hasattr(method, "__func__"):
        return _parameters(method.__func__, 1)
    return _parameters.__wrapped__(getattr(method, "python_function", method), 0)


def shapes_for(method: Any, call: Parameters, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    """The keywords for `build` or `compute_output_shape`: `x_shape` is the shape of the argument x."""
    given = {**dict(zip(call.positional, args)), **kwargs}
    shapes = {
        f"{name}_shape": shapes_of(value)
        for name, value in given.items()
        if name not in call.masks and any(hasattr(leaf, "shape") for leaf in nest.flatten(value))
    }
    wanted = parameters_of(method).names
    if len(wanted) == 1 and wanted[0] not in shapes:
        return {wanted[0]: shapes_of(args[0]) if args else next(iter(shapes.values()), None)}
    return {name: shapes.get(name) for name in wanted if name in shapes or name[:-6] in call.names}
