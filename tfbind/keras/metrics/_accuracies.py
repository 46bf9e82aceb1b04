"""Functions that give 1 for each right prediction and 0 for each wrong one."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.losses._inputs import check_broadcast, class_numbers, equal_pair, numbers, pair, same_rank
from tfbind.nn._axes import as_matrix, cast


def _ones(right: Tensor) -> Tensor:
    return ops.Cast(right, DstT=_settings.float_dtype)


def accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether each prediction equals its target."""
    y_pred = numbers("accuracy", "y_pred", y_pred)
    y_true, y_pred = same_rank(numbers("accuracy", "y_true", y_true, y_pred.dtype), y_pred)
    check_broadcast("accuracy", "`y_true` and `y_pred`", y_true, y_pred)
    return _ones(ops.Equal(y_true, y_pred))


def binary_accuracy(y_true: Any, y_pred: Any, threshold: float = 0.5) -> Tensor:
    """Whether each prediction is above `threshold` for a label of 1, and not for a label of 0."""
    y_true, y_pred = pair("binary_accuracy", y_true, y_pred)
    return _ones(ops.Equal(y_true, ops.Cast(y_pred > threshold, DstT=y_true.dtype)))


def categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether the highest score is at the class of each one-hot label."""
    y_true, y_pred = pair("categorical_accuracy", y_true, y_pred, False)
    return _ones(ops.Equal(ops.ArgMax(y_true, -1), ops.ArgMax(y_pred, -1)))


def sparse_categorical_accuracy(y_true: Any, y_pred: Any) -> Tensor:
    """Whether the highest score is at the class that each label numbers."""
    y_pred = numbers("sparse_categorical_accuracy", "y_pred", y_pred)
    labels = class_numbers("sparse_categorical_accuracy", y_true, y_pred)
    right = ops.Equal(labels, ops.ArgMax(y_pred, -1, output_type=labels.dtype))
    dims = right._dims
    return _ones(
        ops.Squeeze(right, squeeze_dims=(-1,)) if dims and len(dims) > 1 and dims[-1] == 1 else right
    )


def _in_top(labels: Tensor, scores: Tensor, k: int) -> Tensor:
    flat = cast(ops.Reshape(labels, (-1,)), dtypes.int32)
    return ops.InTopKV2(as_matrix(cast(scores, dtypes.float32)), flat, k)


def top_k_categorical_accuracy(y_true: Any, y_pred: Any, k: int = 5) -> Tensor:
    """Whether the class of each one-hot label has one of the `k` highest scores."""
    y_true, y_pred = equal_pair("top_k_categorical_accuracy", y_true, y_pred)
    labels = ops.ArgMax(y_true, -1)
    return _ones(ops.Reshape(_in_top(labels, y_pred, k), shape_of(labels)))


def sparse_top_k_categorical_accuracy(
    y_true: Any, y_pred: Any, k: int = 5, from_sorted_ids: bool = False
) -> Tensor:
    """Whether each label's class has one of the `k` highest scores, or is among the first `k` ids."""
    owner = "sparse_top_k_categorical_accuracy"
    y_true, y_pred = numbers(owner, "y_true", y_true), numbers(owner, "y_pred", y_pred)
    labels = class_numbers(owner, y_true, y_pred)
    if from_sorted_ids:
        right = ops.Any(ops.Equal(ops.ExpandDims(cast(labels, y_pred.dtype), -1), y_pred[..., :k]), -1)
    else:
        right = _in_top(labels, y_pred, k)
    return _ones(ops.Reshape(right, shape_of(y_true)))
