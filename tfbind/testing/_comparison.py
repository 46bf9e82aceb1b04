"""Comparing results with TensorFlow's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import tfbind
from tfbind._values.tensor import Tensor

_TOLERANCES = {
    "bfloat16": 3e-2,
    "float16": 4e-3,
    "float32": 2e-5,
    "complex64": 2e-5,
    "float64": 1e-9,
    "complex128": 1e-9,
}


def _plain(value: Any) -> Any:
    """One level of a result of either library, as built-in or NumPy values."""
    kind = type(value).__name__
    if kind == "IndexedSlices":
        rows = np.asarray(value.values)
        if value.dense_shape is None:
            return {"values": rows, "indices": value.indices}
        dense = np.zeros(np.asarray(value.dense_shape), rows.dtype)
        np.add.at(dense, np.asarray(value.indices), rows)
        return dense
    if kind == "SparseTensor":
        return {name: getattr(value, name) for name in ("indices", "values", "dense_shape")}
    if kind in ("TensorShape", "DType"):
        return repr(value)
    if hasattr(value, "numpy"):
        value = value.numpy()
    if isinstance(value, (bytes, float, complex, np.generic)):
        return np.array(value, object if isinstance(value, bytes) else None)
    if hasattr(value, "_asdict"):
        return dict(value._asdict())
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, (list, tuple)) else value


def _compare(ours: Any, theirs: Any, where: str, rtol: float | None, atol: float | None) -> None:
    def require(same: bool, what: str, one: Any, other: Any) -> None:
        if not same:
            raise AssertionError(f"{what} is {one} in tfbind, but {other} in TensorFlow.")

    ours, theirs = _plain(ours), _plain(theirs)
    require(type(ours) is type(theirs), where, repr(ours), repr(theirs))
    if isinstance(ours, dict):
        require(ours.keys() == theirs.keys(), f"The set of keys of {where}", list(ours), list(theirs))
        for key in ours:
            _compare(ours[key], theirs[key], f"{where}[{key!r}]", rtol, atol)
    elif isinstance(ours, list):
        require(len(ours) == len(theirs), f"The length of {where}", len(ours), len(theirs))
        for at, (one, other) in enumerate(zip(ours, theirs)):
            _compare(one, other, f"{where}[{at}]", rtol, atol)
    elif isinstance(ours, np.ndarray):
        require(ours.dtype == theirs.dtype, f"The dtype of {where}", ours.dtype, theirs.dtype)
        require(ours.shape == theirs.shape, f"The shape of {where}", ours.shape, theirs.shape)
        usual = _TOLERANCES.get(ours.dtype.name)
        if usual is None:
            same = np.asarray(ours == theirs)
        else:
            bounds = (usual if rtol is None else rtol, usual if atol is None else atol)
            same = np.isclose(ours.astype(complex), theirs.astype(complex), *bounds, equal_nan=True)
        if not same.all():
            first = np.unravel_index(np.argmin(same), same.shape)
            place = f"{where} at {[int(at) for at in first]}" if first else where
            require(False, place, ours[first], theirs[first])
    else:
        require(ours == theirs, where, repr(ours), repr(theirs))


def assert_matches_tensorflow(
    fn: Callable[..., Any], *args: Any, rtol: float | None = None, atol: float | None = None
) -> None:
    """Call `fn(tf, *args)` with TensorFlow and with tfbind, and raise AssertionError at the first difference.

    Structure, dtypes, shapes and values are compared; the tolerances default to what suits each dtype.
    If TensorFlow raises, tfbind must raise the same type, and that error is passed on, since nothing
    was compared. Pass plain or NumPy values as `args`. This call imports TensorFlow.
    """
    import tensorflow

    if getattr(tensorflow, "Tensor", None) is Tensor:
        raise RuntimeError(
            "`import tensorflow` gives tfbind in this process, so there is nothing to compare with."
        )
    try:
        theirs = fn(tensorflow, *args)
    except Exception as expected:
        try:
            fn(tfbind, *args)
        except Exception as error:
            if type(error).__name__ == type(expected).__name__:
                raise
            raise AssertionError(f"tfbind raises {error!r}, but TensorFlow raises {expected!r}.") from error
        raise AssertionError(f"tfbind raises nothing, but TensorFlow raises {expected!r}.") from expected
    try:
        ours = fn(tfbind, *args)
    except Exception as error:
        raise AssertionError(f"tfbind raises {error!r}, but TensorFlow raises nothing.") from error
    _compare(ours, theirs, "result", rtol, atol)
