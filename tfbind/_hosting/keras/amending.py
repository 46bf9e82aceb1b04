"""The table of what is changed in Keras's modules as they load. No file of Keras is edited."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

Amendment = Callable[[Any], None]
NEEDED: dict[str, list[Amendment]] = defaultdict(list)
FOR_SPEED: dict[str, list[Amendment]] = defaultdict(list)  # left out for a version that was not tested
OLDEST, NEWEST = (3, 12), (3, 16)  # the versions that are tested
version: tuple[int, ...] = ()  # of the installed Keras
loaded: dict[str, Any] = {}  # the modules, by their names below `keras.src`


def is_tested() -> bool:
    """Whether the installed version is one for which the stand-ins are known to give Keras's results."""
    return OLDEST <= version[:2] <= NEWEST


def amends(*modules: str, table: dict[str, list[Amendment]] = NEEDED) -> Callable[[Amendment], Amendment]:
    """Decorate a function that gets each of these modules below `keras.src`, once it has run."""

    def register(amendment: Amendment) -> Amendment:
        for module in modules:
            table[module].append(amendment)
        return amendment

    return register


speeds_up = functools.partial(amends, table=FOR_SPEED)


def around(owner: Any, *names: str) -> Callable[[Callable[..., Any]], None]:
    """Decorate what replaces these functions of `owner`. Its first argument is the original."""

    def wrapped(new: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
        return functools.wraps(original)(lambda *args, **kwargs: new(original, *args, **kwargs))

    def replace(new: Callable[..., Any]) -> None:
        for name in names:
            setattr(owner, name, wrapped(new, getattr(owner, name)))

    return replace


def is_of_keras(value: Any) -> bool:
    """Whether a class or function is Keras's own. Its tests are users like any other."""
    module = getattr(value, "__module__", None) or ""
    return module.startswith("keras.src.") and not module.endswith("_test")
