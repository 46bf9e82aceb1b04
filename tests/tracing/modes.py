"""Running one piece of code eagerly, in a function and in a session, with its gradients."""

import numpy as np

import tfbind
from tests.harness.compare import assert_same


def with_gradients(tf, fn, inputs):
    """The result, and the first and second gradients of a scalar made of it. None counts as zeros."""

    def total(values):
        return sum(tf.reduce_sum(tf.sin(tf.convert_to_tensor(value))) for value in tf.nest.flatten(values))

    with tf.GradientTape() as outer:
        outer.watch(inputs)
        with tf.GradientTape() as inner:
            inner.watch(inputs)
            result = fn(tf, *inputs)
            loss = total(result)
        first = [tf.convert_to_tensor(x) for x in inner.gradient(loss, inputs, unconnected_gradients="zero")]
        loss = total(first)
    second = outer.gradient(loss, inputs, unconnected_gradients="zero")
    return [result, first, [tf.convert_to_tensor(x) for x in second]]


def first_order(fn, inputs):
    tf = tfbind
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        loss = sum(tf.reduce_sum(tf.sin(value)) for value in tf.nest.flatten(fn(*inputs)))
    return [tf.convert_to_tensor(x) for x in tape.gradient(loss, inputs, unconnected_gradients="zero")]


def in_session(fn, arrays):
    tf, v1 = tfbind, tfbind.compat.v1

    def gradients(values, inputs):
        loss = sum(tf.reduce_sum(tf.sin(value)) for value in tf.nest.flatten(values))
        return [tf.convert_to_tensor(x) for x in tf.gradients(loss, inputs, unconnected_gradients="zero")]

    with tf.Graph().as_default(), v1.Session() as session:
        inputs = [v1.placeholder(array.dtype, array.shape) for array in arrays]
        result = fn(*inputs)
        first = gradients(result, inputs)
        return session.run([result, first, gradients(first, inputs)], dict(zip(inputs, arrays)))


def check_every_mode(fn, *values, session=True):
    """`fn(tf, *tensors)` and its gradients are in every mode what they are in TensorFlow's eager mode."""
    import tensorflow

    tf = tfbind
    arrays = [np.asarray(value, np.float64) for value in values]
    expected = with_gradients(tensorflow, fn, [tensorflow.constant(array) for array in arrays])
    inputs = [tf.constant(array) for array in arrays]
    assert_same(with_gradients(tf, fn, inputs), expected, where="eager")

    specs = [tf.TensorSpec([None] * array.ndim, tf.float64) for array in arrays]
    inside = tf.function(lambda *inputs: with_gradients(tf, fn, list(inputs)))
    assert_same(inside(*inputs), expected, where="tapes inside")

    traced = tf.function(lambda *inputs: fn(tf, *inputs))
    assert_same(traced(*inputs), expected[0], where="traced")
    assert_same(first_order(traced, inputs), expected[1], where="a tape around")
    assert_same(with_gradients(tf, lambda _, *x: traced(*x), inputs), expected, where="tapes around")
    nested = tf.function(lambda *inputs: with_gradients(tf, lambda _, *x: traced(*x), list(inputs)), specs)
    assert_same(nested(*inputs), expected, where="nested, with unknown sizes")
    assert_same(in_session(traced, arrays), expected, where="called in a session")
    if session:
        assert_same(in_session(lambda *inputs: fn(tf, *inputs), arrays), expected, where="session")
