"""A line through noisy points, by TensorFlow Probability's Hamiltonian Monte Carlo on tfbind.

It needs `pip install tensorflow-probability`. Without the call of `install`, it is a program for TensorFlow.
"""
# ruff: noqa: E402

from typing import Any

import tfbind

tfbind.install()

import tensorflow as tf
import tensorflow_probability as tfp

tfd = tfp.distributions
x = tf.linspace(-1.0, 1.0, 200)
y = 2 * x - 1 + tfd.Normal(0.0, 0.1).sample(200, seed=(0, 0))


@tfd.JointDistributionCoroutineAutoBatched
def model() -> Any:
    slope = yield tfd.Normal(0.0, 5.0)
    intercept = yield tfd.Normal(0.0, 5.0)
    yield tfd.Normal(slope * x + intercept, 0.1)


@tf.function(autograph=False)
def draw() -> Any:
    kernel = tfp.mcmc.HamiltonianMonteCarlo(lambda *line: model.log_prob(*line, y), 0.005, 5)
    kernel = tfp.mcmc.DualAveragingStepSizeAdaptation(kernel, 200)
    chains = [tf.zeros(4), tf.zeros(4)]
    return tfp.mcmc.sample_chain(500, chains, kernel=kernel, num_burnin_steps=300, trace_fn=None, seed=(1, 2))


for name, samples in zip(["slope", "intercept"], draw()):
    print(f"{name} {tf.reduce_mean(samples):.1f} ± {tf.math.reduce_std(samples):.3f}")
