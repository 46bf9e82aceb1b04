"""Under a seed, different calls and branches draw different numbers, and the rest are TensorFlow's."""

import numpy as np
import pytest
import tensorflow

import tfbind as tf


def draw(size=8):
    return tf.random.uniform([size])


def all_differ(values):
    return len({np.asarray(value)[:4].tobytes() for value in values}) == len(values)


def branched():
    return tf.cond(draw()[0] >= 0, draw, draw)


def looped():
    return tf.while_loop(lambda i, _: i < 1, lambda i, _: (i + 1, draw()), (0, tf.zeros(8)))[1]


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize("inner", [draw, branched, looped])
def test_calls_branches_and_loops_differ_and_repeat_with_the_seed(inner, shortcuts):
    tf.config.set_shortcuts(shortcuts)
    inner, runs = tf.function(inner), []
    outer = tf.function(lambda: [draw(), inner(), inner(), branched(), branched(), looped()])
    for _ in range(2):
        tf.random.set_seed(1)
        runs.append(np.array(outer() + outer()))
    assert all_differ(runs[0]) and (runs[0] == runs[1]).all()


def test_calls_in_a_session_differ():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.random.set_seed(1)
        inner = tf.function(draw)
        assert all_differ(session.run([inner(), inner(), draw()]))


def test_other_shapes_and_tapes_differ():
    tf.random.set_seed(1)
    f, found = tf.function(lambda x: x * draw(x.shape[0])), []
    for size in 8, 9:
        x = tf.ones(size)
        found.append(f(x))
        for persistent in False, True:
            with tf.GradientTape(persistent) as tape:
                tape.watch(x)
                found.append(f(x))
            assert (tape.gradient(found[-1], x) == found[-1]).numpy().all()
    assert all_differ(found)


def shuffled():
    return next(iter(tf.data.Dataset.range(99).shuffle(99).batch(8)))


@pytest.mark.parametrize("fn", [draw, branched, lambda: tf.random.normal([8], seed=3), shuffled])
def test_a_trace_follows_the_seed_as_a_new_one_would(fn):
    old, concrete = tf.function(fn), tf.function(fn).get_concrete_function()
    old(), old(), old()
    found = []
    for seed in 11, 12, 11:
        tf.random.set_seed(seed)
        found.append(old().numpy().tolist())
        tf.random.set_seed(seed)
        assert found[-1] == tf.function(fn)().numpy().tolist()
        assert fn is shuffled or found[-1] == concrete().numpy().tolist()
    assert found[0] == found[2] != found[1]
    assert old.experimental_get_tracing_count() == (3 if fn is shuffled else 1)


def test_a_function_is_unseeded_again_with_the_process():
    tf.random.set_seed(1)
    f, found = tf.function(draw), []
    for _ in range(3):
        found.append(f())
        tf.random.set_seed(None)
    assert all_differ(found)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_numbers_are_tensorflows_where_those_are_right(shortcuts):
    def run(tf):
        tf.random.set_seed(5)
        made, paired = [], tf.function(lambda: tf.random.uniform([2], seed=7))

        @tf.function
        def with_variable():
            made[:] = made or [tf.Variable(1.0)]
            return made[0] * tf.random.normal([2]), tf.random.normal([2]), paired(), paired()

        @tf.function
        def with_own_seed():
            tf.random.set_seed(9)
            return tf.random.uniform([2])

        return np.array([[*with_variable(), with_own_seed()] for _ in range(3)]).tolist()

    tf.config.set_shortcuts(shortcuts)
    try:
        assert run(tf) == run(tensorflow)
    finally:
        tensorflow.random.set_seed(None)
