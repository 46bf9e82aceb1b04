"""Solve a damped oscillator with a neural network, and plot it beside the exact solution.

The equation is u'' + 2 d u' + w² u = 0, with u(0) = 1 and u'(0) = 0. The network never sees the
solution: its loss is what is left of the equation, which takes two derivatives by time, and training
differentiates that once more by the weights.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

import tfbind as tf

DAMPING, FREQUENCY, END = 0.4, 3.0, 4.0


def exact(t: np.ndarray) -> np.ndarray:
    """The solution in closed form."""
    w = np.sqrt(FREQUENCY**2 - DAMPING**2)
    return np.exp(-DAMPING * t) * (np.cos(w * t) + DAMPING / w * np.sin(w * t))


class Solution:
    """u(t) = 1 + tanh(t)² network(t), which meets both initial conditions whatever the weights are."""

    def __init__(self, width: int = 32) -> None:
        sizes = [(1, width), (width, width), (width, 1)]
        self.kernels = [tf.Variable(tf.random.normal(size, stddev=size[0] ** -0.5)) for size in sizes]
        self.biases = [tf.Variable(tf.random.normal([size[1]], stddev=0.5)) for size in sizes]

    def __call__(self, t: tf.Tensor) -> tf.Tensor:
        hidden = t - END / 2
        for kernel, bias in zip(self.kernels[:-1], self.biases):
            hidden = tf.sin(hidden @ kernel + bias)
        return 1 + tf.tanh(t) ** 2 * (hidden @ self.kernels[-1] + self.biases[-1])


def residual(solution: Solution, t: tf.Tensor) -> tf.Tensor:
    """The left side of the equation at the times `t`."""
    with tf.GradientTape() as outer:
        outer.watch(t)
        with tf.GradientTape() as inner:
            inner.watch(t)
            u = solution(t)
        velocity = inner.gradient(u, t)
    return outer.gradient(velocity, t) + 2 * DAMPING * velocity + FREQUENCY**2 * u


def train(solution: Solution, steps: int) -> None:
    """Make the residual small at 64 times."""
    t = tf.linspace(0.0, END, 64)[:, None]
    weights = solution.kernels + solution.biases
    optimizer = tf.optimizers.Adam(0.002)
    for step in range(1, steps + 1):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(residual(solution, t) ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        if step % 250 == 0:
            print(f"step {step}: mean squared residual {loss:.2e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1500, help="training steps (default: %(default)s)")
    parser.add_argument(
        "--output", default="differential_equation.png", help="the plot (default: %(default)s)"
    )
    options = parser.parse_args()

    tf.random.set_seed(0)
    solution = Solution()
    train(solution, options.steps)

    t = np.linspace(0, END, 200, dtype=np.float32)
    learned = solution(tf.constant(t[:, None])).numpy()[:, 0]
    print(f"largest error: {np.abs(learned - exact(t)).max():.4f}")

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot(t, exact(t), color="0.75", linewidth=5, label="exact")
    axes.plot(t, learned, "--", label="network")
    axes.set(xlabel="t", ylabel="u(t)", title=f"u'' + {2 * DAMPING:g} u' + {FREQUENCY**2:g} u = 0")
    axes.legend()
    figure.savefig(options.output, dpi=120)
    print(f"saved {options.output}")


if __name__ == "__main__":
    main()
