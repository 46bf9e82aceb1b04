"""The cross-entropies as functions. The output of a softmax or sigmoid is replaced by its logits."""

from __future__ import annotations

from typing import Any

from tfbind._native import errors
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.static import all_axes, dims_of
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.keras import _settings, activations
from tfbind.keras.losses._inputs import class_numbers, equal_pair, floats, pair
from tfbind.nn import _losses
from tfbind.nn._axes import moved_last

_SPARSE_HINT = " Class numbers need the sparse variant, or `to_categorical`."


def _clipped(p: Tensor) -> Tensor:
    return ops.Maximum(ops.Minimum(p, 1 - _settings.fuzz), _settings.fuzz)


def _logits(y_pred: Any, from_logits: bool, op_type: str = "Softmax") -> Tensor | None:
    """The logits that a graph shows behind an op of this type, that an activation noted, or as given."""
    if type(y_pred) is not EagerTensor and y_pred.op.type == op_type:
        return y_pred.op.inputs[0]
    return getattr(y_pred, "_keras_logits", y_pred if from_logits else None)


def _smoothed(y_true: Tensor, amount: Any, axis: int | None) -> Tensor:
    """Labels moved towards the even distribution over `axis`, or over two classes for None."""
    if not amount:
        return y_true
    classes = 2 if axis is None else ops.Cast(ops.Shape(y_true)[axis], DstT=y_true.dtype)
    return y_true * (1 - amount) + amount / classes


def binary_terms(y_true: Tensor, y_pred: Tensor, from_logits: bool) -> Tensor:
    """The binary cross-entropy of each element."""
    logits = _logits(y_pred, from_logits, "Sigmoid")
    if logits is not None:
        return _losses.sigmoid_cross_entropy_with_logits(y_true, logits)
    p = _clipped(y_pred)
    return (y_true - 1) * ops.Log(1 - p) - y_true * ops.Log(p)


def binary_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Tensor:
    """The mean along `axis` of -y·log(p) - (1 - y)·log(1 - p)."""
    y_true, y_pred = equal_pair("binary_crossentropy", y_true, y_pred)
    return ops.Mean(binary_terms(_smoothed(y_true, label_smoothing, None), y_pred, from_logits), axis)


def binary_focal_crossentropy(
    y_true: Any,
    y_pred: Any,
    apply_class_balancing: bool = False,
    alpha: float = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    """`binary_crossentropy` where a term counts (1 - the probability of the truth) ** gamma times."""
    y_true, y_pred = equal_pair("binary_focal_crossentropy", y_true, y_pred)
    y, p = _smoothed(y_true, label_smoothing, None), activations.sigmoid(y_pred) if from_logits else y_pred
    terms = (1 - (y * p + (1 - y) * (1 - p))) ** gamma * binary_terms(y, p, False)
    if apply_class_balancing:
        terms = terms * (y * alpha + (1 - y) * (1 - alpha))
    return ops.Mean(terms, axis)


def _distribution(y_pred: Tensor, axis: int) -> Tensor:
    return _clipped(y_pred / ops.Sum(y_pred, axis, keep_dims=True))


def categorical_crossentropy(
    y_true: Any, y_pred: Any, from_logits: bool = False, label_smoothing: float = 0.0, axis: int = -1
) -> Tensor:
    """-Σ y·log(p) along `axis`, for labels that are one-hot or probabilities."""
    y_true, y_pred = equal_pair("categorical_crossentropy", y_true, y_pred, _SPARSE_HINT)
    y_true, logits = _smoothed(y_true, label_smoothing, axis), _logits(y_pred, from_logits)
    if logits is not None:
        return _losses.softmax_cross_entropy_with_logits(y_true, logits, axis)
    return -ops.Sum(y_true * ops.Log(_distribution(y_pred, axis)), axis)


def categorical_focal_crossentropy(
    y_true: Any,
    y_pred: Any,
    alpha: Any = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    label_smoothing: float = 0.0,
    axis: int = -1,
) -> Tensor:
    """-Σ alpha·(1 - p) ** gamma·y·log(p) along `axis`. `alpha` may have a weight for each class."""
    y_true, y_pred = equal_pair("categorical_focal_crossentropy", y_true, y_pred, _SPARSE_HINT)
    p = _distribution(activations.softmax(y_pred, axis) if from_logits else y_pred, axis)
    return -ops.Sum((1 - p) ** gamma * alpha * _smoothed(y_true, label_smoothing, axis) * ops.Log(p), axis)


def _checked_in_graph(owner: str, labels: Tensor, logits: Tensor) -> Tensor:
    """The labels after an assertion, since the kernel's own error cannot say which loss it serves."""
    classes = (logits._dims or (None,))[-1] or ops.Shape(logits, out_type=labels.dtype)[-1]
    inside = ops.All(ops.Equal(ops.FloorMod(labels, classes), labels), all_axes(labels))
    expected = f"{owner} expects labels from 0 to one less than the number of classes in `y_pred`, which is"
    check = ops.Assert(inside, [expected, classes, "but `y_true` is", labels], summarize=64)
    with local.graph.control_dependencies([check]):
        return ops.Identity(labels)


def picked_loss(owner: str, labels: Tensor, logits: Tensor) -> Tensor:
    """-log(softmax(logits)) at `labels`. A label that is out of range is an error that names `owner`."""
    if local.graph is not None:
        labels = _checked_in_graph(owner, labels, logits)
    dims = logits._dims
    try:
        if dims is not None and len(dims) == 2 and logits.dtype is not dtypes.float16:
            return ops.SparseSoftmaxCrossEntropyWithLogits(logits, labels, name=owner)[0]
        return _losses.sparse_softmax_cross_entropy_with_logits(labels, logits, owner)
    except errors.InvalidArgumentError:
        values, classes = labels._static_value(), dims[-1]
        if values is None or not values.size or 0 <= values.min() <= values.max() < classes:
            raise
        message = (
            f"{owner} expects labels from 0 to {classes - 1}, since `y_pred` scores {classes} classes, but "
            f"`y_true` has labels from {values.min()} to {values.max()}."
        )
        raise errors.InvalidArgumentError(None, None, message) from None


def _kept(labels: Tensor, ignore_class: int) -> tuple[Tensor, Tensor]:
    """The labels with 0 for the ignored class, and the mask of the others."""
    mask = ops.NotEqual(labels, ignore_class)
    return ops.SelectV2(mask, labels, 0), mask


def _masked(losses: Tensor, mask: Tensor | None) -> Tensor:
    if mask is not None:
        losses = ops.SelectV2(mask, losses, 0)
        losses._keras_mask = mask
    return losses


def sparse_categorical_crossentropy(
    y_true: Any,
    y_pred: Any,
    from_logits: bool = False,
    ignore_class: int | None = None,
    axis: int = -1,
    label_smoothing: float = 0.0,
) -> Tensor:
    """-log(p) of the class that each label numbers. Samples of `ignore_class` are masked."""
    owner, mask = "sparse_categorical_crossentropy", None
    y_pred = floats(owner, "y_pred", y_pred)
    given = _logits(y_pred, from_logits)
    logits = ops.Log(_clipped(y_pred)) if given is None else given
    if axis != -1:
        if logits.ndim == getattr(y_true, "ndim", None) and y_true.shape[axis] == 1:
            y_true = ops.Squeeze(y_true, squeeze_dims=(axis,))
        logits = moved_last(logits, axis)
    labels = class_numbers(owner, y_true, logits)
    if ignore_class is not None:
        labels, mask = _kept(labels, ignore_class)
    losses = picked_loss(owner, labels, logits)
    if label_smoothing:
        logs = (
            moved_last(ops.Log(_distribution(y_pred, axis)), axis)
            if given is None
            else ops.LogSoftmax(logits)
        )
        losses = losses * (1 - label_smoothing) - ops.Mean(logs, -1) * label_smoothing
    return losses if mask is None else _masked(losses, mask)


def _one_hot(owner: str, labels: Tensor, scores: Tensor) -> Tensor:
    """One-hot rows that wait for the check of the labels' range."""
    zeros = ops.ZerosLike(picked_loss(owner, labels, ops.ZerosLike(scores)))
    checked = labels + ops.Cast(zeros, DstT=labels.dtype)
    return ops.Cast(ops.OneHot(checked, dims_of(scores)[-1], 1.0, 0.0), DstT=scores.dtype)


def sparse_categorical_focal_crossentropy(
    y_true: Any,
    y_pred: Any,
    alpha: Any = 0.25,
    gamma: float = 2.0,
    from_logits: bool = False,
    ignore_class: int | None = None,
    axis: int = -1,
) -> Tensor:
    """`categorical_focal_crossentropy` for labels that are class numbers."""
    owner, mask = "sparse_categorical_focal_crossentropy", None
    scores = moved_last(floats(owner, "y_pred", y_pred), axis)
    labels = class_numbers(owner, y_true, scores)
    if ignore_class is not None:
        labels, mask = _kept(labels, ignore_class)
    rows = _one_hot(owner, labels, scores)
    return _masked(categorical_focal_crossentropy(rows, scores, alpha, gamma, from_logits), mask)


def categorical_generalized_cross_entropy(y_true: Any, y_pred: Any, q: float) -> Tensor:
    """(1 - p ** q) / q for the probability p of the class that each label numbers."""
    owner = "categorical_generalized_cross_entropy"
    y_pred = floats(owner, "y_pred", y_pred)
    p = ops.Sum(_one_hot(owner, class_numbers(owner, y_true, y_pred), y_pred) * y_pred, -1)
    return (1 - p**q) / q


def kl_divergence(y_true: Any, y_pred: Any) -> Tensor:
    """Σ y·log(y / p) along the last axis, with both kept within [epsilon, 1]."""
    y, p = (
        ops.Maximum(ops.Minimum(x, 1), _settings.fuzz) for x in pair("kl_divergence", y_true, y_pred, False)
    )
    return ops.Sum(y * ops.Log(y / p), -1)
