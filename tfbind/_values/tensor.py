"""Tensor, and EagerTensor, which owns one native handle."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np

from tfbind._native.bases import TensorBuffer
from tfbind._native.handles import call, object_address
from tfbind._native.library import ffi, lib
from tfbind._runtime.devices import device
from tfbind._values import dtypes, host, ops
from tfbind._values.layout import LAYOUTS, SHIFT, layout_of
from tfbind._values.operand import AsNumber, Operand
from tfbind._values.shape import TensorShape

_BINARY_OPERATORS = "add and floordiv matmul mod mul or pow sub truediv xor".split()


class HandleData(NamedTuple):
    """What is behind a resource or variant tensor: a variable's value, or a list's element."""

    dtype: dtypes.DType
    shape: TensorShape
    is_enforced: bool = True  # False for a variable that may have been given a value of another shape


class Tensor(Operand):
    """An immutable array of one dtype: a value when eager, the output of an op in a graph.

    Example:
        >>> x = tf.constant([[1, 2], [3, 4]])
        >>> (x[0] + x[:, 1] * 10).numpy().tolist()
        [21, 42]
    """

    __slots__ = ("_key", "__dict__", "__weakref__")
    _key: Any  # see layout.py
    _handle_data: HandleData | None = None
    _kept: Any  # only on some handles: what must live as long as the native object does
    OVERLOADABLE_OPERATORS = frozenset(  # for a class that passes them all on to a tensor
        [f"__{side}{name}__" for name in _BINARY_OPERATORS for side in ("", "r")]
        + [f"__{name}__" for name in "abs eq ge getitem gt invert le lt ne neg".split()]
    )

    def __bool__(self) -> bool:
        """For such a class too. Each kind of tensor has its own."""
        from tfbind._values.convert import convert_to_tensor

        return bool(convert_to_tensor(self))

    __nonzero__ = __bool__

    @property
    def dtype(self) -> dtypes.DType:
        """The type of the elements."""
        return layout_of(self._key).dtype

    @property
    def shape(self) -> TensorShape:
        """The shape, as far as it is known without running anything."""
        return layout_of(self._key).shape

    @property
    def _dims(self) -> Any:
        """`shape` as a tuple with None for an unknown size, or None for an unknown rank."""
        return layout_of(self._key).dims

    @property
    def ndim(self) -> int | None:
        """The number of axes, if it is known."""
        dims = self._dims
        return None if dims is None else len(dims)

    def _as_tensor(self) -> Tensor:
        return self

    _as_operand = _as_tensor

    def _static_value(self) -> np.ndarray | None:
        """The value, if it is known without running a graph. It must not be written to."""
        return None

    def set_shape(self, shape: Any) -> None:
        """Check the shape against `shape`. A tensor in a graph also learns from it."""
        if not self.shape.is_compatible_with(shape):
            raise ValueError(f"A tensor of shape {self.shape} cannot be given the shape {shape}.")

    if TYPE_CHECKING:

        def numpy(self) -> Any: ...

    else:

        @property
        def numpy(self) -> NoReturn:
            """Only an eager tensor has this method, which programs test with `hasattr`."""
            raise AttributeError("A tensor in a graph has no value yet, so it has no attribute 'numpy'.")

    def __len__(self) -> int:
        dims = self._dims
        if not dims or dims[0] is None:
            raise TypeError(f"A tensor of shape {self.shape} has no len().")
        return dims[0]

    def __iter__(self) -> Iterator[Tensor]:
        if self._dims == ():
            raise TypeError("A scalar tensor cannot be iterated over.")
        return (self[i] for i in range(len(self)))


class EagerTensor(Tensor, AsNumber, TensorBuffer):
    """A tensor that holds its value."""

    __slots__ = ()

    # Nearly every op asks for these two, so they spare the call of `layout_of`.
    @property
    def dtype(self) -> dtypes.DType:
        """The type of the elements."""
        try:
            return LAYOUTS[self._key >> SHIFT].dtype
        except KeyError:
            return layout_of(self._key).dtype

    @property
    def _dims(self) -> Any:
        try:
            return LAYOUTS[self._key >> SHIFT].dims
        except KeyError:
            return layout_of(self._key).dims

    def numpy(self) -> Any:
        """A copy of the value: an array, or a NumPy scalar or bytes for rank 0."""
        array = host.to_array(self._key)
        return array if array.ndim else array[()]

    def _static_value(self) -> np.ndarray | None:
        return None if self.dtype._numpy is None else host.view(self._key)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        array = host.view(self._key)
        if dtype is None or array.dtype == dtype:
            return array.copy() if copy else array
        if copy is False:
            raise ValueError(f"A {self.dtype.name} tensor cannot become {np.dtype(dtype)} without a copy.")
        return array.astype(dtype)

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: bool | None = None
    ) -> Any:
        from tfbind._values import dlpack

        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[int, int]:
        return lib.TFB_DL_CPU, 0

    @property
    def device(self) -> str:
        """The device of the op that made this tensor."""
        return ffi.string(call(lib.TFE_TensorHandleDeviceName, lib.tfb_handle(self._key))).decode()

    @property
    def backing_device(self) -> str:
        """The device whose memory holds this tensor."""
        return ffi.string(call(lib.TFE_TensorHandleBackingDeviceName, lib.tfb_handle(self._key))).decode()

    def cpu(self) -> Tensor:
        """A copy in the host's memory."""
        with device("CPU:0"):
            return ops.Identity(self)

    def eval(self, feed_dict: Any = None, session: Any = None) -> NoReturn:  # noqa: ARG002
        """Refused, as in TensorFlow: sessions evaluate the tensors of graphs."""
        raise NotImplementedError("An eager tensor has its value already. Use numpy() instead of eval().")

    def __bool__(self) -> bool:
        array = host.to_array(self._key)
        return bool(array) if array.size else False

    def __index__(self) -> int:
        return operator.index(self.numpy())

    def _text(self, as_repr: bool) -> str:
        if self.dtype._numpy is None:
            return f"<{self.dtype.name} handle>"
        value = host.view(self._key)
        return repr(value) if as_repr and value.ndim else str(value[()])

    def __repr__(self) -> str:
        text = self._text(as_repr=True)
        label = "value" if self.dtype._numpy is None else "numpy"
        gap = "\n" if "\n" in text else ""
        return f"<tf.Tensor: shape={self.shape}, dtype={self.dtype.name}, {label}={gap}{text}>"

    def __str__(self) -> str:
        text = self._text(as_repr=False)
        gap = "\n" if "\n" in text else ""
        return f"tf.Tensor({gap}{text}, shape={self.shape}, dtype={self.dtype.name})"

    def __format__(self, spec: str) -> str:
        return format(repr(self) if self.dtype._numpy is None else self.numpy(), spec)

    def __copy__(self) -> EagerTensor:
        return self

    def __deepcopy__(self, memo: Any) -> EagerTensor:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return from_array, (host.to_array(self._key), self.dtype)


lib.tfb_release_keys_of(object_address(EagerTensor))
only_eager = {EagerTensor}.issuperset  # of the types of some values


def wrap(key: int) -> EagerTensor:
    """The tensor that owns `key`, which has been through `checked_key`."""
    tensor = EagerTensor()
    tensor._key = key
    return tensor


def from_array(array: np.ndarray, dtype: dtypes.DType) -> EagerTensor:
    """A tensor with a copy of `array`, whose elements are already those of `dtype`. Pickles name this."""
    return wrap(host.from_array(array, dtype))
