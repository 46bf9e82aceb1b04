"""Metric, and the sums and means that most metrics are."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfbind import _configs
from tfbind._graph.scopes import init_scope
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.static import all_axes, shape_of
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable, VariableAggregation, VariableSynchronization
from tfbind.keras import initializers
from tfbind.keras._settings import dtype_or_floatx
from tfbind.keras.losses._inputs import check_broadcast, masked_weights, numbers, same_rank

if TYPE_CHECKING:
    from typing_extensions import Self


class Metric:
    """The base of metrics. A subclass makes its variables, and has `update_state` and `result`."""

    def __init__(self, dtype: Any = None, name: str | None = None) -> None:
        self.name = name or _configs.auto_name(type(self).__name__)
        self._dtype = dtype_or_floatx(dtype)
        self._variables: list[Variable] = []

    @property
    def dtype(self) -> str:
        """The name of the dtype of the state and the result."""
        return self._dtype.name

    @property
    def variables(self) -> list[Variable]:
        """The state: this metric's variables, and those of the metrics in its attributes."""
        found = {id(variable): variable for variable in self._variables}
        for value in vars(self).values():
            for leaf in nest.flatten(value) if isinstance(value, (list, tuple, dict)) else (value,):
                if isinstance(leaf, Metric):
                    found.update((id(variable), variable) for variable in leaf.variables)
        return list(found.values())

    def add_variable(
        self,
        shape: Any,
        initializer: Any,
        dtype: Any = None,
        aggregation: str = "sum",
        name: str | None = None,
    ) -> Variable:
        """A new variable of the state. Reading combines the replicas' copies by `aggregation`."""
        if not hasattr(self, "_variables"):
            raise RuntimeError(
                f"{type(self).__name__} must call `super().__init__()` before it adds variables."
            )
        combined = VariableAggregation.__members__.get(str(aggregation).upper())
        if combined is None:
            raise ValueError(f"`aggregation` is none, sum, mean or only_first_replica, not {aggregation!r}.")
        dtype = self._dtype if dtype is None else dtype_or_floatx(dtype)
        with init_scope():
            variable = Variable(
                initializers.get("zeros" if initializer is None else initializer)(shape, dtype=dtype.name),
                trainable=False,
                name=name or _configs.auto_name("Variable"),
                synchronization=VariableSynchronization.ON_READ,
                aggregation=combined,
            )
        self._variables.append(variable)
        return variable

    def add_weight(
        self, shape: Any = (), initializer: Any = None, dtype: Any = None, name: str | None = None
    ) -> Variable:
        """`add_variable` for a scalar that starts at zero, unless told otherwise."""
        return self.add_variable(shape, initializer, dtype, name=name)

    def update_state(self, *args: Any, **kwargs: Any) -> Any:
        """Take in a batch."""
        raise NotImplementedError(f"{type(self).__name__} must define `update_state`.")

    def result(self) -> Any:
        """The value for the batches so far."""
        raise NotImplementedError(f"{type(self).__name__} must define `result`.")

    def reset_state(self) -> None:
        """Set every variable to zero."""
        for variable in self.variables:
            own = ops.ReadVariableOp(variable.handle, dtype=variable.dtype)  # no other worker is asked
            variable.assign(ops.ZerosLike(own))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """`update_state`, then `result`."""
        if local.graph is not None and not local.graph.building_function:
            from tfbind._tracing.effects import in_order

            return in_order(lambda: Metric.__call__(self, *args, **kwargs), "update_metric")
        self.update_state(*args, **kwargs)
        return self.result()

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        return {"name": self.name, "dtype": self.dtype}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The metric that `get_config` described."""
        return cls(**config)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} name={self.name}>"


def _over_samples(x: Tensor, reduce: Callable[..., Tensor]) -> Tensor:
    """The sum over the first axis, after `reduce` over the others."""
    dims = x._dims
    if dims is None:
        return ops.Sum(ops.Reshape(reduce(x, all_axes(x)[1:]), (-1,)), 0)
    if len(dims) > 1:
        x = reduce(x, tuple(range(1, len(dims))))
    return ops.Sum(x, 0) if dims else x


def _weighted(metric: Metric, values: Any, sample_weight: Any, reduce: Callable[..., Tensor]) -> Any:
    """The values times their weights, and the weights or None. Axes beyond the weights' are reduced first."""
    mask = getattr(values, "_keras_mask", None)
    values = numbers(metric.name, "values", values, metric._dtype)
    if sample_weight is None:
        return values, None
    values, weights = same_rank(values, masked_weights(metric.name, sample_weight, mask, metric._dtype))
    if values.ndim is not None and weights.ndim is not None and values.ndim > weights.ndim:
        values = reduce(values, tuple(range(weights.ndim, values.ndim)))
    check_broadcast(metric.name, "the values and `sample_weight`", values, weights)
    if weights._dims != values._dims or None in (weights._dims or ()):
        weights = ops.BroadcastTo(weights, shape_of(values))
    return values * weights, weights


class Sum(Metric):
    """The weighted sum of the values."""

    def __init__(self, name: str | None = "sum", dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.total = self.add_weight(name="total")

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        """Take in a batch."""
        values = _weighted(self, values, sample_weight, ops.Sum)[0]
        self.total.assign_add(values if values._dims == () else ops.Sum(values, all_axes(values)))

    def result(self) -> Tensor:
        """The value for the batches so far."""
        return self.total.value()


class Mean(Metric):
    """The weighted mean of the samples' values."""

    def __init__(self, name: str | None = "mean", dtype: Any = None) -> None:
        super().__init__(dtype, name)
        self.total = self.add_weight(name="total")
        self.count = self.add_weight(name="count")

    def update_state(self, values: Any, sample_weight: Any = None) -> None:
        """Take in a batch, whose first axis numbers the samples."""
        values, weights = _weighted(self, values, sample_weight, ops.Mean)
        dims = values._dims
        if weights is not None:
            count: Any = _over_samples(weights, ops.Mean)
        elif dims is None or (dims and dims[0] is None):
            count = ops.Cast(ops.Prod(ops.Shape(values)[:1], 0), DstT=self._dtype)
        else:
            count = dims[0] if dims else 1
        self.total.assign_add(_over_samples(values, ops.Mean))
        self.count.assign_add(count)

    def result(self) -> Tensor:
        """The value for the batches so far, which is 0 before the first."""
        return ops.DivNoNan(self.total, self.count)


class MeanMetricWrapper(Mean):
    """The mean of `fn(y_true, y_pred, **kwargs)`, less the samples that the mask of `y_pred` hides."""

    def __init__(
        self, fn: Callable[..., Any], name: str | None = None, dtype: Any = None, **kwargs: Any
    ) -> None:
        super().__init__(name, dtype)
        self._fn, self._options = fn, kwargs
        if (getattr(fn, "__module__", None) or "").startswith("tfbind.keras.losses") and not hasattr(
            self, "_direction"
        ):
            self._direction = "down"
        for key, value in kwargs.items():
            vars(self).setdefault(key, value)

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:  # type: ignore[override]
        """Take in a batch."""
        mask = getattr(y_pred, "_keras_mask", None)
        if mask is not None:
            sample_weight = masked_weights(self.name, sample_weight, mask, self._dtype)
        super().update_state(self._fn(y_true, y_pred, **self._options), sample_weight)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make an equal metric."""
        return {
            **super().get_config(),
            "fn": _configs.describe_callable(self._fn, "keras.metrics"),
            **self._options,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The metric that `get_config` described."""
        from tfbind.keras import losses, metrics

        if "fn" in config:
            known = {**metrics._PUBLIC, **losses._KNOWN}
            config = {
                **config,
                "fn": _configs.find_callable(config["fn"], known, None, "a metric's function"),
            }
        return cls(**config)
