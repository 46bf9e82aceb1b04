"""The base classes of csrc/bases.c."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from tfbind._native.handles import object_address
from tfbind._native.library import lib
from tfbind._native.probes import probe

T = TypeVar("T", covariant=True)


class _Entering(Protocol[T]):
    def _enter(self) -> T: ...


def _made_by(make: Callable[[Any], bool]) -> type | None:
    made: list[type] = []
    return made[0] if make(object_address(made)) else None


_buffer_class: Any = _made_by(lib.tfb_buffer_class)


@probe("buffer protocol")
def _offers_buffers() -> bool:
    """It joined the limited API in Python 3.11. Without it, tensors reach NumPy through `__array__`."""
    try:
        memoryview(_buffer_class and _buffer_class())
    except (BufferError, TypeError) as error:
        return isinstance(error, BufferError)  # ours, for an object that holds no tensor
    return False


if TYPE_CHECKING:

    class TensorBuffer:
        """Offers the tensor of `_key` as a read-only buffer."""

        def __buffer__(self, flags: int, /) -> memoryview: ...

    class Scope:
        """A context manager that calls `_enter()` and `_leave()`, and is left wherever Ctrl-C lands.

        If either raises, `_leave()` is called once more. So it must be safe to repeat, and after any part of
        `_enter()`. Only a ValueError from `_enter()` is a refusal, which must have changed nothing.
        """

        def __enter__(self: _Entering[T]) -> T: ...
        def __exit__(self, *exception: object) -> None: ...

else:
    TensorBuffer = _buffer_class if _offers_buffers() else type("TensorBuffer", (), {"__slots__": ()})
    Scope = _made_by(lib.tfb_scope_class)
