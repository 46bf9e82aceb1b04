import functools
import operator

import numpy as np

from tests.harness.record import Lib, Record, Samples

rand = Samples(__name__)
C, F = np.complex128, np.float32
INDICES = np.int64([[0, 0], [0, 2], [2, 1], [2, 2], [2, 3]])


def sparse(indices=INDICES, shape=(3, 4), values=None, dtype=np.float64):
    values = rand(len(indices), dtype=dtype) if values is None else values
    return {"indices": np.int64(indices), "values": values, "dense_shape": np.int64(shape)}


def built(tf, value):
    if isinstance(value, dict):
        return tf.SparseTensor(**value)
    return [built(tf, item) for item in value] if isinstance(value, list) else value


def record(name, *args, fn=None, **options):
    """A Record in which each `sparse(...)` argument arrives as a SparseTensor."""

    def call(tf, *args, **kwargs):
        function = functools.partial(fn, tf) if fn else getattr(tf.sparse, name)
        return function(*built(tf, list(args)), **kwargs)

    return Record(f"sparse.{name}", *args, fn=call, **options)


def extreme(name):
    """TensorFlow has no working gradient for these, so it goes by way of dense tensors."""

    def call(tf, a, b):
        if tf.__name__ == "tfbind":
            return tf.sparse.to_dense(getattr(tf.sparse, name)(a, b))
        return getattr(tf, name)(tf.sparse.to_dense(a), tf.sparse.to_dense(b))

    return call


def add_dense_to_values(tf, x, dense):
    if tf.__name__ == "tfbind":
        return tf.raw_ops.SparseDenseCwiseAdd(
            sp_indices=x.indices, sp_values=x.values, sp_shape=x.dense_shape, dense=dense
        )
    return x.values + tf.gather_nd(dense, x.indices)


def mask(tf, values):
    kept = tf.sparse.mask(tf.IndexedSlices(values, tf.constant([4, 1, 2]), tf.constant([5, 2])), [1, 3])
    return kept.values, kept.indices


def other(**options):
    return sparse([[0, 1], [0, 2], [1, 0]], **options)


def ids():
    return sparse(values=np.int64([3, 0, 1, 1, 4]))


def words():
    return sparse([[0, 0], [1, 0], [1, 1]], (2, 2), np.array([b"a", b"b", b"c"], object))


RECORDS = [
    Record("SparseTensor", INDICES, rand(5), [3, 4]),
    Record("sparse.SparseTensor", [[0]], [1.0, 2.0], [2], raises=True),
    Record("SparseTensor", [[0, 1]], [1.0], [2], raises=True),
    Record("SparseTensor", np.int32([[0]]), [1.0], [2], raises=True),
    *(
        record(
            "SparseTensor", sparse(), rand(*shape, low=1), fn=lambda tf, x, y, f=f: f(x, y), grad=len(shape)
        )
        for f in (operator.mul, operator.truediv)
        for shape in ((3, 4), (3, 1), (4,))
    ),
    record("SparseTensor", sparse(), fn=lambda tf, x: x * 2.0, grad=0),
    record("SparseTensor", rand(3, 4), sparse(), fn=lambda tf, x, y: x * y),
    record("SparseTensor", ids(), fn=lambda tf, x: x / 2),
    record("SparseTensor", sparse(), rand(3, 4), fn=add_dense_to_values),
    record("from_dense", np.where(rand.bools(2, 3, 2), rand(2, 3, 2), 0), grad=0),
    record("from_dense", np.array([b"", b"a"], object)),
    record("to_dense", sparse()),
    record("to_dense", sparse(), rand()),
    record("to_dense", words()),
    record("to_dense", sparse(INDICES[::-1]), validate_indices=False),
    record("to_dense", sparse(INDICES[::-1]), raises=True),
    record("to_dense", sparse([[3, 0]]), raises=True),
    record("to_dense", rand(2), raises=True),
    record("to_indicator", ids(), 6),
    record("eye", 3),
    record("eye", 2, 4, "int32"),
    record("reorder", sparse(INDICES[[2, 0, 4, 1, 3]])),
    record("reshape", sparse(), [2, -1, 3]),
    record("reshape", sparse(), [5, 2], raises=True),
    record("reset_shape", other()),
    record("reset_shape", sparse(np.zeros((0, 2))), grad=0),
    record("reset_shape", sparse(), [4, 4]),
    record("reset_shape", sparse(), [2, 4], raises=True),
    record("transpose", sparse()),
    record("transpose", sparse([[0, 1, 2], [1, 0, 0]], (2, 3, 4)), [1, 2, 0]),
    *(record("expand_dims", sparse(), axis) for axis in (None, 0, -2)),
    record("expand_dims", sparse(), 7, raises=True),
    record("concat", -1, [sparse(), other()]),
    record("concat", 0, [sparse(), other(shape=(2, 3))], expand_nonconcat_dims=True),
    record("concat", 0, [sparse(), other(shape=(2, 3))], raises=True),
    record("slice", sparse(), [0, 1], [3, 2]),
    record("split", sparse(), 3, -1, grad=0),
    record("split", sparse(), 2, raises=True),
    record("retain", sparse(), np.array([True, False, True, True, False]), grad=0),
    record("retain", sparse(), [True], raises=True),
    record("fill_empty_rows", sparse(), rand()),
    record("mask", rand(3, 2), fn=mask, grad=0),
    record("add", sparse(), other()),
    record("add", sparse(), other(), threshold=1.0),
    record("add", sparse(), rand(3, 4)),
    record("add", rand(3, 4), sparse()),
    record("add", rand(2), rand(2), raises=True),
    *(record(name, sparse(), other(), grad=0) for name in ("maximum", "minimum")),
    *(record(name, sparse(), other(), fn=extreme(name), grad=1) for name in ("maximum", "minimum")),
    record("softmax", sparse()),
    record("softmax", sparse([[0, 0, 0], [0, 0, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1]], (2, 2, 2))),
    *(record("reduce_sum", sparse(), axis, keep) for axis, keep in ((None, None), (0, True), ([-1], False))),
    record("reduce_sum", sparse(), 1, output_is_sparse=True, grad=0),
    record("reduce_max", sparse(), 1, grad=0),
    record("reduce_max", sparse(), 0, True, True, grad=0),
    record("sparse_dense_matmul", sparse(), rand(4, 2)),
    record("sparse_dense_matmul", sparse(dtype=C), rand(2, 3, dtype=C), True, True),
    record("sparse_dense_matmul", sparse(dtype=C), rand(4, 2, dtype=C)),
    record("sparse_dense_matmul", rand(2, 3), sparse()),
    record("sparse_dense_matmul", rand(4, 2), sparse(), True, True),
    record("sparse_dense_matmul", sparse(), rand(3, 2), raises=True),
    record(
        "sampled_addmm",
        INDICES,
        rand(5),
        [3, 4],
        rand(3, 2),
        rand(2, 4),
        0.5,
        2.0,
        Lib(lambda tf: tf.float64),
        grad=0,
    ),
    record(
        "sampled_addmm",
        np.int32([[[0, 1]], [[1, 1]]]),
        rand(2, 1, dtype=F),
        [2, 2],
        rand(2, 2, 3, dtype=F),
        rand(2, 3, 2, dtype=F),
        grad=0,
    ),
    record("sampled_addmm", INDICES, rand(5), [3, 5], rand(3, 2), rand(2, 4), raises=True),
    record("map_values", Lib(lambda tf: tf.multiply), sparse(), sparse()),
    record("map_values", Lib(lambda tf: tf.add), sparse(), y=1.0),
    record("map_values", Lib(lambda tf: tf.add), sparse(), sparse(INDICES[::-1]), raises=True),
    record("map_values", Lib(lambda tf: tf.add), 1, 2, raises=True),
    *(
        record(f"segment_{name}", rand(4, 2), [0, 3, 3, 1], [0, 0, 2, 2], count, sparse_gradient=rows, grad=1)
        for name in ("sum", "mean", "sqrt_n")
        for count, rows in ((None, False), (4, True))
    ),
    record("bincount", rand.ints(2, 4)),
    record("bincount", rand.ints(2, 4), axis=-1, minlength=7, binary_output=True),
    record("bincount", rand.ints(2, 4), rand(2, 4), maxlength=3, grad=0),
    record("bincount", ids()),
    record("bincount", ids(), sparse(), -1, grad=0),
    record("bincount", ids(), axis=1, raises=True),
    record("cross", [rand.ints(2, 2), words()]),
    record("cross", [words(), words()], separator="-"),
    record("cross_hashed", [words(), rand.ints(2, 1)]),
    record("cross_hashed", [words(), words()], 100, 7),
]
