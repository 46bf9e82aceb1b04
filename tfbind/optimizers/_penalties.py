"""The L1 and L2 terms that an optimizer adds to gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._values import ops
from tfbind._values.operand import unwrapped
from tfbind._variables.variable import Variable
from tfbind.optimizers._gradients import dense

NAMES = ("l1_decay", "l2_decay")


class Penalties:
    """What an optimizer needs for `l1_decay` and `l2_decay`."""

    l1_decay: Any = 0.0
    l2_decay: Any = 0.0
    _multipliers: dict[
        int, tuple[float, float]
    ] = {}  # by the variable's serial number; replaced, never changed

    def set_decay_multipliers(self, variable: Any, l1: float = 1.0, l2: float = 1.0) -> None:
        """Scale `l1_decay` and `l2_decay` for one variable; 0 exempts it. Set it before a step is traced."""
        if not isinstance(variable := unwrapped(variable), Variable):
            raise TypeError(f"`variable` must be a Variable, but got {variable!r}.")
        vars(self)["_multipliers"] = self._multipliers | {variable._serial: (float(l1), float(l2))}

    def _penalized(self, grads: Sequence[Any], variables: Sequence[Any]) -> Sequence[Any]:
        if not (self.l1_decay or self.l2_decay):
            return grads
        found = []
        for grad, variable in zip(grads, map(unwrapped, variables)):
            l1, l2 = self._multipliers.get(variable._serial, (1.0, 1.0))
            if self.l2_decay and l2:
                grad = dense(grad) + self.l2_decay * l2 * variable
            if self.l1_decay and l1:
                grad = dense(grad) + self.l1_decay * l1 * ops.Sign(variable)
            found.append(grad)
        return found

    def _penalty_config(self) -> dict[str, Any]:
        """TensorFlow does not know these settings, so they are written only where they are used."""
        return {name: getattr(self, name) for name in NAMES if getattr(self, name)}
