"""Gradient descent."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._variables.variable import Variable
from tfbind.optimizers._gradients import dense
from tfbind.optimizers._optimizer import Optimizer, fused


class SGD(Optimizer):
    """m = momentum·m - rate·g, and w += m; with `nesterov`, w += momentum·m - rate·g.

    Further arguments are those of `Optimizer`.
    """

    _hyperparameters = ("momentum", "nesterov")

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if not 0 <= momentum <= 1:
            raise ValueError(f"`momentum` must be between 0 and 1, not {momentum}.")
        super().__init__(learning_rate, *args, **kwargs)
        self.momentum = momentum
        self.nesterov = nesterov

    def _build_slots(self, variables: list[Variable]) -> None:
        self.momentums = self.add_optimizer_variables(variables, "momentum") if self.momentum else []

    def update_step(self, gradient: Any, variable: Variable, learning_rate: Any) -> None:
        rate = self._shared(variable, learning_rate)
        if self.momentums:
            slot = self.momentums[self._get_variable_index(variable)]
            inputs = (
                variable.handle,
                slot.handle,
                rate,
                dense(gradient),
                *self._scalars(variable, self.momentum),
            )
            fused("ResourceApplyKerasMomentum", *inputs, use_nesterov=bool(self.nesterov))
        elif type(gradient) is IndexedSlices:
            ops.ResourceScatterSub(variable.handle, gradient.indices, gradient.values * rate)
        else:
            fused("ResourceApplyGradientDescent", variable.handle, rate, gradient)
