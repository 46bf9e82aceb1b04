"""Gradients of products of CSR matrices by the routes that records do not take."""

import numpy as np

import tfbind as tf

raw = tf.raw_ops
PLACES, SHAPE = np.int64([[0, 0], [0, 2], [1, 1], [2, 0]]), np.int64([3, 3])


def squared(values):
    matrix = raw.SparseTensorToCSRSparseMatrix(indices=PLACES, values=values, dense_shape=SHAPE)
    product = raw.SparseMatrixSparseMatMul(a=matrix, b=matrix, type=values.dtype)
    return raw.CSRSparseMatrixToSparseTensor(sparse_matrix=product, type=values.dtype).values


def gradient(f, values):
    with tf.GradientTape() as tape:
        tape.watch(values)
        total = tf.reduce_sum(f(values) ** 2)
    return tape.gradient(total, values)


def test_repeated_passes_and_calls_of_functions():
    traced = tf.function(squared)
    for step in range(40):
        values = tf.constant([1.0, -2.0, 3.0, 0.5]) + step / 8
        expected = gradient(
            lambda x: tf.scatter_nd(PLACES, x, SHAPE) @ tf.scatter_nd(PLACES, x, SHAPE), values
        )
        for f in (squared, traced):
            np.testing.assert_allclose(gradient(f, values), expected, 1e-5)
