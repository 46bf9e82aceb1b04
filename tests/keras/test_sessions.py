"""Keras's optimizers, layers and metrics in graphs for sessions."""

import numpy as np
import pytest

import tfbind as tf

v1, layers = tf.compat.v1, tf.keras.layers


def stepper(home, name, sparse, **options):
    variable = tf.Variable([[1.0, -2.0], [0.5, 0.25], [3.0, 1.0]])
    optimizer = getattr(home, name)(0.1, **options)
    gradient = variable * 0.3
    if sparse:
        gradient = tf.IndexedSlices(gradient, tf.constant([0, 2, 0]), tf.constant([3, 2]))
    return variable, optimizer, gradient


@pytest.mark.parametrize(
    ("name", "sparse", "options"),
    [
        ("SGD", False, {"momentum": 0.9, "l1_decay": 0.1, "l2_decay": 0.2}),
        ("AdamW", False, {"gradient_accumulation_steps": 2}),
        ("Nadam", True, {"clipnorm": 0.5, "use_ema": True, "ema_overwrite_frequency": 2}),
    ],
)
@pytest.mark.parametrize("home", [tf.optimizers, tf.keras.optimizers], ids=["ours", "Keras"])
def test_fetching_the_result_of_apply_gradients_makes_a_step(home, name, sparse, options):
    expected, optimizer, _ = stepper(home, name, sparse, **options)
    for _ in range(4):
        gradient = expected * 0.3
        if sparse:
            gradient = tf.IndexedSlices(gradient, tf.constant([0, 2, 0]), tf.constant([3, 2]))
        optimizer.apply_gradients([(gradient, expected)])
    expected = expected.numpy()
    with tf.Graph().as_default(), v1.Session() as session:
        variable, optimizer, gradient = stepper(home, name, sparse, **options)
        if home is tf.keras.optimizers and name != "SGD":
            with pytest.raises(ValueError, match="works only with `tf.optimizers`"):
                optimizer.apply_gradients([(gradient, variable)])
            return
        step = optimizer.apply_gradients([(gradient, variable)])
        session.run(v1.global_variables_initializer())
        assert [session.run(step) for _ in range(4)] == [1, 2, 3, 4]
        np.testing.assert_allclose(session.run(variable), expected, rtol=1e-5)


def test_layers_and_metrics_move_their_state_on():
    with tf.Graph().as_default(), v1.Session() as session:
        norm = layers.BatchNormalization(momentum=0.5, beta_initializer="ones")
        model = tf.keras.Sequential([norm, layers.Dropout(0.5, seed=1)])
        y = model(tf.ones((16, 4)), training=True)
        fed = v1.placeholder(tf.float32, [])
        mean = tf.metrics.Mean()(fed)
        session.run(v1.global_variables_initializer())
        assert (session.run(y) != session.run(y)).any()
        assert session.run(norm.moving_mean).tolist() == [0.75] * 4
        assert [session.run(mean, {fed: value}) for value in (1, 3)] == [1, 2]


def test_a_gradient_whose_shape_is_wrong_only_at_run_time_changes_nothing():
    first, second, optimizer = tf.Variable([1.0, 2.0]), tf.Variable([1.0, 2.0]), tf.optimizers.SGD(0.1)

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def step(gradient):
        optimizer.apply_gradients([(tf.ones(2), first), (gradient, second)])

    with pytest.raises(tf.errors.InvalidArgumentError):
        step(tf.ones(3))
    assert (first.numpy().tolist(), int(optimizer.iterations)) == ([1, 2], 0)
