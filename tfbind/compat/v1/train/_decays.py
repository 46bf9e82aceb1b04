"""Learning rates that fall with the global step: tensors in a graph, and functions when eager."""

from __future__ import annotations

import functools
import math
from typing import Any

from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.operand import Operand
from tfbind.optimizers import schedules


def _at(schedule: schedules.LearningRateSchedule, step: Any, name: str | None) -> Any:
    if step is None:
        raise ValueError("A decay needs the `global_step`, but got None.")
    if local.graph is None:
        return functools.partial(schedule, step)
    with local.graph.name_scope(name or type(schedule).__name__) as scope:
        return ops.Identity(schedule(step), name=scope)


def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """learning_rate · decay_rate ^ (global_step / decay_steps), with the exponent floored if `staircase`."""
    return _at(
        schedules.ExponentialDecay(learning_rate, decay_steps, decay_rate, staircase), global_step, name
    )


def natural_exp_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """learning_rate · exp(-decay_rate · global_step / decay_steps)."""
    factor = ops.Exp(-1.0 * decay_rate) if isinstance(decay_rate, Operand) else math.exp(-decay_rate)
    return exponential_decay(learning_rate, global_step, decay_steps, factor, staircase, name)


def inverse_time_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """learning_rate / (1 + decay_rate · global_step / decay_steps)."""
    return _at(
        schedules.InverseTimeDecay(learning_rate, decay_steps, decay_rate, staircase), global_step, name
    )


def polynomial_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    end_learning_rate: Any = 0.0001,
    power: Any = 1.0,
    cycle: bool = False,
    name: str | None = None,
) -> Any:
    """From the first rate to the last as (1 - global_step / decay_steps) ^ power."""
    return _at(
        schedules.PolynomialDecay(learning_rate, decay_steps, end_learning_rate, power, cycle),
        global_step,
        name,
    )


def cosine_decay(
    learning_rate: Any, global_step: Any, decay_steps: Any, alpha: Any = 0.0, name: str | None = None
) -> Any:
    """Half a cosine, down to `alpha` times the first rate."""
    return _at(schedules.CosineDecay(learning_rate, decay_steps, alpha), global_step, name)


def cosine_decay_restarts(
    learning_rate: Any,
    global_step: Any,
    first_decay_steps: Any,
    t_mul: Any = 2.0,
    m_mul: Any = 1.0,
    alpha: Any = 0.0,
    name: str | None = None,
) -> Any:
    """Half cosines, each `t_mul` times as long and `m_mul` times as high as the one before."""
    return _at(
        schedules.CosineDecayRestarts(learning_rate, first_decay_steps, t_mul, m_mul, alpha),
        global_step,
        name,
    )


def piecewise_constant(x: Any, boundaries: Any, values: Any, name: str | None = None) -> Any:
    """values[0] while x <= boundaries[0], then values[1], and so on."""
    return _at(schedules.PiecewiseConstantDecay(boundaries, values), x, name)


piecewise_constant_decay = piecewise_constant
