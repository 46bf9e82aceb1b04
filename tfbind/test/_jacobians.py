"""Jacobians by the gradient rules and by finite differences. A complex element counts as two real ones."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._graph.default_session import session_for
from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind.autodiff import GradientTape

Arrays = list[np.ndarray]


def _reals(array: Any) -> np.ndarray:
    """The elements as a vector. It is a view of a contiguous array."""
    flat = np.ravel(array)
    return flat.view(flat.real.dtype)


def _by_rules(backward: Callable[[np.ndarray], Any], x: np.ndarray, y: np.ndarray) -> np.ndarray:
    jacobian = np.zeros((_reals(y).size, _reals(x).size), _reals(x).dtype)
    for at, row in enumerate(jacobian):
        seed = np.zeros(y.shape, y.dtype)
        _reals(seed)[at] = 1
        if (grad := backward(seed)) is not None:
            if np.shape(grad) != x.shape:
                raise ValueError(f"An input of the shape {x.shape} has a gradient of {np.shape(grad)}.")
            row[:] = _reals(grad)
    return jacobian


def _by_differences(forward: Callable[[np.ndarray], Any], x: np.ndarray, y: np.ndarray, delta: float) -> Any:
    jacobian = np.zeros((_reals(y).size, _reals(x).size), _reals(x).dtype)

    def moved(at: int, step: float) -> np.ndarray:
        point = x.copy()
        _reals(point)[at] += step
        return _reals(forward(point))

    for at, column in enumerate(jacobian.T):
        column[:] = (moved(at, delta) - moved(at, -delta)) / (2 * delta)
    return jacobian


def _check_dtype(tensor: Any) -> None:
    if not (tensor.dtype.is_floating or tensor.dtype.is_complex):
        raise TypeError(f"Only floats and complex numbers have gradients, but got {tensor.dtype.name}.")


def _runner(f: Callable[..., Any], arrays: Arrays) -> Callable[..., Any]:
    """`f` as a function from arrays like these to an array, or to None."""

    def dense(*tensors: Any) -> Any:
        result = f(*tensors)
        return result if result is None else convert_to_tensor(result)

    if local.graph is None:
        return lambda *given: None if (y := dense(*map(convert_to_tensor, given))) is None else y.numpy()
    fed = [ops.Placeholder(dtype=convert_to_tensor(array).dtype, shape=array.shape) for array in arrays]
    result, session = dense(*fed), session_for(local.graph, None)
    return lambda *given: None if result is None else session.run(result, dict(zip(fed, given)))


def compute_gradient(
    f: Callable[..., Any], x: Any, delta: float | None = None
) -> tuple[tuple[Any, ...], ...]:
    """The Jacobians of `f(*x)` for each argument, by the gradient rules and then by finite differences.

    Each has a row for each element of the result, and a column for each element of the argument.
    """
    if not isinstance(x, (list, tuple)):
        raise ValueError(f"`x` must be a list or tuple of the arguments of `f`, but got {x!r}.")
    tensors = [*map(convert_to_tensor, x)]
    point = [np.array(tensor if local.graph is None else tensor.eval()) for tensor in tensors]  # type: ignore[attr-defined]
    forward = _runner(f, point)
    y = np.asarray(forward(*point))

    def both(at: int) -> tuple[np.ndarray, np.ndarray]:
        def gradient(seed: Any, *inputs: Any) -> Any:
            with GradientTape() as tape:
                tape.watch(inputs[at])
                result = f(*inputs)
            return tape.gradient(result, inputs[at], output_gradients=seed)

        _check_dtype(tensors[at])
        backward = _runner(gradient, [y, *point])
        return (
            _by_rules(lambda seed: backward(seed, *point), point[at], y),
            _by_differences(
                lambda moved: forward(*point[:at], moved, *point[at + 1 :]), point[at], y, delta or 2**-10
            ),
        )

    return tuple(zip(*map(both, range(len(point)))))


__all__ = ["compute_gradient"]
