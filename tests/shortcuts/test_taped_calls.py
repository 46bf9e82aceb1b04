"""A traced function runs whole under persistent and nested tapes, and gives what its Python gives."""

import numpy as np
import pytest

import tfbind as tf
from tfbind._tracing import call


def branch(x):
    return tf.cond(tf.reduce_sum(x) > 0, lambda: tf.sin(x) * x, lambda: x**3)


def loop(x):
    for _ in tf.range(3):
        x = tf.tanh(x) * x + 0.5
    return x


def nested(x):
    for _ in tf.range(2):
        x = branch(loop(x))
    return x


def stacked(x):
    return tf.scan(lambda total, item: tf.sin(total * item), x) * x


def unsized(x):
    return loop(tf.boolean_mask(x, x > 0.4) * x[0])


def loss(x):
    return tf.nn.softmax_cross_entropy_with_logits([0.0, 1.0, 0.0], x * x)


def three_orders(f, x):
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        found = [f(x)]
        for _ in range(3):
            found.append(tape.gradient(found[-1], x))
    return found


def two_tapes(f, x):
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = f(x)
        slope = inner.gradient(y, x)
        mixed = tf.reduce_sum(slope * slope) + tf.reduce_sum(y)
    return y, slope, outer.gradient(mixed, x)


@pytest.mark.parametrize("orders", [three_orders, two_tapes])
@pytest.mark.parametrize("f", [tf.tanh, branch, loop, nested, stacked, unsized, loss])
def test_higher_derivatives_are_those_of_the_python(f, orders, monkeypatch):
    monkeypatch.setattr(call, "interpret_around", None)
    interpret = call.interpret
    monkeypatch.setattr(call, "interpret", lambda *args: interpret(*args) if tf.inside_function() else None)
    x = tf.constant([0.3, 0.5, 0.9])
    for ours, expected in zip(orders(tf.function(f), x), orders(f, x), strict=True):
        np.testing.assert_allclose(
            tf.convert_to_tensor(ours), tf.convert_to_tensor(expected), rtol=1e-4, atol=1e-5
        )


@pytest.mark.parametrize("persistent", [False, True])
def test_a_variable_behind_an_unused_output_gets_zeros(persistent):
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    with tf.GradientTape(persistent) as tape:
        y = tf.function(lambda: (a * 2, b * 3))()[0]
    assert [float(grad) for grad in tape.gradient(y, [a, b])] == [2, 0]
