"""`HalfSquaredError`, and means that several workers take together."""

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around, loaded
from tfbind._runtime.state import local

_MEANS = ("sum_over_batch_size", "mean")
_ADDED = ("HalfSquaredError", "half_squared_error")


@amends("losses.losses")
def _half_squared_error(module: Any) -> None:
    ops = module.ops

    def half_squared_error(y_true: Any, y_pred: Any) -> Any:
        """0.5·Σ(y - ŷ)² over all axes but the first, which numbers the samples."""
        y_pred = ops.convert_to_tensor(y_pred)
        y_true, y_pred = module.squeeze_or_expand_to_same_rank(
            ops.convert_to_tensor(y_true, y_pred.dtype), y_pred
        )
        squares = ops.square(y_true - y_pred)
        return ops.sum(squares, tuple(range(1, len(squares.shape)))) * 0.5

    class HalfSquaredError(module.LossFunctionWrapper):
        """0.5·Σ(y - ŷ)² for each sample, averaged over the batch."""

        def __init__(
            self, reduction: Any = _MEANS[0], name: Any = "half_squared_error", dtype: Any = None
        ) -> None:
            super().__init__(half_squared_error, name=name, reduction=reduction, dtype=dtype)

        def get_config(self) -> dict[str, Any]:
            return module.Loss.get_config(self)

    for added in HalfSquaredError, half_squared_error:
        added.__module__, added.__qualname__ = module.__name__, added.__name__
        setattr(module, added.__name__, module.keras_export(f"keras.losses.{added.__name__}")(added))


@amends("losses", "metrics")
def _by_name(module: Any) -> None:
    module.ALL_OBJECTS_DICT.update({name: getattr(loaded["losses.losses"], name) for name in _ADDED})


@amends("keras")
def _public(module: Any) -> None:
    for namespace in module.losses, module._tf_keras.keras.losses:
        vars(namespace).update({name: getattr(loaded["losses.losses"], name) for name in _ADDED})


def _place() -> Any:
    place = local.distribution
    return place if place is not None and place.in_fit else None


def _of_whole(count: Any) -> Any:
    """What turns a mean with this worker's `count` as divisor into one with that of all workers."""
    return tf.math.divide_no_nan(count, _place().whole(count))


@amends("losses.loss")
def _shared_means(module: Any) -> None:
    """Keras gives each worker's mean the same weight, which is wrong for uneven parts of a batch."""

    @around(module, "scale_loss_for_distribution")
    def scale(original: Any, value: Any) -> Any:
        return original(value) if _place() is None else _place().scaled(value)

    @around(module, "unscale_loss_for_distribution")
    def unscale(original: Any, value: Any) -> Any:
        return original(value) if _place() is None else _place().unscaled(value)

    @around(module, "reduce_values")
    def reduce(original: Any, values: Any, sample_weight: Any = None, reduction: Any = _MEANS[0]) -> Any:
        loss = original(values, sample_weight, reduction)
        if _place() is None:
            return loss
        if tuple(values.shape) == ():  # the user's function has taken the mean itself
            return _place().scaled(loss) if reduction in _MEANS else loss
        if reduction == "mean_with_sample_weight" and sample_weight is not None:
            return loss * _of_whole(tf.cast(tf.reduce_sum(sample_weight), loss.dtype))
        return loss

    @around(module, "apply_mask")
    def apply_mask(original: Any, sample_weight: Any, mask: Any, dtype: Any, reduction: Any) -> Any:
        weights = original(sample_weight, mask, dtype, reduction)
        if mask is None or reduction not in _MEANS or _place() is None:
            return weights
        return weights * _of_whole(tf.reduce_sum(tf.cast(mask, weights.dtype)))
