"""An update of one of Keras's optimizers that a program repeats runs as one native call, of the same ops."""

from __future__ import annotations

import threading
from collections.abc import Hashable
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import around, loaded, speeds_up
from tfbind._replay.keys import KeyBuilder
from tfbind._replay.recording import may_replay, note_miss
from tfbind._runtime.state import local
from tfbind._values.operand import unwrapped
from tfbind.optimizers._repeats import repeated_update

# The ops of these follow from their attributes and their variables' shapes.
_PLAIN = frozenset("SGD Adadelta Adafactor Adagrad Adam AdamW Adamax Ftrl Lamb Lion Nadam RMSprop".split())
_NO_SETTINGS = frozenset({"_tracker", "_distribution_strategy", "_exclude_from_weight_decay_pattern"})
_NO_SETTINGS_WITH_SCHEDULE = _NO_SETTINGS | {"_learning_rate"}


class _Keys(KeyBuilder):
    def object_key(self, value: Any) -> Hashable:
        for kind in list, dict, set:
            if isinstance(value, kind):  # one that tracks
                return self.key(kind(value))
        return super().object_key(value)


class _Step(threading.local):
    rate: tuple[Any, Any] = None, None  # an optimizer, and what its schedule has given for this step


_step = _Step()


def _is_plain(optimizer: Any, variables: Any) -> bool:
    state = loaded["backend.common.global_state"].get_global_attribute
    return (
        optimizer.built
        and type(optimizer).__name__ in _PLAIN
        and not (
            optimizer.gradient_accumulation_steps or optimizer.use_ema
        )  # which ask for the step's number
        and may_replay()
        and local.distribution is None
        and not (state("stateless_scope") or state("autocast_scope"))
        and not any(getattr(variable, "_overwrite_with_gradient", False) for variable in variables)
    )


@speeds_up("optimizers.base_optimizer")
def _repeats(module: Any) -> None:
    cls = module.BaseOptimizer

    @around(cls, "_get_current_learning_rate")
    def rate(original: Any, self: Any) -> Any:
        return _step.rate[1] if _step.rate[0] is self else original(self)

    @around(cls, "apply")
    def apply(original: Any, self: Any, grads: Any, trainable_variables: Any = None) -> Any:
        variables = None if trainable_variables is None else list(trainable_variables)
        if not variables or len(grads) != len(variables) or not _is_plain(self, variables):
            note_miss(
                "update", "it is the first, or accumulates or averages, or its class is not a plain one"
            )
            return original(self, grads, variables)
        count, ignored = len(grads), _NO_SETTINGS
        if callable(self._learning_rate):  # it is Python, so its value is an input of the call
            if not tf.is_tensor(now := self.learning_rate):
                now = tf.convert_to_tensor(now, tf.float64)
            grads, ignored = (*grads, now), _NO_SETTINGS_WITH_SCHEDULE

        def update(items: Any) -> None:
            outer, _step.rate = _step.rate, (self, items[count]) if len(items) > count else (None, None)
            try:
                original(self, items[:count], variables)
            finally:
                _step.rate = outer

        return repeated_update(
            self, update, grads, list(map(unwrapped, variables)), ignored, "keras.src.", _Keys
        )
