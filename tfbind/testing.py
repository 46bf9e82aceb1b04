"""Checks for your own code: against TensorFlow, and against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import tfbind
from tfbind._core import dtypes, nest, ops
from tfbind._core.convert import constant, convert_to_tensor, is_tensor
from tfbind._core.namespaces import serve_lazily
from tfbind._core.tensor import Tensor
from tfbind.autodiff import GradientTape

__all__ = ["assert_matches_tensorflow", "check_gradients"]
serve_lazily(__name__)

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


def _inexact(value: Any) -> bool:
    return is_tensor(value) and (value.dtype.is_floating or value.dtype.is_complex)


def _noise(like: Any, rng: np.random.Generator) -> np.ndarray:
    real, imaginary = rng.uniform(0.5, 1.5, (2, *like.shape)) * rng.choice([-1, 1], (2, *like.shape))
    return real + 1j * imaginary if like.dtype.is_complex else real


def _weighted(results: Any, seed: int) -> Tensor:
    """A float64 scalar that depends on every element of `results`, each with a weight of its own."""
    total = constant(0.0, dtypes.float64)
    for at, item in enumerate(nest.flatten(results)):
        if _inexact(item):
            item = convert_to_tensor(item.values if type(item).__name__ == "SparseTensor" else item)
            wide = ops.Cast(item, DstT=dtypes.complex128 if item.dtype.is_complex else dtypes.float64)
            terms = wide * _noise(item, np.random.default_rng([seed, at]))
            terms = ops.Real(terms, Tout=dtypes.float64) if item.dtype.is_complex else terms
            total += ops.Sum(ops.Reshape(terms, (-1,)), 0)
    return total


def check_gradients(
    fn: Callable[..., Any],
    *args: Any,
    order: int = 1,
    step: float | None = None,
    tolerance: float | None = None,
) -> None:
    """Raise AssertionError unless the gradients of `fn(*args)` agree with finite differences, up to `order`.

    Each argument that is a float or complex tensor, variable, array or number is passed as a tensor and
    checked along random directions. float64 makes the check sharp; `step` and `tolerance` suit the dtypes.
    """
    if order < 1:
        raise ValueError(f"`order` must be at least 1, but is {order}.")
    numeric = (float, complex, np.ndarray, np.inexact)
    leaves = [convert_to_tensor(item) if isinstance(item, numeric) else item for item in nest.flatten(args)]
    places = [at for at, item in enumerate(leaves) if _inexact(item)]
    point = [constant(convert_to_tensor(leaves[at]).numpy()) for at in places]

    def derivatives(values: list[Tensor], level: int) -> Any:
        if level == 0:
            moved = dict(zip(places, values))
            return fn(*nest.pack_sequence_as(args, [moved.get(at, item) for at, item in enumerate(leaves)]))
        with GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(values)
            total = _weighted(derivatives(values, level - 1), level)
        return tape.gradient(total, values, unconnected_gradients="zero")

    results = [item for item in nest.flatten(derivatives(point, 0)) if _inexact(item)]
    if not point or not results:
        raise ValueError("There is nothing to check: `fn` needs a float or complex argument and result.")
    precisions = {item.dtype.real_dtype for item in point + results}
    if not precisions <= {dtypes.float32, dtypes.float64}:
        raise ValueError("Finite differences need at least float32.")
    sharp = precisions == {dtypes.float64}
    step = (1e-6 if sharp else 2e-3) if step is None else step
    tolerance = (1e-5 if sharp else 2e-2) if tolerance is None else tolerance

    def total_at(at: int, shift: Any, level: int) -> float:
        moved = constant(point[at].numpy() + shift, point[at].dtype)
        return _weighted(derivatives([*point[:at], moved, *point[at + 1 :]], level - 1), level).numpy()

    rng = np.random.default_rng(0)
    for level in range(1, order + 1):
        for at, grad in enumerate(derivatives(point, level)):
            grad = np.asarray(convert_to_tensor(grad))
            if grad.shape != tuple(point[at].shape):
                raise AssertionError(
                    f"Argument {places[at]} of shape {point[at].shape} has a gradient of {grad.shape}."
                )
            # What rounding the totals alone can do to a slope.
            rounding = (1e-15 if sharp else 5e-7) * abs(total_at(at, 0, level)) / step
            bound = tolerance * max(float(np.linalg.norm(grad.ravel())), 1e-3) + rounding
            for direction in [_noise(point[at], rng) for _ in range(3)]:
                ahead, behind = (total_at(at, sign * step * direction, level) for sign in (1, -1))
                slope, claimed = (ahead - behind) / (2 * step), float(np.vdot(grad, direction).real)
                if not abs(slope - claimed) <= bound:
                    raise AssertionError(
                        f"The gradient of order {level} for argument {places[at]} gives a slope of "
                        f"{claimed:.8g}, but finite differences give {slope:.8g}."
                    )
