"""The base of the layers that work along one, two or three spatial axes."""

from __future__ import annotations

import numbers
import types
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.layers._builtin import BuiltIn
from tfbind.keras.layers._input_spec import InputSpec

_PER_AXIS = ("strides", "dilation_rate", "pool_size")


def _with_defaults_per_axis(init: Any, rank: int) -> Any:
    """A copy of `init` whose signature shows, say, `strides=(1, 1)` for `strides=1`."""
    names = init.__code__.co_varnames[: init.__code__.co_argcount][-len(init.__defaults__) :]
    defaults = tuple(
        (value,) * rank if name in _PER_AXIS and type(value) is int else value
        for name, value in zip(names, init.__defaults__)
    )
    return types.FunctionType(init.__code__, init.__globals__, init.__name__, defaults, init.__closure__)


class Spatial(BuiltIn):
    """A subclass says `rank=` among its bases. It computes with channels last, as CPU kernels demand."""

    rank: int
    _first = False

    def __init_subclass__(cls, rank: int = 0, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if rank:
            cls.rank = rank
        if rank > 1 and "__init__" not in vars(cls):
            cls.__init__ = _with_defaults_per_axis(cls.__init__, rank)  # type: ignore[method-assign]

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        super()._init(given, **more)
        if "data_format" in given:
            self.data_format = given["data_format"] or _settings.image_data_format()
            self._check_choice("data_format", "channels_last", "channels_first")
            self._first = self.data_format == "channels_first"
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def _per_axis(self, name: str, value: Any, least: int = 1, count: int = 0) -> tuple[int, ...]:
        count = count or self.rank
        sizes = list(value) if hasattr(value, "__iter__") else [value] * count
        if len(sizes) != count or not all(isinstance(n, numbers.Integral) and int(n) >= least for n in sizes):
            raise self._refuse(name, f"an integer of at least {least}, or {count} of them", value)
        return tuple(map(int, sizes))

    @property
    def _spatial_axes(self) -> tuple[int, ...]:
        return tuple(range(1 + self._first, 1 + self._first + self.rank))

    def _channels_last(self, x: Tensor) -> Tensor:
        return ops.Transpose(x, (0, *range(2, self.rank + 2), 1)) if self._first else x

    def _as_given(self, x: Tensor) -> Tensor:
        return ops.Transpose(x, (0, self.rank + 1, *range(1, self.rank + 1))) if self._first else x

    def _op_sizes(self, sizes: tuple[int, ...]) -> tuple[int, ...]:
        """Sizes for all axes of a kernel's input, where a sequence is an image of height 1."""
        return (1, 1, *sizes, 1) if self.rank == 1 else (1, *sizes, 1)

    def _check_fit(self, shape: Any, window: Any) -> None:
        sizes = [shape[axis] for axis in self._spatial_axes]
        if any(size is not None and size < span for size, span in zip(sizes, window)):
            raise ValueError(
                f'With "valid" padding, {self.name!r} expects spatial sizes of at least {tuple(window)}, '
                f"but got the shape {tuple(shape)}."
            )
