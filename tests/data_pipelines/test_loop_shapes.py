"""Traced loops over elements that change the shapes of their variables."""

import pytest

import tfbind as tf


@pytest.mark.parametrize("source", [lambda dataset: dataset, iter])
def test_a_traced_loop_relaxes_the_shapes_that_elements_change(source):
    @tf.function
    def summed(items):
        total, previous, count, seen = 0, tf.constant(0), tf.constant(0), tf.zeros([0], tf.int32)
        for item in items:
            previous = total  # it loses its shape only in the second iteration
            total += item
            count += 1
            seen = tf.concat([seen, [count]], 0)
            if count == 3:
                break
        assert (count.shape, seen.shape.as_list(), previous.shape.rank) == ((), [None], None)
        return total, previous, seen

    for rows, expected in (([1, 2, 3, 4], [6, 3, [1, 2, 3]]), ([[1, 2], [3, 4]], [[4, 6], [1, 2], [1, 2]])):
        dataset = tf.data.Dataset.from_generator(rows.__iter__, tf.int32)
        assert [x.numpy().tolist() for x in summed(source(dataset))] == expected


def test_a_traced_loop_over_a_dataset_keeps_a_declared_invariant():
    @tf.function
    def summed(dataset):
        total = tf.constant(0)
        for item in dataset:
            tf.autograph.experimental.set_loop_options(shape_invariants=[(total, tf.TensorShape([]))])
            total += item
        return total

    with pytest.raises(ValueError, match="before an iteration"):
        summed(tf.data.Dataset.from_generator(lambda: [1], tf.int32))
