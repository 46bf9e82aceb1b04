"""Ops that the fast path logs natively and ops that Python records make one tape."""

import copy

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tfbind._replay.repeats import REPEATS


def test_native_and_python_records_keep_their_order():
    triple = tf.custom_gradient(lambda value: (value * 3, lambda grad: grad * 30))
    square = tf.function(lambda value: value * value)
    x = tf.Variable([1.0, 2.0])
    for _ in range(2 * REPEATS):  # the first round teaches the fast path these ops
        with tf.GradientTape() as tape:
            listed = tf.TensorArray(tf.float32, 1).write(0, x * 2).read(0)
            y = square(triple(listed + 1) - 1) * x
        inner = 3 * (2 * x.numpy() + 1) - 1
        assert tape.gradient(y, x).numpy().tolist() == (inner**2 + x.numpy() * 2 * inner * 60).tolist()


def test_each_of_several_tapes_logs_what_it_tracks():
    x, y = tf.constant(2.0), tf.constant(5.0)
    for _ in range(2 * REPEATS):
        with tf.GradientTape() as outer:
            outer.watch([x, y])
            with tf.GradientTape() as inner:
                inner.watch(x)
                z = x * x * x * (y * y)
            slope, unwatched = inner.gradient(z, [x, y])
        assert unwatched is None and [float(g) for g in outer.gradient(slope, [x, y])] == [300, 120]


def test_a_persistent_tape_sees_what_is_added_after_a_gradient():
    x = tf.Variable(3.0)
    with tf.GradientTape(persistent=True) as tape:
        y = x * x
    assert float(tape.gradient(y, x)) == 6
    with tape:
        z = y * x
    assert float(tape.gradient(z, x)) == 27
    with tape:
        tape.reset()
        w = z * x
    assert float(tape.gradient(w, x)) == 27 and tape.gradient(y, x) is None


def test_a_batch_takes_the_given_weights_and_gives_each_source_its_gradient():
    x, unused = tf.Variable([1.0, 2.0]), tf.Variable(0.0)
    for step in range(2 * REPEATS):
        with tf.GradientTape() as tape:
            y = x * x
            z = y + y
        weight = tf.constant([step, 1.0])
        found = tape.gradient(z, [x, unused, z, x], weight)
        assert found[1] is None and found[2].numpy().tolist() == [step, 1]
        assert found[0].numpy().tolist() == found[3].numpy().tolist() == [4 * step, 8]


def test_an_error_in_a_batched_pass_names_its_op():
    x = tf.Variable([[1.0, 2.0]])

    def gradient(weights):
        with tf.GradientTape() as tape:
            y = tf.tanh(x @ tf.ones([2, 2]))
        return tape.gradient(y, x, tf.ones(weights))

    for _ in range(2 * REPEATS):
        assert gradient([1, 2]).shape == (1, 2)
        with pytest.raises(tf.errors.InvalidArgumentError, match="TanhGrad"):
            gradient([3, 3])


def test_a_tangent_lasts_as_long_as_a_tape_holds_its_tensor():
    x = tf.constant(2.0)
    with tf.autodiff.ForwardAccumulator(x, tf.constant(1.0)) as accumulator:
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.square(tf.square(x))
        slope = tape.gradient(y, x)
    assert np.array([slope, accumulator.jvp(slope)]).tolist() == [32, 48]


def test_gradients_after_the_table_of_layouts_is_full():
    run_python("""
        import numpy as np, tfbind as tf
        for size in range(33_000):
            tf.constant(np.empty((0, size), np.int8))
        for step in range(40):
            size = 3 + step % 2
            x = tf.Variable(np.ones((1, size), np.float32))
            with tf.GradientTape() as tape:
                y = tf.reduce_sum((x + tf.ones([size, 1])) * x)
            assert tape.gradient(y, [x])[0].numpy().tolist() == [[3 * size] * size]
    """)


def test_a_tape_sees_a_change_by_a_function_that_it_does_not_record():
    v = tf.Variable(1.0)
    bump = tf.function(lambda: v.assign_add(1.0, read_value=False))
    one = tf.constant(1.0)
    with tf.GradientTape():
        before = one * v
        with tf.init_scope():
            bump()
        after = one * v
    assert (float(before), float(after)) == (1, 2)


def test_an_accumulator_drops_the_tangents_that_tapes_have_let_go_of():
    x = tf.constant(2.0)
    with tf.autodiff.ForwardAccumulator(x, tf.constant(1.0)) as accumulator:
        for _ in range(50):
            with tf.GradientTape() as tape:
                tape.watch(x)
                y = tf.square(tf.square(x))
            tape.gradient(y, x)
    assert len(accumulator._tangents) < 10


def test_a_copy_of_an_unused_tape_is_a_tape_of_its_own():
    x, tape = tf.Variable(3.0), tf.GradientTape(persistent=True)
    with copy.deepcopy(tape) as other:
        y = x * x
    assert [float(other.gradient(y, x)) for _ in range(2)] == [6, 6] and not tape.watched_variables()
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(other)
