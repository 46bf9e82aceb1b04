"""Gradients that are wrong in TensorFlow, against finite differences or a formula."""

import math
from statistics import NormalDist

import numpy as np
import pytest

import tfbind as tf
from tests.harness.derivatives import check_finite_differences, evaluate
from tests.harness.record import Record, Samples

rand, C, f32 = Samples(__name__), np.complex128, np.float32


def batch_statistics(tf, x, layout):
    one = tf.ones(3)
    vectors = dict(scale=one, offset=one, mean=one, variance=one)
    results = tf.raw_ops.FusedBatchNormV3(x=x, **vectors, data_format=layout, exponential_avg_factor=0.7)
    return [result * 10.0 for result in results[1:3]]


def soft_labels(tf, z, x):
    return tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(z), x)


RECORDS = [
    *(
        Record(f"math.{name}", rand(2, 3, dtype=C), rand(3, dtype=C))
        for name in "multiply_no_nan squared_difference xdivy xlogy xlog1py".split()
    ),
    Record("math.pow", rand(2, dtype=C), np.array([2j, 3])),
    Record("math.reduce_euclidean_norm", rand(2, 3, dtype=C), 1),
    Record("math.cumprod", rand(4, dtype=C)),
    Record("math.cumprod", np.array([1 + 2j, 0, 2 - 1j]), grad=1),
    Record("math.xdivy", np.array([0.0, 1.0]), np.array([2.0, 3.0]), grad=1),
    Record("nn.moments", rand(2, 3, 4), [0, -1]),
    Record("nn.moments", rand(2, 3), 1, keepdims=True),
    Record("nn.softmax_cross_entropy_with_logits", rand(3, 4), rand(3, 4), fn=soft_labels),
    Record("raw_ops.FusedBatchNormV3", rand(2, 1, 2, 3, dtype=f32), "NHWC", fn=batch_statistics),
    Record("raw_ops.FusedBatchNormV3", rand(2, 3, 1, 2, dtype=f32), "NCHW", fn=batch_statistics, grad=1),
]


@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.names[0])
def test_finite_differences(record):
    levels = evaluate(tf, record, [tf.constant(array) for array in record.inputs], record.grad)
    assert len(levels) == record.grad + 1 and all(grad is not None for grad in levels[-1])
    check_finite_differences(tf, record, levels)


def derivative(function):
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = function(x)
        return tape.gradient(y, x, unconnected_gradients="zero")

    return slope


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function], ids=["eager", "traced"])
@pytest.mark.parametrize("dtype", [tf.float16, tf.float32, tf.float64, tf.complex64])
def test_every_derivative_of_a_whole_power_at_zero(dtype, wrap):
    def powers(x):
        return x ** tf.cast(tf.range(4), dtype)

    function = powers
    for order in range(1, 5):
        function = derivative(function)
        expected = [math.factorial(order) * (power == order) for power in range(4)]
        assert wrap(function)(tf.zeros(4, dtype)).numpy().tolist() == expected


def test_a_polynomial_at_zero_in_forward_mode():
    x = tf.constant(0.0)
    with tf.autodiff.ForwardAccumulator(x, tf.constant(1.0)) as accumulator:
        y = 5 * x**0 + 3 * x**1 + x**2
    assert float(accumulator.jvp(y)) == 3


def test_a_root_keeps_its_infinite_slope_at_zero():
    assert float(derivative(lambda x: x**0.5)(tf.constant(0.0))) == math.inf


@pytest.mark.parametrize("high", [1.5, math.inf])
def test_a_truncated_normal_sample_keeps_its_quantile(high):
    given = np.array([0.3, 1.2, -0.5, high])
    parameters = [tf.Variable(value) for value in given]
    with tf.GradientTape() as tape:
        sample = tf.random.stateless_parameterized_truncated_normal([1], [1, 2], *parameters)

    def value_at(quantile, mean, stddev, low, high):
        normal = NormalDist(mean, stddev)
        return normal.inv_cdf(normal.cdf(low) + quantile * (normal.cdf(high) - normal.cdf(low)))

    at_sample, at_low, at_high = map(NormalDist(*given[:2]).cdf, (sample.numpy()[0], *given[2:]))
    quantile = (at_sample - at_low) / (at_high - at_low)
    slopes = [
        (value_at(quantile, *given + step) - value_at(quantile, *given - step)) / 2e-6
        for step in np.eye(4) * 1e-6
    ]
    np.testing.assert_allclose(tape.gradient(sample, parameters), slopes, atol=1e-6)
