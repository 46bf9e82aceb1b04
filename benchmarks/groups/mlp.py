"""A training step of the reference MLP."""

from benchmarks.reference import jax_step, tf_step, torch_step
from benchmarks.turns import both, report


def run() -> None:
    report("eager", both(tf_step, "eager", torch=torch_step))
    report("traced", both(tf_step, "traced"))
    report("XLA", both(tf_step, "XLA", jax=jax_step))
