"""`Dimension`: the size of one axis, which may be unknown."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from tfbind._values import nest


def checked_size(value: Any) -> int | None:
    """`value` as a non-negative int, or None for an unknown size."""
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value._value
    try:
        size = operator.index(value)
    except TypeError:
        raise TypeError(f"The size of an axis is an integer or None, but got {nest.shown(value)}.") from None
    if size < 0:
        raise ValueError(f"The size of an axis cannot be negative, but got {size}. Use None for unknown.")
    return size


def _binary(op: Callable[[int, int], Any], *, wrap: bool = False, swap: bool = False) -> Callable[..., Any]:
    """An operator whose result is unknown when either side is."""

    def method(self: Dimension, other: Any) -> Any:
        try:
            left, right = self._value, checked_size(other)
        except (TypeError, ValueError):
            return NotImplemented
        if swap:
            left, right = right, left
        result = None if left is None or right is None else op(left, right)
        return Dimension(result) if wrap else result

    return method


class Dimension:
    """The size of one axis. Arithmetic and comparisons with an unknown size give an unknown result."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value: int | None = checked_size(value)

    @property
    def value(self) -> int | None:
        """The size, or None if it is unknown."""
        return self._value

    def is_compatible_with(self, other: Any) -> bool:
        """Whether the two sizes could be equal."""
        size = checked_size(other)
        return self._value is None or size is None or self._value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless the two sizes could be equal."""
        if not self.is_compatible_with(other):
            raise ValueError(f"The sizes {self} and {other} differ.")

    def merge_with(self, other: Any) -> Dimension:
        """Whichever of two compatible sizes is known."""
        self.assert_is_compatible_with(other)
        return Dimension(other if self._value is None else self._value)

    __add__ = __radd__ = _binary(operator.add, wrap=True)
    __mul__ = __rmul__ = _binary(operator.mul, wrap=True)
    __sub__ = _binary(operator.sub, wrap=True)
    __rsub__ = _binary(operator.sub, wrap=True, swap=True)
    __floordiv__ = _binary(operator.floordiv, wrap=True)
    __rfloordiv__ = _binary(operator.floordiv, wrap=True, swap=True)
    __mod__ = _binary(operator.mod, wrap=True)
    __rmod__ = _binary(operator.mod, wrap=True, swap=True)
    __eq__ = _binary(operator.eq)
    __ne__ = _binary(operator.ne)
    __lt__ = _binary(operator.lt)
    __le__ = _binary(operator.le)
    __gt__ = _binary(operator.gt)
    __ge__ = _binary(operator.ge)

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("An unknown Dimension has no integer value.")
        return self._value

    def __bool__(self) -> bool:
        return bool(self._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)

    def __repr__(self) -> str:
        return f"Dimension({self._value})"

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)


def dimension_value(dimension: Any) -> Any:
    """The int or None inside a `Dimension`; anything else is returned as it is."""
    return dimension._value if isinstance(dimension, Dimension) else dimension
