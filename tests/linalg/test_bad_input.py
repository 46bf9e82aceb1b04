"""Inputs on which the bare kernels abort or never return."""

import numpy as np
import pytest

import tfbind as tf


def test_the_logarithm_of_a_singular_matrix_is_nan():
    result = tf.linalg.logm(np.array([np.zeros((2, 2)), [[0, 1], [0, 2]], np.e * np.eye(2)], complex)).numpy()
    assert np.isnan(result[:2]).all()
    np.testing.assert_allclose(result[2], np.eye(2), atol=1e-12)


def test_a_transform_of_length_zero_is_empty():
    assert tf.signal.rfft(np.ones(4), [0]).shape == [0]
    assert tf.signal.rfft2d(np.ones((4, 4)), [2, 0]).shape == [2, 0]


def test_negative_sparse_sizes_are_refused():
    x = tf.SparseTensor([[0, 0]], [1.0], [-1, 2])
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be at least 0"):
        tf.sparse.sparse_dense_matmul(x, tf.ones((2, 2)))
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be at least 0"):
        tf.sparse.cross([x, x])


def test_only_matrices_are_crossed():
    with pytest.raises(tf.errors.InvalidArgumentError, match="must be matrices"):
        tf.sparse.cross([tf.constant(["a"])])
