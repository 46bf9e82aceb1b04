"""Batches of arrays for `fit`, `evaluate` and `predict`, without the pipeline that Keras builds each time."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from typing import Any

import numpy as np

import tfbind as tf
from tfbind._hosting.keras import amending
from tfbind._hosting.keras.amending import around, is_of_keras, loaded, speeds_up
from tfbind._runtime import switches
from tfbind._runtime.state import local, recording_to
from tfbind._values import ops
from tfbind._values.tensor import EagerTensor

_EAGER_FETCH = (
    3,
    15,
    1,
)  # earlier versions fetch a batch inside the step, so that it has other static shapes
_KNOWN_ORDER = (3, 16, 0)  # up to this version, `_tf_shuffle` is called once, for all epochs


class _Fitting(threading.local):
    is_usual = False  # whether Keras's own code will take the batches, and not the user's
    wants_batches = False


_fitting = _Fitting()


class _Batches:
    """The batches of Keras's dataset for a nest of arrays, in the same order."""

    def __init__(self, adapter: Any, arrays: Any) -> None:
        self._leaves, self._structure = tf.nest.flatten(arrays), arrays
        self._is_flat = type(arrays) is tuple and not any(map(tf.nest.is_nested, arrays))
        self._size, self._order = adapter._batch_size, np.arange(adapter._num_samples)
        self._is_whole = not adapter._shuffle and len(self._order) <= self._size
        if adapter._shuffle:
            self._order = adapter._tf_shuffle(tf.constant(self._order)).numpy()

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self._order), self._size):
            rows = tf.constant(self._order[start : start + self._size])
            with recording_to():
                batch = [x if x is None or self._is_whole else ops.GatherV2(x, rows, 0) for x in self._leaves]
            yield tuple(batch) if self._is_flat else tf.nest.pack_sequence_as(self._structure, batch)


def _batches(adapter: Any) -> _Batches | None:
    tree, slicing = loaded["tree"], loaded["trainers.data_adapters.array_slicing"]
    knows_order = (
        adapter._shuffle is True and hasattr(adapter, "_tf_shuffle") and amending.version <= _KNOWN_ORDER
    )
    if (adapter._shuffle and not knows_order) or getattr(adapter, "_num_data_shards", 1) > 1:
        return None
    if not adapter._num_samples or not all(
        x is None or type(x) in (np.ndarray, EagerTensor) for x in tree.flatten(adapter._inputs)
    ):
        return None
    arrays = tree.lists_to_tuples(slicing.convert_to_sliceable(adapter._inputs, target_backend="tensorflow"))
    with recording_to():
        return _Batches(
            adapter, tf.nest.map_structure(lambda x: x if x is None else ops.StopGradient(x), arrays)
        )


class _NoStrategy:
    num_replicas_in_sync = 1

    def experimental_distribute_dataset(self, dataset: Any) -> Any:
        return dataset


@speeds_up("trainers.data_adapters.array_data_adapter")
def _arrays(module: Any) -> None:
    @around(module.ArrayDataAdapter, "get_tf_dataset")
    def get_tf_dataset(original: Any, adapter: Any) -> Any:
        is_wanted = _fitting.wants_batches and type(adapter) is module.ArrayDataAdapter
        return is_wanted and _batches(adapter) or original(adapter)


def _is_usual(model: Any) -> bool:
    methods = (getattr(model, x) for x in ("make_train_function", "make_test_function", "_make_function"))
    functions = model.train_function, model.test_function
    return all(map(is_of_keras, methods)) and all(
        x is None or hasattr(x, "_takes_batches") for x in functions
    )


@speeds_up("backend.tensorflow.trainer")
def _trainer(module: Any) -> None:
    cls = getattr(module, "Trainer", None) or module.TensorFlowTrainer

    @around(cls, "fit", "evaluate", "predict")
    def note_model(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
        is_usual = original.__name__ == "predict" or (amending.version >= _EAGER_FETCH and _is_usual(model))
        outer, _fitting.is_usual = _fitting.is_usual, switches.shortcuts and is_usual
        try:
            return original(model, *args, **kwargs)
        finally:
            _fitting.is_usual = outer

    @around(module.TFEpochIterator, "__init__")
    def init(original: Any, self: Any, distribute_strategy: Any = None, *args: Any, **kwargs: Any) -> None:
        if not _fitting.is_usual or local.graph is not None or distribute_strategy.num_replicas_in_sync > 1:
            return original(self, distribute_strategy, *args, **kwargs)
        _fitting.wants_batches = True
        try:
            original(self, _NoStrategy(), *args, **kwargs)
        finally:
            _fitting.wants_batches = False

    @around(cls, "_make_function")
    def make_function(original: Any, model: Any, step_function: Any) -> Any:
        steps = original(model, step_function)
        if amending.version < _EAGER_FETCH:
            return steps

        def function(iterator: Any) -> Any:
            # Keras fetches through an Optional, which takes three ops.
            is_single = type(iterator) is tf.data.Iterator and model.steps_per_execution == 1
            return steps(iter([next(iterator)]) if is_single and local.graph is None else iterator)

        function._takes_batches = True  # type: ignore[attr-defined]
        return function
