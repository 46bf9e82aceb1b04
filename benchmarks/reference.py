"""The reference MLP: float32, batch 32, 64 → 128 (relu) → 10, mean sparse softmax cross-entropy, Adam."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.turns import Work

_RNG = np.random.default_rng(0)
WEIGHTS = [_RNG.normal(0, 0.1, shape).astype(np.float32) for shape in [(64, 128), (128,), (128, 10), (10,)]]
IMAGES, LABELS = _RNG.random((32, 64), np.float32), _RNG.integers(0, 10, 32)


def adam(tf: Any) -> Any:
    """Ours, or the faster of TensorFlow's two."""
    return tf.optimizers.Adam() if tf.__name__ == "tfbind" else tf.compat.v1.train.AdamOptimizer(epsilon=1e-7)


def step_function(tf: Any) -> Callable[[Any, Any], Any]:
    """One training step, from a batch to its loss."""
    weights = w1, b1, w2, b2 = [tf.Variable(start) for start in WEIGHTS]
    optimizer = adam(tf)

    def step(images: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            logits = tf.matmul(tf.nn.relu(tf.matmul(images, w1) + b1), w2) + b2
            loss = tf.reduce_mean(
                tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)
            )
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
        return loss

    return step


def tf_step(mode: str, tf: Any) -> Work:
    """The step on one batch: "eager", "traced" or "XLA"."""
    step, images, labels = step_function(tf), tf.constant(IMAGES), tf.constant(LABELS)
    if mode != "eager":
        step = tf.function(step, jit_compile=mode == "XLA")
    return lambda: step(images, labels)


def torch_step(torch: Any) -> Work:
    weights = w1, b1, w2, b2 = [torch.tensor(start, requires_grad=True) for start in WEIGHTS]
    optimizer = torch.optim.Adam(weights, fused=True)
    images, labels = torch.tensor(IMAGES), torch.tensor(LABELS)

    def step() -> None:
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(torch.relu(images @ w1 + b1) @ w2 + b2, labels).backward()
        optimizer.step()

    return step


def jax_adam(jax: Any, loss_of: Callable[..., Any], weights: Any, *batch: Any) -> Work:
    """A compiled step that lowers `loss_of(weights, step count, *batch)`."""
    jnp = jax.numpy

    @jax.jit
    def update(state: Any, *batch: Any) -> Any:
        weights, means, squares, count = state
        loss, grads = jax.value_and_grad(loss_of)(weights, count, *batch)
        count += 1
        means = [0.9 * m + 0.1 * g for m, g in zip(means, grads)]
        squares = [0.999 * v + 0.001 * g * g for v, g in zip(squares, grads)]
        rate = 1e-3 * jnp.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        weights = [w - rate * m / (jnp.sqrt(v) + 1e-7) for w, m, v in zip(weights, means, squares)]
        return (weights, means, squares, count), loss

    zeros = [jnp.zeros_like(start) for start in weights]
    state = (weights, zeros, zeros, jnp.float32(0))

    def step() -> None:
        nonlocal state
        state, loss = update(state, *batch)
        loss.block_until_ready()

    return step


def jax_step(jax: Any) -> Work:
    jnp = jax.numpy

    def loss_of(weights: Any, _: Any, images: Any, labels: Any) -> Any:
        w1, b1, w2, b2 = weights
        scores = jax.nn.log_softmax(jax.nn.relu(images @ w1 + b1) @ w2 + b2)
        return -jnp.take_along_axis(scores, labels[:, None], 1).mean()

    return jax_adam(jax, loss_of, [*map(jnp.asarray, WEIGHTS)], jnp.asarray(IMAGES), jnp.asarray(LABELS))
