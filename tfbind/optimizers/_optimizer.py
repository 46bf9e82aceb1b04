"""Optimizer: a step, and all that happens around a variable's own update."""

from __future__ import annotations

import re
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeGuard

from tfbind._dispatch import opdef
from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import plan_for
from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.convert import as_operand, convert_to_tensor, copy_to, to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import Operand, unwrapped
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.optimizers import _configs, _gradients, schedules
from tfbind.optimizers._penalties import Penalties
from tfbind.optimizers._repeats import repeated_update
from tfbind.optimizers._state import OptimizerState

if TYPE_CHECKING:
    from typing_extensions import Self

_OPTIONS = """weight_decay clipnorm global_clipnorm clipvalue use_ema ema_momentum ema_overwrite_frequency
loss_scale_factor gradient_accumulation_steps""".split()
# What an update does not depend on. The second is only in pickles of format 1.
_NO_SETTINGS = frozenset({"_constants", "_steps"})
_NO_SETTINGS_WITH_SCHEDULE = _NO_SETTINGS | {"_learning_rate"}

_are_plain = {Variable}.issuperset


class _StepState(threading.local):
    """Per thread, or one that traces a step would build in the values of another's."""

    values: dict[Any, Any] | None = None


_step_state = _StepState()


class Optimizer(OptimizerState, Penalties):
    """The base of optimizers. A subclass makes its slots in `build` and gives `update_step`.

    A step accumulates, adds the L1 and L2 terms, clips, decays the weights, updates, averages and
    constrains, in that order.
    """

    _hyperparameters: tuple[str, ...] = ()  # the attributes that a subclass adds to the config

    def __init__(
        self,
        learning_rate: Any,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        *,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
        **kwargs: Any,
    ) -> None:
        if kwargs:
            raise ValueError(f"{type(self).__name__} has no arguments named {sorted(kwargs)}.")
        if sum(limit is not None for limit in (clipnorm, clipvalue, global_clipnorm)) > 1:
            raise ValueError("Give at most one of `clipnorm`, `clipvalue` and `global_clipnorm`.")
        steps, every = gradient_accumulation_steps, ema_overwrite_frequency
        if steps is not None and (steps != int(steps) or steps < 2):
            raise ValueError(
                f"`gradient_accumulation_steps` must be a whole number of at least 2, not {steps}."
            )
        if use_ema and not 0 <= ema_momentum <= 1:
            raise ValueError(f"`ema_momentum` must be between 0 and 1, not {ema_momentum}.")
        if use_ema and every is not None and (every != int(every) or every < 1):
            raise ValueError(f"`ema_overwrite_frequency` must be a whole number of at least 1, not {every}.")
        self.name = name or _configs.auto_name(type(self).__name__)
        self.weight_decay, self.l1_decay, self.l2_decay = weight_decay, l1_decay, l2_decay
        self.clipnorm, self.clipvalue, self.global_clipnorm = clipnorm, clipvalue, global_clipnorm
        self.use_ema, self.ema_momentum, self.ema_overwrite_frequency = use_ema, ema_momentum, every
        self.loss_scale_factor, self.gradient_accumulation_steps = loss_scale_factor, steps
        self._multipliers: dict[int, tuple[float, float]] = {}  # by the variable's serial number
        self._undecayed: set[int] = set()
        self._undecayed_names: list[str] = []
        self._constants: dict[Any, list[Tensor]] = {}
        super().__init__(learning_rate)

    def exclude_from_weight_decay(
        self, var_list: Iterable[Variable] | None = None, var_names: Iterable[str] | None = None
    ) -> None:
        """Exempt these variables, and those whose names match any of these patterns, from `weight_decay`."""
        if self.built:
            raise ValueError(
                "Variables can be excluded from weight decay only before the optimizer is built."
            )
        self._undecayed = {unwrapped(variable)._serial for variable in var_list or ()}
        self._undecayed_names = list(var_names or ())

    # The step

    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Variable]]) -> Variable:
        """Make one step from (gradient, variable) pairs, and return the step count.

        In a graph for sessions, fetching that count makes the step.
        """
        pairs = list(grads_and_vars)
        if not pairs:
            raise ValueError("`grads_and_vars` is empty.")
        step = self.apply(*zip(*pairs))
        return self._iterations if step is None else self._iterations._updated(step)

    def apply(self, grads: Sequence[Any], trainable_variables: Sequence[Variable] | None = None) -> Any:
        """Make one step. The variables default to those that the optimizer was built with.

        In a graph for sessions, it returns the operation that makes the step.
        """
        if not len(grads):
            return None
        if trainable_variables is None and not self.built:
            raise ValueError("An optimizer that has not been built needs the `trainable_variables`.")
        variables = self._trainable_variables if trainable_variables is None else list(trainable_variables)
        if not _are_plain(map(type, variables)):
            variables = list(map(unwrapped, variables))
        if len(grads) != len(variables):
            raise ValueError(f"There are {len(grads)} gradients for {len(variables)} variables.")
        if not self.built:
            self._build_once(variables)
        distribution = local.distribution
        if distribution is not None and distribution.in_replica:
            grads, variables = self._checked(grads, variables)
            grads = distribution.sum_gradients(grads, variables)
            with distribution.across():  # so that no variable aggregates its update again
                Optimizer.apply(self, grads, variables)
        elif local.graph is not None:
            return self._add_step(local.graph, grads, variables)
        elif self.gradient_accumulation_steps or self.use_ema:  # which ask for the step count's value
            self._step(grads, variables)
        else:
            self._repeated_step(grads, variables)
        return None

    def _add_step(self, graph: Any, grads: Sequence[Any], variables: Sequence[Variable]) -> Any:
        from tfbind._tracing.effects import in_order  # late: eager programs never load tracing

        def step() -> Tensor:
            self._step(grads, variables)
            return self._iterations.value()

        with graph.control_dependencies(_gradients.shape_checks(grads, variables)):
            if graph.building_function:
                return self._step(grads, variables)
            return in_order(step, "apply_gradients").op

    def _repeated_step(self, grads: Sequence[Any], variables: Sequence[Variable]) -> None:
        """A step that may be one native call. A schedule is Python, so its value is an input of that."""
        count, ignored = len(grads), _NO_SETTINGS
        if callable(self._learning_rate):
            grads, ignored = (*grads, convert_to_tensor(self.learning_rate)), _NO_SETTINGS_WITH_SCHEDULE
        repeated_update(
            self, lambda x: self._step(x[:count], variables, *x[count:]), grads, variables, ignored
        )

    def _checked(self, grads: Sequence[Any], variables: Sequence[Variable]) -> tuple[Any, Any]:
        for variable in variables:
            self._get_variable_index(variable)
        for grad in grads:
            if grad is None:
                grads, variables = _with_gradients(grads, variables)
                break
        return [_gradients.checked(grad, variable) for grad, variable in zip(grads, variables)], variables

    def _step(self, grads: Sequence[Any], variables: Sequence[Variable], rate: Tensor | None = None) -> None:
        grads, variables = self._checked(grads, variables)
        if scale := self.loss_scale_factor:
            grads = [_gradients.mapped(lambda values: values / scale, grad) for grad in grads]

        if self.gradient_accumulation_steps:
            self._accumulate(grads, variables)
        else:
            self._update(grads, variables, rate)
        if self.use_ema:
            self._average()
        self._iterations.assign_add(1)
        for variable in variables:
            if variable.constraint is not None:
                variable.assign(variable.constraint(variable))

    def _accumulate(self, grads: Sequence[Any], variables: Sequence[Variable]) -> None:
        steps = self.gradient_accumulation_steps
        sums = [self._accumulated_gradients[self._get_variable_index(variable)] for variable in variables]
        for total, grad in zip(sums, grads):
            self.assign_add(total, grad)

        def update() -> None:
            self._update([total / steps for total in sums], variables)
            for total in self._accumulated_gradients:
                total.assign(ops.ZerosLike(total))

        _when(ops.Equal((self._iterations + 1) % steps, 0), update)

    def _clipped(self, grads: Sequence[Any]) -> Sequence[Any]:
        if _is_limit(self.clipnorm):
            return [_gradients.clip_norms([grad], self.clipnorm)[0] for grad in grads]
        if _is_limit(self.global_clipnorm):
            return [_gradients.dense(grad) for grad in _gradients.clip_norms(grads, self.global_clipnorm)]
        if _is_limit(limit := self.clipvalue):
            return [
                _gradients.mapped(lambda g: ops.Maximum(ops.Minimum(g, limit), -limit), grad)
                for grad in grads
            ]
        return grads

    def _is_decayed(self, variable: Variable) -> bool:
        name = getattr(variable, "_short_name", variable.name)  # that of its wrapper
        named = any(re.search(pattern, name) for pattern in self._undecayed_names)
        return not named and variable._serial not in self._undecayed

    def _update(
        self, grads: Sequence[Any], variables: Sequence[Variable], rate: Tensor | None = None
    ) -> None:
        grads = self._clipped(self._penalized(grads, variables))
        if rate is None:
            rate = convert_to_tensor(self.learning_rate)
        if isinstance(self.weight_decay, Operand) or self.weight_decay:
            share = rate * self.weight_decay
            for variable in filter(self._is_decayed, variables):
                variable.assign_sub(variable * _gradients.as_dtype_of(share, variable))
        outer, _step_state.values = _step_state.values, {}
        try:
            self._start_step()
            for grad, variable in zip(grads, variables):
                self.update_step(grad, variable, rate)
        finally:
            _step_state.values = outer

    def _start_step(self) -> None:
        """Where state that all variables share moves on."""

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        """Update one variable and its slots."""
        raise NotImplementedError(f"{type(self).__name__} must define update_step.")

    def _average(self) -> None:
        started = ops.NotEqual(self.iterations, 0)
        for variable, average in zip(self._trainable_variables, self._model_variables_moving_average):
            momentum = ops.Cast(started, DstT=variable.dtype) * self.ema_momentum
            average.assign(momentum * average + (1 - momentum) * variable)
        if self.ema_overwrite_frequency:
            due = ops.Equal((self.iterations + 1) % self.ema_overwrite_frequency, 0)
            _when(due, lambda: self.finalize_variable_values(self._trainable_variables))

    def finalize_variable_values(self, var_list: Sequence[Variable]) -> None:
        """With `use_ema`, replace the variables by their moving averages."""
        for variable in var_list if self.use_ema else ():
            variable.assign(self._model_variables_moving_average[self._get_variable_index(variable)])

    def scale_loss(self, loss: Any) -> Any:
        """The loss times `loss_scale_factor`, which `apply` divides the gradients by."""
        return loss if self.loss_scale_factor is None else loss * self.loss_scale_factor

    # For subclasses

    def assign(self, variable: Variable, value: Any) -> None:
        """Set a variable, or its rows for IndexedSlices."""
        if type(value) is IndexedSlices:
            ops.ResourceScatterUpdate(variable.handle, value.indices, value.values)
        else:
            variable.assign(value)

    def assign_add(self, variable: Variable, value: Any) -> None:
        """Add a tensor or IndexedSlices to a variable."""
        if type(value) is IndexedSlices:
            ops.ResourceScatterAdd(variable.handle, value.indices, value.values)
        else:
            variable.assign_add(value)

    def assign_sub(self, variable: Variable, value: Any) -> None:
        """Subtract a tensor or IndexedSlices from a variable."""
        if type(value) is IndexedSlices:
            ops.ResourceScatterSub(variable.handle, value.indices, value.values)
        else:
            variable.assign_sub(value)

    def _scalars(self, variable: Variable, *values: float) -> list[Tensor]:
        """Hyperparameters as tensors, made once per device and dtype."""
        place = self._devices[self._positions[variable._serial]]
        key = (variable.dtype.as_datatype_enum, place, values)
        if local.graph is not None and all(type(value) is float for value in values):
            return [
                as_operand(value, variable.dtype) for value in values
            ]  # a tensor kept here would be an input
        try:
            found = self._constants.get(key)
        except TypeError:  # a tensor or a variable, which may have changed
            return [
                _gradients.as_dtype_of(convert_to_tensor(value, dtype_hint=variable.dtype), variable)
                for value in values
            ]
        if found is None:
            if len(self._constants) >= 64:
                self._constants.clear()
            found = [to_tensor(value, variable.dtype) for value in values]
            found = self._constants[key] = [copy_to(value, place) for value in found] if place else found
        return found

    def _shared(self, variable: Variable, rate: Any) -> Any:
        """`_values_of_step`, worked out once per step and dtype."""
        cache = {} if _step_state.values is None else _step_state.values
        key = id(self), variable.dtype.as_datatype_enum
        found = cache.get(key)
        if found is None:
            rate = _gradients.as_dtype_of(convert_to_tensor(rate), variable)
            found = cache[key] = self._values_of_step(variable, rate)
        return found

    def _values_of_step(self, variable: Variable, rate: Tensor) -> Any:  # noqa: ARG002
        """What all variables of this one's dtype need in this step: by default, the rate."""
        return rate

    def _step_number(self, variable: Variable) -> Tensor:
        """1 in the first update."""
        return ops.Cast(self.iterations + 1, DstT=variable.dtype)

    # Saving

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this optimizer again, without its state."""
        rate = self._learning_rate
        if isinstance(rate, schedules.LearningRateSchedule):
            rate = schedules.serialize(rate)
        elif callable(rate):
            raise ValueError(
                "A learning rate that is a plain function cannot be saved. Use a LearningRateSchedule."
            )
        else:
            rate = float(rate)
        settings = {name: getattr(self, name) for name in (*_OPTIONS, *self._hyperparameters)}
        return {"name": self.name, "learning_rate": rate, **settings, **self._penalty_config()}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Self:
        """The optimizer for what `get_config` gave."""
        if isinstance(config.get("learning_rate"), dict):
            config = {
                **config,
                "learning_rate": schedules.deserialize(config["learning_rate"], custom_objects),
            }
        return cls(**config)


def fused(op_name: str, *inputs: Tensor, **attrs: Any) -> None:
    """Run a ResourceApply op on tensors whose dtypes have been checked, so that its guard is not needed."""
    execute(plan_for(opdef.get(op_name), attrs), inputs)


def _is_limit(value: Any) -> TypeGuard[float]:
    """Whether a setting for clipping is on. A variable always is, as a graph cannot ask for its value."""
    return value is not None and (isinstance(value, Operand) or value > 0)


def _with_gradients(grads: Sequence[Any], variables: Sequence[Variable]) -> tuple[list[Any], list[Variable]]:
    missing = [
        getattr(variable, "path", variable.name) for grad, variable in zip(grads, variables) if grad is None
    ]
    if len(missing) == len(variables):
        raise ValueError(f"No variable has a gradient: {missing}. Does the loss depend on them?")
    warnings.warn(f"These variables have no gradient, and are not updated: {missing}.", stacklevel=5)
    kept = [at for at, grad in enumerate(grads) if grad is not None]
    return [grads[at] for at in kept], [variables[at] for at in kept]


def _when(condition: Tensor, action: Callable[[], None]) -> None:
    if local.graph is None:
        if condition:
            action()
        return
    from tfbind._tracing.branches import cond  # late: eager programs never load tracing

    cond(condition, action, lambda: None)
