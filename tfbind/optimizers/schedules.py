"""Learning rates that depend on the step."""

from __future__ import annotations

import abc
import inspect
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tfbind._array._casting import cast_tensor
from tfbind._namespaces import serve_lazily
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.optimizers import _configs

if TYPE_CHECKING:
    from typing_extensions import Self


class LearningRateSchedule(metaclass=abc.ABCMeta):  # noqa: B024  (other libraries' schedules are registered)
    """Subclasses give `__call__(step)`, written in ops, and `get_config()` to be saved."""

    def __call__(self, step: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __call__(self, step).")

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this schedule again."""
        raise NotImplementedError(f"{type(self).__name__} must define get_config() to be saved.")

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The schedule for what `get_config` gave."""
        return cls(**config)


class _BuiltIn(LearningRateSchedule):
    """Keeps each argument of its constructor as an attribute of that name."""

    __slots__ = ("_made_with",)  # so that `vars` has only the arguments
    initial_learning_rate: Any
    _made_with: tuple[int, tuple[str, ...]]  # the number of positional arguments, and the names of the others

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        schedule = super().__new__(cls)
        schedule._made_with = len(args), tuple(kwargs)
        return schedule

    def __getstate__(self) -> tuple[dict[str, Any], dict[str, Any]]:
        return vars(self), {"_made_with": self._made_with}

    def get_config(self) -> dict[str, Any]:
        # Of a base's arguments only those that came through *args and **kwargs: a subclass sets the others.
        count, keywords = self._made_with
        specs = [
            inspect.getfullargspec(vars(cls)["__init__"])
            for cls in type(self).__mro__
            if "__init__" in vars(cls)
        ]
        positional = list(dict.fromkeys(name for spec in specs for name in spec.args[1:]))
        names = (*inspect.signature(type(self).__init__).parameters, *positional[:count], *keywords)
        return {name: getattr(self, name) for name in names if hasattr(self, name)}

    def _start(self, step: Any) -> tuple[Tensor, Tensor]:
        """The first rate, and the step in its dtype."""
        rate = convert_to_tensor(self.initial_learning_rate)
        if not rate.dtype.is_floating:
            rate = ops.Cast(rate, DstT=dtypes.float32)
        return rate, cast_tensor(step, rate.dtype)


def _positive(name: str, steps: Any) -> Any:
    if steps <= 0:
        raise ValueError(f"`{name}` must be positive, but is {steps}.")
    return steps


def _half_cosine(fraction: Tensor) -> Tensor:
    return 0.5 * (1.0 + ops.Cos(math.pi * fraction))


class _Periodic(_BuiltIn):
    def __init__(
        self, initial_learning_rate: Any, decay_steps: Any, decay_rate: Any, staircase: bool, name: str
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.decay_steps = _positive("decay_steps", decay_steps)
        self.decay_rate = decay_rate
        self.staircase = staircase
        self.name = name

    def _periods(self, step: Any) -> tuple[Tensor, Tensor]:
        rate, step = self._start(step)
        periods = step / float(self.decay_steps)
        return rate, ops.Floor(periods) if self.staircase else periods


class ExponentialDecay(_Periodic):
    """rate · decay_rate ^ (step / decay_steps), with the exponent floored if `staircase`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str = "ExponentialDecay",
    ) -> None:
        super().__init__(initial_learning_rate, decay_steps, decay_rate, staircase, name)

    def __call__(self, step: Any) -> Tensor:
        rate, periods = self._periods(step)
        return rate * self.decay_rate**periods


class InverseTimeDecay(_Periodic):
    """rate / (1 + decay_rate · step / decay_steps), with the quotient of steps floored if `staircase`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        decay_rate: Any,
        staircase: bool = False,
        name: str = "InverseTimeDecay",
    ) -> None:
        super().__init__(initial_learning_rate, decay_steps, decay_rate, staircase, name)

    def __call__(self, step: Any) -> Tensor:
        rate, periods = self._periods(step)
        return rate / (1.0 + self.decay_rate * periods)


class PiecewiseConstantDecay(_BuiltIn):
    """values[0] up to and including step boundaries[0], then values[1], and so on."""

    def __init__(
        self, boundaries: Sequence[Any], values: Sequence[Any], name: str = "PiecewiseConstant"
    ) -> None:
        if len(values) != len(boundaries) + 1:
            raise ValueError(
                f"{len(boundaries)} `boundaries` need {len(boundaries) + 1} `values`, not {len(values)}."
            )
        self.boundaries = boundaries
        self.values = values
        self.name = name

    def __call__(self, step: Any) -> Tensor:
        boundaries = convert_to_tensor(self.boundaries, dtype_hint=dtypes.float64)
        passed = cast_tensor(step, boundaries.dtype)[..., None] > boundaries
        values = as_operand(self.values, None, dtypes.float32)  # float64 tensors among them stay so
        return ops.GatherV2(values, ops.Sum(ops.Cast(passed, DstT=dtypes.int32), -1), 0)


class PolynomialDecay(_BuiltIn):
    """From the first rate to the last as (1 - step / decay_steps) ^ power. `cycle` extends the span."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        end_learning_rate: Any = 0.0001,
        power: Any = 1.0,
        cycle: bool = False,
        name: str = "PolynomialDecay",
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.decay_steps = _positive("decay_steps", decay_steps)
        self.end_learning_rate = end_learning_rate
        self.power = power
        self.cycle = cycle
        self.name = name

    def __call__(self, step: Any) -> Tensor:
        rate, step = self._start(step)
        spans = step / float(self.decay_steps)
        done = spans / ops.Maximum(ops.Ceil(spans), 1.0) if self.cycle else ops.Minimum(spans, 1.0)
        return (rate - self.end_learning_rate) * (1.0 - done) ** self.power + self.end_learning_rate


class CosineDecay(_BuiltIn):
    """Half a cosine down to `alpha` times the peak, after a linear warm-up if there is a `warmup_target`."""

    def __init__(
        self,
        initial_learning_rate: Any,
        decay_steps: Any,
        alpha: Any = 0.0,
        name: str = "CosineDecay",
        warmup_target: Any = None,
        warmup_steps: Any = 0,
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.decay_steps = _positive("decay_steps", decay_steps)
        self.alpha = alpha
        self.name = name
        self.warmup_target = warmup_target
        self.warmup_steps = warmup_steps

    def _share(self, step: Tensor) -> Tensor:
        done = ops.Minimum(step / float(self.decay_steps), 1.0)
        return (1.0 - self.alpha) * _half_cosine(done) + self.alpha

    def __call__(self, step: Any) -> Tensor:
        rate, step = self._start(step)
        if self.warmup_target is None:
            return rate * self._share(step)
        warmup = float(self.warmup_steps)
        rising = rate + (self.warmup_target - rate) * (step / warmup)
        return ops.SelectV2(step < warmup, rising, self.warmup_target * self._share(step - warmup))


class CosineDecayRestarts(_BuiltIn):
    """Half cosines, each `t_mul` times as long and `m_mul` times as high as the one before."""

    def __init__(
        self,
        initial_learning_rate: Any,
        first_decay_steps: Any,
        t_mul: Any = 2.0,
        m_mul: Any = 1.0,
        alpha: Any = 0.0,
        name: str = "SGDRDecay",
    ) -> None:
        self.initial_learning_rate = initial_learning_rate
        self.first_decay_steps = _positive("first_decay_steps", first_decay_steps)
        self.t_mul = t_mul
        self.m_mul = m_mul
        self.alpha = alpha
        self.name = name

    def __call__(self, step: Any) -> Tensor:
        rate, step = self._start(step)
        spans = step / float(self.first_decay_steps)
        if self.t_mul == 1:
            restarts = ops.Floor(spans)
            done = spans - restarts
        else:
            # The restarts fall on the partial sums of a geometric series.
            growth = convert_to_tensor(self.t_mul, rate.dtype)
            restarts = ops.Floor(ops.Log(1.0 - spans * (1.0 - growth)) / ops.Log(growth))
            length = growth**restarts
            done = (spans - (1.0 - length) / (1.0 - growth)) / length
        return rate * ((1.0 - self.alpha) * self.m_mul**restarts * _half_cosine(done) + self.alpha)


def serialize(learning_rate_schedule: LearningRateSchedule) -> dict[str, Any]:
    """The schedule as Keras describes it in a file."""
    return _configs.describe(learning_rate_schedule, "keras.optimizers.schedules")


def deserialize(config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> LearningRateSchedule:
    """The schedule for what `serialize` gave."""
    known = {name: globals()[name] for name in __all__ if name[0].isupper()}
    return _configs.rebuild(config, known, custom_objects, "a schedule")


__all__ = [
    "CosineDecay",
    "CosineDecayRestarts",
    "ExponentialDecay",
    "InverseTimeDecay",
    "LearningRateSchedule",
    "PiecewiseConstantDecay",
    "PolynomialDecay",
    "deserialize",
    "serialize",
]
serve_lazily(__name__)
