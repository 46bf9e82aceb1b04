"""Losses."""

from __future__ import annotations

import math
from typing import Any

from tfbind._native import errors
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes, static_value
from tfbind._values.tensor import Tensor
from tfbind.nn._axes import as_matrix, cast, leading_shape, moved_last, widened


def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: int = -1, name: str | None = None
) -> Tensor:
    """The cross entropy between the distributions `labels` and `softmax(logits)` along `axis`.

    Args:
        labels: Probabilities that sum to 1 along `axis`.
        logits: Scores before the softmax, in the same shape.
        axis: The axis of the classes.
        name: A name for the op in a graph.

    Example:
        >>> round(float(tf.nn.softmax_cross_entropy_with_logits([0.5, 0.5], [1.0, 1.0])), 4)
        0.6931
    """
    logits = convert_to_tensor(logits)
    scores = moved_last(widened(logits), axis)
    labels = moved_last(cast(labels, scores.dtype), axis)
    rows, targets = as_matrix(scores), as_matrix(labels)
    if rows._dims[0] is None and targets._dims[0] == 1:  # or the op would infer that there is one row
        targets = ops.BroadcastTo(targets, ops.Shape(rows))
    loss = ops.SoftmaxCrossEntropyWithLogits(rows, targets, name=name)[0]
    if len(scores._dims or ()) != 2:
        loss = ops.Reshape(loss, leading_shape(scores))
    return loss if scores is logits else cast(loss, logits.dtype)


def sparse_softmax_cross_entropy_with_logits(labels: Any, logits: Any, name: str | None = None) -> Tensor:
    """The cross entropy between the class indices `labels` and `softmax(logits)` along the last axis.

    Args:
        labels: Integers below the number of classes, in the shape of `logits` without its last axis.
        logits: Scores before the softmax.
        name: A name for the op in a graph.

    Example:
        >>> round(float(tf.nn.sparse_softmax_cross_entropy_with_logits([0], [[1.0, 1.0]])[0]), 4)
        0.6931
    """
    labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
    dims, label_dims, half = logits._dims, labels._dims, logits.dtype is dtypes.float16
    known = dims is not None and label_dims is not None
    if dims == () or (known and dims[:-1] != label_dims and not labels.shape.is_compatible_with(dims[:-1])):
        raise ValueError(
            f"`labels` must have the shape of `logits` without its last axis, but they have shapes "
            f"{labels.shape} and {logits.shape}."
        )
    scores = widened(logits) if half else logits
    if dims is not None and len(dims) == 2:
        loss = ops.SparseSoftmaxCrossEntropyWithLogits(scores, labels, name=name)[0]
    else:
        if known and sum(None in pair for pair in zip(dims, label_dims)) > 1:
            # The kernel sees only the number of labels, which does not tell (2, 3) from (3, 2).
            flat = ops.Reshape(ops.BroadcastTo(labels, leading_shape(scores)), [ops.Size(labels)])
        else:
            flat = ops.Reshape(labels, (-1,))
        loss = ops.SparseSoftmaxCrossEntropyWithLogits(as_matrix(scores), flat, name=name)[0]
        loss = ops.Reshape(loss, leading_shape(scores))
    return cast(loss, dtypes.float16) if half else loss


def _alike(labels: Any, logits: Any) -> tuple[Tensor, Tensor]:
    if labels is None or logits is None:
        raise ValueError("Both the labels and the logits must be given.")
    labels, logits = convert_to_tensor(labels), convert_to_tensor(logits)
    if labels._dims != logits._dims and not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(f"Labels and logits need one shape, but have {labels.shape} and {logits.shape}.")
    return labels, logits


def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The cross entropy between the probabilities `labels` and `sigmoid(logits)`, element by element."""
    z, x = _alike(labels, logits)
    # Selecting, unlike relu and abs, leaves the right slope at zero.
    positive = ops.GreaterEqual(x, 0)
    tail = ops.Log1p(ops.Exp(ops.SelectV2(positive, ops.Neg(x), x)))
    return ops.AddV2(ops.SelectV2(positive, x, 0) - x * z, tail, name=name or "logistic_loss")


def weighted_cross_entropy_with_logits(
    labels: Any, logits: Any, pos_weight: Any, name: str | None = None
) -> Tensor:
    """`sigmoid_cross_entropy_with_logits`, where the term for positive labels counts `pos_weight` times."""
    z, x = _alike(labels, logits)
    surprise = ops.Log1p(ops.Exp(-ops.Abs(x))) + ops.Relu(-x)
    return ops.AddV2((1 - z) * x, (1 + (pos_weight - 1) * z) * surprise, name=name or "logistic_loss")


def log_poisson_loss(
    targets: Any, log_input: Any, compute_full_loss: bool = False, name: str | None = None
) -> Tensor:
    """The negative log-likelihood of counts. The full loss adds Stirling's estimate of log(targets!)."""
    z, x = _alike(targets, log_input)
    loss = ops.Sub(ops.Exp(x), x * z, name=name)
    if not compute_full_loss:
        return loss
    stirling = z * ops.Log(z) - z + 0.5 * ops.Log(2 * math.pi * z)
    return loss + ops.SelectV2((z >= 0) & (z <= 1), ops.ZerosLike(z), stirling)


def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """sum(t ** 2) / 2."""
    return ops.L2Loss(t, name=name)


def _replicas() -> int:
    """How many replicas train in step."""
    return 1 if local.distribution is None else local.distribution.replicas


def _weighted(losses: Tensor, sample_weight: Any) -> Tensor:
    dtype = dtypes.float64 if losses.dtype is dtypes.float64 else dtypes.float32
    weights = cast(sample_weight, dtype)
    if weights._dims != () and (weights._dims is None or losses._dims is None):
        # The same as below, once the ranks are known.
        shape, rank = ops.Shape(weights), ops.Rank(weights)
        extra = rank - ops.Rank(losses)
        matched = ops.SelectV2(ops.Equal(ops.Abs(extra), 1), rank - extra, rank)
        weights = ops.Reshape(weights, ops.ConcatV2([shape, (1,)], 0)[:matched])
    elif weights._dims:
        extra = len(weights._dims) - len(losses._dims)
        if extra == 1:
            weights = ops.Squeeze(weights, squeeze_dims=(-1,))
        elif extra == -1:
            weights = ops.ExpandDims(weights, -1)
    return cast(cast(losses, dtype) * weights, losses.dtype)


def compute_average_loss(
    per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None
) -> Tensor:
    """The sum of the weighted losses, over the size of the batch of all replicas together."""
    losses = convert_to_tensor(per_example_loss)
    if losses._dims == ():
        raise ValueError("`per_example_loss` needs a batch axis, but is a scalar.")
    if sample_weight is not None:
        losses = _weighted(losses, sample_weight)
    if global_batch_size is None:
        rows = losses._dims and losses._dims[0]
        global_batch_size = (ops.Shape(losses)[0] if rows is None else rows) * _replicas()
    size = convert_to_tensor(global_batch_size)
    if size._dims:
        raise ValueError(f"`global_batch_size` must be a scalar, but has shape {size.shape}.")
    if not size.dtype.is_integer:
        raise TypeError(f"`global_batch_size` must be an integer, but has dtype {size.dtype.name}.")
    known = static_value(size)
    if known is not None and known < 0:
        raise errors.InvalidArgumentError(None, None, f"`global_batch_size` is negative: {known}.")
    return ops.DivNoNan(ops.Sum(losses, all_axes(losses)), cast(size, losses.dtype))


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    """The sum of the losses, over the number of replicas."""
    losses = convert_to_tensor(regularization_loss)
    return ops.Sum(losses, all_axes(losses)) / _replicas()
