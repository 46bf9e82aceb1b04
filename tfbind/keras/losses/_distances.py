"""The regression, hinge and overlap losses as functions. Most reduce the last axis."""

from __future__ import annotations

import math
from typing import Any

from tfbind._values import ops
from tfbind._values.static import all_axes
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.losses._inputs import pair
from tfbind.math._activations import l2_normalize
from tfbind.math._reductions import reduce_sum


def mean_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of (y - ŷ)²."""
    return ops.Mean(ops.SquaredDifference(*pair("mean_squared_error", y_true, y_pred)), -1)


def half_squared_error(y_true: Any, y_pred: Any) -> Tensor:
    """0.5·Σ(y - ŷ)² over all axes but the first, which numbers the samples."""
    y_true, y_pred = pair("half_squared_error", y_true, y_pred)
    squares = ops.SquaredDifference(y_true, y_pred)
    return ops.Sum(squares, all_axes(squares)[1:]) * 0.5


def mean_absolute_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of |y - ŷ|."""
    return ops.Mean(ops.Abs(ops.Sub(*pair("mean_absolute_error", y_true, y_pred))), -1)


def mean_absolute_percentage_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of 100·|(y - ŷ) / y|."""
    y_true, y_pred = pair("mean_absolute_percentage_error", y_true, y_pred)
    return ops.Mean(ops.Abs((y_true - y_pred) / ops.Maximum(ops.Abs(y_true), _settings.fuzz)), -1) * 100


def mean_squared_logarithmic_error(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of (log(1 + y) - log(1 + ŷ))², where negative values count as 0."""
    both = pair("mean_squared_logarithmic_error", y_true, y_pred)
    return ops.Mean(ops.SquaredDifference(*(ops.Log(ops.Maximum(x, _settings.fuzz) + 1) for x in both)), -1)


def huber(y_true: Any, y_pred: Any, delta: float = 1.0) -> Tensor:
    """The mean of half the squared error, which grows only linearly beyond an error of `delta`."""
    size = ops.Abs(error := ops.Sub(*pair("huber", y_true, y_pred)))
    return ops.Mean(ops.SelectV2(size <= delta, ops.Square(error) * 0.5, (size - 0.5 * delta) * delta), -1)


def log_cosh(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of log(cosh(ŷ - y))."""
    y_true, y_pred = pair("log_cosh", y_true, y_pred)
    error = y_pred - y_true
    return ops.Mean(error + ops.Softplus(error * -2) - math.log(2), -1)


def poisson(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of ŷ - y·log(ŷ)."""
    y_true, y_pred = pair("poisson", y_true, y_pred, False)
    return ops.Mean(y_pred - y_true * ops.Log(y_pred + _settings.fuzz), -1)


def cosine(y_true: Any, y_pred: Any, axis: Any = -1) -> Tensor:
    """The cosine of the angle between the vectors along `axis`, or 0 if one is zero."""
    a, b = (l2_normalize(x, axis, _settings.fuzz**2) for x in pair("cosine_similarity", y_true, y_pred))
    return reduce_sum(a * b, axis)


def cosine_similarity(y_true: Any, y_pred: Any, axis: int = -1) -> Tensor:
    """Minus the cosine of the angle between the vectors along `axis`, so that lower is more alike."""
    return -cosine(y_true, y_pred, axis)


def _shortfall(owner: str, y_true: Any, y_pred: Any) -> Tensor:
    y, y_pred = pair(owner, y_true, y_pred, False)
    binary = ops.All(ops.Equal(y, 0) | ops.Equal(y, 1), all_axes(y))
    return ops.Maximum(1 - ops.SelectV2(binary, y * 2 - 1, y) * y_pred, 0)


def hinge(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of max(1 - y·ŷ, 0), for labels that are ±1, or else all 0 or 1."""
    return ops.Mean(_shortfall("hinge", y_true, y_pred), -1)


def squared_hinge(y_true: Any, y_pred: Any) -> Tensor:
    """The mean of max(1 - y·ŷ, 0)², for labels that are ±1, or else all 0 or 1."""
    return ops.Mean(ops.Square(_shortfall("squared_hinge", y_true, y_pred)), -1)


def categorical_hinge(y_true: Any, y_pred: Any) -> Tensor:
    """How far the true class's score is from leading all others by 1, for one-hot labels."""
    y, y_pred = pair("categorical_hinge", y_true, y_pred, False)
    return ops.Maximum(ops.Max((1 - y) * y_pred, -1) - ops.Sum(y * y_pred, -1) + 1, 0)


def dice(y_true: Any, y_pred: Any, axis: Any = None) -> Tensor:
    """1 - 2·Σy·ŷ / (Σy + Σŷ), with sums over `axis`, or over everything."""
    y, p = pair("dice", y_true, y_pred, False)
    return 1 - reduce_sum(y * p, axis) * 2 / (reduce_sum(y, axis) + reduce_sum(p, axis) + _settings.fuzz)


def tversky(y_true: Any, y_pred: Any, alpha: float = 0.5, beta: float = 0.5, axis: Any = None) -> Tensor:
    """`dice` where false positives count `alpha` times, and false negatives `beta` times."""
    y, p = pair("tversky", y_true, y_pred, False)
    shared, wrong = reduce_sum(y * p, axis), reduce_sum((1 - y) * p * alpha + y * (1 - p) * beta, axis)
    return 1 - shared / (shared + wrong + _settings.fuzz)
