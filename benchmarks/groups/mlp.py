"""A training step of the reference MLP."""

import functools
from typing import Any

from benchmarks.reference import jax_step, tf_step, torch_step
from benchmarks.turns import Work, both, in_turns, report


def beside_a_second_device(tf: Any) -> Work:
    [cpu] = tf.config.list_physical_devices("CPU")
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
    return tf_step("eager", tf)


def run() -> None:
    report("eager", both(tf_step, "eager", torch=torch_step))
    report("traced", both(tf_step, "traced"))
    report("XLA", both(tf_step, "XLA", jax=jax_step))
    makers = {"tfbind:two devices": beside_a_second_device, "tfbind": functools.partial(tf_step, "eager")}
    report("eager, with two logical devices", in_turns(makers))
