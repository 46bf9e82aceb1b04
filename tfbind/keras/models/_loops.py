"""`fit`, `evaluate` and `predict`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from tfbind._runtime.state import local
from tfbind._values import nest
from tfbind.keras.callbacks import CallbackList, History
from tfbind.keras.models import _batches, _workers
from tfbind.keras.models._steps import Steps, as_arrays, as_numbers


def _is_due(frequency: Any, epoch: int) -> bool:
    if isinstance(frequency, (list, tuple, set, range)):
        return epoch + 1 in frequency
    if not isinstance(frequency, int) or frequency < 1:
        raise ValueError(
            f"`validation_freq` must be a positive integer or a list of epochs, not {frequency!r}."
        )
    return (epoch + 1) % frequency == 0


def _joined(*parts: Any) -> Any:
    if parts[0] is None:
        return None
    if isinstance(parts[0], nest.CompositeTensor):
        from tfbind import sparse

        return sparse.concat(0, list(parts))
    return np.concatenate(parts) if np.ndim(parts[0]) else np.array(parts)


class Loops(Steps):
    """The part of Model that runs steps over data."""

    stop_training = stop_evaluating = stop_predicting = False
    history: Any = None
    _validation: Any = None  # the batches, while `fit` calls `evaluate`

    def _listeners(self, callbacks: Any, verbose: Any, history: bool, **params: Any) -> CallbackList:
        if local.graph is not None:
            raise RuntimeError(
                "fit, evaluate and predict run only eagerly. In a graph, call the model itself."
            )
        if isinstance(callbacks, CallbackList):
            return callbacks
        if verbose not in ("auto", 0, 1, 2):
            raise ValueError(f"`verbose` must be 'auto', 0, 1 or 2, but got {verbose!r}.")
        return CallbackList(callbacks, history, verbose != 0, self, verbose=verbose, **params)

    def _run_batches(
        self,
        kind: str,
        step: Callable[[Any], Any],
        batches: Iterable[Any],
        callbacks: CallbackList,
        stop: str,
    ) -> Any:
        """Run `step` on each batch until the attribute `stop` is set, and give its last result."""
        begin, end = callbacks._batch_hooks(kind)
        group, result, at = self.steps_per_execution, None, -1
        for at, batch in enumerate(batches):
            if begin and at % group == 0:
                begin(at)
            result = step(batch)
            if (at + 1) % group == 0:
                if end:
                    end(at, result)
                if getattr(self, stop):
                    break
        if end and (at + 1) % group:
            end(at, result)
        return result

    def _final_logs(self, last: Any) -> dict[str, Any]:
        """The metrics as they are now if they are what the steps log, and else the last step's logs."""
        logs = as_numbers(last)
        if type(self).train_step is Steps.train_step and type(self).test_step is Steps.test_step:
            return logs
        compiled = self._compiled_metrics
        results = self.get_metrics_result() if compiled is None or compiled.built else {}
        return results if results.keys() == logs.keys() else logs

    @_workers.in_scope
    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: Any = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: Any = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: Any = 1,
    ) -> History:
        """Train up to epoch `epochs`, and return the History.

        `x` is arrays, or else a dataset, a PyDataset or a generator of (x, y) or (x, y, sample_weight).
        `verbose` is 0 for silence, 1 for a progress bar and 2 for a line per epoch.
        """
        self._needs_compile("fit")
        if validation_split and validation_data is None:
            (x, y, sample_weight), validation_data = _batches.split(x, y, sample_weight, validation_split)
        batches = _batches.epochs_of(
            x, y, sample_weight, batch_size, steps_per_epoch, shuffle=shuffle, class_weight=class_weight
        )
        validation, size = None, validation_batch_size or batch_size
        if validation_data is not None:
            _is_due(validation_freq, 0)
            validation_data = _batches.unpack(validation_data)
            val_x, val_y, val_weights = validation_data
            validation = _batches.epochs_of(val_x, val_y, val_weights, size, validation_steps)
        listeners = self._listeners(callbacks, verbose, True, epochs=epochs, steps=batches.length)
        self.stop_training, logs = False, {}
        listeners.on_train_begin()
        with listeners._abandoned_on_error():
            for epoch in range(initial_epoch, epochs):
                self.reset_metrics()
                listeners.on_epoch_begin(epoch)
                last = self._run_batches(
                    "train", self.make_train_function(), batches, listeners, "stop_training"
                )
                if last is None and not batches.length:
                    break
                logs = self._final_logs(last)
                if validation is not None and _is_due(validation_freq, epoch):
                    logs.update(
                        self._validate(validation, validation_data, size, validation_steps, listeners)
                    )
                logs = dict(sorted(logs.items()))
                listeners.on_epoch_end(epoch, logs)
                if self.stop_training:
                    break
        if self.optimizer is not None and self.optimizer.built and epochs > initial_epoch:
            self.optimizer.finalize_variable_values(self.optimizer._trainable_variables)
        listeners.on_train_end(logs)
        return self.history

    def _validate(self, batches: Any, data: Any, size: Any, steps: Any, listeners: Any) -> dict[str, Any]:
        batches.restart()
        self._validation = batches
        try:
            x, y, weights = data
            logs = self.evaluate(
                x=x,
                y=y,
                batch_size=size,
                sample_weight=weights,
                steps=steps,
                callbacks=listeners,
                return_dict=True,
            )
        finally:
            self._validation = None
        return {f"val_{name}": value for name, value in logs.items()}

    @_workers.in_scope
    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        return_dict: bool = False,
    ) -> Any:
        """The loss and the metrics over the data: one number, a list, or with `return_dict` a dict."""
        self._needs_compile("evaluate")
        batches, self._validation = self._validation, None
        batches = batches or _batches.epochs_of(x, y, sample_weight, batch_size, steps)
        listeners = self._listeners(callbacks, verbose, False, epochs=1, steps=batches.length)
        self.stop_evaluating = False
        listeners.on_test_begin()
        self.reset_metrics()
        with listeners._abandoned_on_error():
            last = self._run_batches("test", self.make_test_function(), batches, listeners, "stop_evaluating")
        logs = self._final_logs(last)
        listeners.on_test_end(logs)
        return logs if return_dict else self._in_order(logs)

    @_workers.in_scope
    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: Any = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> Any:
        """The outputs for all samples, as arrays."""
        batches = _batches.epochs_of(x, None, None, batch_size, steps, shared=False)
        listeners = self._listeners(callbacks, verbose, False, epochs=1, steps=batches.length)
        function, results = self.make_predict_function(), []

        def step(batch: Any) -> dict[str, Any]:
            results.append(as_arrays(function(batch)))
            return {"outputs": results[-1]}

        self.stop_predicting = False
        listeners.on_predict_begin()
        with listeners._abandoned_on_error():
            self._run_batches("predict", step, batches, listeners, "stop_predicting")
        listeners.on_predict_end()
        if not results:
            raise ValueError("`x` gave no batch to predict from.")
        return nest.map_structure(_joined, *results)
