"""A Python float reaches float64 as it is, where TensorFlow often rounds it to float32 on the way."""

import math
import warnings

import numpy as np
import pytest

import tfbind as tf

f64, v1 = tf.float64, tf.compat.v1


def wide(value):
    return tf.constant(value, f64)


def stepped(optimizer, sparse=False):
    variable = tf.Variable(wide([0.0]))
    grad = tf.IndexedSlices(wide([-1.0]), tf.constant([0])) if sparse else wide([-1.0])
    optimizer.apply_gradients([(grad, variable)])
    return variable


def averaged():
    variable, average = tf.Variable(wide(1.0)), tf.train.ExponentialMovingAverage(0.7)
    average.apply([variable])
    variable.assign(0.0)
    average.apply([variable])
    return average.average(variable)


# Each gives 0.7.
CASES = {
    "cast": lambda: tf.cast(0.7, f64),
    "cast of a list": lambda: tf.cast([[0.7], (0.7,)], f64),
    "cast beside a tensor": lambda: tf.cast([tf.constant(1.0), 0.7], f64)[1],
    "cast beside an int": lambda: tf.cast([1, 0.7], f64)[1],
    "cast to complex": lambda: tf.math.real(tf.cast(0.7, tf.complex128)),
    "cast beyond float32": lambda: tf.cast(0.7e300, f64) / 1e300,
    "saturate_cast": lambda: tf.saturate_cast(0.7, f64),
    "to_double": lambda: v1.to_double(0.7),
    "range": lambda: tf.range(0.7, wide(1.0)),
    "range with a dtype": lambda: tf.range(0.0, 1.0, 0.7, dtype=f64)[1],
    "linspace": lambda: tf.linspace(wide(0.0), 0.7, 2)[1],
    "stack": lambda: tf.stack([0.7, wide(1.0)])[0],
    "where": lambda: tf.where(True, 0.7, wide(1.0)),
    "pad": lambda: tf.pad(wide([1.0]), [[1, 0]], constant_values=0.7)[0],
    "one_hot": lambda: tf.one_hot(0, 1, 0.7, dtype=f64),
    "clip_by_value": lambda: tf.clip_by_value(wide(1.0), 0.0, 0.7),
    "clip_by_norm": lambda: tf.clip_by_norm(wide([1.0]), 0.7),
    "use_norm": lambda: tf.clip_by_global_norm([wide(0.77)], 1.0, use_norm=1.1)[0][0],
    "confusion_matrix": lambda: tf.math.confusion_matrix([0], [0], weights=[0.7], dtype=f64),
    "leaky_relu": lambda: -tf.nn.leaky_relu(wide(-1.0), 0.7),
    "silu": lambda: -tf.math.log(1 / tf.nn.silu(wide(1.0), 0.7) - 1),
    "gelu": lambda: tf.nn.gelu(wide(0.7)) * 2 / (1 + math.erf(0.7 / math.sqrt(2))),
    "average loss": lambda: tf.nn.compute_average_loss(wide([1.0]), [0.7]),
    "weighted loss": lambda: v1.losses.compute_weighted_loss(wide([1.0]), 0.7),
    "kaiser_window": lambda: tf.signal.kaiser_window(3, 0.7, f64)[0] * np.i0(0.7) * 0.7,
    "brightness": lambda: tf.image.adjust_brightness(wide([[[0.0]]]), 0.7),
    "gamma": lambda: tf.image.adjust_gamma(wide([[[1.0]]]), 2.0, 0.7),
    "uniform": lambda: tf.random.stateless_uniform([1], [1, 2], 0.7, 0.7, f64),
    "initializer": lambda: tf.constant_initializer(0.7)([1], f64),
    "TensorArray": lambda: tf.TensorArray(f64, 1).write(0, 0.7).read(0),
    "py_function": lambda: tf.py_function(lambda: 0.7, [], f64),
    "signature": lambda: tf.function(lambda x: x + 0, [tf.TensorSpec([], f64)])(0.7),
    "natural_exp_decay": lambda: -tf.math.log(v1.train.natural_exp_decay(wide(1.0), 1, 1, 0.7)()),
}
WITH_VARIABLES = {
    "assign": lambda: tf.Variable(wide(0.0)).assign_add(0.7),
    "descent": lambda: stepped(v1.train.GradientDescentOptimizer(0.7)),
    "sparse descent": lambda: stepped(v1.train.GradientDescentOptimizer(0.7), sparse=True),
    "momentum": lambda: stepped(v1.train.MomentumOptimizer(0.7, 0.9)),
    "moving average": averaged,
}


def check(result):
    assert result.dtype is f64
    np.testing.assert_allclose(result.numpy(), 0.7, rtol=1e-14)


@pytest.mark.parametrize("name", [*CASES, *WITH_VARIABLES])
def test_eagerly(name):
    check({**CASES, **WITH_VARIABLES}[name]())


@pytest.mark.parametrize("name", [name for name in CASES if name != "natural_exp_decay"])
def test_traced(name):
    check(tf.function(CASES[name], autograph=False)())


@pytest.mark.parametrize("cast", [tf.cast, tf.saturate_cast])
@pytest.mark.parametrize("dtype", [tf.float32, f64, tf.int32])
@pytest.mark.parametrize(
    "make",
    [lambda: 1 + 2j, lambda: [1 + 2j], lambda: tf.constant(1 + 2j), lambda: [tf.constant(1 + 2j)]],
)
def test_dropping_an_imaginary_part_warns(make, dtype, cast):
    with pytest.warns(RuntimeWarning, match="imaginary part") as caught:
        assert cast(make(), dtype).numpy() == 1
    assert [warning.filename for warning in caught] == [__file__]


def test_the_gradient_of_a_cast_to_complex_does_not_warn():
    x = tf.Variable(2.0)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with tf.GradientTape() as tape:
            y = tf.abs(tf.cast(tf.cast(x, tf.complex64), tf.complex128) * 3j)
        assert float(tape.gradient(y, x)) == 3
