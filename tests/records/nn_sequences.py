"""Embeddings, sampled losses and CTC."""

import numpy as np

from tests.harness.record import Const, Lib, Record, Samples

rand = Samples(__name__)
f32 = np.float32
INDICES = [[0, 0], [0, 2], [1, 1], [3, 0], [3, 1]]


def sparse(values, indices=INDICES, shape=(4, 3)):
    return Lib(lambda tf: tf.SparseTensor(indices, values, shape))


def weighted(name):
    def call(tf, table, ids, weights, **options):
        return getattr(tf.nn, name)(table, ids, ids.with_values(weights), **options) * 1.0

    return call


def dense_gradient(name):
    """The table passes through an op first, so that its gradient is dense whichever way it is looked up."""
    return lambda tf, table, *args, **options: getattr(tf.nn, name)(table * 1.0, *args, **options)


IDS, RAGGED_IDS = sparse(np.int64([1, 4, 1, 0, 2])), sparse(np.int64([1, -1, -1, 0, 2]))
EMBEDDING = [
    Record("nn.embedding_lookup", rand(5, 3), rand.ints(2, 4)),
    Record("nn.embedding_lookup", rand(5, 2, 2), rand.ints(3), max_norm=1.5),
    Record("nn.embedding_lookup", rand(5), 2, max_norm=0.1),
    Record("nn.embedding_lookup", [rand(3, 2), rand(2, 2), rand(2, 2)], np.int64([[6, 0, 3], [2, 5, 4]])),
    Record("nn.embedding_lookup", [rand(2, 2), rand(2, 2)], rand.ints(3, high=4), max_norm=1.0),
    Record("nn.embedding_lookup", rand(5, 3), [5], raises=True),
    Record("nn.embedding_lookup", [], [0], raises=True),
    *(
        record
        for combiner in ("sum", "mean", "sqrtn")
        for name, ids in [("embedding_lookup_sparse", IDS), ("safe_embedding_lookup_sparse", RAGGED_IDS)]
        for record in (
            Record(f"nn.{name}", rand(5, 2), ids, None, combiner=combiner, fn=dense_gradient(name), grad=1),
            Record(
                f"nn.{name}",
                rand(5, 2),
                ids,
                np.array([1, 2, 0.5, -1, 3]),
                combiner=combiner,
                max_norm=1.0,
                fn=weighted(name),
                grad=1,
            ),
        )
    ),
    Record("nn.embedding_lookup_sparse", rand(5, 2), IDS, None, "max", raises=True),
    Record(
        "nn.safe_embedding_lookup_sparse",
        rand(5, 2),
        sparse(np.int64([1, 3, 2]), [[0, 0, 0], [0, 0, 1], [1, 1, 0]], (2, 2, 2)),
        default_id=4,
        grad=1,
    ),
]

SAMPLE = (
    Const(np.int64([1, 5, 2])),
    Const(rand(3, 2, low=0.1, high=1, dtype=f32)),
    Const(rand(3, low=0.1, high=1, dtype=f32)),
)
LABELS = np.int64([[1, 0], [2, 5], [3, 4]])


def layer():
    return rand(6, 2, dtype=f32), rand(6, dtype=f32)


SAMPLED = [
    *(
        record
        for name in ("nn.sampled_softmax_loss", "nn.nce_loss")
        for record in (
            Record(name, *layer(), LABELS[:, :1], rand(3, 2, dtype=f32), 3, 6, seed=4, grad=1),
            *(
                Record(name, *layer(), LABELS, rand(3, 2, dtype=f32), 3, 6, 2, SAMPLE, remove, grad=1)
                for remove in (False, True)
            ),
        )
    ),
    Record("nn.compute_accidental_hits", LABELS, np.int64([1, 5, 2]), 2),
]

TEXT, FRAMES = np.int32([[1, 1, 2], [3, 2, 0]]), np.int32([6, 4])
SPARSE_TEXT = sparse(np.int32([0, 0, 2, 2, 0]), [[0, 0], [0, 1], [0, 2], [1, 0], [1, 1]], (2, 3))
CTC = [
    Record("nn.ctc_loss", TEXT, rand(6, 2, 4, dtype=f32), np.int32([3, 2]), FRAMES, grad=1, tol=3),
    Record("nn.ctc_loss", TEXT, rand(6, 2, 4, dtype=f32), np.int32([0, 2]), FRAMES, grad=1, tol=3),
    Record(
        "nn.ctc_loss",
        TEXT,
        rand(2, 6, 5, dtype=f32),
        np.int64([3, 3]),
        FRAMES,
        False,
        blank_index=-1,
        grad=1,
        tol=3,
    ),
    *(
        Record("nn.ctc_loss", SPARSE_TEXT, rand(6, 2, 4, dtype=f32), None, FRAMES, blank_index=blank)
        for blank in (1, -1)
    ),
    Record("nn.ctc_loss", SPARSE_TEXT, rand(6, 2, 4, dtype=f32), None, FRAMES, raises=True),
    Record("nn.ctc_loss", TEXT, rand(6, 2, 4, dtype=f32), np.int32([3, 3]), FRAMES, grad=0),
    Record("nn.ctc_greedy_decoder", rand(6, 2, 4), FRAMES, grad=0),
    Record("nn.ctc_greedy_decoder", rand(6, 2, 3), FRAMES, False, 0, grad=0),
    Record("nn.ctc_beam_search_decoder", rand(6, 2, 4), FRAMES, 5, 2, grad=0),
    Record("nn.collapse_repeated", np.int32([[1, 1, 2, 2, 1], [3, 3, 3, 4, 5]]), np.int64([5, 4])),
    Record("nn.ctc_unique_labels", np.int32([[3, 4, 4, 3, 1], [2, 2, 0, 5, 0]])),
]

RECORDS = EMBEDDING + SAMPLED + CTC
