"""The losses and metrics that `compile` was given, matched to a model's outputs on first use."""

from __future__ import annotations

import collections
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

from tfbind._array import cast
from tfbind._graph.scopes import init_scope
from tfbind._runtime.locks import build_once
from tfbind._tracing.autograph.conversion import converted, converted_in_trace
from tfbind._values import nest, ops
from tfbind.keras import _settings, losses, metrics
from tfbind.keras.losses._loss import FunctionLoss
from tfbind.keras.models._workers import unscaled


class _Output(NamedTuple):
    name: str
    path: tuple[Any, ...]


def batch_size_of(values: Any) -> Any:
    """The length of the first tensor of a nest, as an int if that is known."""
    first = next((leaf for leaf in nest.flatten(values) if hasattr(leaf, "shape")), None)
    if first is None or first.shape.rank == 0:
        return 1
    if first.shape.rank and first.shape[0] is not None:
        return first.shape[0]
    return (first.dense_shape if hasattr(first, "dense_shape") else ops.Shape(first))[0]


def _outputs(y_pred: Any, names: Any) -> list[_Output]:
    paths = [path for path, _ in nest.flatten_with_paths(y_pred)]
    if isinstance(y_pred, Mapping):
        names = ["_".join(map(str, path)) for path in paths]
    return list(map(_Output, names if names and len(names) == len(paths) else [""] * len(paths), paths))


def _at(values: Any, path: tuple[Any, ...]) -> Any:
    for key in path:
        values = getattr(values, key) if isinstance(key, str) and isinstance(values, tuple) else values[key]
    return values


def _per_output(given: Any, outputs: list[_Output], what: str) -> list[Any]:
    """One entry for each output, from a dict by name, a list in order, or one value for all."""
    if isinstance(given, Mapping) and "class_name" not in given:
        known = {key for output in outputs for key in (output.name, *output.path[:1])}
        if len(outputs) == 1 == len(given) and what in ("y", "sample_weight") and not outputs[0].path:
            return list(given.values())
        if what not in ("y", "sample_weight") and (unknown := [key for key in given if key not in known]):
            raise ValueError(
                f"`{what}` has the keys {unknown}, but the outputs are {[o.name for o in outputs]}."
            )
        return [
            given[name] if name in given else _at(given, path) if path and path[0] in given else None
            for name, path in outputs
        ]
    if not isinstance(given, (list, tuple)):
        return [given] * len(outputs)
    entries = given if len(given) == len(outputs) else nest.flatten(given)
    if len(entries) != len(outputs):
        raise ValueError(f"The model has {len(outputs)} output(s), but `{what}` has {len(given)} entries.")
    return list(entries)


def _kind_of_labels(y_true: Any, y_pred: Any) -> str:
    """The prefix of the accuracy or cross-entropy that fits these shapes."""
    true, predicted = (getattr(each, "_dims", None) or (1,) for each in (y_true, y_pred))
    if predicted[-1] == 1 or len(predicted) == 1:
        return "Binary"
    return "SparseCategorical" if len(true) < len(predicted) or true[-1] == 1 else "Categorical"


def _name_of(function: Any) -> str:
    return getattr(function, "name", None) or getattr(function, "__name__", type(function).__name__).strip(
        "<>"
    )


def _loss(identifier: Any, y_true: Any, y_pred: Any) -> Any:
    if isinstance(identifier, str) and identifier in ("crossentropy", "ce"):
        identifier = f"{_kind_of_labels(y_true, y_pred)}Crossentropy"
    loss = losses.get(identifier)
    if isinstance(loss, losses.Loss):
        return loss
    return FunctionLoss(converted(loss), "sum_over_batch_size", _name_of(loss), None)


def _check_names(given: Any, get: Any, shorthands: tuple[str, ...]) -> None:
    """Fail in `compile` for a name that is unknown."""
    if isinstance(given, str) and given not in shorthands:
        get(given)
    elif isinstance(given, (list, tuple)) or isinstance(given, Mapping) and "class_name" not in given:
        for entry in given.values() if isinstance(given, Mapping) else given:
            _check_names(entry, get, shorthands)


class CompiledLoss:
    """The weighted sum of a loss per output. With several outputs, `metrics` has the mean of each."""

    def __init__(self, loss: Any, loss_weights: Any, output_names: Any) -> None:
        _check_names(loss, losses.get, ("crossentropy", "ce"))
        if not all(
            isinstance(w, numbers.Real) or w is None or hasattr(w, "dtype")
            for w in nest.flatten(loss_weights)
        ):
            raise ValueError(f"`loss_weights` must be numbers, but got {loss_weights!r}.")
        self._given, self._weights, self._names = loss, loss_weights, output_names
        self._terms: list[tuple[int, Any, Any]] | None = None
        self.metrics: list[Any] = []

    def _build(self, y_true: Any, y_pred: Any) -> list[tuple[int, Any, Any]]:
        outputs = self._outputs = _outputs(y_pred, self._names)
        given, weights = (
            _per_output(self._given, outputs, "loss"),
            _per_output(self._weights, outputs, "loss_weights"),
        )
        pairs = zip(given, _per_output(y_true, outputs, "y"), nest.flatten(y_pred), weights)
        terms = [(at, _loss(*each[:3]), each[3]) for at, each in enumerate(pairs) if each[0] is not None]
        if isinstance(self._given, Mapping):
            order = {key: at for at, key in enumerate(self._given)}
            terms.sort(key=lambda term: order.get(outputs[term[0]].name, 0))
        if len(terms) > 1:
            with init_scope():
                self.metrics = [
                    metrics.Mean(name=f"{outputs[at].name or loss.name}_loss") for at, loss, _ in terms
                ]
        return terms

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if self._terms is None:
            self._terms = self._build(y_true, y_pred)
        targets, predictions = _per_output(y_true, self._outputs, "y"), nest.flatten(y_pred)
        sample_weights = _per_output(sample_weight, self._outputs, "sample_weight")
        total = None
        for (at, loss, weight), mean in zip(self._terms, self.metrics or [None]):
            if targets[at] is None:
                output = f" for the output {self._outputs[at].name!r}" * (len(predictions) > 1)
                raise ValueError(f"The loss {loss.name!r} needs targets, but `y` has none{output}.")
            value = cast(loss(targets[at], predictions[at], sample_weights[at]), _settings.float_dtype)
            if mean is not None:
                mean.update_state(unscaled(value), sample_weight=batch_size_of(predictions[at]))
            value = value if weight is None else value * weight
            total = value if total is None else total + value
        return total


def _metric(identifier: Any, y_true: Any, y_pred: Any) -> Any:
    if isinstance(identifier, str) and identifier in ("accuracy", "acc"):
        return getattr(metrics, f"{_kind_of_labels(y_true, y_pred)}Accuracy")(name=identifier)
    if isinstance(identifier, str) and identifier in ("crossentropy", "ce"):
        return getattr(metrics, f"{_kind_of_labels(y_true, y_pred)}Crossentropy")(name=identifier)
    metric = metrics.get(identifier)
    if not isinstance(metric, metrics.Metric):
        metric = metrics.MeanMetricWrapper(converted(metric), name=_name_of(metric))
    if isinstance(identifier, str):
        metric.name = identifier
    return metric


class CompiledMetrics:
    """All compiled metrics as one, whose result is a dict."""

    name = "compile_metrics"

    def __init__(self, plain: Any, weighted: Any, output_names: Any) -> None:
        for what, given in (("metrics", plain), ("weighted_metrics", weighted)):
            if given is not None and not isinstance(given, (list, tuple, Mapping)):
                raise ValueError(f"`{what}` must be a list, a tuple or a dict, but got {given!r}.")
            _check_names(given, metrics.get, ("accuracy", "acc", "crossentropy", "ce"))
        self._given, self._names = {"metrics": plain, "weighted_metrics": weighted}, output_names
        self._entries: dict[
            str, tuple[int, Any, bool]
        ] = {}  # by name: the output, the metric, whether weighted
        self.built = False

    def build(self, y_true: Any, y_pred: Any) -> None:
        """Make the metrics for outputs like these."""
        outputs = self._outputs = _outputs(y_pred, self._names)
        targets, predictions = _per_output(y_true, outputs, "y"), nest.flatten(y_pred)
        entries: dict[str, tuple[int, Any, bool]] = {}
        counts: collections.Counter[str] = collections.Counter()
        for what, given in self._given.items():
            if len(outputs) == 1 and not isinstance(given, Mapping):
                given = [given]
            for at, group in enumerate(_per_output(given or None, outputs, what)):
                for identifier in _listed(group):
                    with init_scope():
                        metric = _metric(identifier, targets[at], predictions[at])
                    prefix = f"{outputs[at].name}_" if len(outputs) > 1 and outputs[at].name else ""
                    weighted = what == "weighted_metrics"
                    name = prefix + "weighted_" * (weighted and prefix + metric.name in counts) + metric.name
                    entries[f"{name}_{counts[name]}" if counts[name] else name] = (at, metric, weighted)
                    counts[name] += 1
        self._entries, self.built = entries, True

    @property
    def metrics(self) -> list[Any]:
        """The single metrics."""
        return [metric for _, metric, _ in self._entries.values()]

    @property
    def variables(self) -> list[Any]:
        """Their variables."""
        return [variable for metric in self.metrics for variable in metric.variables]

    def update_state(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        """Add a batch. Only the weighted metrics get `sample_weight`."""
        if not self.built:
            build_once(self, self.build, y_true, y_pred)
        targets, predictions = _per_output(y_true, self._outputs, "y"), nest.flatten(y_pred)
        weights = _per_output(sample_weight, self._outputs, "sample_weight")
        for name, (at, metric, weighted) in self._entries.items():
            if targets[at] is None:
                raise ValueError(f"The metric {name!r} needs targets, but `y` has none for it.")
            converted_in_trace(metric.update_state)(
                targets[at], predictions[at], sample_weight=weights[at] if weighted else None
            )

    def result(self) -> dict[str, Any]:
        """The value of each metric by name."""
        return {name: metric.result() for name, (_, metric, _) in self._entries.items()}

    def reset_state(self) -> None:
        """Forget all batches."""
        for metric in self.metrics:
            metric.reset_state()


def _listed(group: Any) -> list[Any]:
    if isinstance(group, (list, tuple)):
        return [identifier for entry in group for identifier in _listed(entry)]
    return [] if group is None else [group]
