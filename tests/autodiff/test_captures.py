"""Derivatives that are asked for inside a branch, a loop or a function, of what was computed around it."""

import functools
import itertools

import numpy as np
import pytest

import tfbind as tf

v1 = tf.compat.v1


def in_branch(fn):
    return tf.cond(tf.random.uniform([]) < 2, fn, lambda: tf.constant(-1.0))


def in_case(fn):
    return tf.switch_case(tf.constant(1), [lambda: tf.constant(-1.0), fn])


def in_loop(fn):
    return tf.while_loop(lambda at, _: at < 2, lambda at, _: (at + 1, fn()), (0, 0.0))[1]


def in_function(fn):
    return tf.function(fn, autograph=False)()


PLACES = (in_branch, in_case, in_loop, in_function)


def by_function(body):
    return tf.function(body, autograph=False)(tf.constant(3.0))


def by_closure(body):
    x = tf.constant(3.0)
    return in_function(lambda: body(x))


def by_variable(body):
    x = tf.Variable(3.0)
    return in_function(lambda: body(x))


def by_session(body):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, [])
        return session.run(body(x), {x: 3.0})


def by_session_variable(body):
    with tf.Graph().as_default(), v1.Session() as session:
        x = tf.Variable(3.0)
        result = body(x)
        session.run(x.initializer)
        return session.run(result)


RUNS = (by_function, by_closure, by_variable, by_session, by_session_variable)
NESTINGS = [*itertools.product(PLACES, PLACES, RUNS[:1]), *itertools.product(PLACES, PLACES[:1], RUNS[1:])]


def cubed(outer, inner, x, derivative):
    """`derivative` of 2x³, which has one factor from each level."""
    y = 2.0 * x

    def middle():
        z = y * x
        return inner(lambda: derivative(z * x))

    return outer(middle)


@pytest.mark.parametrize("outer, inner, run", NESTINGS)
def test_gradients_follow_captures(outer, inner, run):
    assert run(lambda x: cubed(outer, inner, x, lambda y: tf.gradients(y, x)[0])) == 54


@pytest.mark.parametrize("outer, inner, run", NESTINGS)
def test_a_tape_around_sees_the_ops_inside(outer, inner, run):
    def body(x):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            return cubed(outer, inner, x, lambda y: tape.gradient(y, x) + tape.gradient(y, x))

    assert run(body) == 108


@pytest.mark.parametrize("place", PLACES)
def test_an_accumulator_around_sees_the_ops_inside(place):
    def body(x):
        with tf.autodiff.ForwardAccumulator(x, 1.0) as accumulator:
            y = 2.0 * x
            return place(lambda: accumulator.jvp(y * x))

    assert by_function(body) == 12


@pytest.mark.parametrize("place", PLACES)
def test_a_tape_around_watches_a_variable_that_is_first_read_inside(place):
    weight = tf.Variable(2.0)

    def body(x):
        with tf.GradientTape() as tape:
            return place(lambda: tape.gradient(weight * x, weight))

    assert by_function(body) == 3


@pytest.mark.parametrize("place", PLACES)
def test_a_tape_inside_sees_only_its_own_block(place):
    def body(x):
        y = 2.0 * x

        def inside():
            with tf.GradientTape() as tape:
                tape.watch(x)
                z = y * x
            return tape.gradient(z, x)

        return place(inside)

    assert by_function(body) == 6


@pytest.mark.parametrize("run", [by_function, by_session])
@pytest.mark.parametrize("place", PLACES)
def test_stops_second_derivatives_and_control_flow_outside(place, run):
    def stopped(x):
        y = 2.0 * x
        return place(lambda: tf.gradients(y * x, x, stop_gradients=[y])[0])

    def twice(x):
        y = tf.while_loop(lambda at, _: at < 2, lambda at, y: (at + 1, y * x), (0, x))[1]
        return tf.gradients(place(lambda: tf.gradients([y * x, y], x)[0]), x)[0]

    assert run(stopped) == 6
    assert run(twice) == 12 * 9 + 6 * 3


def test_none_is_no_weight_of_a_tape_and_ones_for_gradients():
    x = tf.Variable(2.0)
    with tf.GradientTape(persistent=True) as tape:
        square, count = x * x, tf.size(x)
    with pytest.raises(ValueError, match="`output_gradients` holds None"):
        tape.gradient([square, square], x, [None, 10.0])
    assert tape.gradient([count, square], x, [None, 10.0]) == 40
    assert in_function(lambda: tf.gradients([x * x, 3 * x], x, [None, 10.0])[0]) == 34


def taped(fn, source):
    with tf.GradientTape() as tape:
        if not source.trainable:
            tape.watch(source)
        y = fn() + source
    return tape.gradient(y, source)


def jacobian(fn, source):
    with tf.GradientTape() as tape:
        tape.watch(source)
        y = fn() + source
    return tape.jacobian(y, source)


def forward(fn, source):
    with tf.autodiff.ForwardAccumulator(source, 1.0) as accumulator:
        y = fn() + source
    return accumulator.jvp(y)


ASKING = {
    "tape inside": lambda fn, source: in_function(lambda: taped(fn, source)),
    "tape around": lambda fn, source: taped(lambda: in_function(fn), source),
    "tape around a loop": lambda fn, source: taped(lambda: in_function(lambda: in_loop(fn)), source),
    "tape around a branch": lambda fn, source: in_function(lambda: taped(lambda: in_branch(fn), source)),
    "recomputed": lambda fn, source: in_function(lambda: taped(tf.recompute_grad(fn), source)),
    "jacobian": lambda fn, source: jacobian(lambda: in_function(fn), source),
    "forward inside": lambda fn, source: in_function(lambda: forward(fn, source)),
    "forward around": lambda fn, source: forward(lambda: in_function(fn), source),
    "gradients": lambda fn, source: in_function(lambda: tf.gradients(in_function(fn) + source, source)[0]),
}


@pytest.mark.parametrize("trainable", [True, False])
@pytest.mark.parametrize("how", ASKING)
def test_a_variable_that_a_py_function_closes_over_is_refused(how, trainable):
    weight, other = tf.Variable(3.0, trainable=trainable, name="weight"), tf.Variable(1.0)

    def scaled(x):
        other.numpy(), other * 2, tf.stop_gradient(other)
        return x * weight

    fn = functools.partial(tf.py_function, scaled, [2.0], tf.float32)
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=r"scaled closes over .*weight"):
        ASKING[how](lambda: tf.reshape(fn(), []), weight)
    assert ASKING[how](lambda: tf.reshape(fn(), []), other) == 1


def test_a_py_function_that_closes_over_a_variable_still_runs_and_differentiates_its_inputs():
    weight, x = tf.Variable(3.0), tf.Variable(2.0)
    fn = tf.function(lambda: tf.py_function(lambda x: x * weight, [x], tf.float32))
    with pytest.raises(ValueError, match="closes over"):
        taped(fn, weight)
    assert fn() == 6
    assert taped(fn, x) == in_function(lambda: taped(fn, x)) == 4


@pytest.mark.parametrize("dense_at", [None, 0, 3, 6])
def test_many_sparse_gradients_are_joined_at_once(dense_at):
    table = tf.Variable(np.ones((4, 2), np.float32))

    def gradient():
        with tf.GradientTape() as tape:
            rows = tf.identity(table)
            parts = [
                rows * 1
                if at == dense_at
                else tf.gather(rows, tf.constant([at % 4], [tf.int32, tf.int64][at % 2]))
                for at in range(7)
            ]
            loss = sum(tf.reduce_sum(part) * 2.0**at for at, part in enumerate(parts))
        return tape.gradient(loss, table)

    expected = np.zeros((4, 2), np.float32)
    for at in range(7):
        expected[... if at == dense_at else at % 4] += 2.0**at
    assert isinstance(gradient(), tf.IndexedSlices) == (dense_at is None)
    np.testing.assert_array_equal(tf.convert_to_tensor(gradient()), expected)
    graph = tf.function(gradient, autograph=False).get_concrete_function().graph
    assert sum(op.type == "ConcatV2" for op in graph.get_operations()) == (0 if dense_at == 6 else 2)
