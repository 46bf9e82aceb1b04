"""Metrics that score each class or output apart, and then average."""

from __future__ import annotations

from typing import Any, ClassVar

from tfbind._runtime.capacity import has_memory
from tfbind._runtime.locks import lock_of
from tfbind._values import dtypes, ops
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.losses._inputs import equal_pair, floats, numbers, same_rank
from tfbind.keras.metrics._metric import Metric
from tfbind.math._counting import confusion_matrix

_SUMS = ("true_positives", "false_positives", "false_negatives", "intermediate_weights")


class _Configured(Metric):
    _direction = "up"
    _arguments: ClassVar[tuple[str, ...]]

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        return {**super().get_config(), **{name: getattr(self, name) for name in self._arguments}}

    def _columns(self, y_true: Any, y_pred: Any, sample_weight: Any) -> tuple[Tensor, Tensor, Tensor]:
        """Targets, predictions and weights as matrices of one shape, with a known number of columns."""
        name, dtype = self.name, self._dtype
        both = same_rank(numbers(name, "y_true", y_true, dtype), numbers(name, "y_pred", y_pred, dtype))
        y_true, y_pred = equal_pair(name, *both)
        columns = next((variable.shape[0] for variable in self._variables if len(variable.shape)), None)
        if y_pred.ndim != 2 or y_pred._dims[1] is None or columns not in (None, y_pred._dims[1]):
            raise ValueError(
                f"{name} expects `y_pred` of shape (batch, {columns or 'outputs'}), not {y_pred.shape}."
            )
        weights = numbers(name, "sample_weight", 1 if sample_weight is None else sample_weight, dtype)
        weights = ops.ExpandDims(weights, 1) if weights.ndim == 1 else weights
        return y_true, y_pred, ops.BroadcastTo(weights, shape_of(y_pred))


class FBetaScore(_Configured):
    """The harmonic mean of precision and recall, where recall counts `beta`² times, for one-hot labels.

    Without a `threshold` the highest score is the prediction. `average` is None for a value per class, or
    "micro", "macro" or "weighted".
    """

    _arguments: ClassVar[tuple[str, ...]] = ("average", "beta", "threshold")

    def __init__(
        self,
        average: str | None = None,
        beta: float = 1.0,
        threshold: float | None = None,
        name: str | None = "fbeta_score",
        dtype: Any = None,
    ) -> None:
        if average not in (None, "micro", "macro", "weighted"):
            raise ValueError(f"`average` must be None, micro, macro or weighted, but is {average!r}.")
        if beta <= 0 or not (threshold is None or 0 < threshold <= 1):
            raise ValueError(
                f"`beta` must be positive and `threshold` in (0, 1], not {beta} and {threshold}."
            )
        super().__init__(dtype, name)
        self.average, self.beta, self.threshold = average, beta, threshold

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch."""
        y, scores, weights = self._columns(y_true, y_pred, sample_weight)
        if self.threshold is None:
            chosen = (scores >= ops.Max(scores, -1, keep_dims=True)) & (ops.Abs(scores) > 1e-9)
        else:
            chosen = scores > self.threshold
        p = ops.Cast(chosen, DstT=self._dtype)
        axes = (0, 1) if self.average == "micro" else (0,)
        if len(self._variables) < len(_SUMS):
            lock_of(self).run(self._add_sums, scores._dims[len(axes) :])
        for variable, cell in zip(self._variables, (p * y, p * (1 - y), (1 - p) * y, y)):
            variable.assign_add(ops.Sum(cell * weights, axes))

    def _add_sums(self, shape: Any) -> None:
        for name in _SUMS[len(self._variables) :]:
            setattr(self, name, self.add_weight(shape, name=name))

    def result(self) -> Tensor:
        """The value for the batches so far."""
        if not self._variables:
            return ops.Cast(0, DstT=self._dtype)
        hits, false, missed, support = self._variables
        weighted_hits = hits * (1 + self.beta**2)
        scores = ops.DivNoNan(weighted_hits, weighted_hits + missed * self.beta**2 + false)
        if self.average == "weighted":
            return ops.DivNoNan(ops.Sum(scores * support, 0), ops.Sum(support, 0))
        return ops.Mean(scores, 0) if self.average == "macro" else scores


class F1Score(FBetaScore):
    """`FBetaScore` where precision and recall count alike."""

    _arguments = ("average", "threshold")

    def __init__(
        self,
        average: str | None = None,
        threshold: float | None = None,
        name: str | None = "f1_score",
        dtype: Any = None,
    ) -> None:
        super().__init__(average, 1.0, threshold, name, dtype)


class R2Score(_Configured):
    """The share of the targets' variance that the predictions explain, adjusted for `num_regressors`."""

    _arguments = ("class_aggregation", "num_regressors")

    def __init__(
        self,
        class_aggregation: str | None = "uniform_average",
        num_regressors: int = 0,
        name: str | None = "r2_score",
        dtype: Any = None,
    ) -> None:
        if class_aggregation not in (None, "uniform_average", "variance_weighted_average"):
            raise ValueError(
                "`class_aggregation` must be None, uniform_average or variance_weighted_average, but is "
                f"{class_aggregation!r}."
            )
        if num_regressors < 0:
            raise ValueError(f"`num_regressors` cannot be negative, but is {num_regressors}.")
        super().__init__(dtype, name)
        self.class_aggregation, self.num_regressors = class_aggregation, num_regressors

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch."""
        y, p, weights = self._columns(y_true, y_pred, sample_weight)
        if not self._variables:
            self.add_weight(name="num_samples")
            for name in ("squared_sum", "sum", "residual", "count"):
                self.add_weight(p._dims[1:], name=name)
        self._variables[0].assign_add(ops.Cast(ops.Shape(y)[0], DstT=self._dtype))
        for variable, term in zip(self._variables[1:], (y * y, y, ops.SquaredDifference(y, p), 1)):
            variable.assign_add(ops.Sum(weights * term, 0))

    def result(self) -> Tensor:
        """The value for the batches so far."""
        if not self._variables:
            return ops.Cast(0, DstT=self._dtype)
        n, squares, total, residual, count = self._variables
        spread = squares - total * (total / count)
        scores = ops.SelectV2(
            ops.Equal(spread, 0), ops.Cast(ops.Equal(residual, 0), DstT=self._dtype), 1 - residual / spread
        )
        if self.class_aggregation == "uniform_average":
            scores = ops.Mean(scores, 0)
        elif self.class_aggregation is not None:
            scores = ops.Sum(spread * scores, 0) / ops.Sum(spread, 0)
        if not self.num_regressors:
            return scores
        freedom = n - self.num_regressors - 1
        return ops.SelectV2(freedom > 0, 1 - (1 - scores) * (n - 1) / freedom, scores)


class IoU(_Configured):
    """The intersection over the union of labels and predictions, averaged over `target_class_ids`."""

    _arguments: ClassVar[tuple[str, ...]] = (
        "num_classes",
        "target_class_ids",
        "ignore_class",
        "sparse_y_true",
        "sparse_y_pred",
        "axis",
    )

    def __init__(
        self,
        num_classes: int,
        target_class_ids: Any,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        if not has_memory(4 * num_classes**2):
            raise ValueError(
                f"`num_classes` is {num_classes}, and there is no memory for a matrix of that side."
            )
        if max(target_class_ids) >= num_classes:
            raise ValueError(f"`target_class_ids` must be below {num_classes}, but are {target_class_ids}.")
        super().__init__(dtype or dtypes.int64, name)
        self.num_classes, self.target_class_ids = num_classes, list(target_class_ids)
        self.ignore_class, self.axis = ignore_class, axis
        self.sparse_y_true, self.sparse_y_pred = sparse_y_true, sparse_y_pred
        self.total_cm = self.add_weight((num_classes, num_classes), name="total_confusion_matrix")

    def _classes(self, role: str, value: Any, sparse: bool) -> Tensor:
        value = numbers(self.name, role, value, dtypes.int64 if sparse else None)
        return ops.Reshape(value if sparse else ops.ArgMax(value, self.axis), (-1,))

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch. With an integer `dtype`, which is the default, weights are cut to integers."""
        labels = self._classes("y_true", y_true, self.sparse_y_true)
        predictions = self._classes("y_pred", y_pred, self.sparse_y_pred)
        if not labels.shape.is_compatible_with(predictions.shape):
            raise ValueError(
                f"{self.name} expects a prediction per label, not {predictions.shape} and {labels.shape}."
            )
        weights = numbers(
            self.name, "sample_weight", 1 if sample_weight is None else sample_weight, self._dtype
        )
        weights = ops.BroadcastTo(ops.Reshape(weights, (-1,)), shape_of(labels))
        if self.ignore_class is not None:
            kept = ops.NotEqual(labels, self.ignore_class)
            labels, predictions, weights = (ops.SelectV2(kept, x, 0) for x in (labels, predictions, weights))
        self.total_cm.assign_add(
            confusion_matrix(labels, predictions, self.num_classes, weights, self._dtype)
        )

    def result(self) -> Tensor:
        """The value for the batches so far. Classes that never occurred are left out."""
        counts = ops.Cast(self.total_cm, DstT=_settings.float_dtype)
        shared = ops.DiagPart(counts)
        union = ops.Sum(counts, 0) + ops.Sum(counts, 1) - shared
        shared, union = (ops.GatherV2(x, self.target_class_ids, 0) for x in (shared, union))
        return ops.DivNoNan(ops.Sum(ops.DivNoNan(shared, union), 0), ops.Sum(ops.Sign(union), 0))


class MeanIoU(IoU):
    """`IoU` over all classes."""

    _arguments = ("num_classes", "ignore_class", "sparse_y_true", "sparse_y_pred", "axis")

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_true: bool = True,
        sparse_y_pred: bool = True,
        axis: int = -1,
    ) -> None:
        super().__init__(
            num_classes, range(num_classes), name, dtype, ignore_class, sparse_y_true, sparse_y_pred, axis
        )


class OneHotIoU(IoU):
    """`IoU` for one-hot labels."""

    _arguments = ("num_classes", "target_class_ids", "ignore_class", "sparse_y_pred", "axis")

    def __init__(
        self,
        num_classes: int,
        target_class_ids: Any,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_pred: bool = False,
        axis: int = -1,
    ) -> None:
        super().__init__(num_classes, target_class_ids, name, dtype, ignore_class, False, sparse_y_pred, axis)


class OneHotMeanIoU(IoU):
    """`IoU` over all classes, for one-hot labels."""

    _arguments = ("num_classes", "ignore_class", "sparse_y_pred", "axis")

    def __init__(
        self,
        num_classes: int,
        name: str | None = None,
        dtype: Any = None,
        ignore_class: int | None = None,
        sparse_y_pred: bool = False,
        axis: int = -1,
    ) -> None:
        super().__init__(
            num_classes, range(num_classes), name, dtype, ignore_class, False, sparse_y_pred, axis
        )


class BinaryIoU(IoU):
    """`IoU` for two classes, where a score of at least `threshold` predicts class 1."""

    _arguments = ("target_class_ids", "threshold")

    def __init__(
        self,
        target_class_ids: Any = (0, 1),
        threshold: float = 0.5,
        name: str | None = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(2, target_class_ids, name, dtype)
        self.threshold = threshold

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Take in a batch."""
        super().update_state(y_true, floats(self.name, "y_pred", y_pred) >= self.threshold, sample_weight)
