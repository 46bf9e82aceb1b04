"""Adam and its relatives, which keep moving averages of the gradient and of its size."""

from __future__ import annotations

from typing import Any

from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.optimizers._gradients import as_dtype_of, dense, mapped, squared
from tfbind.optimizers._optimizer import Optimizer, fused


def _move(average: Variable, target: Tensor, beta: float) -> None:
    """A moving average, rounded as in Keras's Adam family. The form in `_adaptive` rounds otherwise."""
    average.assign_add((target - average) * (1 - beta))


class Adam(Optimizer):
    """w -= rate·√(1 - β₂ᵗ)/(1 - β₁ᵗ) · m/(√v + ε), where m averages g and v averages g².

    With `amsgrad`, the largest v so far stands in for v. Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("beta_1", "beta_2", "epsilon", "amsgrad")

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.amsgrad = amsgrad

    def _build_slots(self, variables: list[Variable]) -> None:
        self._momentums, self._velocities = self.add_optimizer_variables(variables, ["momentum", "velocity"])
        self._velocity_hats = self.add_optimizer_variables(variables, "velocity_hat") if self.amsgrad else []

    def _values_of_step(self, variable: Variable, rate: Tensor) -> Any:
        step = self._step_number(variable)
        beta_1, beta_2, epsilon = self._scalars(variable, self.beta_1, self.beta_2, self.epsilon)
        return ops.Pow(beta_1, step), ops.Pow(beta_2, step), rate, beta_1, beta_2, epsilon

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        m, v = self._momentums[at], self._velocities[at]
        values = self._shared(variable, learning_rate)
        is_sparse = type(gradient) is IndexedSlices
        if is_sparse and all(type(beta) is float and beta for beta in (self.beta_1, self.beta_2)):
            # The rows' terms go in first, divided by the decay that the fused op then applies to all rows.
            self.assign_add(m, mapped(lambda g: g * (1 / self.beta_1 - 1), gradient))
            self.assign_add(v, mapped(lambda g: g * g * (1 / self.beta_2 - 1), gradient))
            gradient, is_sparse = (
                ops.Fill(ops.VariableShape(variable.handle), *self._scalars(variable, 0.0)),
                False,
            )
        if not is_sparse and not self.amsgrad:
            fused("ResourceApplyAdam", variable.handle, m.handle, v.handle, *values, gradient)
        elif not is_sparse and not getattr(local.graph, "compiled", False):  # XLA has no kernel for this op
            handles = (slot.handle for slot in (variable, m, v, self._velocity_hats[at]))
            fused("ResourceApplyAdamWithAmsgrad", *handles, *values, gradient)
        else:
            _move(m, dense(gradient), self.beta_1)
            _move(v, squared(gradient), self.beta_2)
            if self.amsgrad:
                self._velocity_hats[at].assign(ops.Maximum(self._velocity_hats[at], v))
                v = self._velocity_hats[at]
            power_1, power_2, rate = values[:3]
            variable.assign_sub(
                m * (rate * ops.Sqrt(1 - power_2) / (1 - power_1)) / (ops.Sqrt(v) + self.epsilon)
            )


class AdamW(Adam):
    """Adam, after w -= rate·weight_decay·w.

    Further arguments are those of `Optimizer`.
    """

    def __init__(
        self,
        learning_rate: Any = 0.001,
        weight_decay: float = 0.004,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if weight_decay is None:
            raise ValueError("AdamW needs a `weight_decay`. Without one, use Adam.")
        super().__init__(learning_rate, beta_1, beta_2, epsilon, amsgrad, weight_decay, *args, **kwargs)


class Adamax(Optimizer):
    """w -= rate/(1 - β₁ᵗ) · m/(u + ε), where m averages g and u = max(β₂·u, |g|).

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("beta_1", "beta_2", "epsilon")

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon

    def _build_slots(self, variables: list[Variable]) -> None:
        self._m, self._u = self.add_optimizer_variables(variables, ["momentum", "norm"])

    def _values_of_step(self, variable: Variable, rate: Tensor) -> Any:
        scalars = self._scalars(variable, self.beta_1, self.beta_2, self.epsilon)
        return ops.Pow(scalars[0], self._step_number(variable)), rate, *scalars

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        m, u = self._m[at], self._u[at]
        values = self._shared(variable, learning_rate)
        if type(gradient) is not IndexedSlices:
            fused("ResourceApplyAdaMax", variable.handle, m.handle, u.handle, *values, gradient)
            return
        power, rate = values[:2]
        _move(m, dense(gradient), self.beta_1)
        u.assign(ops.Maximum(u * self.beta_2, dense(mapped(ops.Abs, gradient))))
        variable.assign_sub(m * (rate / (1 - power)) / (u + self.epsilon))


class Nadam(Optimizer):
    """Adam with Nesterov momentum, whose β₁ warms up as β₁·(1 - 0.96ᵗ/2).

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("beta_1", "beta_2", "epsilon")

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate, *args, **kwargs)
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon

    def _build_slots(self, variables: list[Variable]) -> None:
        self._momentums, self._velocities = self.add_optimizer_variables(variables, ["momentum", "velocity"])
        self._u_product = self.add_variable((), "ones", variables[0].dtype, name="u_product")

    def _momentum_at(self, step: Tensor) -> Tensor:
        return self.beta_1 * (1 - 0.5 * 0.96**step)

    def _start_step(self) -> None:
        self._u_product.assign(self._u_product * self._momentum_at(self._step_number(self._u_product)))

    def _values_of_step(self, variable: Variable, rate: Tensor) -> Any:
        step = self._step_number(variable)
        now, following = self._momentum_at(step), self._momentum_at(step + 1)
        product = as_dtype_of(self._u_product.value(), variable)
        return (
            rate * following / (1 - product * following),
            rate * (1 - now) / (1 - product),
            1 - self.beta_2**step,
        )

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        at = self._get_variable_index(variable)
        m, v = self._momentums[at], self._velocities[at]
        of_average, of_gradient, correction = self._shared(variable, learning_rate)
        g = dense(gradient)
        _move(m, g, self.beta_1)
        _move(v, squared(gradient), self.beta_2)
        variable.assign_sub((m * of_average + g * of_gradient) / (ops.Sqrt(v / correction) + self.epsilon))
