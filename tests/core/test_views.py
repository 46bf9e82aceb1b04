"""A plain reshape and its kin run no kernel. Under a device scope they do, which is the reference here."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import tfbind as tf

SIZES = st.sampled_from([-2, -1, -1, 0, 1, 1, 2, 2, 3, 4, 6, 12, 2**31 - 1])
DTYPES = [tf.float32, tf.bool, tf.bfloat16, tf.complex128, tf.int8, tf.string]


def outcome(op, *args):
    try:
        result = op(*args)
    except tf.errors.InvalidArgumentError as error:
        return error.message
    return result.dtype, result.shape, result.device, np.asarray(result).tolist()


@given(
    st.lists(st.sampled_from([0, 1, 2, 2, 3, 6]), max_size=3),
    st.lists(SIZES, max_size=4),
    st.sampled_from(DTYPES),
    st.sampled_from([tf.int32, tf.int64]),
)
def test_a_view_is_the_kernel_s(dims, sizes, dtype, index):
    numbers = tf.constant(np.arange(np.prod(dims, dtype=int)).reshape(dims))
    x = tf.as_string(numbers) if dtype is tf.string else tf.cast(numbers, dtype)
    calls = [(tf.reshape, x, tf.constant(shape, index)) for shape in (sizes, [-1, *sizes[:1]], dims[::-1])]
    calls += [(tf.expand_dims, x, tf.constant(axis, index)) for axis in (*sizes, -3, -4, [0])]
    for call in [*calls, (tf.identity, x), (tf.stop_gradient, x)]:
        with tf.device("CPU:0"):
            expected = outcome(*call)
        assert outcome(*call) == expected


def test_an_update_leaves_a_reshaped_read_alone():
    v = tf.Variable([1.0, 2.0])
    column = tf.reshape(v, [2, 1])
    v.assign_add([1.0, 1.0])
    assert column.numpy().tolist() == [[1], [2]]
