"""Functions of a tensor that also take a KerasTensor, by becoming a layer of the model."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any


@functools.lru_cache(maxsize=256)  # so that two names of one function stay one object
def symbolic(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, whose first parameter `x` may now be a KerasTensor."""

    @functools.wraps(function)
    def either(x: Any, *args: Any, **kwargs: Any) -> Any:
        if type(x).__name__ != "KerasTensor":
            return function(x, *args, **kwargs)
        from tfbind.keras import layers

        settings = dict(list(inspect.signature(function).bind(x, *args, **kwargs).arguments.items())[1:])
        return (layers.Lambda(either, arguments=settings) if settings else layers.Activation(either))(x)

    return either
