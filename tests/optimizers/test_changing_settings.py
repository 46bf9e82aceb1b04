"""Settings that are variables take effect at once, also after steps have become one native call."""

import numpy as np
import pytest

import tfbind as tf


@pytest.mark.parametrize("traced", [False, True])
@pytest.mark.parametrize("setting", ["weight_decay", "beta_1", "epsilon", "clipnorm", "clipvalue"])
def test_a_variable_is_like_a_number_that_is_set_again(setting, traced):
    held = tf.Variable(0.5)
    ours, plain = (tf.optimizers.Adam(0.01, **{setting: value}) for value in (held, 0.5))
    v, w = tf.Variable([1.0, 2.0]), tf.Variable([1.0, 2.0])
    step = lambda: ours.apply([v * v], [v])  # noqa: E731
    step = tf.function(step) if traced else step
    for count in range(24):
        if count == 20:
            held.assign(0.125)
            setattr(plain, setting, 0.125)
        step()
        plain.apply([w * w], [w])
    np.testing.assert_allclose(v.numpy(), w.numpy(), rtol=1e-5)


def test_a_replaced_update_runs_at_every_step():
    optimizer, v, seen = tf.optimizers.SGD(), tf.Variable(1.0), []
    optimizer.update_step = lambda gradient, *_: seen.append(float(gradient))
    for count in range(20):
        optimizer.apply([tf.constant(float(count))], [v])
    assert seen == list(range(20))
