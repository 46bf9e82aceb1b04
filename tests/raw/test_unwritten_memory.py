"""Results that TensorFlow's kernels leave unwritten, computed while glibc fills all new memory."""

import numpy as np
import pytest

import tfbind as tf
from tests.fuzzing.unwritten import bytes_of

raw, v1 = tf.raw_ops, tf.compat.v1


def ones(*shape, dtype=np.float32):
    return np.ones(shape, dtype)


def slice_gradient(index):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = x[index] * 3
        return tape.gradient(y, x)

    return gradient


def sliced(rank, index):
    expected = np.zeros([2] * rank, np.float32)
    expected[index] = 3
    return slice_gradient(index), ones(*[2] * rank), expected


def reserve_spaces(op, training):
    one = tf.ones(3)
    return lambda x: tf.stack(
        op(x=x, scale=one, offset=one, mean=one, variance=one, is_training=training)[3:5]
    )


def late_gates(op):
    def gates(x):
        state, peephole = tf.ones([2, 2]), tf.ones(2)
        peepholes = dict(wci=peephole, wcf=peephole, wco=peephole)
        results = op(
            seq_len_max=2, x=x, cs_prev=state, h_prev=state, w=tf.ones([4, 8]), b=tf.ones(8), **peepholes
        )
        return tf.reduce_mean(tf.cast(tf.not_equal(tf.stack(results), 0.0), tf.float32), [0, 2, 3])

    return gates, ones(4, 2, 2), [1, 1, 0, 0]


nan = np.nan
CASES = {
    "cholesky": (
        tf.linalg.cholesky,
        np.float32([[[1, 2], [2, 1]], [[4, 0], [0, 1]]]),
        [[[nan, 0], [nan, nan]], [[2, 0], [0, 1]]],
    ),
    "slice of 9 axes": sliced(9, np.s_[:1]),
    "row of 10 axes": sliced(10, 1),
    "no rows of 9 axes": sliced(9, np.s_[1:1]),
    "slice of 3 axes": sliced(3, np.s_[::-1, None, ..., 1]),
    "slice of a scalar": sliced(0, None),
    "eig": (lambda x: raw.Eig(input=x, Tout=tf.complex64, compute_v=False).v, ones(2, 3, 3), 0),
    "eigh": (lambda x: raw.SelfAdjointEigV2(input=x, compute_v=False).v, ones(2, 3, 3), 0),
    "svd": (lambda x: raw.Svd(input=x, compute_uv=False).u, ones(2, 3, 3), 0),
    "empty": (lambda x: raw.Empty(shape=x, dtype=tf.float32), np.int32([40]), np.zeros(40)),
    "rfft": (lambda x: raw.RFFT(input=x, fft_length=[6]), ones(2, 0), np.zeros((2, 4))),
    "rfft2d": (lambda x: raw.RFFT2D(input=x, fft_length=[4, 4]), ones(0, 4), np.zeros((4, 3))),
    "irfft3d": (
        lambda x: raw.IRFFT3D(input=x, fft_length=[2, 2, 4]),
        ones(2, 2, 0, dtype=np.complex64),
        np.zeros((2, 2, 4)),
    ),
    "inference": (lambda x: reserve_spaces(raw.FusedBatchNorm, False)(x), ones(2, 1, 2, 3), np.zeros((2, 3))),
    "no batch": (lambda x: reserve_spaces(raw.FusedBatchNormV3, True)(x), ones(0, 1, 2, 3), np.zeros((2, 3))),
    "lstm": late_gates(raw.BlockLSTM),
    "lstm v2": late_gates(raw.BlockLSTMV2),
}


def in_session(function, array):
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(array.dtype)
        found = session.run(function(x), {x: array})
    return tf.constant(found)


MODES = {
    "eager": lambda function, array: function(tf.constant(array)),
    "function": lambda function, array: tf.function(function, autograph=False)(tf.constant(array)),
    "unknown rank": lambda function, array: tf.function(
        function, [tf.TensorSpec(None, array.dtype)], autograph=False
    )(array),
    "session": in_session,
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", CASES)
def test_every_element_is_written(name, mode):
    function, array, expected = CASES[name]
    results = []
    bytes_of(lambda: results.append(MODES[mode](function, array)), 0x41)
    if name in ("eig", "eigh", "svd") and mode != "eager":  # a graph infers another shape for the vectors
        assert not np.any(results[0])
    else:
        np.testing.assert_array_equal(results[0], expected)
        assert results[0].shape == np.shape(expected)


def test_a_slice_of_many_axes_has_a_second_derivative():
    x = tf.Variable(ones(*[2] * 9))
    with tf.GradientTape() as outer:
        with tf.GradientTape() as inner:
            y = x[1] ** 3
        slope = inner.gradient(y, x)
    curvature = outer.gradient(slope, x).numpy()
    assert (curvature[0] == 0).all() and (curvature[1] == 6).all()


def test_an_lstm_gradient_refuses_a_peephole_that_it_would_not_fill():
    steps = dict.fromkeys("x i cs f o ci co h cs_grad h_grad".split(), ones(3, 2, 2))
    weights = dict(w=ones(4, 8), b=ones(8), wci=ones(2), wcf=ones(2), wco=ones(5))
    with pytest.raises(tf.errors.InvalidArgumentError, match="`wco` must have the shape"):
        raw.BlockLSTMGrad(
            seq_len_max=3, cs_prev=ones(2, 2), h_prev=ones(2, 2), use_peephole=True, **steps, **weights
        )
