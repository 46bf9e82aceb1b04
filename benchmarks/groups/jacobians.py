"""Jacobians and per-example gradients of an MLP, beside `torch.func`."""

import functools
from typing import Any

import numpy as np

from benchmarks.turns import Work, in_turns, report, report_mean

SIZES = {"small": (32, 16, 32, 10), "large": (64, 128, 256, 64)}  # examples, inputs, hidden units, outputs
KINDS = "Jacobian", "Jacobian of each example", "gradient of each example", "Hessian"


def _arrays(size: str) -> list[np.ndarray]:
    examples, inputs, hidden, outputs = SIZES[size]
    shapes = (examples, inputs), (inputs, hidden), (hidden, hidden), (hidden, outputs)
    return [np.random.default_rng(0).normal(0, 0.1, shape).astype("f") for shape in shapes]


def _mlp(tanh: Any, weights: Any, x: Any) -> Any:
    return tanh(tanh(x @ weights[0]) @ weights[1]) @ weights[2]


def ours(kind: str, size: str, mode: str, tf: Any) -> Work:
    batch, *weights = map(tf.constant, _arrays(size))

    def derivative(how: str, fn: Any, source: Any) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(source)
            y = fn(source)
        return getattr(tape, how)(y, source)

    def loss(weights: Any, x: Any) -> Any:
        return tf.reduce_sum(tf.square(_mlp(tf.tanh, weights, x)))

    def of_row(row: Any) -> Any:
        return derivative("gradient", lambda weights: loss(weights, row[None]), weights)

    outputs, slope = (
        functools.partial(_mlp, tf.tanh, weights),
        functools.partial(derivative, "gradient", functools.partial(loss, weights)),
    )
    work, x = [
        (functools.partial(derivative, "jacobian", outputs), batch[:1]),
        (functools.partial(derivative, "batch_jacobian", outputs), batch),
        (functools.partial(tf.vectorized_map, of_row), batch),
        (functools.partial(derivative, "jacobian", slope), batch[:1]),
    ][KINDS.index(kind)]
    return functools.partial(tf.function(lambda x: work(x), autograph=False) if mode == "traced" else work, x)


def theirs(kind: str, size: str, torch: Any) -> Work:
    batch, *weights = map(torch.tensor, _arrays(size))
    func, outputs = torch.func, functools.partial(_mlp, torch.tanh, weights)

    def loss(weights: Any, x: Any) -> Any:
        return _mlp(torch.tanh, weights, x).square().sum()

    return [
        functools.partial(func.jacrev(outputs), batch[:1]),
        functools.partial(func.vmap(func.jacrev(outputs)), batch),
        functools.partial(func.vmap(func.grad(loss), (None, 0)), weights, batch),
        functools.partial(func.jacrev(func.grad(loss, 1), 1), weights, batch[:1]),
    ][KINDS.index(kind)]


def _row(kind: str, size: str, mode: str) -> dict[str, float]:
    makers = {
        "tfbind": functools.partial(ours, kind, size, mode),
        "torch": functools.partial(theirs, kind, size),
    }
    return report(f"{kind}, {size}", in_turns(makers))


def run() -> None:
    for mode in "eager", "traced":
        print(f" {mode}")
        report_mean("geometric mean", [_row(kind, size, mode) for size in SIZES for kind in KINDS])
