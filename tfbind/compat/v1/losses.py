"""v1's losses: weighted, reduced, and in a graph added to a collection."""

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind import math, nn
from tfbind._graph.collections import GraphKeys
from tfbind._namespaces import serve_lazily
from tfbind._runtime.state import local
from tfbind._values.tensor import Tensor
from tfbind.compat._fallback import either
from tfbind.compat.v1._graphs import add_to_collection, get_collection


class Reduction:
    """What the weighted losses are reduced to: nothing, their sum, or that over a count or the weights."""

    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"

    @classmethod
    def all(cls) -> tuple[str, ...]:
        """Every reduction."""
        return cls.NONE, cls.SUM, cls.MEAN, cls.SUM_OVER_BATCH_SIZE, cls.SUM_BY_NONZERO_WEIGHTS

    @classmethod
    def validate(cls, key: str) -> None:
        """Raise ValueError unless `key` is a reduction."""
        if key not in cls.all():
            raise ValueError(f"`reduction` must be one of {cls.all()}, but is {key!r}.")


_LOSSES, _DEFAULT = GraphKeys.LOSSES, Reduction.SUM_BY_NONZERO_WEIGHTS


def add_loss(loss: Any, loss_collection: str | None = _LOSSES) -> None:
    """Add a loss to a collection of the graph. Eager losses are not kept."""
    if loss_collection and local.graph is not None:
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = _LOSSES) -> list[Any]:
    """The losses that have been added."""
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Any]:
    """The losses that the regularizers of variables have added."""
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(scope: str | None = None, name: str = "total_regularization_loss") -> Tensor:
    """The sum of the regularization losses."""
    losses = get_regularization_losses(scope)
    return tf.add_n([tf.convert_to_tensor(loss) for loss in losses], name) if losses else tf.constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the losses that have been added."""
    losses = get_losses(scope) + (get_regularization_losses(scope) if add_regularization_losses else [])
    return tf.add_n([tf.convert_to_tensor(loss) for loss in losses], name)


def _check_weights(weights: Tensor, losses: Tensor) -> None:
    own, full = weights._dims, losses._dims
    if not own or full is None:
        return
    if len(own) != len(full) or any(
        None not in pair and pair[0] not in (1, pair[1]) for pair in zip(own, full)
    ):
        raise ValueError(
            f"`weights` must be a scalar, or have the rank of the losses and broadcast to them, but the "
            f"shapes are {weights.shape} and {losses.shape}."
        )


def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """`losses * weights`, reduced. It is computed in float32, or in float64 if the losses are."""
    Reduction.validate(reduction)
    with tf.name_scope(scope or "weighted_loss"):
        losses = tf.convert_to_tensor(losses)
        dtype = tf.float64 if losses.dtype is tf.float64 else tf.float32
        weights = tf.cast(weights, dtype)
        _check_weights(weights, losses)
        loss = weighted = tf.cast(losses, dtype) * weights
        if reduction != Reduction.NONE:
            loss = tf.reduce_sum(weighted)
        if reduction == Reduction.SUM_OVER_BATCH_SIZE:
            loss = math.divide_no_nan(loss, tf.cast(tf.size(losses), dtype), "value")
        elif reduction in (Reduction.MEAN, _DEFAULT):
            shares = weights if reduction == Reduction.MEAN else tf.cast(tf.not_equal(weights, 0.0), dtype)
            loss = math.divide_no_nan(loss, tf.reduce_sum(tf.ones_like(weighted) * shares), "value")
        loss = tf.cast(loss, losses.dtype)
        add_loss(loss, loss_collection)
        return loss


def _pair(labels: Any, predictions: Any, as_float32: bool = True) -> tuple[Tensor, Tensor]:
    if labels is None or predictions is None:
        raise ValueError("A loss needs both labels and predictions, but one of them is None.")
    predictions = tf.cast(predictions, tf.float32) if as_float32 else tf.convert_to_tensor(predictions)
    labels = tf.cast(labels, predictions.dtype)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """|predictions - labels|."""
    labels, predictions = _pair(labels, predictions)
    return compute_weighted_loss(
        abs(predictions - labels), weights, scope or "absolute_difference", loss_collection, reduction
    )


def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """(predictions - labels)²."""
    losses = math.squared_difference(*_pair(labels, predictions))
    return compute_weighted_loss(losses, weights, scope or "mean_squared_error", loss_collection, reduction)


def cosine_distance(
    labels: Any,
    predictions: Any,
    axis: Any = None,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
    dim: Any = None,
) -> Tensor:
    """1 - labels · predictions along `axis`, for vectors that already have length 1."""
    axis = either(axis=axis, dim=dim)
    if axis is None:
        raise ValueError("`axis` is needed.")
    losses = 1 - tf.reduce_sum(tf.multiply(*_pair(labels, predictions)), axis, keepdims=True)
    return compute_weighted_loss(losses, weights, scope or "cosine_distance_loss", loss_collection, reduction)


def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """max(0, 1 ∓ logits), for labels of 1 and 0."""
    labels, logits = _pair(labels, logits)
    losses = nn.relu(1 - (2 * labels - 1) * logits)
    return compute_weighted_loss(losses, weights, scope or "hinge_loss", loss_collection, reduction)


def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """Half the squared error up to `delta`, and linear beyond."""
    error = abs(tf.subtract(*_pair(labels, predictions)))
    near = tf.minimum(error, delta)
    losses = 0.5 * near * near + delta * (error - near)
    return compute_weighted_loss(losses, weights, scope or "huber_loss", loss_collection, reduction)


def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The binary cross entropy of probabilities."""
    labels, chance = _pair(labels, predictions)
    losses = -labels * math.log(chance + epsilon) - (1 - labels) * math.log(1 - chance + epsilon)
    return compute_weighted_loss(losses, weights, scope or "log_loss", loss_collection, reduction)


def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The binary cross entropy of logits. `label_smoothing` moves the labels towards a half."""
    labels, logits = _pair(multi_class_labels, logits, as_float32=False)
    if label_smoothing > 0:
        labels = labels * (1 - label_smoothing) + 0.5 * label_smoothing
    losses = nn.sigmoid_cross_entropy_with_logits(labels, logits)
    return compute_weighted_loss(
        losses, weights, scope or "sigmoid_cross_entropy_loss", loss_collection, reduction
    )


def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: Any = 0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross entropy over the last axis. `label_smoothing` moves the labels towards uniform ones."""
    labels, logits = _pair(onehot_labels, logits, as_float32=False)
    if label_smoothing > 0:
        labels = labels * (1 - label_smoothing) + label_smoothing / tf.cast(
            tf.shape(labels)[-1], labels.dtype
        )
    losses = nn.softmax_cross_entropy_with_logits(tf.stop_gradient(labels), logits)
    return compute_weighted_loss(
        losses, weights, scope or "softmax_cross_entropy_loss", loss_collection, reduction
    )


def _without_last_one(tensor: Tensor, wanted_rank: int | None) -> Tensor:
    dims = tensor._dims
    extra = dims and wanted_rank == len(dims) - 1 and dims[-1] in (1, None)
    return tf.squeeze(tensor, -1) if extra else tensor


def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: Any = _LOSSES,
    reduction: str = _DEFAULT,
) -> Tensor:
    """The cross entropy for labels that number the classes. Labels and weights may end in an axis of 1."""
    if labels is None or logits is None:
        raise ValueError("A loss needs both labels and logits, but one of them is None.")
    logits = tf.convert_to_tensor(logits)
    rank = None if logits.ndim is None else logits.ndim - 1
    losses = nn.sparse_softmax_cross_entropy_with_logits(
        _without_last_one(tf.convert_to_tensor(labels), rank), logits
    )
    weights = _without_last_one(tf.convert_to_tensor(weights), rank)
    return compute_weighted_loss(
        losses, weights, scope or "sparse_softmax_cross_entropy_loss", loss_collection, reduction
    )


__all__ = [
    "Reduction",
    "absolute_difference",
    "add_loss",
    "compute_weighted_loss",
    "cosine_distance",
    "get_losses",
    "get_regularization_loss",
    "get_regularization_losses",
    "get_total_loss",
    "hinge_loss",
    "huber_loss",
    "log_loss",
    "mean_squared_error",
    "sigmoid_cross_entropy",
    "softmax_cross_entropy",
    "sparse_softmax_cross_entropy",
]
serve_lazily(__name__)
