"""Python's operators, for tensors and for what stands in for one (variables)."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tfbind._runtime import hooks
from tfbind._values import dtypes, ops

if TYPE_CHECKING:
    from tfbind._dispatch.opdef import Arg
    from tfbind._values.shape import TensorShape
    from tfbind._values.tensor import Tensor

_Operator = Callable[[Any, Any], "Tensor"]
_LITERALS = {bool, int, float, complex, str, bytes, list, tuple, type(None)}


class Reference:
    """A hashable stand-in for a tensor or variable, which compares by identity."""

    __slots__ = ("_target",)

    def __init__(self, target: Any) -> None:
        self._target = target

    def deref(self) -> Any:
        """The tensor or variable."""
        return self._target

    def __lt__(self, other: Reference) -> bool:
        return id(self.deref()) < id(other.deref())

    def __hash__(self) -> int:
        return id(self._target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._target is self._target

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._target!r}>"


class AsNumber:
    """`int`, `float` and `complex` of what has a `numpy` method."""

    __slots__ = ()

    def __int__(self: Any) -> int:
        return int(self.numpy())

    def __float__(self: Any) -> float:
        return float(self.numpy())

    def __complex__(self: Any) -> complex:
        return complex(self.numpy())


class VariableWrapper:
    """Another library's object around a variable.

    Tapes, optimizers, functions and files take the variable.
    """

    __slots__ = ()
    is_tensor_like = True

    def _as_variable(self) -> Any:
        """The variable inside."""
        raise NotImplementedError

    def _as_graph_element(self) -> Any:
        return self._as_variable()._as_graph_element()


def unwrapped(value: Any) -> Any:
    """The variable inside a wrapper. Other values pass."""
    return value._as_variable() if isinstance(value, VariableWrapper) else value


def _is_unknown(value: Any) -> bool:
    """Whether a value that an operator has refused is nothing like a tensor, so that its own has a turn."""
    if type(value) in _LITERALS or isinstance(value, (Operand, np.ndarray, np.generic)):
        return False
    try:
        convert.to_tensor(value)
    except (TypeError, ValueError):
        return True
    return False


def yielding(operator: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """A composite's operator, which gives the turn to an operand that is nothing like a tensor."""

    def call(self: Any, other: Any) -> Any:
        try:
            return operator(self, other)
        except (TypeError, ValueError):
            if hasattr(other, "_type_spec") or isinstance(other, (list, tuple)) or not _is_unknown(other):
                raise
            return NotImplemented

    return call


def _is_incomparable(value: Any) -> bool:
    """`_is_unknown` for `==`, whose last resort is False. That is wrong for what may hold equal numbers."""
    may_be_equal = isinstance(value, (numbers.Number, list, tuple)) or (
        convert.is_tensor(value) and not hasattr(value, "row_splits")  # a ragged tensor compares itself
    )
    return not may_be_equal and _is_unknown(value)


def _operator(
    method: str, op: str, name: str | None = None, for_bool: str | None = None, reflected: bool = False
) -> _Operator:
    """The operator that runs `op`, or `for_bool` on bools."""

    def operator(self: Operand, other: Any) -> Tensor:
        function = getattr(ops, for_bool if for_bool and self.dtype.is_bool else op)
        try:
            return function(other, self, name) if reflected else function(self, other, name)
        except (TypeError, ValueError):
            if _is_unknown(other):
                return NotImplemented
            raise

    operator.__name__, operator.__qualname__ = method, f"Operand.{method}"
    return operator


def _both_ways(name: str, op: str, for_bool: str | None = None) -> tuple[_Operator, _Operator]:
    return _operator(f"__{name}__", op, name, for_bool), _operator(f"__r{name}__", op, name, for_bool, True)


class Operand:
    """Anything that an op takes as a tensor without inferring a dtype for it."""

    __slots__ = ()
    __array_priority__ = 100  # NumPy's operators yield to our reflected ones

    if TYPE_CHECKING:

        @property
        def dtype(self) -> dtypes.DType: ...
        @property
        def shape(self) -> TensorShape: ...

    def _as_tensor(self) -> Tensor:
        """The present value."""
        raise TypeError(f"A {type(self).__name__} has no value that an op could take.")

    def _as_operand(self) -> Tensor:
        """The present value, for an op's input only: it may be the tensor that another op was given."""
        return self._as_tensor()

    def _as_input(self, arg: Arg) -> Tensor:  # noqa: ARG002
        """What to pass for an op's argument: a variable passes its handle where one is wanted."""
        return self._as_tensor()

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    def ref(self) -> Reference:
        """A key for sets and dicts, which cannot hold the object itself because `==` is elementwise."""
        return Reference(self)

    def __add__(self, other: Any) -> Tensor:
        add = ops.Add if self.dtype is dtypes.string else ops.AddV2
        try:
            return add(self, other, "add")
        except (TypeError, ValueError) as error:
            if _is_unknown(other):
                return NotImplemented
            if isinstance(error, ValueError):
                raise
            # For + alone, TensorFlow lets such a value keep its dtype, which the op refuses.
            return add(self, convert.as_operand(other), "add")

    def __radd__(self, other: Any) -> Tensor:
        try:
            return (ops.Add if self.dtype is dtypes.string else ops.AddV2)(other, self, "add")
        except (TypeError, ValueError):
            if _is_unknown(other):
                return NotImplemented
            raise

    def __truediv__(self, other: Any) -> Tensor:
        try:
            return arithmetic.truediv(self, other)
        except (TypeError, ValueError):
            if _is_unknown(other):
                return NotImplemented
            raise

    def __rtruediv__(self, other: Any) -> Tensor:
        try:
            return arithmetic.truediv(other, self)
        except (TypeError, ValueError):
            if _is_unknown(other):
                return NotImplemented
            raise

    def __matmul__(self, other: Any) -> Tensor:
        try:
            return arithmetic.matmul(self, other)
        except (TypeError, ValueError):
            if _is_unknown(other):
                return NotImplemented
            raise

    def __rmatmul__(self, other: Any) -> Tensor:
        try:
            return arithmetic.matmul(other, self)
        except (TypeError, ValueError):
            if _is_unknown(other):
                return NotImplemented
            raise

    __sub__, __rsub__ = _both_ways("sub", "Sub")
    __mul__, __rmul__ = _both_ways("mul", "Mul")
    __floordiv__, __rfloordiv__ = _both_ways("floordiv", "FloorDiv")
    __mod__, __rmod__ = _both_ways("mod", "FloorMod")
    __pow__, __rpow__ = _both_ways("pow", "Pow")
    __and__, __rand__ = _both_ways("and", "BitwiseAnd", "LogicalAnd")
    __or__, __ror__ = _both_ways("or", "BitwiseOr", "LogicalOr")
    __xor__, __rxor__ = _both_ways("xor", "BitwiseXor", "NotEqual")
    __lt__ = _operator("__lt__", "Less")
    __le__ = _operator("__le__", "LessEqual")
    __gt__ = _operator("__gt__", "Greater")
    __ge__ = _operator("__ge__", "GreaterEqual")

    def __invert__(self) -> Tensor:
        return (ops.LogicalNot if self.dtype.is_bool else ops.Invert)(self)

    def __neg__(self) -> Tensor:
        return ops.Neg(self)

    def __abs__(self) -> Tensor:
        return arithmetic.absolute(self)

    def __round__(self, ndigits: int | None = None) -> Tensor:
        if self.dtype.is_integer or self.dtype.is_bool:
            if ndigits and ndigits < 0:
                raise ValueError(
                    f"Integers cannot be rounded to tens or more, so `ndigits` cannot be {ndigits}."
                )
            return self._as_tensor()
        if not ndigits:
            return ops.Round(self)
        x, scale = self._as_tensor(), 10.0 ** abs(ndigits)
        if ndigits < 0:
            return ops.MulNoNan(scale, ops.Round(x / scale))
        scaled = x * scale
        return ops.SelectV2(ops.IsFinite(scaled), ops.Round(scaled) / scale, x)

    def __eq__(self, other: Any) -> Tensor | Any:  # type: ignore[override]
        try:
            return False if other is None else ops.Equal(self, other, incompatible_shape_error=False)
        except (TypeError, ValueError):
            if _is_incomparable(other):
                return NotImplemented
            raise

    def __ne__(self, other: Any) -> Tensor | Any:  # type: ignore[override]
        try:
            return True if other is None else ops.NotEqual(self, other, incompatible_shape_error=False)
        except (TypeError, ValueError):
            if _is_incomparable(other):
                return NotImplemented
            raise

    def __hash__(self) -> int:
        raise TypeError(
            f"{type(self).__name__} is unhashable, since == is elementwise. Use its .ref() as a key."
        )

    def __getitem__(self, index: Any) -> Tensor:
        return hooks.getitem(self._as_tensor(), index)


# These need Operand, through Tensor.
from tfbind._values import arithmetic, convert  # noqa: E402
