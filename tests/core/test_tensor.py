import copy
import gc
import pickle

import numpy as np
import pytest

import tfbind as tf
from tests.core.test_conversion import NUMERIC
from tests.harness.compare import assert_matches, assert_same
from tests.harness.processes import run_python

SAMPLES = [1.5, 3, True, "a", [1.0], [1, 2], [[1, 2], [3, 4]], ["a", "b"], [], np.arange(2000.0)]
USES = [
    repr, str, len, bool, int, float, complex, list, hash, format, lambda t: f"{t:.2f}", lambda t: t.ndim,
    lambda t: type(t.numpy()), lambda t: t.device, lambda t: t.backing_device, lambda t: t == None,  # noqa: E711
    lambda t: t.set_shape([2]), lambda t: t.get_shape(), lambda t: t.ref() == t.ref(), lambda t: np.asarray(t),
]  # fmt: skip


@pytest.mark.parametrize("use", USES, ids=range(len(USES)))
def test_as_a_python_object(use):
    for value in SAMPLES:
        assert_matches(lambda tf, value=value: use(tf.constant(value)))


@pytest.mark.parametrize("dtype", [*NUMERIC, "string"])
def test_pickle_and_copy(dtype):
    tensor = tf.ones([2, 3], dtype) if dtype != "string" else tf.constant([["a" * 40], ["\0"]])
    for clone in (pickle.loads(pickle.dumps(tensor)), copy.copy(tensor), copy.deepcopy(tensor)):
        assert_same(clone, tensor)


def test_numpy_is_the_users_own_and_asarray_is_a_read_only_view():
    tensor = tf.constant([1.0, 2.0]) * 1.0
    tensor.numpy()[0] = np.array(tensor)[0] = 9
    view = np.asarray(tensor)
    assert np.shares_memory(view, np.asarray(tensor))
    with pytest.raises(ValueError):
        view.flags.writeable = True
    del tensor
    gc.collect()
    others = [tf.constant([7.0, 7.0]) for _ in range(10)]
    assert view.tolist() == [1, 2] and len(others) == 10


def test_handles_are_not_arrays():
    for handle in (tf.Variable(1.0).handle, tf.raw_ops.OptionalNone()):
        assert handle.dtype.name in repr(handle)
        with pytest.raises(tf.errors.InvalidArgumentError, match=handle.dtype.name):
            handle.numpy()


def test_an_error_names_the_op_and_its_inputs_and_the_op_still_works():
    a = tf.ones([2, 3])
    for _ in range(2):
        with pytest.raises(
            tf.errors.InvalidArgumentError, match=r"MatMul\(float32\[2, 3\], float32\[2, 3\]\)"
        ):
            a @ a
        assert (a @ tf.ones([3, 1])).numpy().tolist() == [[3], [3]]


def test_one_op_serves_many_dtypes_in_turn():
    for dtype in NUMERIC[1:] * 2:
        product = tf.constant([2], dtype) * 3
        assert (product.dtype, product.numpy()[0]) == (dtype, 6)


def test_more_shapes_than_the_table_of_layouts_holds():
    run_python("""
        import numpy as np, tfbind as tf
        for size in range(33000):
            tf.constant(np.zeros((size, 0)))
        x, b = tf.ones([3, 5]), tf.Variable(tf.ones([5]))
        with tf.GradientTape() as tape:
            y = tf.reduce_sum(tf.unstack(x * b + b)[0])
        assert type(x._key) is not int and tape.gradient(y, b).numpy().tolist() == [2] * 5
    """)


def test_quantized_values_are_plain_integers():
    def body(tf):
        x = tf.constant([1, 2], tf.qint8)
        return x, np.asarray(x), repr(x), tf.constant(x.numpy(), tf.qint8).dtype, tf.ones([1], tf.qint32)

    assert_matches(body)
