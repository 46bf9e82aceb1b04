"""The losses as classes, which add weights, masks and a reduction to the functions."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind.keras.losses import _crossentropies, _distances
from tfbind.keras.losses._inputs import numbers
from tfbind.keras.losses._loss import FunctionLoss

_MEAN = "sum_over_batch_size"


class MeanSquaredError(FunctionLoss):
    """`mean_squared_error`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "mean_squared_error", dtype: Any = None
    ) -> None:
        super().__init__(_distances.mean_squared_error, reduction, name, dtype)


class HalfSquaredError(FunctionLoss):
    """0.5·Σ(y - ŷ)² for each sample, averaged over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "half_squared_error", dtype: Any = None
    ) -> None:
        super().__init__(_distances.half_squared_error, reduction, name, dtype)


class MeanAbsoluteError(FunctionLoss):
    """`mean_absolute_error`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "mean_absolute_error", dtype: Any = None
    ) -> None:
        super().__init__(_distances.mean_absolute_error, reduction, name, dtype)


class MeanAbsolutePercentageError(FunctionLoss):
    """`mean_absolute_percentage_error`, reduced over the batch."""

    def __init__(
        self,
        reduction: str | None = _MEAN,
        name: str | None = "mean_absolute_percentage_error",
        dtype: Any = None,
    ) -> None:
        super().__init__(_distances.mean_absolute_percentage_error, reduction, name, dtype)


class MeanSquaredLogarithmicError(FunctionLoss):
    """`mean_squared_logarithmic_error`, reduced over the batch."""

    def __init__(
        self,
        reduction: str | None = _MEAN,
        name: str | None = "mean_squared_logarithmic_error",
        dtype: Any = None,
    ) -> None:
        super().__init__(_distances.mean_squared_logarithmic_error, reduction, name, dtype)


class Huber(FunctionLoss):
    """`huber`, reduced over the batch."""

    def __init__(
        self,
        delta: float = 1.0,
        reduction: str | None = _MEAN,
        name: str | None = "huber_loss",
        dtype: Any = None,
    ) -> None:
        super().__init__(_distances.huber, reduction, name, dtype, delta=delta)


class LogCosh(FunctionLoss):
    """`log_cosh`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "log_cosh", dtype: Any = None
    ) -> None:
        super().__init__(_distances.log_cosh, reduction, name, dtype)


class Poisson(FunctionLoss):
    """`poisson`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "poisson", dtype: Any = None
    ) -> None:
        super().__init__(_distances.poisson, reduction, name, dtype)


class CosineSimilarity(FunctionLoss):
    """`cosine_similarity`, reduced over the batch."""

    def __init__(
        self,
        axis: int = -1,
        reduction: str | None = _MEAN,
        name: str | None = "cosine_similarity",
        dtype: Any = None,
    ) -> None:
        super().__init__(_distances.cosine_similarity, reduction, name, dtype, axis=axis)


class Hinge(FunctionLoss):
    """`hinge`, reduced over the batch."""

    def __init__(self, reduction: str | None = _MEAN, name: str | None = "hinge", dtype: Any = None) -> None:
        super().__init__(_distances.hinge, reduction, name, dtype)


class SquaredHinge(FunctionLoss):
    """`squared_hinge`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "squared_hinge", dtype: Any = None
    ) -> None:
        super().__init__(_distances.squared_hinge, reduction, name, dtype)


class CategoricalHinge(FunctionLoss):
    """`categorical_hinge`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "categorical_hinge", dtype: Any = None
    ) -> None:
        super().__init__(_distances.categorical_hinge, reduction, name, dtype)


class Dice(FunctionLoss):
    """`dice`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "dice", axis: Any = None, dtype: Any = None
    ) -> None:
        super().__init__(_distances.dice, reduction, name, dtype, axis=axis)


class Tversky(FunctionLoss):
    """`tversky`, reduced over the batch."""

    def __init__(
        self,
        alpha: float = 0.5,
        beta: float = 0.5,
        reduction: str | None = _MEAN,
        name: str | None = "tversky",
        axis: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(_distances.tversky, reduction, name, dtype, alpha=alpha, beta=beta, axis=axis)


class KLDivergence(FunctionLoss):
    """`kl_divergence`, reduced over the batch."""

    def __init__(
        self, reduction: str | None = _MEAN, name: str | None = "kl_divergence", dtype: Any = None
    ) -> None:
        super().__init__(_crossentropies.kl_divergence, reduction, name, dtype)


class BinaryCrossentropy(FunctionLoss):
    """`binary_crossentropy`, reduced over the batch."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = _MEAN,
        name: str | None = "binary_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            _crossentropies.binary_crossentropy,
            reduction,
            name,
            dtype,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class BinaryFocalCrossentropy(FunctionLoss):
    """`binary_focal_crossentropy`, reduced over the batch."""

    def __init__(
        self,
        apply_class_balancing: bool = False,
        alpha: Any = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = _MEAN,
        name: str | None = "binary_focal_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            _crossentropies.binary_focal_crossentropy,
            reduction,
            name,
            dtype,
            apply_class_balancing=apply_class_balancing,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalCrossentropy(FunctionLoss):
    """`categorical_crossentropy`, reduced over the batch."""

    def __init__(
        self,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = _MEAN,
        name: str | None = "categorical_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            _crossentropies.categorical_crossentropy,
            reduction,
            name,
            dtype,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalFocalCrossentropy(FunctionLoss):
    """`categorical_focal_crossentropy`, reduced over the batch."""

    def __init__(
        self,
        alpha: Any = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        label_smoothing: float = 0.0,
        axis: int = -1,
        reduction: str | None = _MEAN,
        name: str | None = "categorical_focal_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            _crossentropies.categorical_focal_crossentropy,
            reduction,
            name,
            dtype,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            label_smoothing=label_smoothing,
            axis=axis,
        )


class CategoricalGeneralizedCrossEntropy(FunctionLoss):
    """`categorical_generalized_cross_entropy`, reduced over the batch."""

    def __init__(
        self,
        q: float = 0.5,
        reduction: str | None = _MEAN,
        name: str | None = "categorical_generalized_cross_entropy",
        dtype: Any = None,
    ) -> None:
        if not 0 < q < 1:
            raise ValueError(f"`q` must be between 0 and 1, but is {q}.")
        super().__init__(_crossentropies.categorical_generalized_cross_entropy, reduction, name, dtype, q=q)


class SparseCategoricalFocalCrossentropy(FunctionLoss):
    """`sparse_categorical_focal_crossentropy`, reduced over the batch."""

    def __init__(
        self,
        alpha: Any = 0.25,
        gamma: float = 2.0,
        from_logits: bool = False,
        ignore_class: int | None = None,
        axis: int = -1,
        reduction: str | None = _MEAN,
        name: str | None = "sparse_categorical_focal_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            _crossentropies.sparse_categorical_focal_crossentropy,
            reduction,
            name,
            dtype,
            alpha=alpha,
            gamma=gamma,
            from_logits=from_logits,
            ignore_class=ignore_class,
            axis=axis,
        )


class SparseCategoricalCrossentropy(FunctionLoss):
    """`sparse_categorical_crossentropy`, reduced over the batch."""

    def __init__(
        self,
        from_logits: bool = False,
        ignore_class: int | None = None,
        reduction: str | None = _MEAN,
        axis: int = -1,
        label_smoothing: float = 0.0,
        name: str | None = "sparse_categorical_crossentropy",
        dtype: Any = None,
    ) -> None:
        super().__init__(
            _crossentropies.sparse_categorical_crossentropy,
            reduction,
            name,
            dtype,
            from_logits=from_logits,
            ignore_class=ignore_class,
            axis=axis,
            label_smoothing=label_smoothing,
        )
        self._plain = ignore_class is None and axis == -1 and not label_smoothing

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        """As for any loss, but the labels are spared the way through floats."""
        if type(self) is not SparseCategoricalCrossentropy:
            return super().__call__(y_true, y_pred, sample_weight)
        mask = getattr(y_pred, "_keras_mask", None)
        if self._plain and type(y_true) is type(y_pred) is EagerTensor and mask is sample_weight is None:
            logits = getattr(y_pred, "_keras_logits", y_pred if self._options["from_logits"] else None)
            if (
                logits is not None
                and logits.dtype is self._dtype
                and (y_true.dtype is dtypes.int64 or y_true.dtype is dtypes.int32)
                and y_true._dims == logits._dims[:-1] != ()
            ):
                return self._reduced(
                    _crossentropies.picked_loss(self.fn.__name__, y_true, logits), None, None
                )
        losses = self.fn(y_true, numbers(self.name, "y_pred", y_pred, self._dtype), **self._options)
        return self._reduced(losses, sample_weight, mask)
