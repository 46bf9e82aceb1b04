"""The variables of an optimizer: its step count, its learning rate and its slots."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._runtime.devices import device
from tfbind._runtime.locks import build_once
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import unwrapped
from tfbind._values.tensor import EagerTensor, Tensor
from tfbind._variables.serials import KeyedBySerial
from tfbind._variables.variable import Variable, VariableAggregation
from tfbind.optimizers import schedules


class OptimizerState(KeyedBySerial):
    """The half of Optimizer that makes and holds variables."""

    name: str
    use_ema: bool
    gradient_accumulation_steps: Any
    _multipliers: dict[int, tuple[float, float]]
    _undecayed: set[int]

    def __init__(self, learning_rate: Any) -> None:
        self.built = False
        self._variables: list[Variable] = []
        self._trainable_variables: list[Variable] = []
        self._positions: dict[int, int] = {}  # by the variable's serial number
        self._devices: list[str] = []
        self._iterations = self.add_variable((), dtype=dtypes.int64, name="iteration")
        self._learning_rate: Any = (learning_rate := unwrapped(learning_rate))
        if isinstance(learning_rate, Variable):  # the user's own, whose assignments the updates follow
            self._variables.append(_checked_rate(learning_rate))
        elif not callable(learning_rate):
            self._learning_rate = self.add_variable((), _rate(learning_rate), name="learning_rate")

    @property
    def variables(self) -> list[Variable]:
        """The step count, the learning rate unless it is a schedule, and the slots."""
        return self._variables[:]

    @property
    def iterations(self) -> Any:
        """How many updates have been made."""
        steps = self.gradient_accumulation_steps
        return self._iterations // steps if steps else self._iterations

    @property
    def learning_rate(self) -> Any:
        """The present rate: a variable, or what a schedule gives now."""
        rate = self._learning_rate
        if isinstance(rate, schedules.LearningRateSchedule):
            return rate(self._iterations)  # as in Keras, this counts accumulated steps too
        return rate() if callable(rate) else rate

    @learning_rate.setter
    def learning_rate(self, rate: Any) -> None:
        if callable(rate):
            self._variables = [
                variable for variable in self._variables if variable is not self._learning_rate
            ]
            self._learning_rate = rate
        elif callable(self._learning_rate):
            raise TypeError(
                "This optimizer follows a schedule, so its learning rate cannot be set to a number."
            )
        else:
            self._learning_rate.assign(_rate(rate, self._learning_rate.dtype))

    def add_variable(
        self,
        shape: Any,
        initializer: Any = "zeros",
        dtype: Any = None,
        aggregation: str = "none",
        layout: None = None,
        name: str | None = None,
    ) -> Variable:
        """A new variable of its own. `initializer` is "zeros", "ones", a number or `f(shape, dtype)`."""
        if layout is not None:
            raise ValueError("`layout` is not supported.")
        dtype = dtypes.as_dtype(dtype or dtypes.float32)
        if isinstance(initializer, str):
            if initializer not in ("zeros", "ones"):
                raise ValueError(f'`initializer` can be "zeros" or "ones" by name, but not {initializer!r}.')
            initializer = int(initializer == "ones")

        def initial_value() -> Any:
            if callable(initializer):
                return initializer(tuple(shape), dtype=dtype)
            return ops.Fill(tuple(shape), convert_to_tensor(initializer, dtype))

        combine = VariableAggregation[aggregation.upper()]
        variable = Variable(
            initial_value, False, name=f"{self.name}/{name or 'variable'}", aggregation=combine
        )
        self._variables.append(variable)
        return variable

    def add_variable_from_reference(
        self, reference_variable: Variable, name: str | None = None, initializer: Any = "zeros"
    ) -> Variable:
        """A slot with the shape and dtype of a variable."""
        reference_variable = unwrapped(reference_variable)
        prefix = re.sub(
            r"[/:]", "_", getattr(reference_variable, "path", reference_variable.name).removesuffix(":0")
        )
        with device(reference_variable.device or None):
            shape, dtype = reference_variable.shape, reference_variable.dtype
            return self.add_variable(shape, initializer, dtype, name=f"{prefix}_{name or 'var'}")

    def add_optimizer_variables(
        self, trainable_variables: Sequence[Variable], name: Any, initializer: Any = "zeros"
    ) -> Any:
        """A slot per variable. With a list of names, a tuple of such lists."""
        names = [name] if isinstance(name, str) else name
        initializers = initializer if isinstance(initializer, (list, tuple)) else [initializer] * len(names)
        slots: tuple[list[Variable], ...] = tuple([] for _ in names)
        for variable in trainable_variables:
            for made, slot_name, start in zip(slots, names, initializers, strict=True):
                made.append(self.add_variable_from_reference(variable, slot_name, start))
        return slots[0] if isinstance(name, str) else slots

    def build(self, variables: Sequence[Variable]) -> None:
        """Take these as the variables to update, and make their slots. Only the first call counts."""
        if self.built:
            return
        variables = list(map(unwrapped, variables))
        for variable in variables:
            if not isinstance(variable, Variable) or not (
                variable.dtype.is_floating or variable.dtype.is_complex
            ):
                raise ValueError(f"An optimizer updates variables of a float dtype, but got {variable!r}.")
        for variable in variables:
            self._take_over(variable)
        self._trainable_variables = variables
        self._positions = {variable._serial: at for at, variable in enumerate(variables)}
        self._devices = [
            variable.device if type(variable.handle) is EagerTensor else "" for variable in variables
        ]
        if self.use_ema:
            self._model_variables_moving_average = self.add_optimizer_variables(variables, "average")
        if self.gradient_accumulation_steps:
            self._accumulated_gradients = self.add_optimizer_variables(variables, "gradient_accumulator")
        self._build_slots(variables)
        self.built = True

    def _build_once(self, variables: Sequence[Variable]) -> None:
        """Build, or wait for the thread that is doing so."""

        def build() -> None:
            self.build(variables)
            self.built = True  # a subclass may not have called ours

        build_once(self, build)

    def _build_slots(self, variables: list[Variable]) -> None:
        """Where our own optimizers make their slots."""

    def _get_variable_index(self, variable: Variable) -> int:
        at = self._positions.get(getattr(variable, "_serial", -1))
        if at is None and (variable := unwrapped(variable)) is not None:
            at = self._positions.get(getattr(variable, "_serial", -1))
        if at is None and (at := self._take_over(variable)) is None:
            raise ValueError(
                f"{self.name} was built for other variables than {getattr(variable, 'name', variable)!r}. "
                "Call its `build` with all of them first, or make a new optimizer."
            )
        return at

    def _take_over(self, variable: Variable) -> int | None:
        """In an optimizer that was copied apart from this variable, find its settings and its position."""
        old = self._former_key(variable) if self._sources and isinstance(variable, Variable) else None
        if old in self._multipliers:
            self._multipliers.setdefault(variable._serial, self._multipliers[old])
        if old in self._undecayed:
            self._undecayed.add(variable._serial)
        if old not in self._positions:
            return None
        at = self._positions[variable._serial] = self._positions[old]
        self._trainable_variables[at] = variable
        return at

    def _rekeyed(self, state: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
        tables = {name: state[name].items() for name in ("_positions", "_multipliers")}
        found = {name: {change(key): value for key, value in items} for name, items in tables.items()}
        return {**found, "_undecayed": set(map(change, state["_undecayed"]))}

    def _pair_format_1(self) -> None:
        present = {old: self._trainable_variables[at]._serial for old, at in self._positions.items()}
        if not self.built and (self._multipliers or self._undecayed):
            warnings.warn(
                f"{self.name} was pickled before it was built, in a format that does not say which variables "
                "have their own decay. Call `exclude_from_weight_decay` or `set_decay_multipliers` again.",
                stacklevel=2,
            )
        vars(self).update(self._rekeyed(vars(self), lambda old: present.get(old, -1)))

    def set_weights(self, weights: Sequence[Any]) -> None:
        """Assign all of `variables`, or none if any value does not fit."""
        if not self.built:
            raise ValueError("An optimizer must be built before its weights are set.")
        if len(weights) != len(self._variables):
            raise ValueError(
                f"{self.name} has {len(self._variables)} variables, but got {len(weights)} values."
            )
        values = [
            convert_to_tensor(value, variable.dtype) for value, variable in zip(weights, self._variables)
        ]
        for value, variable in zip(values, self._variables):
            if value.shape != variable.shape:
                raise ValueError(
                    f"{variable.name} has the shape {variable.shape}, but its value has {value.shape}."
                )
        for value, variable in zip(values, self._variables):
            variable.assign(value)


def _checked_rate(variable: Variable) -> Variable:
    if not variable.dtype.is_floating or variable.shape != ():
        raise ValueError(f"A variable as `learning_rate` must be a float scalar, but got {variable!r}.")
    return variable


def _rate(value: Any, dtype: dtypes.DType = dtypes.float32) -> Any:
    if isinstance(value := unwrapped(value), (Tensor, Variable)):
        return ops.Cast(value, DstT=dtype)
    if value is None or isinstance(value, (str, bytes)):
        raise ValueError(f"`learning_rate` must be a number, a schedule or a function, but got {value!r}.")
    return float(value)
