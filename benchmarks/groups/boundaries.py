"""Large values on their way between Python and the runtime, and functions that are made of several ops."""

from typing import Any

import numpy as np

from benchmarks.turns import Work, both, report

_WORDS = [f"word {i}" for i in range(200_000)]
_RANDOM = np.random.default_rng(0)
_FLOATS, _COUNTS = _RANDOM.random(200_000).tolist(), _RANDOM.integers(0, 5, 200_000)
_MATRIX = _RANDOM.standard_normal((256, 256), np.float32)


def strings_in(tf: Any) -> Work:
    return lambda: tf.constant(_WORDS)


def strings_from_numpy(tf: Any) -> Work:
    array = np.array(_WORDS)
    return lambda: tf.constant(array)


def strings_out(tf: Any) -> Work:
    return tf.constant(_WORDS).numpy


def floats_in(tf: Any) -> Work:
    return lambda: tf.constant(_FLOATS)


def assert_equal(tf: Any) -> Work:
    x, y = tf.ones([1000, 1000]), tf.ones([1000, 1000])
    return lambda: tf.debugging.assert_equal(x, y)


def repeat(tf: Any) -> Work:
    x, counts = tf.constant(_FLOATS), tf.constant(_COUNTS)
    return lambda: tf.repeat(x, counts)


def expm(tf: Any) -> Work:
    traced, x = tf.function(tf.linalg.expm), tf.constant(_MATRIX)
    return lambda: traced(x)


def numpy_function(tf: Any) -> Work:
    dataset = tf.data.Dataset.from_tensors(tf.ones([4])).repeat(500)
    mapped = dataset.map(lambda x: tf.numpy_function(np.negative, [x], tf.float32)).batch(100)
    return lambda: list(mapped)


def run() -> None:
    report("200,000 strings from a list", both(strings_in))
    report("200,000 strings from NumPy", both(strings_from_numpy))
    report("200,000 strings to NumPy", both(strings_out))
    report("200,000 floats from a list", both(floats_in))
    report("assert_equal of 1000×1000", both(assert_equal))
    report("repeat with 200,000 counts", both(repeat))
    report("traced expm of 256×256", both(expm))
    report("500 calls of numpy_function in map", both(numpy_function))
