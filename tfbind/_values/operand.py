"""Python's operators, for tensors and for what stands in for one (variables)."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._runtime import hooks
from tfbind._values import dtypes, ops

if TYPE_CHECKING:
    from tfbind._dispatch.opdef import Arg
    from tfbind._values.shape import TensorShape
    from tfbind._values.tensor import Tensor


class Reference:
    """A hashable stand-in for a tensor or variable, which compares by identity."""

    __slots__ = ("_target",)

    def __init__(self, target: Any) -> None:
        self._target = target

    def deref(self) -> Any:
        """The tensor or variable."""
        return self._target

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
        except TypeError:  # for + alone, TensorFlow lets such a value keep its dtype, which the op refuses
            return add(self, convert.as_operand(other), "add")

    def __radd__(self, other: Any) -> Tensor:
        return (ops.Add if self.dtype is dtypes.string else ops.AddV2)(other, self, "add")

    def __sub__(self, other: Any) -> Tensor:
        return ops.Sub(self, other, "sub")

    def __rsub__(self, other: Any) -> Tensor:
        return ops.Sub(other, self, "sub")

    def __mul__(self, other: Any) -> Tensor:
        try:
            return ops.Mul(self, other, "mul")
        except ValueError:
            if hasattr(other, "dense_shape") and hasattr(other, "__rmul__"):  # a SparseTensor
                return NotImplemented
            raise

    def __rmul__(self, other: Any) -> Tensor:
        return ops.Mul(other, self, "mul")

    def __truediv__(self, other: Any) -> Tensor:
        return arithmetic.truediv(self, other)

    def __rtruediv__(self, other: Any) -> Tensor:
        return arithmetic.truediv(other, self)

    def __floordiv__(self, other: Any) -> Tensor:
        return ops.FloorDiv(self, other, "floordiv")

    def __rfloordiv__(self, other: Any) -> Tensor:
        return ops.FloorDiv(other, self, "floordiv")

    def __mod__(self, other: Any) -> Tensor:
        return ops.FloorMod(self, other, "mod")

    def __rmod__(self, other: Any) -> Tensor:
        return ops.FloorMod(other, self, "mod")

    def __pow__(self, other: Any) -> Tensor:
        return ops.Pow(self, other, "pow")

    def __rpow__(self, other: Any) -> Tensor:
        return ops.Pow(other, self, "pow")

    def __matmul__(self, other: Any) -> Tensor:
        return arithmetic.matmul(self, other)

    def __rmatmul__(self, other: Any) -> Tensor:
        return arithmetic.matmul(other, self)

    def __and__(self, other: Any) -> Tensor:
        return (ops.LogicalAnd if self.dtype.is_bool else ops.BitwiseAnd)(self, other, "and")

    def __rand__(self, other: Any) -> Tensor:
        return (ops.LogicalAnd if self.dtype.is_bool else ops.BitwiseAnd)(other, self, "and")

    def __or__(self, other: Any) -> Tensor:
        return (ops.LogicalOr if self.dtype.is_bool else ops.BitwiseOr)(self, other, "or")

    def __ror__(self, other: Any) -> Tensor:
        return (ops.LogicalOr if self.dtype.is_bool else ops.BitwiseOr)(other, self, "or")

    def __xor__(self, other: Any) -> Tensor:
        return (ops.NotEqual if self.dtype.is_bool else ops.BitwiseXor)(self, other, "xor")

    def __rxor__(self, other: Any) -> Tensor:
        return (ops.NotEqual if self.dtype.is_bool else ops.BitwiseXor)(other, self, "xor")

    def __invert__(self) -> Tensor:
        return (ops.LogicalNot if self.dtype.is_bool else ops.Invert)(self)

    def __neg__(self) -> Tensor:
        return ops.Neg(self)

    def __abs__(self) -> Tensor:
        return arithmetic.absolute(self)

    def __round__(self, ndigits: int | None = None) -> Tensor:
        if ndigits:
            raise ValueError(f"A tensor rounds to whole numbers only, so `ndigits` cannot be {ndigits}.")
        return self._as_tensor() if self.dtype.is_integer else ops.Round(self)

    def __lt__(self, other: Any) -> Tensor:
        return ops.Less(self, other)

    def __le__(self, other: Any) -> Tensor:
        return ops.LessEqual(self, other)

    def __gt__(self, other: Any) -> Tensor:
        return ops.Greater(self, other)

    def __ge__(self, other: Any) -> Tensor:
        return ops.GreaterEqual(self, other)

    def __eq__(self, other: Any) -> Tensor | Any:  # type: ignore[override]
        return False if other is None else ops.Equal(self, other, incompatible_shape_error=False)

    def __ne__(self, other: Any) -> Tensor | Any:  # type: ignore[override]
        return True if other is None else ops.NotEqual(self, other, incompatible_shape_error=False)

    def __hash__(self) -> int:
        raise TypeError(
            f"{type(self).__name__} is unhashable, since == is elementwise. Use its .ref() as a key."
        )

    def __getitem__(self, index: Any) -> Tensor:
        return hooks.getitem(self._as_tensor(), index)


# These need Operand, through Tensor.
from tfbind._values import arithmetic, convert  # noqa: E402
