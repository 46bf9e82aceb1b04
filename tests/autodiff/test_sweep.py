"""A tape frees the work whose results are gone, and keeps all that a gradient can still need."""

import os
from pathlib import Path

import numpy as np
import pytest

import tfbind as tf
from tfbind.autodiff import _log

SIZE = 1 << 18  # a float32 tensor of 1 MB


def live():
    return tf.c_api.live_handles()["TFE_TensorHandle"]


@tf.custom_gradient
def cube(x):
    return x * x * x, lambda grad: grad * 3 * x * x


def through_a_list(x):
    return tf.TensorArray(tf.float32, 1).write(0, x * x).read(0)


def through_a_loop(x):
    return tf.while_loop(lambda at, _: at < 2, lambda at, y: (at + 1, tf.tanh(y)), (0, x))[1]


WORK = {
    "ops": lambda x: tf.tanh(tf.exp(x) * x),
    "function": tf.function(lambda x: tf.tanh(tf.exp(x) * x), autograph=False),
    "traced loop": tf.function(through_a_loop, autograph=False),
    "custom gradient": cube,
    "recomputed": tf.recompute_grad(lambda x: tf.tanh(x) * x),
    "list": through_a_list,
    "several outputs": lambda x: tf.concat(tf.split(x * x, 2), 0),
    "no rule": lambda x: tf.raw_ops.TruncateMod(x=x, y=tf.stop_gradient(x) + 1.0),
}


def discard(work, source, count=50):
    """The most handles that were live in the first half of the rounds, and in the second."""
    counts = []
    for _ in range(count):
        work(work(tf.fill([SIZE], 0.25) * source))
        counts.append(live())
    return max(counts[: count // 2]), max(counts[count // 2 :])


@pytest.mark.parametrize("name", WORK)
def test_discarded_work_is_freed(name):
    weight = tf.Variable(0.5)
    with tf.GradientTape() as tape:
        loss = tf.exp(weight) * weight
        early, late = discard(WORK[name], weight)
        loss *= 2.0
    assert late <= early + 10
    assert float(tape.gradient(loss, weight)) == pytest.approx(3 * np.exp(0.5))


def test_the_memory_goes_back_to_the_system():
    def megabytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20

    weight, before = tf.Variable(tf.ones([1000, 2])), megabytes()
    with tf.GradientTape():
        actions = [(tf.fill([1000, 1000], float(at)) @ weight).numpy().argmax(1) for at in range(100)]
        assert megabytes() - before < len(actions) * 4 / 2


def test_a_repeated_step_with_nothing_to_free_is_swept_once(monkeypatch):
    sweeps, x = [], tf.Variable(tf.ones(SIZE + 1))
    monkeypatch.setattr(_log, "sweep", sweeps.append)
    for _ in range(3):
        with tf.GradientTape():
            y = x
            for _ in range(40):
                y = tf.tanh(y)
    assert len(sweeps) == 1


def test_a_function_with_large_intermediates_alone():
    weight = tf.Variable(0.5)
    work = tf.function(lambda x: tf.reduce_sum(tf.tanh(tf.fill([SIZE], x) * weight)), autograph=False)
    work(tf.constant(0.0))
    before = live()
    with tf.GradientTape():
        for step in range(200):
            work(tf.constant(float(step)))
        assert live() - before < 150


def test_nested_tapes_free_together_and_keep_second_derivatives():
    weight = tf.Variable(0.5)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            loss = tf.exp(tf.exp(weight))
            early, late = discard(WORK["ops"], weight)
        slope = inner.gradient(loss, weight)
    assert late <= early + 10
    e = np.exp(0.5)
    assert float(outer.gradient(slope, weight)) == pytest.approx(np.exp(e) * e * (1 + e))


def test_nested_tapes_still_watch_a_tensor_that_only_discarded_work_has_used():
    x = tf.constant(3.0)
    with tf.GradientTape() as outer, tf.GradientTape() as inner:
        outer.watch(x), inner.watch(x)
        x * x
        discard(WORK["ops"], tf.Variable(1.0), 12)
        y = x * x
    assert [float(tape.gradient(y, x)) for tape in (inner, outer)] == [6, 6]


def test_an_outer_tape_keeps_what_only_an_ended_inner_one_holds():
    x = tf.Variable(0.5)
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            hidden = tf.exp(x)
            with outer.stop_recording():
                loss = hidden * hidden
        del hidden
        discard(WORK["ops"], x, 30)
        slope = inner.gradient(loss, x)
    assert float(outer.gradient(slope, x)) == pytest.approx(4 * np.e)


@pytest.mark.parametrize("name", [name for name in WORK if name != "no rule"])
@pytest.mark.parametrize("persistent", [False, True])
def test_live_work_among_discarded_work_has_the_same_gradient(name, persistent):
    def gradients(rounds):
        x, weight = tf.constant([0.9, 0.8]), tf.Variable(1.1)
        with tf.GradientTape(persistent) as tape:
            tape.watch(x)
            middle = y = x * weight
            for _ in range(3):
                y = WORK[name](y) * weight
                if rounds:
                    discard(WORK["ops"], y[0], rounds)
                if persistent:
                    with tape.stop_recording():
                        tape.gradient(y, x)
        return [grad.numpy().tolist() for grad in tape.gradient(y, [x, weight, middle])]

    assert gradients(12) == gradients(0)


def test_a_tape_that_is_left_recording_small_ops_stays_bounded():
    before = live()
    with tf.GradientTape() as tape:
        for _ in range(6_000):
            x = tf.ones([4_000])
            tape.watch(x)
            tf.tanh(x * x)
        assert live() - before < 3_000 and len(tape._log.watched) < 1_500
