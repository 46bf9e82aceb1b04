"""Trainer makes the steps that a tape and an optimizer make in TensorFlow."""

import itertools

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_same
from tfbind.train import _trainer


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-2, 2, shape).astype(np.float32)


X, Y = noise(8, 3), noise(8, 2, seed=1)


class Line(tf.Module):
    def __init__(self):
        self.w = tf.Variable(noise(3, 2))

    def __call__(self, x):
        return x @ self.w


def model_of(keras):
    start, penalty = keras.initializers.GlorotUniform(1), keras.regularizers.L2(0.1)
    dense = keras.layers.Dense(2, kernel_initializer=start, kernel_regularizer=penalty)
    return keras.Sequential([keras.layers.Dropout(0.25, seed=1), dense])


def test_steps_equal_a_loop_in_tensorflow():
    ours, theirs, optimizer = model_of(tf.keras), model_of(tensorflow.keras), tensorflow.optimizers.Adam(0.1)
    trainer = tf.train.Trainer(ours, tf.losses.MeanSquaredError(), tf.optimizers.Adam(0.1))
    for _ in range(5):
        with tensorflow.GradientTape() as tape:
            loss = tensorflow.losses.MeanSquaredError()(Y, theirs(X, training=True)) + sum(theirs.losses)
        optimizer.apply(tape.gradient(loss, theirs.trainable_variables), theirs.trainable_variables)
        assert trainer.step(X, Y).loss == pytest.approx(float(loss), rel=1e-4)
    assert_same(ours.get_weights(), theirs.get_weights(), tol=5)


@pytest.mark.parametrize("loss", [tf.losses.HalfSquaredError(), tf.losses.half_squared_error])
def test_a_module_and_times_per_sample(loss, monkeypatch):
    clock = itertools.accumulate([0, 0.008, 0.016, 0.024])
    monkeypatch.setattr(_trainer, "perf_counter", lambda: next(clock))
    model = Line()
    error = X @ model.w.numpy() - Y
    result = tf.train.Trainer(model, loss, tf.optimizers.SGD(0.1)).step(X, Y)
    expected = {"loss": 0.5 * np.sum(error**2) / 8, "forward_ms": 1, "backward_ms": 2, "update_ms": 3}
    assert result._asdict() == pytest.approx(expected, rel=1e-5)
    np.testing.assert_allclose(model.w, noise(3, 2) - 0.1 * X.T @ error / 8, rtol=1e-5)


def test_refusals_change_nothing():
    model = Line()
    trainer = tf.train.Trainer(model, tf.losses.mse, "sgd")
    with pytest.raises(ValueError, match="at least one sample"):
        trainer.step(X[:0], Y[:0])
    with pytest.raises(tf.errors.InvalidArgumentError, match="Incompatible shapes"):
        trainer.step(X, Y[:3])
    with pytest.raises(RuntimeError, match="cannot be traced"):
        tf.function(trainer.step)(X, Y)
    with pytest.raises(TypeError, match="`loss`"):
        tf.train.Trainer(model, tf.losses.Huber, "sgd")
    np.testing.assert_array_equal(model.w, noise(3, 2))
