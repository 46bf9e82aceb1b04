"""`fit` and `evaluate` on several workers, with the result that one process gets from the whole batches."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted_in_trace
from tfbind._values.operand import unwrapped


def team(model: Any = None) -> Any:
    """The strategy whose workers share the batches of this model, or None."""
    place = local.distribution
    if place is not None and place.in_replica:  # the caller does the sharing
        return None
    strategy = getattr(model, "_distribute_strategy", None) or (place and place.strategy)
    return strategy if strategy and strategy.num_replicas_in_sync > 1 else None


def _shared_steps(model: Any, strategy: Any, step: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Keras's `train_function` or `test_function`."""
    from tfbind.distribute import _input, _shares

    def state() -> list[Any]:
        return [unwrapped(variable) for metric in model.metrics for variable in metric.variables]

    def results() -> dict[str, Any]:
        found: dict[str, Any] = {}
        for metric in model.metrics:
            if getattr(metric, "built", True):
                found |= result if isinstance(result := metric.result(), dict) else {metric.name: result}
        return found

    def on_share(data: Any) -> Any:
        place: Any = local.distribution
        return place.step(lambda: converted_in_trace(step)(data), state, results)

    run = on_share if model.run_eagerly else tf.function(on_share, reduce_retracing=True)

    def steps(iterator: Any) -> Any:
        batches = [next(iterator), *itertools.islice(iterator, model.steps_per_execution - 1)]
        for batch in batches:
            own = isinstance(iterator, _input.DistributedIterator)
            batch = tf.nest.map_structure(_as_part, batch)
            logs = _shares.run_on_share(strategy, run, _shares.OwnPart(batch) if own else batch)
        return logs

    return steps


def _as_part(leaf: Any) -> Any:
    if leaf is None or isinstance(leaf, tf.experimental.Optional):
        return None
    return leaf if tf.is_tensor(leaf) else tf.convert_to_tensor(leaf)


class _WholeBatches:
    """In the place of a strategy, for Keras's iterator.

    A step takes its own rows, knowing those of the others.
    """

    def __init__(self, strategy: Any) -> None:
        self._strategy = strategy

    def experimental_distribute_dataset(self, dataset: Any) -> Any:
        if dataset.options().experimental_distribute.auto_shard_policy.name in ("OFF", "FILE"):
            return self._strategy.experimental_distribute_dataset(dataset)
        return getattr(dataset, "_whole", dataset)


def _in_scope(original: Any, model: Any, *args: Any, **kwargs: Any) -> Any:
    strategy = team(model)
    with contextlib.nullcontext() if strategy is None else strategy.scope():
        return original(model, *args, **kwargs)


@amends("backend.tensorflow.trainer")
def _trainer(module: Any) -> None:
    cls = getattr(module, "Trainer", None) or module.TensorFlowTrainer
    module._collective_all_reduce_multi_worker = lambda _: False  # each worker predicts alone

    around(cls.__base__, "compile")(_in_scope)
    around(cls, "fit", "evaluate", "predict", "train_on_batch", "test_on_batch")(_in_scope)

    @around(cls, "_make_function")
    def make_function(original: Any, model: Any, step_function: Any) -> Any:
        strategy = team(model)
        return (
            original(model, step_function)
            if strategy is None
            else _shared_steps(model, strategy, step_function)
        )

    @around(module.TFEpochIterator, "__init__")
    def init(original: Any, self: Any, distribute_strategy: Any = None, *args: Any, **kwargs: Any) -> None:
        is_shared = distribute_strategy is not None and distribute_strategy.num_replicas_in_sync > 1
        original(
            self, _WholeBatches(distribute_strategy) if is_shared else distribute_strategy, *args, **kwargs
        )
