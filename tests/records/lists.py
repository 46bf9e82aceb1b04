"""TensorArray, and the rules of tensor lists and optionals."""

import numpy as np

from tests.harness.record import Record, Samples

rand = Samples(__name__)


def listed(tf, x):
    return tf.raw_ops.TensorListFromTensor(tensor=x * x, element_shape=-1)


def stacked(tf, items):
    return tf.raw_ops.TensorListStack(input_handle=items, element_shape=[2], element_dtype=tf.float64)


def push_and_pop(tf, x, y):
    items = tf.raw_ops.TensorListPushBack(input_handle=listed(tf, x), tensor=y * y)
    items, last = tf.raw_ops.TensorListPopBack(
        input_handle=items, element_shape=[2], element_dtype=tf.float64
    )
    return stacked(tf, items), last


def set_and_get(tf, x, y, index, resize):
    items = tf.raw_ops.TensorListSetItem(
        input_handle=listed(tf, x), index=index, item=y * y, resize_if_index_out_of_bounds=resize
    )
    first = tf.raw_ops.TensorListGetItem(
        input_handle=items, index=0, element_shape=[2], element_dtype=tf.float64
    )
    return stacked(tf, items), first


def resize(tf, x, size):
    return stacked(tf, tf.raw_ops.TensorListResize(input_handle=listed(tf, x), size=size))


def gather(tf, x):
    return tf.raw_ops.TensorListGather(
        input_handle=listed(tf, x), indices=[2, 0], element_shape=[2], element_dtype=tf.float64
    )


def scatter(tf, x, y):
    items = tf.raw_ops.TensorListScatter(tensor=x * x, indices=[2, 0, 1], element_shape=[2])
    longer = tf.raw_ops.TensorListScatterV2(tensor=x, indices=[2, 0, 4], element_shape=[2], num_elements=6)
    items = tf.raw_ops.TensorListScatterIntoExistingList(input_handle=items, tensor=y * y, indices=[1])
    return stacked(tf, items), stacked(tf, longer)


def split_and_concat(tf, x, second_version):
    lengths = tf.constant([1, 3], tf.int64)
    items = tf.raw_ops.TensorListSplit(tensor=x * x, element_shape=[-1, 2], lengths=lengths)
    if not second_version:
        return tf.raw_ops.TensorListConcat(input_handle=items, element_dtype=tf.float64)
    return tf.raw_ops.TensorListConcatV2(
        input_handle=items, element_shape=[-1, 2], leading_dims=lengths, element_dtype=tf.float64
    )


def optional(tf, x, y):
    held = tf.raw_ops.OptionalFromValue(components=[x * x, y])
    return tf.raw_ops.OptionalGetValue(
        optional=held, output_types=[tf.float64] * 2, output_shapes=[[3, 2], [2]]
    )


def write_and_read(tf, x, y):
    array = tf.TensorArray(tf.float64, 1, dynamic_size=True, clear_after_read=False)
    array = array.write(0, x * y).write(2, y * y).write(0, x * x)
    return array.read(2) * array.read(0), array.stack(), array.size(), array.gather([2, 0])


def unstack_and_scatter(tf, x, y):
    array = tf.TensorArray(tf.float64, 3).unstack(x * x).scatter([2, 0], y)
    return array.identity().concat(), array.stack()


def split(tf, x):
    array = tf.TensorArray(tf.float64, 2, infer_shape=False).split(x * x, [3, 1])
    return array.concat(), array.read(1)


RECORDS = [
    Record("raw_ops.TensorListPushBack", rand(3, 2), rand(2), fn=push_and_pop),
    Record("raw_ops.TensorListSetItem", rand(3, 2), rand(2), 1, False, fn=set_and_get),
    Record("raw_ops.TensorListSetItem", rand(3, 2), rand(2), 4, True, fn=set_and_get),
    Record("raw_ops.TensorListResize", rand(3, 2), 2, fn=resize),
    Record("raw_ops.TensorListResize", rand(3, 2), 5, fn=resize),
    Record("raw_ops.TensorListGather", rand(3, 2), fn=gather),
    Record("raw_ops.TensorListScatter", rand(3, 2), rand(1, 2), fn=scatter),
    Record("raw_ops.TensorListConcat", rand(4, 2), False, fn=split_and_concat),
    Record("raw_ops.TensorListConcatV2", rand(4, 2), True, fn=split_and_concat),
    Record("raw_ops.OptionalFromValue", rand(3, 2), rand(2), fn=optional),
    Record("TensorArray", rand(2), rand(2), fn=write_and_read, graph="static"),
    Record("TensorArray", rand(3, 2), rand(2, 2), fn=unstack_and_scatter),
    Record("TensorArray", rand(4, 2), fn=split),
    Record(
        "TensorArray",
        np.array([b"a", b"b"]),
        fn=lambda tf, x: tf.TensorArray(tf.string, 2).unstack(x).read(1),
    ),
]
