"""Loss: the weighting, masking and reduction that all losses share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfbind import _configs
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.static import all_axes
from tfbind._values.tensor import Tensor
from tfbind.keras import _settings
from tfbind.keras.losses._inputs import check_broadcast, masked_weights, numbers, same_rank

if TYPE_CHECKING:
    from typing_extensions import Self

_PLAIN_MEANS = ("sum_over_batch_size", "mean")
_REDUCTIONS = (*_PLAIN_MEANS, "mean_with_sample_weight", "sum", "none", None)


class Reduction:
    """Names for the `reduction` of a loss."""

    NONE = "none"
    SUM = "sum"
    SUM_OVER_BATCH_SIZE = "sum_over_batch_size"


def _total(x: Tensor) -> Tensor:
    return ops.Sum(x, all_axes(x))


def _divisor(weights: Tensor) -> Tensor:
    return _total(weights) if local.distribution is None else local.distribution.whole(_total(weights))


def _count(x: Tensor) -> Tensor:
    return ops.Cast(ops.Size(x), DstT=x.dtype)


class Loss:
    """The base of losses. A subclass has `call(y_true, y_pred)`, which gives a loss for each sample."""

    def __init__(
        self, name: str | None = None, reduction: str | None = "sum_over_batch_size", dtype: Any = None
    ) -> None:
        if reduction not in _REDUCTIONS:
            raise ValueError(f"`reduction` must be one of {_REDUCTIONS}, but is {reduction!r}.")
        self.name = name or _configs.auto_name(type(self).__name__)
        self.reduction = reduction
        self._dtype = _settings.dtype_or_floatx(dtype)

    @property
    def dtype(self) -> str:
        """The name of the dtype in which the loss is computed."""
        return self._dtype.name

    def call(self, y_true: Any, y_pred: Any) -> Any:
        """The loss of each sample."""
        raise NotImplementedError(f"{type(self).__name__} must define `call(y_true, y_pred)`.")

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Tensor:
        """The losses of `call`, weighted, masked as `y_pred` is, and reduced."""
        mask = getattr(y_pred, "_keras_mask", None)
        losses = self.call(self._converted("y_true", y_true), self._converted("y_pred", y_pred))
        return self._reduced(losses, sample_weight, mask)

    def _converted(self, role: str, value: Any) -> Any:
        """A structure of arrays keeps its form, while a nested list of numbers is one array."""
        if isinstance(value, (dict, list, tuple)) and (
            isinstance(value, dict) or any(getattr(leaf, "ndim", 0) for leaf in nest.flatten(value))
        ):
            return nest.map_structure(lambda leaf: numbers(self.name, role, leaf, self._dtype), value)
        return numbers(self.name, role, value, self._dtype)

    def _reduced(self, losses: Any, sample_weight: Any, mask: Any) -> Tensor:
        own_mask, reduction = getattr(losses, "_keras_mask", None), self.reduction
        losses = numbers(self.name, "the result of call", losses, self._dtype)
        weights = None
        if own_mask is not None:
            mask = own_mask if mask is None else ops.LogicalAnd(mask, own_mask)
        if mask is not None and reduction in _PLAIN_MEANS:  # the mean is over what the mask leaves
            mask = numbers(self.name, "mask", mask, self._dtype)
            mask = mask * ops.DivNoNan(_count(mask), _divisor(mask))
        if mask is not None or sample_weight is not None:
            losses, weights = same_rank(losses, masked_weights(self.name, sample_weight, mask, self._dtype))
            check_broadcast(self.name, "the losses of the samples and their weights", losses, weights)
            losses = losses * weights
        dims = losses._dims
        if dims == () and reduction in _PLAIN_MEANS and local.distribution and local.distribution.in_fit:
            return local.distribution.scaled(losses)  # `call` has taken the mean itself
        if reduction is None or reduction == "none" or dims in ((), (0,)):
            return losses
        if reduction == "sum":
            return _total(losses)
        if weights is not None and reduction == "mean_with_sample_weight":
            mean = ops.DivNoNan(_total(losses), _divisor(weights))
        elif dims is not None and all(dims):
            mean = ops.Mean(losses, 0 if len(dims) == 1 else all_axes(losses))
        else:
            mean = ops.DivNoNan(_total(losses), _count(losses))
        return mean if local.distribution is None else local.distribution.scaled(mean)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal loss."""
        return {"name": self.name, "reduction": self.reduction}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The loss that `get_config` described."""
        return cls(**config)


class FunctionLoss(Loss):
    """A loss that calls `fn(y_true, y_pred, **options)`. The options are also its attributes."""

    def __init__(
        self, fn: Callable[..., Any], reduction: str | None, name: str | None, dtype: Any, **options: Any
    ) -> None:
        super().__init__(name, reduction, dtype)
        self.fn, self._options = fn, options
        vars(self).update(options)

    def call(self, y_true: Any, y_pred: Any) -> Any:
        """The loss of each sample."""
        if isinstance(y_true, Tensor) and isinstance(y_pred, Tensor):
            y_true, y_pred = same_rank(y_true, y_pred)
        return self.fn(y_true, y_pred, **self._options)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal loss."""
        return {**super().get_config(), **self._options}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The loss that `get_config` described. Some versions of Keras also store the function."""
        return cls(**{key: value for key, value in config.items() if key != "fn"})
