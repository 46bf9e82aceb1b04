"""Reductions, running totals, segments, rankings, counts and clipping."""

import numpy as np

from tests.harness.record import Const, Lib, Plain, Record, Samples
from tests.records.math_elementwise import at_edges

rand = Samples(__name__)
C, F = np.complex128, np.float32
TIES = np.array([[1.0, 3, 3], [0, 0, 2], [0, 4, 1], [1, 3, 0]])
WILD = np.array([[np.nan, 1], [np.inf, 1], [-np.inf, -np.inf], [1e3, 1e3]])
RECORDS = []


def smooth_if(smooth, name, *args, **kwargs):
    return (Record if smooth else at_edges)(name, *args, grad=1, **kwargs)


def ids(*values):
    return np.array(values, np.int32)


def slices(tf):
    return tf.IndexedSlices(tf.constant([[3.0, -4.0], [1.0, 2.0]]), tf.constant([2, 0]), tf.constant([3, 2]))


def smallest_two(tf, x):
    if tf.__name__ == "tfbind":
        return tf.math.approx_min_k(x, 2)
    found = tf.math.top_k(-x, 2)
    return found._replace(values=-found.values)


def sparse(values):
    return Lib(lambda tf: tf.SparseTensor([[0, 0], [0, 2], [1, 1]], values, [2, 3]))


for kind in "sum mean prod max min euclidean_norm logsumexp variance std".split():
    name = f"math.reduce_{kind}"
    RECORDS += [
        Record(name, rand(2, 3, 2)),
        Record(name, rand(2, 3, 2), axis=0),
        Record(name, rand(2, 3, 2), axis=-1),
        Record(name, rand(2, 3, 2), axis=[2, 0]),
        Record(name, rand(2, 3, 2), axis=1, keepdims=True),
        Record(name, rand(2, 3, 2), axis=np.array([-1, 1], np.int64), grad=1),
        smooth_if(kind != "std", name, rand(2, 3), axis=[]),
        smooth_if(kind != "std", name, rand()),
        at_edges(name, rand(0, 3), axis=0),
        Record(name, rand(0, 3), axis=1, grad=1),
        smooth_if(kind not in ("max", "min"), name, TIES, axis=1),
        at_edges(name, WILD, axis=1),
        Record(name, rand(2, 3), axis=2, raises=True),
    ]
RECORDS += [Record(f"math.reduce_{kind}", rand(2, 3, dtype=C), 1) for kind in "sum mean variance std".split()]
RECORDS += [Record(f"math.reduce_{kind}", rand.ints(2, 3), 1) for kind in "sum mean prod max min".split()]
for name in ("math.reduce_all", "math.reduce_any"):
    RECORDS += [
        Record(name, rand.bools(2, 3)),
        Record(name, rand.bools(4, 2), -1, True),
        Record(name, [True, False]),
        Record(name, [1, 0], raises=True),
    ]

for name in ("math.cumsum", "math.cumprod", "math.cumulative_logsumexp"):
    RECORDS += [
        Record(name, rand(3, 2)),
        Record(name, rand(2, 3), -1, reverse=True),
        smooth_if("log" not in name, name, rand(2, 3), 1, exclusive=True),
        smooth_if("log" not in name, name, rand(3, 2), exclusive=True, reverse=True),
        Record(name, TIES, 1, grad=1),
        Record(name, rand(2), 1, raises=True),
    ]

for kind in "sum mean prod max min".split():
    name, smooth = f"math.segment_{kind}", kind not in ("max", "min")
    RECORDS += [
        Record(name, rand(4, 2), ids(0, 0, 1, 1)),
        smooth_if(smooth, name, TIES, ids(0, 2, 2, 2)),
        Record(name, rand(3), ids(1, 0, 1), raises=True),
    ]
for kind in "sum mean prod max min sqrt_n".split():
    name, smooth = f"math.unsorted_segment_{kind}", kind not in ("max", "min")
    RECORDS += [
        Record(name, rand(4, 2), ids(1, 0, 1, 0), 2),
        Record(name, rand(2, 2, 3), np.array([[1, -1], [0, 1]], np.int64), 2, grad=1),
        smooth_if(smooth, name, TIES, ids(2, 0, 0, 2), np.array(4, np.int32)),
        Record(name, rand(2), ids(0, 2), 2, raises=True),
    ]
for kind in ("Sum", "Mean", "SqrtN"):
    picks = {"indices": ids(3, 0, 3), "segment_ids": ids(0, 0, 1)}
    RECORDS += [
        Record(f"raw_ops.SparseSegment{kind}", data=rand(4, 2), **picks),
        Record(f"raw_ops.SparseSegment{kind}", data=rand(4, 2), sparse_gradient=True, **picks),
        Record(f"raw_ops.SparseSegment{kind}WithNumSegments", data=rand(4, 2), num_segments=3, **picks),
    ]

for name in ("math.argmax", "math.argmin"):
    RECORDS += [
        Record(name, TIES),
        Record(name, rand(2, 3), -1, output_type="int32"),
        Record(name, rand.bools(5)),
        Record(name, rand(0), raises=True),
    ]
for name in ("math.softmax", "math.log_softmax"):
    RECORDS += [
        Record(name, rand(2, 3)),
        Record(name, rand(2, 3, 2), axis=0),
        Record(name, rand(2, 3, 2), axis=-2),
        Record(name, rand(2, 3), axis=1),
        Record(name, rand(2, 3, 2), axis=np.array(1, np.int32)),
        Record(name, rand(2, 3), axis=2, raises=True),
    ]
for name in ("math.is_non_decreasing", "math.is_strictly_increasing"):
    RECORDS += [
        Record(name, x) for x in (ids(1, 2, 2), np.arange(4.0).reshape(2, 2), ids(2, 1), rand(), rand(0))
    ]

RECORDS += [
    Record("math.reduce_sum", [[1, 2], [3, 4]], Plain(np.array([0]))),
    Record("math.reduce_sum", rand(2, 3, 2), range(1, 3)),
    Record("math.reduce_mean", rand(2, 3, dtype=np.float16)),
    Record("math.reduce_variance", rand.ints(3), raises=True),
    Record("math.reduce_euclidean_norm", rand(2, 3, dtype=C), 1, grad=0),
    Record("math.cumsum", rand(3, dtype=C)),
    Record("math.cumprod", rand(3, dtype=C), grad=0),
    Record("math.unsorted_segment_sum", rand(3, dtype=C), ids(1, 0, 1), 2),
    Record("math.unsorted_segment_mean", rand.ints(3), ids(1, 0, 1), 2),
    Record("math.count_nonzero", TIES),
    Record("math.count_nonzero", rand.bools(2, 3), 1, True, "float32"),
    Record("math.count_nonzero", np.array([b"", b"a"], object)),
    Record("math.zero_fraction", TIES),
    Record("math.zero_fraction", rand(0)),
    Record("math.top_k", rand(2, 5), 3),
    Record("math.top_k", TIES, index_type="int64", grad=0),
    Record("math.top_k", rand(2), 3, raises=True),
    Record("math.in_top_k", ids(0, 1, 2, 1), TIES.astype(F), 1),
    Record("math.approx_max_k", rand(2, 5, dtype=F), 2, grad=0, graph="static"),
    # TensorFlow has a kernel for this one under XLA only.
    Record("math.approx_min_k", rand(2, 5, dtype=F), fn=smallest_two, grad=0, graph="static"),
    Record("approx_top_k", rand(2, 5, dtype=F), 2, grad=0, graph="static"),
    Record("math.invert_permutation", ids(2, 0, 1)),
    Record("math.invert_permutation", ids(0, 0), raises=True),
    Record("math.sobol_sample", 3, 4),
    Record("math.sobol_sample", 2, 3, skip=5, dtype="float64"),
    Record("math.l2_normalize", rand(2, 3)),
    Record("math.l2_normalize", rand(2, 3), 1, epsilon=100.0),
    Record("math.l2_normalize", rand(2, 3, dtype=C), dim=0),
    Record("math.l2_normalize", rand(2), axis=0, dim=0, raises=True),
    Record("math.bincount", ids(1, 1, 4)),
    Record("math.bincount", ids()),
    Record("math.bincount", rand.ints(2, 3, dtype=np.int64), minlength=7, dtype="float32"),
    Record("math.bincount", ids(1, 1, 4), maxlength=3, binary_output=True),
    Record("math.bincount", rand.ints(2, 3), rand(2, 3), grad=0),
    Record("math.bincount", rand.ints(2, 3), rand(2, 3), axis=-1, grad=0),
    Record("math.bincount", rand.ints(2, 3), axis=-1),
    Record("math.bincount", sparse([1, 1, 3]), graph=None),
    Record("math.bincount", sparse([1, 1, 3]), sparse([0.5, 1.0, 2.0]), axis=-1, graph=None),
    Record("math.bincount", ids(-1, 2), raises=True),
    Record("math.bincount", ids(1), axis=1, raises=True),
    Record("math.bincount", ids(1), ids(1), binary_output=True, raises=True),
    Record("math.confusion_matrix", ids(1, 2, 4), ids(2, 2, 4)),
    Record("math.confusion_matrix", ids(1, 2)[:, None], ids(2, 2), 4, graph="static"),
    Record("math.confusion_matrix", ids(1, 1, 0), ids(0, 0, 1), weights=rand(3), dtype="float64"),
    Record("math.confusion_matrix", ids(-1), ids(0), raises=True),
    Record("math.confusion_matrix", ids(3), ids(0), 3, raises=True),
    Record("math.confusion_matrix", ids(1), ids(0), weights=rand(2), raises=True),
    Record("clip_by_value", rand(2, 4), -1, 0.5),
    Record("clip_by_value", rand(2, 4), rand(4, high=0), rand(2, 1, low=0)),
    at_edges("clip_by_value", TIES, 1, 3, grad=2),
    at_edges("clip_by_value", WILD, 0, 2, grad=2),
    Record("clip_by_value", rand.ints(5), 1, 3),
    Record("clip_by_value", Lib(slices), 0, 2, graph=None),
    Record("clip_by_value", rand(3), rand(2, 3), 5, raises=True),
    Record("clip_by_norm", rand(2, 3), 1.0),
    Record("clip_by_norm", rand(4, 3), np.array(2.0), axes=[1]),
    Record("clip_by_norm", np.zeros(3), 1.0),
    Record("clip_by_norm", Lib(slices), 1, graph=None),
    Record("clip_by_norm", rand(3), rand(2, 3), raises=True),
    Record("clip_by_global_norm", [rand(2, 3), None, rand(2)], 1.0),
    Record("clip_by_global_norm", (rand(2), rand(3)), 100),
    Record("clip_by_global_norm", [rand(2)], 1.0, use_norm=Const(np.array(4.0))),
    Record("clip_by_global_norm", [np.array([np.inf, 1])], 1.0, grad=0),
    Record("clip_by_global_norm", [np.zeros(2)], 1.0, grad=0),
    Record("clip_by_global_norm", [Lib(slices), rand(2, dtype=F)], 1.0, graph=None),
    Record("clip_by_global_norm", rand(2), 1.0, raises=True),
    Record("math.reduce_prod", rand(2, 3, dtype=C), 1, grad=1),
    Record("math.reduce_prod", TIES),
    at_edges("math.reduce_euclidean_norm", np.zeros(2), grad=2),
    Record("math.cumprod", TIES, 1, exclusive=True, reverse=True, grad=1),
    at_edges("math.cumprod", TIES, 1, grad=2),
    Record("math.argmax", TIES, Const(np.array(1, np.int16))),
    Record("math.argmax", TIES, [1], raises=True),
    Record("math.softmax", TIES, [0], raises=True),
    Record("math.is_non_decreasing", np.array([2, 1], np.uint8)),
    Record("math.is_non_decreasing", np.array([np.inf, np.inf])),
    Record("math.bincount", ids(1), minlength=5, maxlength=2, raises=True),
    Record("math.confusion_matrix", ids(1), ids(0), dtype="bool"),
    Record("clip_by_norm", rand(3), -1),
    Record("clip_by_norm", rand(3), np.inf, grad=0),
    Record("clip_by_global_norm", [rand(3)], np.inf, grad=0),
    Record("clip_by_global_norm", [rand(3)], Const(np.array(1, np.int32))),
]
