"""Metrics that count true and false positives and negatives at thresholds."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from tfbind._values import ops
from tfbind._values.convert import to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.keras.losses._inputs import check_broadcast, equal_pair, numbers, same_rank
from tfbind.keras.metrics._metric import Metric

_LOWEST = -1e10  # the score of a class outside the top k, and the threshold that lets all others pass


def checked_thresholds(thresholds: Any, default: float = 0.5) -> list[float]:
    """A number, a sequence or None as a list of numbers in [0, 1]."""
    if thresholds is None:
        return [default]
    values = list(thresholds) if np.ndim(thresholds) else [thresholds]
    if any(value is None or not 0 <= value <= 1 for value in values):
        raise ValueError(f"`thresholds` must be in [0, 1], but got {thresholds!r}.")
    return values


def weighted_samples(
    metric: Metric, y_true: Any, y_pred: Any, sample_weight: Any, class_id: int | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """In one shape: the scores, the weights of the positive samples, and those of the negative ones."""
    name, dtype = metric.name, metric._dtype
    both = same_rank(numbers(name, "y_true", y_true, dtype), numbers(name, "y_pred", y_pred, dtype))
    y_true, scores = equal_pair(name, *both)
    positive = ops.Cast(ops.NotEqual(y_true, 0), DstT=dtype)
    negative = 1 - positive
    if sample_weight is not None:
        weights = numbers(name, "sample_weight", sample_weight, dtype)
        if weights.ndim == 1 and scores.ndim == 2 and scores._dims[1] != weights._dims[0]:
            weights = ops.ExpandDims(weights, -1)
        elif weights.ndim and scores.ndim is not None and weights.ndim == scores.ndim + 1:
            weights = ops.Squeeze(weights, squeeze_dims=(-1,))
        elif weights.ndim and scores.ndim == weights.ndim + 1 and scores._dims[-1] == 1:
            weights = ops.ExpandDims(weights, -1)
        check_broadcast(name, "`y_pred` and `sample_weight`", scores, weights)
        weights = ops.BroadcastTo(weights, shape_of(scores))
        positive, negative = positive * weights, negative * weights
    if class_id is None:
        return scores, positive, negative
    dims = scores._dims
    if dims is not None and (
        len(dims) < 2 or (dims[-1] is not None and not -dims[-1] <= class_id < dims[-1])
    ):
        raise ValueError(
            f"{name} expects `y_pred` to have a column {class_id}, but its shape is {scores.shape}."
        )
    return scores[..., class_id], positive[..., class_id], negative[..., class_id]


def _top_scores(scores: Tensor, k: int) -> Tensor:
    """The `k` highest along the last axis stay, and the others become `_LOWEST`."""
    rows = ops.OneHot(ops.TopKV2(scores, k, sorted=False)[1], ops.Shape(scores)[-1], True, False)
    return ops.SelectV2(ops.Any(rows, -2), scores, _LOWEST)


class _Counting(Metric):
    """Has a variable for each of `_cells`, which say whether the label and the prediction are positive."""

    _cells: ClassVar[dict[str, tuple[bool, bool]]]
    top_k: int | None = None
    class_id: int | None = None

    def __init__(self, thresholds: Any = None, name: str | None = None, dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.init_thresholds = thresholds
        self.thresholds = checked_thresholds(thresholds, 0.5 if self.top_k is None else _LOWEST)
        self._levels = to_tensor([[float(level)] for level in self.thresholds], self._dtype)
        for cell in self._cells:
            setattr(self, cell, self.add_weight((len(self.thresholds),), name=cell))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch. Any label but 0 is positive."""
        if self.top_k is not None:
            y_pred = _top_scores(numbers(self.name, "y_pred", y_pred, self._dtype), self.top_k)
        samples = weighted_samples(self, y_true, y_pred, sample_weight, self.class_id)
        scores, positive, negative = (ops.Reshape(x, (-1,)) for x in samples)
        above = ops.Cast(scores > self._levels, DstT=self._dtype)
        for cell, (label, prediction) in self._cells.items():
            counted = (above if prediction else 1 - above) * (positive if label else negative)
            getattr(self, cell).assign_add(ops.Sum(counted, 1))

    def _per_threshold(self) -> Tensor:
        return self._variables[0].value()

    def result(self) -> Tensor:
        """The value for the batches so far: a scalar for one threshold, and a vector for several."""
        values = self._per_threshold()
        return ops.Reshape(values, ()) if len(self.thresholds) == 1 else values

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        return {**super().get_config(), "thresholds": self.init_thresholds}


class TruePositives(_Counting):
    """The weight of the positive samples whose score is above a threshold."""

    _cells: ClassVar = {"accumulator": (True, True)}


class FalsePositives(_Counting):
    """The weight of the negative samples whose score is above a threshold."""

    _cells: ClassVar = {"accumulator": (False, True)}


class TrueNegatives(_Counting):
    """The weight of the negative samples whose score is not above a threshold."""

    _cells: ClassVar = {"accumulator": (False, False)}


class FalseNegatives(_Counting):
    """The weight of the positive samples whose score is not above a threshold."""

    _cells: ClassVar = {"accumulator": (True, False)}


class _Share(_Counting):
    """The true positives as a share of themselves and one kind of mistake."""

    _direction = "up"
    true_positives: Variable

    def __init__(
        self,
        thresholds: Any = None,
        top_k: int | None = None,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        self.top_k, self.class_id = top_k, class_id
        super().__init__(thresholds, name, dtype)

    def _per_threshold(self) -> Tensor:
        return ops.DivNoNan(self.true_positives, self.true_positives + self._variables[1])

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        return {**super().get_config(), "top_k": self.top_k, "class_id": self.class_id}


class Precision(_Share):
    """The share of the positive predictions that are right, among the `top_k` or for `class_id` if given."""

    _cells: ClassVar = {"true_positives": (True, True), "false_positives": (False, True)}


class Recall(_Share):
    """The share of the positive samples that are found, among the `top_k` or for `class_id` if given."""

    _cells: ClassVar = {"true_positives": (True, True), "false_negatives": (True, False)}
