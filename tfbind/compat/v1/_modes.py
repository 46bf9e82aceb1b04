"""The process-wide switches between the behaviour of TensorFlow 1 and 2."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfbind._graph.default import disable_eager_execution, enable_eager_execution
from tfbind._values.dimension import Dimension
from tfbind._values.shape import TensorShape
from tfbind._variables.variable import Variable

_resource_variables = _control_flow_v2 = True
_get_size, _iterate_sizes = TensorShape.__getitem__, TensorShape.__iter__


def enable_resource_variables() -> None:
    """Make resource variables the default of `get_variable` and v1's `Variable`, as they are at first."""
    global _resource_variables
    _resource_variables = True


def disable_resource_variables() -> None:
    """Make ref variables the default of `get_variable` and v1's `Variable` in graphs."""
    global _resource_variables
    _resource_variables = False


def resource_variables_enabled() -> bool:
    """Whether resource variables are the default."""
    return _resource_variables


class _Size(int):
    """A known size. It has the `value` of a Dimension, and is still an int to all other code."""

    @property
    def value(self) -> int:
        return int(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(Dimension(self), name)


def _with_value(size: Any) -> Any:
    return Dimension(None) if size is None else _Size(size) if isinstance(size, int) else size


def _get_dimension(shape: TensorShape, key: Any) -> Any:
    return _with_value(_get_size(shape, key))


def _iterate_dimensions(shape: TensorShape) -> Iterator[Any]:
    return map(_with_value, _iterate_sizes(shape))


def disable_v2_tensorshape() -> None:
    """Give the items of a TensorShape a `value`, as in `x.shape[1].value`."""
    TensorShape.__getitem__, TensorShape.__iter__ = _get_dimension, _iterate_dimensions  # type: ignore[method-assign,assignment]


def enable_v2_tensorshape() -> None:
    """Make the items of a TensorShape ints and None again."""
    TensorShape.__getitem__, TensorShape.__iter__ = _get_size, _iterate_sizes  # type: ignore[method-assign]


def disable_v2_behavior() -> None:
    """Disable eager execution, and give the items of shapes a `value`. Variables stay resource variables."""
    disable_eager_execution()
    disable_v2_tensorshape()
    disable_control_flow_v2()
    Variable._stands_for_ref = True


def enable_v2_behavior() -> None:
    """Go back to the behaviour with which a process starts."""
    enable_eager_execution()
    enable_v2_tensorshape()
    enable_control_flow_v2()
    enable_resource_variables()
    Variable._stands_for_ref = False


def enable_control_flow_v2() -> None:
    """Make `cond` in a graph give the structure that its branches return, as it does at first."""
    global _control_flow_v2
    _control_flow_v2 = True


def disable_control_flow_v2() -> None:
    """Make `cond` in a graph unpack a list of one result. Branches and loops are still built as functions."""
    global _control_flow_v2
    _control_flow_v2 = False


def control_flow_v2_enabled() -> bool:
    """Whether `disable_control_flow_v2` is not in force."""
    return _control_flow_v2


__all__ = [
    "control_flow_v2_enabled",
    "disable_control_flow_v2",
    "disable_eager_execution",
    "disable_resource_variables",
    "disable_v2_behavior",
    "disable_v2_tensorshape",
    "enable_control_flow_v2",
    "enable_eager_execution",
    "enable_resource_variables",
    "enable_v2_behavior",
    "enable_v2_tensorshape",
    "resource_variables_enabled",
]
