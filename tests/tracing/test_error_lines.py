"""An error at run time gives the line that made the op, and its layer."""

import numpy as np
import pytest

import tfbind as tf

ANY_MATRIX = [tf.TensorSpec([None, None])]


class Head(tf.Module):
    def __call__(self, x):
        return tf.nn.bias_add(x, tf.ones(3))


head = Head("head")
BLAMED = rf"in the layer 'head', made at {__file__}:13\n    return tf.nn.bias_add"


def in_a_loop(x, count):
    for step in tf.range(3):
        count.assign_add(1)
        if step > 1:
            x = head(x)
    return x @ x


def after_a_product(x, _):
    """TensorFlow fuses the two, reads past the end of the bias, and raises nothing."""
    return head(x @ x) * 2


def in_an_inner_function(x, count):
    count.assign_add(1)
    return tf.function(head)(x)


BODIES = [in_a_loop, after_a_product, in_an_inner_function]


@pytest.mark.parametrize("size", [2, 700])
@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("jit_compile", [False, True])
def test_in_a_function(body, size, jit_compile):
    count = tf.Variable(0)
    with pytest.raises(tf.errors.InvalidArgumentError, match=BLAMED) as caught:
        tf.function(lambda x: body(x, count), ANY_MATRIX, jit_compile=jit_compile)(tf.ones([size, size]))
    assert caught.value.op.type == "BiasAdd"
    assert jit_compile or count <= (3 if body is in_a_loop else 1), "looking for the op ran an effect again"


def test_in_a_session():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, [None, None])
        for fetch in head(x), tf.cond(x[0, 0] > 0, lambda: head(x), lambda: x):
            with pytest.raises(tf.errors.InvalidArgumentError, match=BLAMED):
                session.run(fetch, {x: np.ones([2, 2])})


def test_in_the_right_map_of_a_dataset():
    def numbers():
        dataset = tf.data.Dataset.range(1, 4).map(lambda x: 6 // x)
        return dataset.map(lambda x: 1 // (x - 2), 2).prefetch(1)

    for use in lambda: list(numbers()), tf.function(lambda: numbers().reduce(np.int64(0), tf.add)):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"made at .*\n    return dataset.map"):
            use()


def test_in_an_op_with_a_side_effect():
    v = tf.Variable([1.0, 2.0])
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"ResourceScatterNdAdd.*made at .*\n.*scatter_nd"
    ):
        tf.function(lambda at: v.scatter_nd_add(at, [1.0]))(tf.constant([[7]]))


def test_in_a_keras_layer():
    model = tf.keras.Sequential(
        [tf.keras.Input([2], dtype="int32"), tf.keras.layers.Embedding(3, 1, name="words")]
    )
    model.compile("sgd", "mse")
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"in the layer 'words', made at .*\n.*model.fit"
    ):
        model.fit(np.full([4, 2], 9), np.ones([4, 2, 1]), verbose=0)


def test_an_op_that_fails_only_after_the_calls_own_write_is_not_blamed_alone():
    at, table = tf.Variable(0), tf.constant([1.0, 2.0])

    def twice():
        first = tf.gather(table, at)
        at.assign_add(7)
        return first + tf.gather(table, at)

    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"one of these:\n +GatherV2 at .*\n +GatherV2 at"
    ):
        tf.function(twice)()
