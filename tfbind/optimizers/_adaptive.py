"""Optimizers that scale each element's step by the squared gradients that it has had."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.optimizers._gradients import dense, mapped, scaled, squared
from tfbind.optimizers._optimizer import Optimizer, fused


def _decay(average: Variable, value: Tensor, rho: float) -> None:
    """A moving average, rounded as in Keras's RMSprop and Adadelta. The form in `_adam` rounds otherwise."""
    average.assign(average * rho + value * (1 - rho))


class RMSprop(Optimizer):
    """w -= rate·g/√(v + ε), where v averages g², less the squared average of g if `centered`.

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("rho", "momentum", "epsilon", "centered")

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.rho = rho
        self.momentum = momentum
        self.epsilon = epsilon
        self.centered = centered

    def _build_slots(self, variables: list[Variable]) -> None:
        self._velocities = self.add_optimizer_variables(variables, "velocity")
        self._momentums = self.add_optimizer_variables(variables, "momentum") if self.momentum > 0 else []
        self._average_gradients = (
            self.add_optimizer_variables(variables, "average_gradient") if self.centered else []
        )

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        rate, v = self._shared(variable, learning_rate), self._velocities[at]
        if self._momentums and type(gradient) is not IndexedSlices:  # the fused ops need a slot for momentum
            slots = [variable, *self._average_gradients[at : at + 1], v, self._momentums[at]]
            scalars = self._scalars(variable, self.rho, self.momentum, self.epsilon)
            name = "ResourceApplyCenteredRMSProp" if self.centered else "ResourceApplyRMSProp"
            fused(name, *(slot.handle for slot in slots), rate, *scalars, gradient)
            return
        _decay(v, squared(gradient), self.rho)
        spread = v.value()
        if self.centered:
            _decay(self._average_gradients[at], dense(gradient), self.rho)
            spread -= ops.Square(self._average_gradients[at])
        step = scaled(gradient, rate * ops.Rsqrt(spread + self.epsilon))
        if self._momentums:
            self._momentums[at].assign(self._momentums[at] * self.momentum + dense(step))
            step = self._momentums[at]
        self.assign_sub(variable, step)


class Adagrad(Optimizer):
    """w -= rate·g/√(a + ε), where a sums g². No fused op has ε under the root.

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("initial_accumulator_value", "epsilon")

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.initial_accumulator_value = initial_accumulator_value
        self.epsilon = epsilon

    def _build_slots(self, variables: list[Variable]) -> None:
        self._accumulators = self.add_optimizer_variables(
            variables, "accumulator", self.initial_accumulator_value
        )

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        rate, total = self._shared(variable, learning_rate), self._accumulators[at]
        self.assign_add(total, mapped(ops.Square, gradient))
        sums = total.sparse_read(gradient.indices) if type(gradient) is IndexedSlices else total
        self.assign_sub(variable, mapped(lambda g: g * rate / ops.Sqrt(sums + self.epsilon), gradient))


class Adadelta(Optimizer):
    """w -= rate·d, with d = g·√(a + ε)/√(v + ε), where v averages g² and a averages d².

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("rho", "epsilon")

    def __init__(
        self, learning_rate: Any = 0.001, rho: float = 0.95, epsilon: float = 1e-7, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.rho = rho
        self.epsilon = epsilon

    def _build_slots(self, variables: list[Variable]) -> None:
        names = ["accumulated_grad", "accumulated_delta_var"]
        self._accumulated_grads, self._accumulated_delta_vars = self.add_optimizer_variables(variables, names)

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        rate = self._shared(variable, learning_rate)
        v, a = self._accumulated_grads[at], self._accumulated_delta_vars[at]
        if type(gradient) is not IndexedSlices:
            scalars = self._scalars(variable, self.rho, self.epsilon)
            fused("ResourceApplyAdadelta", variable.handle, v.handle, a.handle, rate, *scalars, gradient)
            return
        _decay(v, squared(gradient), self.rho)
        delta = scaled(gradient, ops.Sqrt(a + self.epsilon) / ops.Sqrt(v + self.epsilon))
        _decay(a, squared(delta), self.rho)
        self.assign_sub(variable, mapped(lambda d: d * rate, delta))


class Ftrl(Optimizer):
    """Follow the regularized leader, with the per-element rate  rate/(β + a^-power), where a sums g².

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = (
        "learning_rate_power",
        "initial_accumulator_value",
        "l1_regularization_strength",
        "l2_regularization_strength",
        "l2_shrinkage_regularization_strength",
        "beta",
    )

    def __init__(
        self,
        learning_rate: Any = 0.001,
        learning_rate_power: float = -0.5,
        initial_accumulator_value: float = 0.1,
        l1_regularization_strength: float = 0.0,
        l2_regularization_strength: float = 0.0,
        l2_shrinkage_regularization_strength: float = 0.0,
        beta: float = 0.0,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.learning_rate_power = learning_rate_power
        self.initial_accumulator_value = initial_accumulator_value
        self.l1_regularization_strength = l1_regularization_strength
        self.l2_regularization_strength = l2_regularization_strength
        self.l2_shrinkage_regularization_strength = l2_shrinkage_regularization_strength
        self.beta = beta
        if learning_rate_power > 0:
            raise ValueError(f"`learning_rate_power` cannot be positive, but is {learning_rate_power}.")
        for name in self._hyperparameters[1:5]:
            if getattr(self, name) < 0:
                raise ValueError(f"`{name}` cannot be negative, but is {getattr(self, name)}.")

    def _build_slots(self, variables: list[Variable]) -> None:
        names, starts = ["accumulator", "linear"], [self.initial_accumulator_value, "zeros"]
        self._accumulators, self._linears = self.add_optimizer_variables(variables, names, starts)

    def _values_of_step(self, variable: Variable, rate: Tensor) -> Any:
        l1, shrinkage, power = self._scalars(
            variable,
            self.l1_regularization_strength,
            self.l2_shrinkage_regularization_strength,
            self.learning_rate_power,
        )
        return rate, l1, self.l2_regularization_strength + self.beta / (2 * rate), shrinkage, power

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        total, linear = self._accumulators[at], self._linears[at]
        values = self._shared(variable, learning_rate)
        if type(gradient) is not IndexedSlices:
            fused("ResourceApplyFtrlV2", variable.handle, total.handle, linear.handle, gradient, *values)
            return
        rate, l1, l2, shrinkage, power = values
        before = total**-power
        total.assign_add(squared(gradient))
        after = total**-power
        linear.assign_add(dense(gradient) + (2 * shrinkage - (after - before) / rate) * variable)
        variable.assign((ops.ClipByValue(linear, -l1, l1) - linear) / (after / rate + 2 * l2))
