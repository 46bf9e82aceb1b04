"""Activations, losses, normalisation, dropout and ranking."""

import numpy as np

from tests.harness.record import Const, Record, Samples
from tests.records.math_reductions import smallest_two

rand = Samples(__name__)
f16, f32 = np.float16, np.float32


def raw(op, *names, pick=None, **attrs):
    """A record's `fn` for a raw op whose inputs have these names."""

    def call(tf, *inputs):
        result = getattr(tf.raw_ops, op)(**dict(zip(names, inputs)), **attrs)
        return result if pick is None else result[pick]

    return call


def distributions(*shape):
    values = rand(*shape, low=0.1, high=1)
    return values / values.sum(-1, keepdims=True)


ROUNDED = 100  # TensorFlow rounds a constant to float32 on its way to float64
ACTIVATIONS = [
    *(
        Record(f"nn.{name}", x, tol=ROUNDED if name in ("leaky_relu", "gelu") and x.size else 1)
        for name in (
            "relu",
            "relu6",
            "crelu",
            "leaky_relu",
            "elu",
            "selu",
            "gelu",
            "softplus",
            "softsign",
            "softmax",
            "log_softmax",
            "l2_loss",
        )
        for x in (rand(2, 5, low=-8, high=8), rand(0, 3, dtype=f32))
    ),
    Record("nn.relu", [-1, 2]),
    Record("nn.crelu", rand(2, 3), axis=0),
    Record("nn.leaky_relu", rand.ints(4, low=-3), alpha=0.1),
    Record("nn.gelu", rand(2, 3), approximate=True, tol=ROUNDED),
    Record("nn.gelu", rand.ints(2), raises=True),
    Record("nn.silu", rand(2, 3), grad=1),
    Record("nn.swish", rand(2, 3), rand(), grad=1),
    Record("nn.swish", rand(2, 3), 0.7, grad=1, tol=ROUNDED),
    Record("nn.bias_add", rand(2, 3), rand(3)),
    Record("nn.bias_add", rand(2, 3, 4), rand(4), "NWC"),
    Record("nn.bias_add", rand(2, 3, 4, 2), rand(3), "NCHW"),
    Record("nn.bias_add", rand(2, 3), rand(3), "CN", raises=True),
    Record("nn.bias_add", rand(2, 3), rand(2), raises=True),
    Record("raw_ops.BiasAddV1", rand(2, 4, 3), rand(3), fn=raw("BiasAddV1", "value", "bias")),
    *(
        Record(
            "raw_ops.BiasAddGrad", rand(2, 3, 4, 2), fn=raw("BiasAddGrad", "out_backprop", data_format=layout)
        )
        for layout in ("NHWC", "NCHW")
    ),
    *(
        Record(f"raw_ops.{op}", rand(5), rand(5), fn=raw(op, "gradients", second))
        for op, second in [
            ("ReluGrad", "features"),
            ("Relu6Grad", "features"),
            ("LeakyReluGrad", "features"),
            ("SoftplusGrad", "features"),
            ("SoftsignGrad", "features"),
            ("EluGrad", "outputs"),
            ("SeluGrad", "outputs"),
        ]
    ),
    Record("nn.space_to_depth", rand(1, 4, 2, 3), 2),
    Record("nn.depth_to_space", rand(1, 2, 1, 8), 2),
]

dense, sparse = "nn.softmax_cross_entropy_with_logits", "nn.sparse_softmax_cross_entropy_with_logits"
LOSSES = [
    Record(dense, Const(distributions(3, 4)), rand(3, 4)),
    Record(dense, Const(distributions(4)), rand(4)),
    Record(dense, Const(distributions(1, 4)), rand(3, 4)),
    Record(dense, Const(distributions(2, 4, 3).transpose(0, 2, 1)), rand(2, 3, 4), axis=1),
    Record(dense, Const(np.eye(3, dtype=np.int32)), rand(3, 3, dtype=f16), grad=1),
    Record(
        dense,
        rand(3, 4),
        Const(rand(3, 4)),
        fn=lambda tf, z, x: tf.nn.softmax_cross_entropy_with_logits(tf.nn.softmax(z), x),
        grad=1,
    ),
    Record(dense, rand(3, 4), rand(3, 5), raises=True),
    Record(sparse, rand.ints(3, high=4), rand(3, 4)),
    Record(sparse, rand.ints(2, 3, high=4, dtype=np.int64), rand(2, 3, 4)),
    Record(sparse, 1, rand(4)),
    Record(sparse, rand.ints(0), rand(0, 4)),
    Record(sparse, rand.ints(3, high=4), rand(3, 4, dtype=f16), grad=1),
    Record(sparse, rand.ints(3, 1), rand(3, 5), raises=True),
    Record(sparse, rand.ints(2), rand(3, 5), raises=True),
    Record(sparse, [7], rand(1, 5), raises=True),
    Record(sparse, 0, rand(), raises=True),
    Record("nn.sigmoid_cross_entropy_with_logits", rand(2, 3, low=0, high=1), rand(2, 3)),
    Record("nn.sigmoid_cross_entropy_with_logits", np.array([1.0, 0, 1]), np.array([0.0, 800, -800]), grad=1),
    Record("nn.sigmoid_cross_entropy_with_logits", rand(3), rand(3, 1), raises=True),
    Record("nn.sigmoid_cross_entropy_with_logits", logits=rand(3), raises=True),
    Record("nn.weighted_cross_entropy_with_logits", rand(2, 3, low=0, high=1), rand(2, 3), rand(3)),
    Record("nn.weighted_cross_entropy_with_logits", rand(3, low=0, high=1), rand(3), 2.5),
    *(Record("nn.log_poisson_loss", rand(6, low=0.1, high=4), rand(6), full) for full in (False, True)),
    Record("nn.compute_average_loss", rand(4, 2)),
    Record("nn.compute_average_loss", rand(4, dtype=f32), rand(4, 1, dtype=f32), 16),
    Record("nn.compute_average_loss", rand(4, 3, dtype=f32), rand(4, dtype=f32)),
    Record("nn.compute_average_loss", rand(0)),
    *(Record("nn.compute_average_loss", rand(4), None, size, raises=True) for size in (-1, 2.0, [2])),
    Record("nn.scale_regularization_loss", rand(2, 3)),
]


def fused_batch_norm(op, layout, training):
    shape = (2, 3, 2, 3)
    inputs = [rand(*shape, dtype=f32), rand(3, dtype=f32), rand(3, dtype=f32)]
    statistics = [Const(rand(3, dtype=f32)), Const(rand(3, low=0.5, dtype=f32))]
    call = raw(
        op, "x", "scale", "offset", "mean", "variance", pick=0, data_format=layout, is_training=training
    )
    return Record(f"raw_ops.{op}", *inputs, *statistics, fn=call, tol=3)


NORMALIZATION = [
    # TensorFlow's variance treats the mean as a constant, which is right for first derivatives only.
    Record("nn.moments", rand(2, 3, 4), [0, -1], grad=1),
    Record("nn.moments", rand(2, 3), 1, keepdims=True, grad=1),
    Record("nn.moments", rand(2, 3, dtype=f16), [0, 1], grad=1),
    Record("nn.weighted_moments", rand(2, 3, 4), [0, 1], rand(3, 1, low=0.1)),
    Record("nn.weighted_moments", rand(2, 3), [-1], Const(np.array([[0], [2]])), keepdims=True),
    Record("nn.sufficient_statistics", rand(2, 3, 4), [0, 2]),
    Record("nn.sufficient_statistics", rand(2, 3), [0], rand(3), keepdims=True),
    Record("nn.normalize_moments", rand(low=2, high=5), rand(3), rand(3), rand(3)),
    Record("nn.normalize_moments", rand(low=2, high=5), rand(3), rand(3), None),
    Record("nn.batch_normalization", rand(2, 3), rand(3), rand(3, low=0.5), rand(3), rand(3), 1e-3),
    Record("nn.batch_normalization", rand(2, 3), rand(2, 1), rand(2, 1, low=0.5), None, None, 1e-3),
    *(
        Record(
            "nn.batch_norm_with_global_normalization",
            rand(1, 2, 2, 3),
            rand(3),
            rand(3, low=0.5),
            rand(3),
            rand(3),
            1e-3,
            scaled,
        )
        for scaled in (False, True)
    ),
    Record("nn.local_response_normalization", rand(1, 2, 2, 6, dtype=f32)),
    Record("nn.lrn", rand(1, 2, 2, 6, dtype=f32), 2, 2.0, 0.3, 0.75),
    *(
        fused_batch_norm(op, layout, training)
        for op, layout in [
            ("FusedBatchNorm", "NHWC"),
            ("FusedBatchNormV2", "NHWC"),
            ("FusedBatchNormV3", "NHWC"),
            ("FusedBatchNormV3", "NCHW"),
        ]
        for training in (True, False)
    ),
]

DROPOUT = [
    Record("nn.dropout", rand(4, 5), 0.3, seed=1),
    Record("nn.dropout", rand(4, 5, dtype=f32), 0.5, [None, 1], kwargs={"seed": 3}, seed=1, graph="static"),
    Record("nn.dropout", rand(4, 5), rand(low=0.2, high=0.6), [5], seed=2),
    Record("nn.dropout", rand(4), fn=lambda tf, x: tf.nn.dropout(tf.nn.dropout(x, 0), 0.5), seed=1),
    *(Record("nn.dropout", rand(4), rate, raises=True) for rate in (1, -0.1, [0.5], Const(f32(0.5)))),
    Record("nn.dropout", rand.ints(4), 0.5, raises=True),
    Record("nn.experimental.stateless_dropout", rand(4, 5), 0.4, [1, 2]),
    Record(
        "nn.experimental.general_dropout",
        rand(4, 5),
        fn=lambda tf, x: tf.nn.experimental.general_dropout(
            x, 0.4, lambda shape, dtype: tf.random.stateless_uniform(shape, [3, 4], dtype=dtype), [4, 1]
        ),
    ),
]

RANKING = [
    Record("nn.top_k", rand(2, 3, 5), 2),
    Record("nn.top_k", rand(5), 3, index_type="int64", grad=0),
    Record("raw_ops.NthElement", rand(2, 5), Const(np.int32(1)), fn=raw("NthElement", "input", "n")),
    Record("nn.approx_max_k", rand(2, 6, dtype=f32), 2, grad=1, graph="static"),
    Record("nn.approx_min_k", rand(6, 2, dtype=f32), fn=smallest_two, grad=0, graph="static"),
    Record("nn.isotonic_regression", rand(2, 6)),
    Record("nn.isotonic_regression", rand(5, 2), decreasing=False, axis=0),
    Record("nn.isotonic_regression", rand.ints(6)),
]


def block_lstm(op, grad):
    shapes = {"x": (3, 2, 2), "cs_prev": (2, 2), "h_prev": (2, 2), "w": (4, 8), "b": (8,)}
    peepholes = {name: np.zeros(2, f32) for name in ("wci", "wcf", "wco")}
    call = raw(op, *shapes, pick=6, seq_len_max=3, cell_clip=-1, **peepholes)
    return Record(
        f"raw_ops.{op}",
        *(rand(*shape, low=-1, high=1, dtype=f32) for shape in shapes.values()),
        fn=call,
        grad=grad,
    )


RECORDS = [
    *ACTIVATIONS,
    *LOSSES,
    *NORMALIZATION,
    *DROPOUT,
    *RANKING,
    block_lstm("BlockLSTM", 1),
    block_lstm("BlockLSTMV2", 0),
]
