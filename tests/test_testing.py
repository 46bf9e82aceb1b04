"""tfbind.testing passes what is right, and fails what is wrong."""

import numpy as np
import pytest

import tfbind
from tfbind.testing import assert_matches_tensorflow, check_gradients

X = np.array([[0.5, -1.5], [2.0, 0.25]])


def test_equal_results_pass():
    def everything(tf, x):
        v = tf.Variable(x)
        with tf.GradientTape() as tape:
            y = tf.gather(v, [1, 1]) * np.nan
        sparse = tf.SparseTensor([[0]], [1], [2])
        return {"v": v, "rest": (tape.gradient(y, v), y.shape, y.dtype, tf.constant("a"), None, 1.5, sparse)}

    assert_matches_tensorflow(everything, X)


@pytest.mark.parametrize(
    "ours, theirs, message",
    [
        ({"a": [X]}, {"a": [X + [[0, 0], [1e-6, 0]]]}, r"result\['a'\]\[0\] at \[1, 0\] is 2.0 in tfbind"),
        (X, X.astype("float32"), "dtype of result"),
        (X, X[:1], "shape of result"),
        ([X], [X, X], "length of result"),
        ({"a": 1}, {"b": 1}, "keys of result"),
        (None, X, "None in tfbind"),
        (1, 2, "1 in tfbind, but 2"),
        (np.array([b"a"], object), np.array([b"b"], object), r"at \[0\]"),
        (np.float32("nan"), np.float32(1), "nan in tfbind"),
    ],
)
def test_the_first_difference_is_named(ours, theirs, message):
    with pytest.raises(AssertionError, match=message):
        assert_matches_tensorflow(lambda tf: ours if tf is tfbind else theirs)


def test_tolerances():
    fn = lambda tf: tf.constant(1.0 if tf is tfbind else 1.000001)
    assert_matches_tensorflow(fn)
    with pytest.raises(AssertionError):
        assert_matches_tensorflow(fn, rtol=0, atol=0)


def test_errors():
    with pytest.raises(tfbind.errors.InvalidArgumentError):
        assert_matches_tensorflow(lambda tf: tf.constant([1, 2]) + tf.constant([1, 2, 3]))
    with pytest.raises(AssertionError, match="TensorFlow raises nothing"):
        assert_matches_tensorflow(lambda tf: 1 / (tf is not tfbind))
    with pytest.raises(AssertionError, match="tfbind raises nothing"):
        assert_matches_tensorflow(lambda tf: 1 / (tf is tfbind))
    with pytest.raises(AssertionError, match="KeyError.*ZeroDivisionError"):
        assert_matches_tensorflow(lambda tf: {}[0] if tf is tfbind else 1 / 0)


@pytest.mark.parametrize("x", [X, X.astype("float32"), X + 1j * X.T, 0.5])
def test_right_gradients_pass(x):
    check_gradients(lambda x, more, n: [tfbind.sin(x) * more["y"], x**n], x, {"y": x}, 2, order=2)


@pytest.mark.parametrize("scale", [1, 1e-4, 1e4])
@pytest.mark.parametrize(
    "wrong", [lambda g: g * 1.01, lambda g: tfbind.transpose(g), lambda g: None, lambda g: g[0]]
)
def test_wrong_gradients_fail(wrong, scale):
    identity = tfbind.custom_gradient(lambda x: (x, wrong))
    with pytest.raises(AssertionError, match="rgument 1"):
        check_gradients(lambda x, y: x * scale + identity(y * 1) * scale, X, X)


def test_a_wrong_second_order_fails():
    square = tfbind.custom_gradient(lambda x: (x * x, lambda g: 2 * g * tfbind.stop_gradient(x)))
    check_gradients(square, X)
    with pytest.raises(AssertionError, match="order 2"):
        check_gradients(square, X, order=2)


def test_a_check_of_nothing_is_refused():
    with pytest.raises(ValueError, match="nothing to check"):
        check_gradients(lambda x: x, np.arange(3))
    with pytest.raises(ValueError, match="nothing to check"):
        check_gradients(lambda x: x > 0, X)
