"""The ops on CSR matrices. TensorFlow's side is the dense product, as its own rules lack cases and orders."""

import numpy as np

from tests.harness.record import Const, Record, Samples

rand = Samples(__name__)
C = np.complex128


def sparse(*shape, dtype=np.float64):
    places = np.argwhere(rand.rng.random(shape) < 0.6)
    return places, rand(len(places), dtype=dtype), np.int64(shape), len(shape)


def matrix(tf, parts):
    indices, values, shape, rank = parts
    return tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=tf.reshape(indices, [-1, rank]), values=values, dense_shape=tf.reshape(shape, [rank])
    )


def product(tf, a, b, **options):
    if tf.__name__ != "tfbind":
        return tf.matmul(tf.scatter_nd(*a[:3]), tf.scatter_nd(*b[:3]), **options)
    kind = a[1].dtype
    result = tf.raw_ops.SparseMatrixSparseMatMul(a=matrix(tf, a), b=matrix(tf, b), type=kind, **options)
    return tf.scatter_nd(*tf.raw_ops.CSRSparseMatrixToSparseTensor(sparse_matrix=result, type=kind))


def by_dense(tf, a, b, transpose_output=False, conjugate_output=False, **options):
    if tf.__name__ == "tfbind":
        options |= {"transpose_output": transpose_output, "conjugate_output": conjugate_output}
        return tf.raw_ops.SparseMatrixMatMul(a=matrix(tf, a), b=b * 1, **options)
    result = tf.matmul(tf.scatter_nd(*a[:3]), b, **options)
    result = tf.linalg.matrix_transpose(result) if transpose_output else result
    return tf.math.conj(result) if conjugate_output else result


def gram(tf, x, places):
    """The matrix is used twice, so that gradients of this kind are added."""
    if tf.__name__ != "tfbind":
        x = x * tf.scatter_nd(places, tf.ones(len(places), x.dtype), tf.shape(x, tf.int64))
        return tf.matmul(x, x, adjoint_a=True)
    raw, kind = tf.raw_ops, x.dtype
    x = raw.DenseToCSRSparseMatrix(dense_input=x, indices=places)
    turned = raw.SparseMatrixTranspose(input=x, type=kind, conjugate=True)
    return raw.CSRSparseMatrixToDense(
        sparse_input=raw.SparseMatrixSparseMatMul(a=turned, b=x, type=kind), type=kind
    )


SPARSE, DENSE = "raw_ops.SparseMatrixSparseMatMul", "raw_ops.SparseMatrixMatMul"
RECORDS = [
    Record(SPARSE, sparse(3, 4), sparse(4, 2), fn=product),
    Record(SPARSE, sparse(2, 4, 3), sparse(2, 2, 4), fn=product, transpose_a=True, transpose_b=True),
    Record(SPARSE, sparse(1, 3, 4), sparse(2, 4, 2), fn=product, grad=1),
    Record(
        SPARSE,
        sparse(4, 3, dtype=C),
        sparse(2, 4, dtype=C),
        fn=product,
        adjoint_a=True,
        transpose_b=True,
        grad=1,
    ),
    Record(SPARSE, sparse(3, 4, dtype=C), sparse(2, 4, dtype=C), fn=product, adjoint_b=True, grad=1),
    Record(DENSE, sparse(3, 4), rand(4, 2), fn=by_dense),
    Record(DENSE, sparse(2, 4, 3), rand(2, 2, 4), fn=by_dense, transpose_a=True, transpose_b=True, grad=1),
    Record(
        DENSE,
        sparse(4, 3, dtype=C),
        rand(4, 2, dtype=C),
        fn=by_dense,
        adjoint_a=True,
        transpose_output=True,
        grad=1,
    ),
    Record(
        DENSE,
        sparse(3, 4, dtype=C),
        rand(2, 4, dtype=C),
        fn=by_dense,
        adjoint_b=True,
        conjugate_output=True,
        grad=1,
    ),
    Record("raw_ops.SparseMatrixTranspose", rand(3, 2, dtype=C), Const(sparse(3, 2)[0]), fn=gram),
]
