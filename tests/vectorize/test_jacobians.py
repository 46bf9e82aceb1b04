"""Vectorized Jacobians equal those that take one backward pass for each element."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tests.vectorize.test_mapping import MODES, ROWS, W, X, run

NAMES = ["plain", "index", "convolution", "own branch", "recurrence", "arrays", "function", "nested"]
NAMES += ["custom gradient", "custom gradient in a loop", "recomputed", "own loop", "own shape"]


def jacobian(fn, x, w, **options):
    with tf.GradientTape() as tape:
        tape.watch([x, w])
        y = fn(x, tf.constant(2), w)
    return tape.jacobian(y, [x, w], "zero", **options)


def by_elements(fn, x, w):
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, w])
        y = fn(x, tf.constant(2), w)
    seeds = np.eye(y.shape.num_elements()).reshape(-1, *y.shape)
    rows = [
        [*map(tf.convert_to_tensor, tape.gradient(y, [x, w], tf.constant(seed), "zero"))] for seed in seeds
    ]
    return [tf.reshape(parts, y.shape + parts[0].shape) for parts in zip(*rows)]


@pytest.mark.parametrize("mode", ["eager", "function", "unknown sizes", "session"])
@pytest.mark.parametrize("name", NAMES)
def test_jacobian(name, mode):
    expected = by_elements(ROWS[name], tf.constant(X[0]), tf.constant(W))
    assert_same(run(mode, lambda x, w: jacobian(ROWS[name], x[0], w), X, W), expected)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "options", [{"parallel_iterations": n} for n in (1, 3, 4, 50)] + [{"experimental_use_pfor": False}]
)
def test_in_parts(options, mode):
    def fn(x, _, w):
        return tf.tanh(x @ w)

    assert_same(
        run(mode, lambda x, w: jacobian(fn, x, w, **options), X, W),
        by_elements(fn, tf.constant(X), tf.constant(W)),
    )


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("name", ["plain", "own branch", "recurrence"])
def test_a_jacobian_of_a_jacobian(name, mode):
    def first(x, _, w):
        return jacobian(ROWS[name], x, w)[0]

    expected = by_elements(
        lambda x, _, w: jacobian(ROWS[name], x, w, parallel_iterations=1)[0],
        tf.constant(X[0]),
        tf.constant(W),
    )
    assert_same(run(mode, lambda x, w: jacobian(first, x[0], w), X, W), expected)


@pytest.mark.parametrize("mode", MODES[:3])
def test_jacobians_of_each_row(mode):
    def fn(x, w):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.nn.softmax(x @ w)
        each = tf.vectorized_map(
            lambda row: jacobian(lambda x, _, w: tf.nn.softmax(x[None] @ w)[0], row, w)[0], x
        )
        return tape.batch_jacobian(y, x), each

    p = tf.nn.softmax(X @ W).numpy()
    expected = (p[:, :, None] * np.eye(4) - p[:, :, None] * p[:, None]) @ W.T
    assert_same(run(mode, fn, X, W), [expected, expected])


@pytest.mark.parametrize("size", [3, 40])
def test_an_eager_jacobian_may_need_values_or_go_through_a_traced_loop(size):
    calls = []

    @tf.custom_gradient
    def in_numpy(x):
        return x * x, lambda grad: calls.append(grad.numpy()) or 2 * x * calls[-1]

    x = tf.range(size, dtype=tf.float64)
    assert_same(jacobian(lambda x, *_: in_numpy(x), x, x)[0], np.diag(2.0 * np.arange(size)))
    assert len(calls) == size
    running = tf.function(lambda x: tf.scan(tf.add, x))
    assert_same(jacobian(lambda x, *_: running(x), x, x)[0], np.tril(np.ones((size, size))))


def test_large_gradients_share_a_pass_with_few_rows():
    counts = set()

    class Spy(tf.GradientTape):
        _native_log = 0

        def _record(self, plan, inputs, outputs, rule=None):
            counts.update(x.shape[0] for x in outputs if x.shape[1:] == [2**11, 2**10])

    x = tf.ones([12])
    with Spy():
        found = jacobian(lambda x, *_: x * tf.reduce_mean(x[0] * tf.ones([2**11, 2**10])), x, x)[0]
    assert counts == {8, 4} and found[1].numpy().tolist() == [1, 1] + [0] * 10


def test_parallel_iterations_must_be_positive():
    with pytest.raises(ValueError, match="parallel_iterations"):
        jacobian(lambda x, *_: x, tf.ones([2]), tf.ones([2]), parallel_iterations=0)
