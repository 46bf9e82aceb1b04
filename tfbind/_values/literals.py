"""Python and NumPy values as tensors, with TensorFlow's choice of dtype."""

from __future__ import annotations

import contextlib
import itertools
import reprlib
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from tfbind._values import dtypes, host
from tfbind._values.dtypes import DType
from tfbind._values.layout import MAX_RANK
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, wrap

_MAX_ELEMENTS = 2**31  # a few shared sublists can describe more elements than any memory holds
_KINDS = {bool: "b", int: "i", float: "f", complex: "c", str: "s", bytes: "s"}
_SEQUENCES = {list, tuple}
# By the type of the first element: the dtypes that C can read a list as. The first that fits is inferred.
_PLAIN: dict[type, tuple[DType, ...]] = {
    **dict.fromkeys((int, np.int32, np.int64), (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64)),
    **dict.fromkeys((float, np.float32), (dtypes.float32, dtypes.float64)),
    np.float64: (dtypes.float64, dtypes.float32),
    bool: (dtypes.bool,),
    **dict.fromkeys((str, bytes, np.str_, np.bytes_), (dtypes.string,)),
}
_FLOAT32_MAX = float(np.finfo(np.float32).max)


class HoldsTensors(Exception):
    """The value is a nested list with tensors in it, which ops must put together."""


def from_numpy(array: np.ndarray, dtype: DType | None) -> EagerTensor:
    """An array keeps its dtype, or is cast to `dtype` as NumPy would cast it."""
    own = dtypes.BY_NUMPY.get(array.dtype) or dtypes.for_numpy(array.dtype)
    if dtype is None or dtype is own:
        if own is None:
            raise ValueError(f"No tensor holds NumPy's {array.dtype}.")
        tensor = EagerTensor()
        tensor._key = host.from_array(array, own)
        return tensor
    if dtype is dtypes.string and array.size:
        raise ValueError(f"An array of {array.dtype} cannot become a string tensor.")
    if dtype._numpy is None:
        raise TypeError(f"An array cannot become a {dtype.name} tensor.")
    return wrap(host.from_array(array, dtype))


def _is_sequence(value: Any) -> bool:
    cls = type(value)
    if cls in _SEQUENCES:
        return True
    if cls in _KINDS or isinstance(value, (str, bytes, Mapping, Set, np.generic)):
        return False
    if isinstance(value, Operand):
        raise HoldsTensors
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return hasattr(cls, "__len__") and hasattr(cls, "__getitem__")


def _first_path(value: Any) -> tuple[tuple[int, ...], Any]:
    """The shape that the first elements imply, and the very first of them."""
    dims: list[int] = []
    count = 1
    while _is_sequence(value):
        dims.append(len(value))
        count *= dims[-1]
        if len(dims) > MAX_RANK:
            raise ValueError(f"The value is nested more than {MAX_RANK} deep, or contains itself.")
        if count > _MAX_ELEMENTS:
            raise ValueError(
                f"A nested sequence of shape {reprlib.repr(dims)} has too many elements to convert."
            )
        if not count:
            return (*dims, *getattr(value, "shape", ())[1:]), None
        value = value[0] if isinstance(value, np.ndarray) else next(iter(value))
    return tuple(dims), value


def as_array(value: Any, dtype: Any = None) -> np.ndarray:
    """`np.asarray`, with a ValueError for a nested list that is too deep or too large to go through."""
    if isinstance(value, (list, tuple)):
        with contextlib.suppress(HoldsTensors):
            _first_path(value)
    return np.asarray(value, dtype)


def _leaves(value: Any, dims: tuple[int, ...]) -> Any:
    """All elements in order: a list, or a flat array where the value is made of arrays."""
    level = [value]
    for depth, size in enumerate(dims):
        if depth and level and all(type(item) is np.ndarray and item.dtype.kind in "biufc" for item in level):
            if all(item.shape == dims[depth:] for item in level):
                return np.concatenate([item.ravel() for item in level])
        # Each item is looked at, so that a tensor is found before the shape is blamed.
        if not all([_is_sequence(item) and len(item) == size for item in level]):
            raise ValueError(f"The nested sequence {reprlib.repr(value)} is not rectangular.")
        level = list(itertools.chain.from_iterable(level))
    return level


def _from_plain(
    value: Any, dims: tuple[int, ...], first: type, dtype: DType | None, hint: DType | None
) -> int | None:
    """The key for `from_python` where C can read the value. All other values, and all errors, are left."""
    readable, kin = _PLAIN[first], None if first in _KINDS else first
    if (wanted := dtype or hint) in readable:
        return host.from_nested(value, dims, wanted, kin)
    if wanted is None:
        for candidate in readable[: 3 if dtypes.int32 in readable else 1]:  # float64 is never the fallback
            if (key := host.from_nested(value, dims, candidate, kin)) is not None:
                return key
        return None
    is_small_integer = wanted.is_integer and wanted is not dtypes.uint64
    wide = dtypes.int64 if is_small_integer else dtypes.float64 if wanted.is_floating else None
    if dims and wide in readable and (key := host.from_nested(value, dims, wide, kin)) is not None:
        read = wrap(key)
        return host.from_array(host.view(read._key), wanted)
    return None


def _kind(cls: type) -> str | None:
    kind = _KINDS.get(cls)
    dtype = dtypes.for_numpy(np.dtype(cls)) if kind is None and issubclass(cls, np.generic) else None
    if dtype is not None and dtype is not dtypes.string:
        return "b" if dtype.is_bool else "i" if dtype.is_integer else "c" if dtype.is_complex else "f"
    return kind or next((kind for base, kind in _KINDS.items() if issubclass(cls, base)), None)


def _kinds(leaves: Any, whole: Any) -> set[str]:
    """Which of b(ool), i(nt), f(loat), c(omplex) and s(tring) occur. Arrays of rank 0 become scalars."""
    if isinstance(leaves, np.ndarray):
        return {leaves.dtype.kind.replace("u", "i")} if leaves.size else set()
    classes = set(map(type, leaves))
    kinds = set(map(_kind, classes))
    if None not in kinds:
        return kinds  # type: ignore[return-value]
    if any(issubclass(cls, Operand) or hasattr(cls, "__tf_tensor__") for cls in classes):
        raise HoldsTensors
    for at, leaf in enumerate(leaves):
        if isinstance(leaf, np.ndarray) and not leaf.ndim:
            leaf = leaves[at] = leaf[()]
        if _is_sequence(leaf):
            raise ValueError(f"The nested sequence {reprlib.repr(whole)} is not rectangular.")
        if _kind(type(leaf)) is None:
            raise ValueError(f"{reprlib.repr(leaf)}, of type {type(leaf).__name__}, cannot become a tensor.")
    return _kinds(leaves, whole)


def _accepts(dtype: DType, kinds: set[str]) -> bool:
    if dtype is dtypes.string or dtype.is_bool:
        return kinds <= {"b" if dtype.is_bool else "s"}
    if dtype.is_integer or dtype.is_quantized:
        return kinds <= ({"i", "b"} if dtype.size >= 4 else {"i"})
    return dtype._numpy is not None and kinds <= {"b", "i", "f", "c" if dtype.is_complex else "f"}


def _integers(leaves: Any, dtype: DType | None) -> np.ndarray:
    wide = np.uint64 if dtype is dtypes.uint64 else np.int64
    try:
        return np.asarray(leaves, wide)
    except OverflowError:
        raise ValueError(
            f"An integer in {reprlib.repr(leaves)} is out of range for {np.dtype(wide)}."
        ) from None


def _fits_int32(array: np.ndarray) -> bool:
    return not array.size or (array.min() >= -(2**31) and array.max() < 2**31)


def _inferred(first: Any, leaves: Any, kinds: set[str]) -> DType:
    """The first element decides, except that a float anywhere makes integers floats."""
    if not kinds:
        return dtypes.float32
    first = first[()] if isinstance(first, np.ndarray) else first
    kind = _kind(type(first))
    if kind == "i" and "f" not in kinds:
        return dtypes.int32 if kinds - {"i", "b"} or _fits_int32(_integers(leaves, None)) else dtypes.int64
    if kind == "f" and isinstance(first, np.generic):
        return dtypes.as_dtype(first.dtype)
    return {"b": dtypes.bool, "c": dtypes.complex128, "s": dtypes.string}.get(kind or "", dtypes.float32)


def from_python(value: Any, dtype: DType | None, hint: DType | None = None) -> EagerTensor:
    """A scalar or nested sequence as a tensor of `dtype`, else of `hint` if that can hold it."""
    dims, first = _first_path(value)
    if type(value) is range:
        value = list(value)
    if type(first) in _PLAIN and (key := _from_plain(value, dims, type(first), dtype, hint)) is not None:
        return wrap(key)
    leaves = _leaves(value, dims)
    kinds = _kinds(leaves, value)
    if dtype is not None and not _accepts(dtype, kinds):
        raise TypeError(f"{reprlib.repr(value)} cannot become a tensor of dtype {dtype.name}.")
    if dtype is None and hint is not None and _accepts(hint, kinds):
        if hint is not dtypes.int32 or _fits_int32(_integers(leaves, None)):
            dtype = hint
    chosen = dtype or _inferred(first, leaves, kinds)
    if not _accepts(chosen, kinds):
        raise ValueError(f"{reprlib.repr(value)} mixes types that no one dtype holds.")

    if chosen is dtypes.string:
        array = np.empty(len(leaves), object)
        array[:] = leaves
    elif chosen.is_integer or chosen.is_quantized:
        array = _integers(leaves, chosen)
    else:
        try:
            array = np.asarray(leaves, bool if chosen.is_bool else complex if chosen.is_complex else float)
        except OverflowError:
            raise ValueError(f"An integer in {reprlib.repr(value)} is too large for a float.") from None
        if dtype is None and chosen is dtypes.float32 and array.size:
            if not -_FLOAT32_MAX <= array.min() <= array.max() <= _FLOAT32_MAX:
                _refuse_overflow(array, value)
    with np.errstate(all="ignore"):
        array = array.astype(chosen._numpy, copy=False)
    return wrap(host.from_array(array, chosen, dims))


def _refuse_overflow(array: np.ndarray, value: Any) -> None:
    with np.errstate(all="ignore"):
        if (np.isinf(array.astype(np.float32)) & np.isfinite(array)).any():
            raise ValueError(f"{reprlib.repr(value)} is out of range for float32. Pass dtype=float64.")
