"""Functions that give back the values they get."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, overload

from tfbind._runtime.state import recording_to
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import CompositeTensor, map_structure
from tfbind._values.tensor import Tensor

_Composite = TypeVar("_Composite", bound=CompositeTensor)


def _passed(op: Callable[..., Tensor], value: Any, name: str | None) -> Any:
    if isinstance(value, CompositeTensor):
        return map_structure(lambda part: _passed(op, part, name), value, expand_composites=True)
    x = convert_to_tensor(value)
    result = op(x, name=name)
    if x._handle_data is not None:
        result._handle_data = x._handle_data
    return result


@overload
def identity(input: _Composite, name: str | None = None) -> _Composite: ...  # type: ignore[overload-overlap]
@overload
def identity(input: object, name: str | None = None) -> Tensor: ...
def identity(input: Any, name: str | None = None) -> Any:
    """A new tensor with the same value, on the current device. For a variable, its present value.

    Args:
        input: A tensor, a variable or a composite.
        name: A name for the op in a graph.

    Example:
        >>> tf.identity(tf.Variable([1, 2])).numpy().tolist()
        [1, 2]
    """
    return _passed(ops.Identity, input, name)


def identity_n(input: Any, name: str | None = None) -> list[Tensor]:
    """`identity` of each of a list of tensors, as one op."""
    return ops.IdentityN(input, name=name)


@overload
def stop_gradient(input: _Composite, name: str | None = None) -> _Composite: ...  # type: ignore[overload-overlap]
@overload
def stop_gradient(input: object, name: str | None = None) -> Tensor: ...
def stop_gradient(input: Any, name: str | None = None) -> Any:
    """The same value, which differentiation treats as a constant.

    Args:
        input: A tensor or a composite.
        name: A name for the op in a graph.

    Example:
        >>> x = tf.Variable(3.0)
        >>> with tf.GradientTape() as tape:
        ...     y = x * tf.stop_gradient(x)
        >>> float(tape.gradient(y, x))
        3.0
    """
    if isinstance(input, Tensor):
        return _passed(ops.StopGradient, input, name)
    with recording_to():  # so that tapes do not start to watch a variable
        return _passed(ops.StopGradient, input, name)


def guarantee_const(input: Any, name: str | None = None) -> Tensor:
    """The same value, with a promise to the runtime that it never changes."""
    return ops.GuaranteeConst(input, name=name)
