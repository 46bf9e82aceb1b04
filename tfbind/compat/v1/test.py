"""`test`, with the checks of gradients that take tensors of a graph."""

from __future__ import annotations

import functools
import tempfile
import typing as _typing
from typing import Any
from unittest import mock  # noqa: F401

import numpy as np

from tfbind._graph.default_session import session_for
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind.autodiff._gradients import gradients
from tfbind.compat._fallback import fall_back
from tfbind.test._jacobians import _by_differences, _by_rules, _check_dtype

if _typing.TYPE_CHECKING:
    from tfbind.compat._stubs.test import *  # noqa: F403


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def get_temp_dir() -> str:
    """A folder for this process's tests, which is deleted when it ends."""
    return _folder().name


def compute_gradient(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The Jacobians by the rules and by differences, with a row per element of `x`. For a list, pairs."""
    session = session_for(y.graph, None)
    session.run(list(init_targets or ()))
    if isinstance(x, list):
        cases = zip(x, x_shape, x_init_value or [None] * len(x))
        return [
            compute_gradient(x, shape, y, y_shape, at, delta, None, extra_feed_dict) for x, shape, at in cases
        ]
    _check_dtype(x), _check_dtype(y)  # type: ignore[func-returns-value]
    if x_init_value is None:
        x_init_value = np.random.random(x_shape) + (
            1j * np.random.random(x_shape) if x.dtype.is_complex else 0
        )
    point = np.array(x_init_value, x.dtype.as_numpy_dtype).reshape(x_shape)
    with y.graph.as_default():
        seed = ops.Placeholder(dtype=y.dtype.base_dtype, shape=y_shape)
        grad = convert_to_tensor(gradients(y, x, seed, unconnected_gradients="zero")[0])

    def run(fetched: Any, fed: dict[Any, Any]) -> Any:
        return session.run(fetched, {**(extra_feed_dict or {}), x: point, **fed})

    like = np.zeros(y_shape, y.dtype.as_numpy_dtype)
    by_rules = _by_rules(lambda value: run(grad, {seed: value}), point, like)
    return by_rules.T, _by_differences(lambda value: run(y, {x: value}), point, like, delta).T


def compute_gradient_error(
    x: Any,
    x_shape: Any,
    y: Any,
    y_shape: Any,
    x_init_value: Any = None,
    delta: float = 1e-3,
    init_targets: Any = None,
    extra_feed_dict: Any = None,
) -> Any:
    """The largest difference between the Jacobians of `compute_gradient`."""
    found = compute_gradient(x, x_shape, y, y_shape, x_init_value, delta, init_targets, extra_feed_dict)
    return np.max([np.abs(a - b).max(initial=0) for a, b in (found if isinstance(found, list) else [found])])


fall_back(__name__, "tfbind.test")
