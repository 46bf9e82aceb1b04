"""The tape itself, against TensorFlow's."""

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same, error_name
from tfbind._native.library import lib
from tfbind.autodiff._registry import RULES, load_rules


def recorded(tf, **options):
    x = tf.Variable([1.0, 2.0])
    with tf.GradientTape(**options) as tape:
        y = x * x * 3
    return tape, x, y


def persistent(tf):
    x = tf.constant(3.0)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y = x * x
        z = y * y
        inside = tape.gradient(z, x)
    return tape.gradient(z, [x, y]), tape.gradient(y, x), tape.gradient(inside, x), tape.gradient(y, z)


def watching(tf, automatic):
    a, b, c = tf.Variable(1.0, name="a"), tf.Variable(2.0, name="b"), tf.Variable(3.0, False, name="c")
    unwatched = tf.constant(4.0)
    with tf.GradientTape(watch_accessed_variables=automatic) as tape:
        tape.watch(b)
        y = c * b * a * unwatched
    return [v.name for v in tape.watched_variables()], tape.gradient(y, [a, b, c, unwatched])


def watching_late(tf):
    x = tf.constant(2.0)
    with tf.GradientTape() as tape:
        y = x * x
        tape.watch([x, y])
        z = y * x
    return tape.gradient(z, [x, y])


def stop_recording(tf):
    x = tf.Variable(3.0)
    with tf.GradientTape() as outer, tf.GradientTape() as tape:
        y = x * x
        with tape.stop_recording():
            z = y * y
        total = y + z
    return tape.gradient(total, x), outer.gradient(total, x)


def reset(tf):
    x = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = x * x
        tape.reset()
        z = y * x
    return tape.gradient(z, x)


def reentered(tf):
    tape, x, y = recorded(tf)
    with tape:
        z = y * x
    return tape.gradient(z, x)


def nests(tf):
    a, b = tf.Variable(1.0), tf.Variable([2.0, 3.0])
    with tf.GradientTape() as tape:
        targets = {"p": a * b, "q": [b * b, a * 1]}
    return tape.gradient(targets, {"b": (b, [a]), "a": a})


def output_gradients(tf):
    tape, x, y = recorded(tf, persistent=True)
    with tape:
        z = x + 1
    weights = tf.constant([2.0, -1.0])
    return tape.gradient(y, x, weights), tape.gradient([y, z], x, [weights, weights * 3])


def unconnected(tf, mode):
    tape, x, y = recorded(tf)
    return tape.gradient(y, [x, tf.Variable([[1.0]], dtype=tf.float64), tf.constant([1.0])], None, mode)


def trivial(tf):
    tape, x, y = recorded(tf, persistent=True)
    return tape.gradient(y, y), tape.gradient(x, x), tape.gradient(y, [])


def integers(tf):
    x, n = tf.Variable(2.0), tf.constant(3)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(n)
        y, m = tf.cast(tf.cast(x, tf.int32), tf.float32), n * n
    return tape.gradient(y, x), tape.gradient(m, n)


def third_order(tf):
    x = tf.Variable(0.5)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as middle:
            with tf.GradientTape() as inner:
                y = tf.sin(x) * x
            first = inner.gradient(y, x)
        second = middle.gradient(first, x)
    return first, second, outer.gradient(second, x)


def assigned_meanwhile(tf):
    tape, x, y = recorded(tf)
    x.assign([10.0, 20.0])
    return tape.gradient(y, x)


def sparse_and_dense(tf):
    x = tf.Variable(np.ones((3, 2), "float32"))
    with tf.GradientTape(persistent=True) as tape:
        rows = tf.gather(x, [2, 2]) + tf.gather(x, [0, 1])
        both = rows + x[:2]
    return tape.gradient(rows, x), tf.convert_to_tensor(tape.gradient(both, x))


CASES = {
    **{f.__name__: f for f in (persistent, watching_late, stop_recording, reset, reentered, nests, trivial)},
    **{
        f.__name__: f for f in (output_gradients, integers, third_order, assigned_meanwhile, sparse_and_dense)
    },
    "watching all": lambda tf: watching(tf, True),
    "watching some": lambda tf: watching(tf, False),
    "unconnected none": lambda tf: unconnected(tf, "none"),
    "unconnected zero": lambda tf: unconnected(tf, tf.UnconnectedGradients.ZERO),
}


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert_same(CASES[name](tfbind), CASES[name](tensorflow))


def entered_twice(tf, *_):
    with tf.GradientTape() as tape, tape:
        pass


def without_a_rule(tf, tape, x, y):
    with tape:
        z = tf.raw_ops.Bucketize(input=x, boundaries=[0.0]), tf.raw_ops.Unique(x=x).y
    tape.gradient(z[1], x)


MISTAKES = {
    "twice": lambda tf, tape, x, y: (tape.gradient(y, x), tape.gradient(y, x)),
    "after a Jacobian": lambda tf, tape, x, y: (tape.jacobian(y, x), tape.gradient(y, x)),
    "never entered": lambda tf, tape, x, y: tf.GradientTape().gradient(y, x),
    "entered twice": entered_twice,
    "watch a number": lambda tf, tape, x, y: tape.watch(1.0),
    "watch an array": lambda tf, tape, x, y: tape.watch(np.ones(2)),
    "no target": lambda tf, tape, x, y: tape.gradient(None, x),
    "unknown mode": lambda tf, tape, x, y: tape.gradient(y, x, unconnected_gradients="zeros"),
    "stop outside": lambda tf, tape, x, y: tape.stop_recording().__enter__(),
    "reset outside": lambda tf, tape, x, y: tape.reset(),
    "without a rule": without_a_rule,
    "a second rule": lambda tf, *_: tf.RegisterGradient("Mul")(lambda op, grad: grad),
    "a rule for no name": lambda tf, *_: tf.RegisterGradient(1),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    expected = error_name(MISTAKES[name], tensorflow, *recorded(tensorflow))
    assert error_name(MISTAKES[name], tfbind, *recorded(tfbind)) == expected is not None


def test_register_gradient():
    load_rules()
    x = tfbind.Variable([3.0, 5.0])
    try:

        @tfbind.RegisterGradient("Unique")
        def _(op, values, positions):
            return values * op.inputs[0] + op.outputs[0] + op.get_attr("out_idx").size

        with tfbind.GradientTape() as tape:
            y = tfbind.raw_ops.Unique(x=x).y
        assert tape.gradient(y, x).numpy().tolist() == [10, 14]
        assert "Unique" in tfbind.autodiff.registered_gradients()
    finally:
        del RULES["Unique"]


def test_a_long_chain_is_differentiated_and_freed():
    x = tfbind.constant(1.0)
    before = sum(tfbind.c_api.live_handles().values())
    with tfbind.GradientTape() as tape:
        tape.watch(x)
        y = x
        for _ in range(50_000):
            y = y * x + 0.0
    assert float(tape.gradient(y, x)) == 50_001
    del y
    assert sum(tfbind.c_api.live_handles().values()) < before + 10


def test_a_tape_keeps_only_what_its_rules_need():
    x = tfbind.Variable([1.0, 2.0])
    with tfbind.GradientTape() as tape:
        summand = x + 1
        factor = summand + 1
        y = factor * factor
    summand, factor = summand._key, factor._key
    assert not lib.tfb_handle(summand) and lib.tfb_handle(factor)
    assert tape.gradient(y, x).numpy().tolist() == [6, 8]
    assert not lib.tfb_handle(factor)


def test_no_gradient():
    x = tfbind.Variable([3.0, 5.0])
    tfbind.no_gradient("Unique")
    try:
        with tfbind.GradientTape() as tape:
            y = tfbind.raw_ops.Unique(x=x).y
        assert tape.gradient(y, x) is None
    finally:
        del RULES["Unique"]
