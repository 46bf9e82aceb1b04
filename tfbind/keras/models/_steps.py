"""`compile`, and what a model does with one batch."""
# ruff: noqa: ARG002  (overrides of these methods may need more than we do)

from __future__ import annotations

import inspect
import warnings
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tfbind import optimizers
from tfbind._graph.scopes import init_scope
from tfbind._runtime.locks import build_once
from tfbind._runtime.state import local
from tfbind._values import nest, ops
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.keras import _settings
from tfbind.keras.layers._layer import Layer
from tfbind.keras.layers._weights import unique
from tfbind.keras.models import _batches, _workers


def as_numbers(logs: Any) -> dict[str, Any]:
    """Logs with floats in place of scalar tensors, and nested dicts merged in."""
    if logs is not None and not isinstance(logs, Mapping):
        raise TypeError(f"A step must return a dict of what to log, but returned {logs!r}.")
    numbers = {}
    for name, value in sorted((logs or {}).items()):
        if isinstance(value, Mapping):
            numbers.update(as_numbers(value))
        else:
            value = value.numpy() if isinstance(value, (Tensor, Variable)) else value
            numbers[name] = float(value) if isinstance(value, (np.number, int)) else value
    return numbers


def as_arrays(outputs: Any) -> Any:
    """A nest with arrays in place of tensors."""
    return nest.map_structure(
        lambda leaf: leaf.numpy() if isinstance(leaf, (Tensor, Variable)) else leaf, outputs
    )


def _by_name(value: Any) -> Any:
    """A loss or metric function of ours as its name, since Keras finds each under only one of its modules."""
    ours = inspect.isfunction(value) and value.__module__.startswith(
        ("tfbind.keras.losses", "tfbind.keras.metrics")
    )
    return value.__name__ if ours else value


class Steps(Layer):
    """The part of Model that a subclass overrides to change what a step does."""

    _strategy: Any = None  # the one that it was made under
    compiled = False
    optimizer: Any = None
    loss: Any = None
    steps_per_execution = 1
    _run_eagerly = False
    _jit_compile = False
    _compile_config: Any = None
    _compiled_loss: Any = None
    _compiled_metrics: Any = None
    _loss_tracker: Any = None
    train_function: Any = None
    test_function: Any = None
    predict_function: Any = None

    @_workers.in_scope
    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        loss_weights: Any = None,
        metrics: Any = None,
        weighted_metrics: Any = None,
        run_eagerly: bool = False,
        steps_per_execution: int = 1,
        jit_compile: Any = "auto",
        auto_scale_loss: bool = True,  # it acts only under mixed precision
    ) -> None:
        """Set what `fit` and `evaluate` use. With several outputs, give lists or dicts by output name.

        Steps are traced unless `run_eagerly`, and compiled with XLA if `jit_compile` is True. Callbacks
        hear of every `steps_per_execution` batches.
        """
        from tfbind.keras.metrics import Mean
        from tfbind.keras.models._compiled import CompiledLoss, CompiledMetrics

        nest.refuse_endless([loss, loss_weights, metrics, weighted_metrics])
        if not isinstance(steps_per_execution, int) or steps_per_execution < 1:
            raise ValueError(
                f"`steps_per_execution` must be a positive integer, not {steps_per_execution!r}."
            )
        jit_compile = jit_compile != "auto" and bool(jit_compile)
        if jit_compile and run_eagerly:
            warnings.warn("`jit_compile` has no effect with `run_eagerly`.", stacklevel=2)
        names, optimizer = getattr(self, "output_names", None), optimizers.get(optimizer)
        given = dict(loss=loss, loss_weights=loss_weights, metrics=metrics, weighted_metrics=weighted_metrics)
        any_metrics = metrics is not None or weighted_metrics is not None
        self._set_untracked(
            _compiled_loss=None if loss is None else CompiledLoss(loss, loss_weights, names),
            _compiled_metrics=CompiledMetrics(metrics, weighted_metrics, names) if any_metrics else None,
            _loss_tracker=Mean(name="loss"),
            _compile_config=given,
            _run_eagerly=bool(run_eagerly),
            _jit_compile=jit_compile and not run_eagerly,
            optimizer=optimizer,
            loss=loss,
            steps_per_execution=steps_per_execution,
            compiled=True,
        )
        self._forget_functions()

    def get_compile_config(self) -> dict[str, Any] | None:
        """The arguments of `compile` as a file holds them, or None before it was called."""
        from tfbind.keras.saving import serialize_keras_object

        if not self.compiled:
            return None
        given = nest.map_structure(_by_name, self._compile_config)
        config = {"optimizer": self.optimizer, **given, "run_eagerly": self._run_eagerly}
        config.update(steps_per_execution=self.steps_per_execution, jit_compile=self._jit_compile)
        return serialize_keras_object(config)  # type: ignore[no-any-return]

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Compile with what `get_compile_config` gave, and make the optimizer's slots."""
        from tfbind.keras.saving import deserialize_keras_object

        if type(self).compile is not Steps.compile:
            warnings.warn(
                f"{type(self).__name__} has its own `compile`, so call that yourself.", stacklevel=2
            )
            return
        self.compile(**deserialize_keras_object(config))
        if self.optimizer is not None and self.built and self.trainable_variables:
            self.optimizer.build(self.trainable_variables)

    def _forget_functions(self) -> None:
        self._set_untracked(train_function=None, test_function=None, predict_function=None)

    @property
    def run_eagerly(self) -> bool:
        """Whether steps run op by op, instead of being traced."""
        return self._run_eagerly

    @run_eagerly.setter
    def run_eagerly(self, value: bool) -> None:
        self._run_eagerly = bool(value)
        self._forget_functions()

    @property
    def jit_compile(self) -> bool:
        """Whether XLA compiles the steps."""
        return self._jit_compile

    @jit_compile.setter
    def jit_compile(self, value: Any) -> None:
        self._jit_compile = value != "auto" and bool(value)
        self._forget_functions()

    # Metrics

    @property
    def metrics(self) -> list[Any]:
        """The mean loss, the compiled metrics as one, each output's mean loss, and those in attributes."""
        found = [metric for metric in (self._loss_tracker, self._compiled_metrics) if metric is not None]
        found += self._compiled_loss.metrics if self._compiled_loss else []
        owners = [self, *(layer for layer in self._flatten_layers() if not isinstance(layer, Steps))]
        return unique(found + [metric for layer in owners for metric in layer._tracked.metrics])

    @property
    def metrics_names(self) -> list[str]:
        """The names of `metrics`."""
        return [metric.name for metric in self.metrics]

    def reset_metrics(self) -> None:
        """Make all of `metrics` forget their batches."""
        for metric in self.metrics:
            metric.reset_state()

    def _metric_results(self) -> dict[str, Any]:
        results: dict[str, Any] = {}
        for metric in self.metrics:
            result = metric.result()
            results.update(result if isinstance(result, Mapping) else {metric.name: result})
        return results

    def get_metrics_result(self) -> dict[str, Any]:
        """The value of each metric by name: a float, or a tensor while a step is traced."""
        results = self._metric_results()
        return as_numbers(results) if local.graph is None else results

    def _in_order(self, logs: dict[str, Any]) -> Any:
        """What `evaluate` returns: the values in the order of `metrics`, or the only one."""
        compiled = self._compiled_metrics
        names = [metric.name for metric in self.metrics if metric is not compiled]
        at = 1 + len(self._compiled_loss.metrics if self._compiled_loss else ())
        names[at:at] = compiled._entries if compiled else ()
        values = [logs[name] for name in dict.fromkeys([*names, *logs]) if name in logs]
        return values[0] if len(values) == 1 else values

    # Steps

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        """The compiled loss plus `losses`."""
        total = None if self._compiled_loss is None else self._compiled_loss(y, y_pred, sample_weight)
        for term in self.losses:
            term = term if term.dtype is _settings.float_dtype else ops.Cast(term, DstT=_settings.float_dtype)
            term = term if term.shape.rank == 0 else ops.Sum(ops.Reshape(term, (-1,)), 0)
            term = term if local.distribution is None else local.distribution.scaled(term)
            total = term if total is None else total + term
        if total is None:
            raise ValueError(f"{self.name!r} has no loss. Give `compile` one, or call add_loss in a layer.")
        return total

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict[str, Any]:
        """Add a batch to the compiled metrics, and give the value of every metric."""
        if self._compiled_metrics is not None:
            self._compiled_metrics.update_state(y, y_pred, sample_weight)
        return self.get_metrics_result()

    def compiled_loss(
        self, y: Any, y_pred: Any, sample_weight: Any = None, regularization_losses: Any = None
    ) -> Tensor:
        """The older form of `compute_loss`, which includes the regularization losses by itself."""
        return self.compute_loss(None, y, y_pred, sample_weight)

    @property
    def compiled_metrics(self) -> Any:
        """What has the `update_state` of the compiled metrics."""
        from tfbind.keras.models._compiled import CompiledMetrics

        return self._compiled_metrics or CompiledMetrics(None, None, None)

    def _overridable(self, name: str) -> Callable[..., Any]:
        from tfbind._tracing.autograph.conversion import converted_in_trace

        return converted_in_trace(getattr(self, name))

    def _loss_of_batch(self, x: Any, y: Any, sample_weight: Any, training: bool) -> tuple[Any, Any]:
        from tfbind.keras.layers._signatures import parameters_of
        from tfbind.keras.models._compiled import batch_size_of

        y_pred = self(x, training=training)
        more = {"training": training} if parameters_of(self.compute_loss).has_training else {}
        loss = self._overridable("compute_loss")(x=x, y=y, y_pred=y_pred, sample_weight=sample_weight, **more)
        self._loss_tracker.update_state(_workers.unscaled(loss), sample_weight=batch_size_of(x))
        return y_pred, loss

    def train_step(self, data: Any) -> dict[str, Any]:
        """Update the weights from one batch, and give what to log."""
        from tfbind.autodiff._tape import GradientTape

        x, y, sample_weight = _batches.unpack(data)
        if self.optimizer is None:
            raise ValueError(f"{self.name!r} was compiled without an optimizer, so it cannot be trained.")
        with GradientTape() as tape:
            y_pred, loss = self._loss_of_batch(x, y, sample_weight, True)
            loss = self.optimizer.scale_loss(loss)
        weights = self.trainable_weights
        if not weights:
            warnings.warn(f"{self.name!r} has no trainable weights.", stacklevel=2)
        else:
            if not self.optimizer.built:
                with init_scope():  # or else the step would be traced a second time
                    build_once(self.optimizer, self.optimizer.build, weights)
            self.optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return self._overridable("compute_metrics")(x, y, y_pred, sample_weight=sample_weight)  # type: ignore[no-any-return]

    def test_step(self, data: Any) -> dict[str, Any]:
        """Add one batch to the metrics, and give what to log."""
        x, y, sample_weight = _batches.unpack(data)
        y_pred, _ = self._loss_of_batch(x, y, sample_weight, False)
        return self._overridable("compute_metrics")(x, y, y_pred, sample_weight=sample_weight)  # type: ignore[no-any-return]

    def predict_step(self, data: Any) -> Any:
        """The outputs for one batch."""
        return self(_batches.unpack(data)[0], training=False)

    def _step_function(self, kind: str, force: bool) -> Any:
        """The callable that takes a batch, for "train", "test" or "predict"."""
        from tfbind._tracing.function import function

        if force or getattr(self, f"{kind}_function") is None:
            model = weakref.ref(self)

            def step(data: Any) -> Any:
                method = model()._overridable(f"{kind}_step")  # type: ignore[union-attr]
                return _workers.overall_logs(model(), method, data)

            step.__name__ = f"{kind}_step"
            if not self._run_eagerly:
                step = function(step, jit_compile=self._jit_compile, reduce_retracing=True)
            self._set_untracked(**{f"{kind}_function": step})
        found = getattr(self, f"{kind}_function")
        return found if kind == "predict" else _workers.on_share(self, found)

    def make_train_function(self, force: bool = False) -> Callable[[Any], Any]:
        """`train_step` as `fit` runs it. `force` traces it anew."""
        return self._step_function("train", force)

    def make_test_function(self, force: bool = False) -> Callable[[Any], Any]:
        """`test_step` as `evaluate` runs it. `force` traces it anew."""
        return self._step_function("test", force)

    def make_predict_function(self, force: bool = False) -> Callable[[Any], Any]:
        """`predict_step` as `predict` runs it. `force` traces it anew."""
        return self._step_function("predict", force)

    def _needs_compile(self, method: str) -> None:
        if not self.compiled:
            raise ValueError(f"Call `compile` on {self.name!r} before `{method}`.")

    def _on_batch(self, kind: str, data: Any, class_weight: Any, return_dict: bool) -> Any:
        self._needs_compile(f"{kind}_on_batch")
        batch = _batches.as_batch(data, class_weight)
        self.reset_metrics()
        logs = as_numbers(self._step_function(kind, False)(batch))
        return logs if return_dict else self._in_order(logs)

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: Any = None,
        return_dict: bool = False,
    ) -> Any:
        """Make one update, and give the loss and the metrics."""
        return self._on_batch("train", (x, y, sample_weight), class_weight, return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False
    ) -> Any:
        """The loss and the metrics for one batch."""
        return self._on_batch("test", (x, y, sample_weight), None, return_dict)

    @_workers.in_scope
    def predict_on_batch(self, x: Any) -> Any:
        """The outputs for one batch, as arrays."""
        return as_arrays(self.make_predict_function()(_batches.as_batch((x,))))
