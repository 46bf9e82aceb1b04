"""Metrics that are read off the confusion matrix at many thresholds."""

from __future__ import annotations

import operator
from typing import Any, ClassVar

from tfbind._runtime.capacity import has_memory
from tfbind._runtime.locks import lock_of
from tfbind._values import dtypes, literals, ops
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.losses._inputs import floats
from tfbind.keras.metrics._confusion import checked_thresholds, weighted_samples
from tfbind.keras.metrics._metric import Metric


def _share(part: Any, rest: Any) -> Tensor:
    return ops.DivNoNan(part, part + rest)


def _spaced(count: int) -> list[float]:
    """So many thresholds from 0 to 1."""
    if not has_memory(48 * operator.index(count)):
        raise ValueError(f"`num_thresholds` is {count}, which is more than there is memory for.")
    return [at / (count - 1) for at in range(count)]


class _Curve(Metric):
    """The four counts for each threshold, and for each label if those are kept apart."""

    _direction = "up"
    _even = True  # whether the thresholds divide [0, 1] evenly, so that a score's place is a product
    thresholds: list[float]

    def _add_counts(self, shape: tuple[int, ...]) -> None:
        self.true_positives = self.add_weight(shape, name="true_positives")
        self.false_positives = self.add_weight(shape, name="false_positives")
        self.true_negatives = self.add_weight(shape, name="true_negatives")
        self.false_negatives = self.add_weight(shape, name="false_negatives")

    def _passed(self, scores: Tensor) -> Tensor:
        """How many thresholds each score is above."""
        if not self._even:
            levels = ops.Cast([self.thresholds], DstT=scores.dtype)
            return ops.Reshape(ops.LowerBound(levels, ops.Reshape(scores, (1, -1))), ops.Shape(scores))
        steps = ops.Ceil(ops.Maximum(ops.Minimum(scores, 1), 0) * (len(self.thresholds) - 1))
        return ops.Maximum(ops.Cast(steps, DstT=dtypes.int32), int(self.thresholds[0] < 0))

    def _count(self, scores: Tensor, positive: Tensor, negative: Tensor) -> None:
        size, *labels = self.true_positives.shape
        bins, columns = self._passed(scores), labels[0] if labels else 1
        if labels:
            bins = bins * columns + ops.Range(0, columns, 1)
        for weights, above, below in (
            (positive, self.true_positives, self.false_negatives),
            (negative, self.false_positives, self.true_negatives),
        ):
            sums = ops.Reshape(ops.UnsortedSegmentSum(weights, bins, (size + 1) * columns), (-1, *labels))
            above.assign_add(ops.Cumsum(sums[1:], 0, reverse=True))
            below.assign_add(ops.Cumsum(sums[:-1], 0))

    def _recall(self) -> Tensor:
        return _share(self.true_positives, self.false_negatives)

    _sensitivity = _recall

    def _precision(self) -> Tensor:
        return _share(self.true_positives, self.false_positives)

    def _specificity(self) -> Tensor:
        return _share(self.true_negatives, self.false_positives)


class AUC(_Curve):
    """The area under the "ROC" or the "PR" curve, from the counts at `num_thresholds` thresholds."""

    def __init__(
        self,
        num_thresholds: int = 200,
        curve: str = "ROC",
        summation_method: str = "interpolation",
        name: str | None = None,
        dtype: Any = None,
        thresholds: Any = None,
        multi_label: bool = False,
        num_labels: int | None = None,
        label_weights: Any = None,
        from_logits: bool = False,
    ) -> None:
        if str(curve).upper() not in ("ROC", "PR"):
            raise ValueError(f'`curve` must be "ROC" or "PR", but is {curve!r}.')
        if str(summation_method).lower() not in ("interpolation", "minoring", "majoring"):
            raise ValueError(
                f"`summation_method` is interpolation, minoring or majoring, not {summation_method!r}."
            )
        if thresholds is None and num_thresholds < 2:
            raise ValueError(f"`num_thresholds` must be at least 2, but is {num_thresholds}.")
        if num_labels and not multi_label:
            raise ValueError("`num_labels` is only for `multi_label=True`.")
        super().__init__(dtype, name)
        self._even = thresholds is None
        inner = _spaced(num_thresholds)[1:-1] if self._even else thresholds
        self.thresholds = [-_settings.fuzz, *sorted(checked_thresholds(inner)), 1 + _settings.fuzz]
        self.num_thresholds = len(self.thresholds)
        self.curve, self.summation_method = curve.upper(), summation_method.lower()
        self.multi_label, self.num_labels, self._from_logits = multi_label, num_labels, from_logits
        if isinstance(label_weights, dict):  # a tensor, as Keras stores it
            label_weights = label_weights["config"]["value"]
        self.label_weights = (
            None if label_weights is None else literals.as_array(label_weights, float).tolist()
        )
        if num_labels or not multi_label:
            self._add_counts((self.num_thresholds, num_labels) if num_labels else (self.num_thresholds,))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch. Any label but 0 is positive."""
        if self._from_logits:
            y_pred = ops.Sigmoid(floats(self.name, "y_pred", y_pred))
        scores, positive, negative = weighted_samples(self, y_true, y_pred, sample_weight)
        if self.multi_label:
            lock_of(self).run(self._fit_labels, scores)
        elif self.label_weights is not None:
            positive, negative = positive * self.label_weights, negative * self.label_weights
        self._count(scores, positive, negative)

    def _fit_labels(self, scores: Tensor) -> None:
        """Check the number of labels, or in the first update make the counts for it."""
        labels = self.true_positives.shape[1] if self._variables else None
        if scores.ndim != 2 or not scores.shape.is_compatible_with((None, labels)):
            raise ValueError(
                f"{self.name} expects `y_pred` of shape (batch, {labels or 'n'}), not {scores.shape}."
            )
        if labels is None:
            self._add_counts((self.num_thresholds, scores._dims[1]))

    def _interpolated_precision_strips(self) -> Tensor:
        """Between thresholds, true positives are linear in predicted ones (Davis and Goadrich, 2006)."""
        hits = self.true_positives.value()
        predicted = hits + self.false_positives
        gained = hits[:-1] - hits[1:]
        slope = ops.DivNoNan(gained, predicted[:-1] - predicted[1:])
        growth = ops.SelectV2(predicted[1:] > 0, ops.DivNoNan(predicted[:-1], predicted[1:]), 1)
        integral = slope * (gained + (hits[1:] - slope * predicted[1:]) * ops.Log(growth))
        return ops.DivNoNan(integral, (hits + self.false_negatives)[1:])

    def result(self) -> Tensor:
        """The value for the batches so far. Labels that are kept apart are averaged."""
        if not self._variables:
            return ops.Cast(0, DstT=self._dtype)
        if self.curve == "PR" and self.summation_method == "interpolation":
            strips = self._interpolated_precision_strips()
        else:
            x, y = self._recall(), self._precision()
            if self.curve == "ROC":
                x, y = _share(self.false_positives, self.true_negatives), x
            pick = {"minoring": ops.Minimum, "majoring": ops.Maximum}.get(self.summation_method)
            strips = (x[:-1] - x[1:]) * (pick(y[:-1], y[1:]) if pick else (y[:-1] + y[1:]) / 2)
        areas = ops.Sum(strips, 0)
        if not self.multi_label:
            return areas
        if self.label_weights is None:
            return ops.Mean(areas, 0)
        return ops.DivNoNan(ops.Sum(areas * self.label_weights, 0), sum(self.label_weights))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        names = "num_thresholds", "curve", "summation_method", "multi_label", "num_labels", "label_weights"
        config = {**super().get_config(), **{name: getattr(self, name) for name in names}}
        config["from_logits"] = self._from_logits
        return config if self._even else {**config, "thresholds": self.thresholds[1:-1]}


class _Constrained(_Curve):
    """The best of the rate `_best` over the thresholds at which the rate `_held` reaches a level."""

    _best: ClassVar[str]
    _held: ClassVar[str]

    def __init__(self, level: float, count: int, class_id: int | None, name: str | None, dtype: Any) -> None:
        if not 0 <= level <= 1:
            raise ValueError(f"`{self._held}` must be in [0, 1], but is {level}.")
        if count < 1:
            raise ValueError(f"`num_thresholds` must be positive, but is {count}.")
        super().__init__(dtype, name)
        setattr(self, self._held, level)
        self.num_thresholds, self.class_id, self._even = count, class_id, count > 1
        self.thresholds = _spaced(count) if self._even else [0.5]
        self._add_counts((count,))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch. Any label but 0 is positive."""
        self._count(*weighted_samples(self, y_true, y_pred, sample_weight, self.class_id))

    def result(self) -> Tensor:
        """The value for the batches so far, or 0 if no threshold reaches the level."""
        best, held = getattr(self, f"_{self._best}")(), getattr(self, f"_{self._held}")()
        return ops.Max(ops.SelectV2(held >= getattr(self, self._held), best, 0), 0)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        names = "class_id", "num_thresholds", self._held
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


class PrecisionAtRecall(_Constrained):
    """The best precision among the thresholds whose recall is at least `recall`."""

    _best, _held = "precision", "recall"

    def __init__(
        self,
        recall: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(recall, num_thresholds, class_id, name, dtype)


class RecallAtPrecision(_Constrained):
    """The best recall among the thresholds whose precision is at least `precision`."""

    _best, _held = "recall", "precision"

    def __init__(
        self,
        precision: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(precision, num_thresholds, class_id, name, dtype)


class SensitivityAtSpecificity(_Constrained):
    """The best sensitivity among the thresholds whose specificity is at least `specificity`."""

    _best, _held = "sensitivity", "specificity"

    def __init__(
        self,
        specificity: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(specificity, num_thresholds, class_id, name, dtype)


class SpecificityAtSensitivity(_Constrained):
    """The best specificity among the thresholds whose sensitivity is at least `sensitivity`."""

    _best, _held = "specificity", "sensitivity"

    def __init__(
        self,
        sensitivity: float,
        num_thresholds: int = 200,
        class_id: int | None = None,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(sensitivity, num_thresholds, class_id, name, dtype)
