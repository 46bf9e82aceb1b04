"""Comparing gradients with finite differences."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import constant, convert_to_tensor, is_tensor
from tfbind._values.tensor import Tensor
from tfbind.autodiff import GradientTape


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
