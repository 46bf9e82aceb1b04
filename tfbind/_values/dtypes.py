"""Element types. Each enum value has one `DType` object, so internal code compares them with `is`."""

from __future__ import annotations

import builtins
import functools
import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

_REF_OFFSET = 100
_FIRST_SMALL_TYPE = 24  # TensorFlow does not count the 8-bit floats and sub-byte types as numeric.

BY_ENUM: dict[int, DType] = {}
BY_NUMPY: dict[np.dtype[Any], DType] = {}  # NumPy's own types; `for_numpy` knows the rest.
_SMALL: list[DType] = []
_BY_ANY: dict[Any, DType] = {}  # Enum values, names, NumPy dtypes and scalar types. Filled once.


class DType:
    """The type of a tensor's elements."""

    __slots__ = (
        "__dict__",
        "__weakref__",
        "_as_ref",
        "_differentiable",
        "_is_ref_dtype",
        "as_datatype_enum",
        "base_dtype",
        "is_bool",
        "is_complex",
        "is_floating",
        "is_integer",
        "is_numeric",
        "is_numpy_compatible",
        "is_quantized",
        "is_unsigned",
        "name",
        "real_dtype",
        "size",
    )

    name: str
    as_datatype_enum: int
    base_dtype: DType
    real_dtype: DType
    is_bool: builtins.bool
    is_complex: builtins.bool
    is_floating: builtins.bool
    is_integer: builtins.bool
    is_numeric: builtins.bool
    is_numpy_compatible: builtins.bool
    is_quantized: builtins.bool
    is_unsigned: builtins.bool
    size: int
    _as_ref: DType
    _differentiable: builtins.bool
    _is_ref_dtype: builtins.bool

    def __new__(cls, type_enum: int | DType) -> DType:
        found = BY_ENUM.get(int(type_enum))
        if found is None:
            raise TypeError(f"No dtype has the enum value {type_enum!r}.")
        return found

    @functools.cached_property
    def as_numpy_dtype(self) -> Any:
        """NumPy's type for the elements."""
        # Only the types of ml_dtypes get here. It is imported late, since that takes longer than all else.
        import ml_dtypes

        if not hasattr(ml_dtypes, self.base_dtype.name):
            raise AttributeError(f"NumPy has no type for {self.name}.")
        return getattr(ml_dtypes, self.base_dtype.name)

    @functools.cached_property
    def _numpy(self) -> Any:
        """An np.dtype, or None where NumPy has no such type."""
        return np.dtype(self.as_numpy_dtype) if hasattr(self, "as_numpy_dtype") else None

    def _range(self) -> Any:
        if self._numpy is not None:
            limits = sys.modules["ml_dtypes"] if self.base_dtype in _SMALL else np
            if self.is_floating:
                return limits.finfo(self._numpy)
            if self.is_integer:
                return limits.iinfo(self._numpy)
        raise TypeError(f"{self.name} has no smallest or largest value.")

    @property
    def min(self) -> Any:
        """The lowest finite value."""
        return self._range().min

    @property
    def max(self) -> Any:
        """The highest finite value."""
        return self._range().max

    @property
    def limits(self) -> tuple[Any, Any]:
        """The range of intensities in an image of this type, starting from zero."""
        if self.is_bool:
            return 0, True
        if self.is_integer and self.is_numeric:
            return 0, self.max
        if self.base_dtype in (float32, float64):
            return 0, 1
        raise ValueError(f"{self.name} has no range of intensities.")

    def is_compatible_with(self, other: Any) -> builtins.bool:
        """Whether `other` is this type, or a reference to it."""
        other = as_dtype(other)
        return self is other or self is other.base_dtype

    def is_subtype_of(self, other: Any) -> builtins.bool:
        """Whether `other` is the same type: dtypes have no hierarchy."""
        return self == other

    def most_specific_common_supertype(self, types: Iterable[Any]) -> DType | None:
        """This type if all of `types` equal it, or else None."""
        return self if all(self == other for other in types) else None

    def __eq__(self, other: object) -> builtins.bool:
        if type(other) is DType:
            return self is other
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    def __ne__(self, other: object) -> builtins.bool:
        return self is not other if type(other) is DType else not self == other

    def __hash__(self) -> int:
        return self.as_datatype_enum

    def __int__(self) -> int:
        return self.as_datatype_enum

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    def __repr__(self) -> str:
        return f"tf.{self.name}"

    def __str__(self) -> str:
        return f"<dtype: {self.name!r}>"


def for_numpy(numpy_type: np.dtype[Any]) -> DType | None:
    """The `DType` that holds the elements of a NumPy dtype of either byte order, if there is one."""
    if numpy_type.kind in "SUOT":
        return string
    if numpy_type.type.__module__ == "ml_dtypes":
        return _BY_ANY.get(numpy_type.name)
    return BY_NUMPY.get(numpy_type.newbyteorder("="))


def as_dtype(type_value: Any) -> DType:
    """The `DType` for a dtype, its name, its enum value, or a NumPy type or array."""
    if type(type_value) is DType:
        return type_value
    try:
        return _BY_ANY[type_value]
    except (KeyError, TypeError):
        pass
    if isinstance(type_value, type) and type_value.__module__ == "ml_dtypes":
        type_value = np.dtype(type_value)
    numpy_type = type_value if isinstance(type_value, np.dtype) else getattr(type_value, "dtype", None)
    found = for_numpy(numpy_type) if isinstance(numpy_type, np.dtype) else None
    if found is not None:
        return found
    raise TypeError(f"{type_value!r} does not name a tensor dtype.")


def _define(enum: int, name: str, kind: str, numpy_type: Any, *aliases: str) -> DType:
    """Make a dtype and its `_ref` twin. `kind` is NumPy's letter, or q (quantized) or h (handle)."""
    base, ref = object.__new__(DType), object.__new__(DType)
    numpy = None if numpy_type is None else np.dtype(numpy_type)
    for dtype, offset, suffix in ((base, 0, ""), (ref, _REF_OFFSET, "_ref")):
        dtype.name = name + suffix
        dtype.as_datatype_enum = enum + offset
        dtype.base_dtype = base
        dtype.real_dtype = {"complex64": BY_ENUM[1], "complex128": BY_ENUM[2]}[name] if kind == "c" else dtype
        dtype.is_bool = kind == "b"
        dtype.is_complex = kind == "c"
        dtype.is_floating = kind == "f"
        dtype.is_integer = kind in "iu"
        dtype.is_unsigned = kind == "u"
        dtype.is_quantized = kind == "q"
        dtype.is_numeric = kind in "fciuq" and enum < _FIRST_SMALL_TYPE
        dtype.is_numpy_compatible = kind != "h"
        dtype.size = (
            0 if kind in "Oh" else numpy.itemsize if numpy is not None else 2 if name == "bfloat16" else 1
        )
        dtype._as_ref = ref
        dtype._is_ref_dtype = dtype is ref
        dtype._differentiable = kind in "fch"
        if numpy is not None or kind == "h":
            dtype._numpy = numpy
        if numpy is not None:
            dtype.as_numpy_dtype = numpy_type
        BY_ENUM[enum + offset] = _BY_ANY[enum + offset] = dtype
        for spelling in (name, *aliases):
            _BY_ANY[spelling + suffix] = dtype
    if numpy is not None:
        BY_NUMPY[numpy] = _BY_ANY[numpy] = _BY_ANY[numpy_type] = base
    return base


def _quantized(enum: int, name: str, storage: type) -> DType:
    return _define(enum, name, "q", np.dtype([(name, storage)]))


def _small(enum: int, name: str, kind: str) -> DType:
    """A type from ml_dtypes. An old release may lack it; the dtype then exists without a NumPy form."""
    _SMALL.append(_define(enum, name, kind, None))
    return _SMALL[-1]


float32 = _define(1, "float32", "f", np.float32, "float")
float64 = double = _define(2, "float64", "f", np.float64, "double")
int32 = _define(3, "int32", "i", np.int32)
uint8 = _define(4, "uint8", "u", np.uint8)
int16 = _define(5, "int16", "i", np.int16)
int8 = _define(6, "int8", "i", np.int8)
string = _define(7, "string", "O", object)
complex64 = _define(8, "complex64", "c", np.complex64)
int64 = _define(9, "int64", "i", np.int64)
bool = bool_ = _define(10, "bool", "b", np.bool_)
qint8 = _quantized(11, "qint8", np.int8)
quint8 = _quantized(12, "quint8", np.uint8)
qint32 = _quantized(13, "qint32", np.int32)
bfloat16 = _small(14, "bfloat16", "f")
qint16 = _quantized(15, "qint16", np.int16)
quint16 = _quantized(16, "quint16", np.uint16)
uint16 = _define(17, "uint16", "u", np.uint16)
complex128 = _define(18, "complex128", "c", np.complex128)
float16 = half = _define(19, "float16", "f", np.float16, "half")
resource = _define(20, "resource", "h", None)
variant = _define(21, "variant", "h", None)
uint32 = _define(22, "uint32", "u", np.uint32)
uint64 = _define(23, "uint64", "u", np.uint64)
float8_e5m2 = _small(24, "float8_e5m2", "f")
float8_e4m3fn = _small(25, "float8_e4m3fn", "f")
float8_e4m3fnuz = _small(26, "float8_e4m3fnuz", "f")
float8_e4m3b11fnuz = _small(27, "float8_e4m3b11fnuz", "f")
float8_e5m2fnuz = _small(28, "float8_e5m2fnuz", "f")
int4 = _small(29, "int4", "i")
uint4 = _small(30, "uint4", "u")
int2 = _small(31, "int2", "i")
uint2 = _small(32, "uint2", "u")
float4_e2m1fn = _small(33, "float4_e2m1fn", "f")

QUANTIZED_DTYPES = frozenset(dtype for dtype in BY_ENUM.values() if dtype.is_quantized)

_BY_ANY.update({float: float32, builtins.bool: bool_, np.object_: string, np.str_: string, np.bytes_: string})
# C's integer names are classes of their own, even where they have the width of a sized type.
_BY_ANY.update({np.dtype(code).type: BY_NUMPY[np.dtype(code)] for code in "iIlLqQ"})
