"""Keras's optimizers with `l1_decay` and `l2_decay`, and `tf.optimizers` wherever Keras takes its own."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any

import tfbind as tf
from tfbind._hosting.keras.amending import amends, around, loaded
from tfbind._hosting.keras.variables import wrapped
from tfbind._hosting.views import View
from tfbind._runtime.state import local
from tfbind._values.operand import unwrapped
from tfbind._variables import serials
from tfbind.optimizers import Optimizer, _configs, _penalties, schedules


class _Step(threading.local):
    variables: Sequence[Any] = ()  # those whose gradients Keras is about to clip


_step = _Step()
# What Keras asks of a variable and of an optimizer.
tf.Variable._unique_id = property(lambda variable: variable._serial)  # type: ignore[attr-defined]
Optimizer._distribution_strategy = property(lambda _: tf.distribute.get_strategy())  # type: ignore[attr-defined]


def _summed(optimizer: Any, grads: Sequence[Any], variables: Any) -> list[Any]:
    """The gradients of all workers. Keras would sum them only after clipping each worker's own."""
    place: Any = local.distribution
    pairs = [
        (x, unwrapped(v)) for x, v in zip(grads, variables or optimizer._trainable_variables) if x is not None
    ]
    sums = iter(place.sum_gradients(*zip(*pairs)) if pairs else ())
    return [None if grad is None else next(sums) for grad in grads]


def _resume(optimizer: Any, variables: list[Any]) -> None:
    """Give a copy the slots that Keras's own pickle leaves out, now that its variables are known."""
    arrived, values = optimizer._copied
    if found := serials.in_order_of(arrived, [*map(unwrapped, variables)]):
        given = {id(unwrapped(x)): x for x in variables}
        with tf.init_scope():
            optimizer.build([given[id(x)] for x in found])
            for variable, value in zip(optimizer.variables, values, strict=True):
                if variable is not vars(optimizer).get("_learning_rate"):  # which may have been set since
                    variable.assign(value)
    del optimizer._copied


@amends("optimizers.base_optimizer")
def _base(module: Any) -> None:
    cls, theirs = module.BaseOptimizer, module.learning_rate_schedule
    for name in (*_penalties.NAMES, "_multipliers", "set_decay_multipliers", "_penalized", "_penalty_config"):
        setattr(cls, name, getattr(_penalties.Penalties, name))
    schedules.LearningRateSchedule.register(theirs.LearningRateSchedule)
    module.learning_rate_schedule = View(theirs, LearningRateSchedule=schedules.LearningRateSchedule)

    @around(cls, "__init__")
    def init(original: Any, self: Any, *args: Any, **kwargs: Any) -> None:
        decays = {name: kwargs.pop(name) for name in _penalties.NAMES if name in kwargs}
        original(self, *args, **kwargs)
        vars(self).update(decays)

    around(cls, "get_config")(lambda original, self: original(self) | self._penalty_config())

    @around(cls, "_backend_apply_gradients")
    def note_variables(original: Any, self: Any, grads: Any, trainable_variables: Any) -> None:
        outer, _step.variables = _step.variables, trainable_variables
        try:
            original(self, grads, trainable_variables)
        finally:
            _step.variables = outer

    around(cls, "_clip_gradients")(
        lambda clip, self, grads: clip(self, self._penalized(grads, _step.variables))
    )

    @around(cls, "apply")
    def apply(original: Any, self: Any, grads: Any, trainable_variables: Any = None) -> Any:
        if not self.built and trainable_variables is not None and "_copied" in vars(self):
            _resume(self, trainable_variables := list(trainable_variables))
        place = local.distribution
        if place is not None and place.in_replica and len(grads):
            variables = trainable_variables and list(trainable_variables)
            grads = _summed(self, grads, variables)
            with place.across():
                return original(self, grads, variables)
        if local.graph is None or local.graph.building_function:
            return original(self, grads, trainable_variables)
        from tfbind._tracing.effects import in_order

        for name in "gradient_accumulation_steps", "ema_overwrite_frequency":
            if getattr(self, name):  # Keras compares tensors with `==`, which in such a graph is always False
                raise ValueError(f"In a graph for sessions, `{name}` works only with `tf.optimizers`.")
        if not self.built and trainable_variables is not None:
            self.build(trainable_variables := list(trainable_variables))

        def step() -> Any:
            original(self, grads, trainable_variables)
            return self._iterations.value.value()

        return in_order(step, "apply_gradients").op

    @around(cls, "apply_gradients")
    def apply_gradients(original: Any, self: Any, grads_and_vars: Any) -> Any:
        if local.graph is None or local.graph.building_function:
            return original(self, grads_and_vars)
        return self._iterations.value._updated(self.apply(*zip(*grads_and_vars)))  # for a session to fetch


@amends("optimizers.loss_scale_optimizer")
def _loss_scale(module: Any) -> None:
    @around(module.LossScaleOptimizer, "_tf_apply")
    def apply(original: Any, self: Any, grads: Any, trainable_variables: Any = None) -> None:
        place = local.distribution
        if place is None or not place.in_replica:
            return original(self, grads, trainable_variables)
        grads = _summed(self, grads, trainable_variables)  # first, so that all workers skip the same steps
        with place.across():
            self._common_apply(grads, trainable_variables)


@amends("optimizers")
def _ours(module: Any) -> None:
    around(module, "get")(
        lambda get, identifier: identifier if isinstance(identifier, Optimizer) else get(identifier)
    )
    # In a file each of ours is Keras's of the same name, whose variables are in the same order.
    names = loaded["api_export"].REGISTERED_OBJS_TO_NAMES
    for owner, path in (tf.optimizers, "keras.optimizers"), (schedules, "keras.optimizers.schedules"):
        names.update(
            {vars(owner)[x]: f"{path}.{x}" for x in owner.__all__ if isinstance(vars(owner).get(x), type)}
        )


@amends("backend.tensorflow.trainer")
def _trainer(module: Any) -> None:
    theirs = module.optimizers_module
    module.optimizers_module = View(theirs, Optimizer=(theirs.Optimizer, Optimizer))


@amends("models.model")
def _state_tree(module: Any) -> None:
    @around(module.Model, "_create_nested_dict", "_assign_variable_values")
    def with_paths(original: Any, model: Any, variables: Any, *args: Any) -> Any:
        return original(model, list(map(wrapped, variables)), *args)


@amends("saving.object_registration")
def _registered(module: Any) -> None:
    _configs.custom_objects = module.GLOBAL_CUSTOM_OBJECTS
