"""Streaming metrics for sessions. Each gives its value, and a tensor that first adds a batch to it.

Their sums are local variables, which `local_variables_initializer` resets.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tfbind as _tf
from tfbind._graph.collections import GraphKeys as _Keys
from tfbind._runtime.state import local as _local
from tfbind.compat.v1._variable_scope import variable_scope as _variable_scope
from tfbind.compat.v1._variables import Variable as _Variable


def _floats(value: Any) -> Any:
    return _tf.cast(value, _tf.float32)


def _aligned(x: Any, y: Any) -> tuple[Any, Any]:
    """Two tensors, where one loses a last axis of size 1 that the other lacks."""
    x, y = _tf.convert_to_tensor(x), _tf.convert_to_tensor(y)
    if x.ndim is not None and y.ndim is not None:
        if x.ndim == y.ndim + 1 and x.shape[-1] == 1:
            return _tf.squeeze(x, -1), y
        if y.ndim == x.ndim + 1 and y.shape[-1] == 1:
            return x, _tf.squeeze(y, -1)
    return x, y


def _pair(labels: Any, predictions: Any) -> tuple[Any, Any]:
    labels, predictions = _aligned(labels, predictions)
    predictions.shape.assert_is_compatible_with(labels.shape)
    return labels, predictions


def _weighted_sum(values: Any, weights: Any) -> Any:
    if weights is None:
        return _tf.reduce_sum(_floats(values))
    values, weights = _aligned(_floats(values), _floats(weights))
    if weights.ndim and values.ndim is not None and weights.ndim != values.ndim:
        raise ValueError(f"`weights` must be a scalar or have the rank {values.ndim}, not {weights.ndim}.")
    return _tf.reduce_sum(values * _tf.broadcast_to(weights, _tf.shape(values)))


def _streaming(
    default_name: str, parts: dict[str, Any], result: Callable[..., Any], options: tuple[Any, ...]
) -> tuple[Any, Any]:
    """`result` of the running, weighted sums of `parts`, each in a variable of its name."""
    weights, metrics_collections, updates_collections, name = options
    graph = _local.graph
    if graph is None:
        raise RuntimeError(f"metrics.{default_name} needs a graph. Eagerly, use tfbind.keras.metrics.")
    with _variable_scope(name, default_name):
        keys = [_Keys.LOCAL_VARIABLES, _Keys.METRIC_VARIABLES]
        sums = [_Variable(0.0, False, keys, name=part) for part in parts]
        batch = [_weighted_sum(values, weights) for values in parts.values()]
        with graph.control_dependencies(batch):  # so that a batch that fails changes no sum
            updated = [total.assign_add(amount) for total, amount in zip(sums, batch)]
        value = _tf.identity(result(*sums), name="value")
        update = _tf.identity(result(*updated), name="update_op")
    graph.add_to_collections(metrics_collections or (), value)
    graph.add_to_collections(updates_collections or (), update)
    return value, update


def _mean(default_name: str, values: Any, options: tuple[Any, ...], then: Any = None) -> tuple[Any, Any]:
    def result(total: Any, count: Any) -> Any:
        ratio = _tf.math.divide_no_nan(total, _tf.maximum(count, 0))
        return ratio if then is None else then(ratio)

    values = _floats(values)
    return _streaming(default_name, {"total": values, "count": _tf.ones_like(values)}, result, options)


def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Any, Any]:
    """The weighted mean of all `values`."""
    return _mean("mean", values, (weights, metrics_collections, updates_collections, name))


def _metric(default_name: str, doc: str, build: Callable[..., tuple[Any, Any]]) -> Callable[..., Any]:
    def metric(
        labels: Any,
        predictions: Any,
        weights: Any = None,
        metrics_collections: Any = None,
        updates_collections: Any = None,
        name: str | None = None,
    ) -> tuple[Any, Any]:
        options = (weights, metrics_collections, updates_collections, name)
        return build(default_name, *_pair(labels, predictions), options)

    metric.__name__ = metric.__qualname__ = default_name
    metric.__doc__ = doc
    return metric


def _mean_of(measure: Callable[[Any, Any], Any], then: Any = None) -> Callable[..., tuple[Any, Any]]:
    return lambda name, labels, predictions, options: _mean(name, measure(labels, predictions), options, then)


def _counts_of(*outcomes: str) -> Callable[..., tuple[Any, Any]]:
    """The count of one outcome, or with two, the share of the first."""

    def build(name: str, labels: Any, predictions: Any, options: tuple[Any, ...]) -> tuple[Any, Any]:
        labels, predictions = _tf.cast(labels, _tf.bool), _tf.cast(predictions, _tf.bool)
        parts = {}
        for outcome in outcomes:
            said = outcome.endswith("positives")
            found = _tf.equal(predictions, said) & _tf.equal(labels, said == outcome.startswith("true"))
            parts["count" if len(outcomes) == 1 else f"{outcome}/count"] = found
        share = lambda hits, misses: _tf.math.divide_no_nan(hits, hits + misses)  # noqa: E731
        return _streaming(name, parts, _tf.convert_to_tensor if len(outcomes) == 1 else share, options)

    return build


def _agree(labels: Any, predictions: Any) -> Any:
    return _tf.equal(labels, _tf.cast(predictions, labels.dtype))


def _squared(labels: Any, predictions: Any) -> Any:
    return _tf.square(predictions - labels)


accuracy = _metric("accuracy", "How often `predictions` equal `labels`.", _mean_of(_agree))
mean_absolute_error = _metric(
    "mean_absolute_error", "The mean of |predictions - labels|.", _mean_of(lambda x, y: abs(y - x))
)
mean_squared_error = _metric("mean_squared_error", "The mean of (predictions - labels)².", _mean_of(_squared))
root_mean_squared_error = _metric(
    "root_mean_squared_error", "The root of the mean squared error.", _mean_of(_squared, _tf.sqrt)
)
true_positives = _metric("true_positives", "How often both are true.", _counts_of("true_positives"))
true_negatives = _metric("true_negatives", "How often both are false.", _counts_of("true_negatives"))
false_positives = _metric(
    "false_positives", "How often only the prediction is true.", _counts_of("false_positives")
)
false_negatives = _metric(
    "false_negatives", "How often only the label is true.", _counts_of("false_negatives")
)
precision = _metric(
    "precision",
    "The share of true predictions that are right.",
    _counts_of("true_positives", "false_positives"),
)
recall = _metric(
    "recall", "The share of true labels that are predicted.", _counts_of("true_positives", "false_negatives")
)

__all__ = [
    "accuracy",
    "false_negatives",
    "false_positives",
    "mean",
    "mean_absolute_error",
    "mean_squared_error",
    "precision",
    "recall",
    "root_mean_squared_error",
    "true_negatives",
    "true_positives",
]
