import gc

import numpy as np
import pytest

import tfbind as tf


def eager_work():
    x, variable = tf.constant(np.ones((2, 3), "f")), tf.Variable(tf.ones([3]))
    with tf.GradientTape(persistent=True) as tape:
        loss = tf.reduce_sum(tf.concat([x * variable, x[::-1] + 2.0], 0))
    tf.optimizers.Adam().apply_gradients([(tape.gradient(loss, variable), variable)])
    variable[0].assign(1.0)
    np.asarray(x), (tf.constant(["a" * 100]) + "b").numpy()
    try:
        x @ x
    except tf.errors.InvalidArgumentError:
        return
    pytest.fail("no error")


def test_handle_counts_return_to_their_start_by_reference_counting_alone():
    for _ in range(3):  # the caches of plans and constants fill, and may be emptied once on the way
        eager_work()
    gc.collect()
    gc.disable()
    try:
        start = tf.c_api.live_handles()
        for _ in range(50):
            eager_work()
        assert tf.c_api.live_handles() == start
        kept = tf.constant(1.0)
        assert tf.c_api.live_handles() != start and kept
    finally:
        gc.enable()
