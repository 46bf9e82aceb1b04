"""Random programs under a tape, often enough to be batched, against TensorFlow."""

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same
from tfbind._replay.repeats import REPEATS

STEPS = [
    lambda tf, a, b: a + b,
    lambda tf, a, b: a - b,
    lambda tf, a, b: a * b * 0.5,
    lambda tf, a, b: tf.tanh(a @ b),
    lambda tf, a, b: tf.stop_gradient(a) * tf.identity(b),
    lambda tf, a, b: tf.reshape(tf.transpose(a), [3, 3]) + b[0],
    lambda tf, a, b: tf.concat([a, b], 0)[1:4],
    lambda tf, a, b: tf.gather(a, [2, 0, 2]) - tf.reduce_mean(b, 1, keepdims=True),
    lambda tf, a, b: tf.where(a > 0, a, b),
    lambda tf, a, b: tf.stack(tf.unstack(a * 1.0)[::-1]) * tf.cast(tf.argmax(b), a.dtype),
    lambda tf, a, b: tf.reduce_max(tf.expand_dims(a, 0) + tf.expand_dims(b, 1), 0),
]


def run(tf, seed, values, variables):
    """A variable that is not trainable and a tensor that is not watched are among the sources."""
    rng = np.random.default_rng(seed)
    for variable, value in zip(variables, values):
        variable.assign(value)
    sources = [*variables, *map(tf.constant, values[3:])]
    with tf.GradientTape() as tape:
        tape.watch(sources[3])
        pool = list(sources)
        for _ in range(8):
            a, b = (pool[at] for at in rng.integers(len(pool), size=2))
            pool.append(STEPS[rng.integers(len(STEPS))](tf, a, b))
        loss = tf.reduce_sum(tf.add_n(pool[-4:]))
    grads = tape.gradient(loss, sources)
    return [loss, *(None if grad is None else tf.convert_to_tensor(grad) for grad in grads)]


@pytest.mark.parametrize("seed", range(40))
def test_a_program_has_tensorflows_gradients_before_and_after_it_is_batched(seed):
    rng = np.random.default_rng(seed)
    ours, theirs = (
        [tf.Variable(np.zeros((3, 3)), trainable=at < 2) for at in range(3)] for tf in (tfbind, tensorflow)
    )
    for step in range(REPEATS + 2):
        values = rng.normal(size=(5, 3, 3))
        found = run(tfbind, seed, values, ours)
        if step in (0, 1, REPEATS + 1):
            assert_same(found, run(tensorflow, seed, values, theirs))
