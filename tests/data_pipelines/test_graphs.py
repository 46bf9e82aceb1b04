"""Datasets and iterators inside functions and sessions."""

import gc

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same


def summing(tf, D):
    traces = []

    @tf.function
    def total(dataset):
        traces.append(1)
        result = tf.constant(0, tf.int64)
        for at, element in enumerate(dataset):
            result += at * tf.reduce_sum(element["x"])
        return result

    return [total(D.range(n).batch(2).map(lambda x: {"x": x})) for n in (5, 9, 0)], len(traces)


def leaving_early(tf, D):
    @tf.function
    def first_above(iterator, limit):
        found = tf.constant(-1, tf.int64)
        for x in iterator:
            if x > limit:
                found = x
                break
        return found

    iterator = iter(D.range(9))
    return first_above(iterator, 2), next(iterator), first_above(iterator, 20)


def training(tf, D):
    weight = tf.Variable(1.0)
    dataset = D.from_tensor_slices((np.float32([1, 2, 3]), np.float32([2, 4, 6]))).shuffle(3, seed=1)

    @tf.function
    def epoch():
        for x, y in dataset:
            with tf.GradientTape() as tape:
                loss = (weight * x - y) ** 2
            weight.assign_sub(0.01 * tape.gradient(loss, weight))
        return weight.read_value()

    return epoch(), epoch()


def stepping(tf, D):
    @tf.function
    def several(iterator, count):
        total = next(iterator)
        for _ in tf.range(count):
            total += iterator.get_next()
        return total, iterator.get_next_as_optional().has_value()

    iterator = iter(D.range(7))
    return several(iterator, tf.constant(2)), several(iterator, tf.constant(2))


def building(tf, D):
    @tf.function
    def build(count):
        dataset = D.range(count).map(lambda x: x * count).cache()
        return dataset.batch(2), dataset.reduce(np.int64(0), lambda a, b: a + b), dataset.cardinality()

    dataset, *rest = build(tf.constant(5, tf.int64))
    return list(dataset), rest


def test_a_returned_dataset_keeps_its_generator():
    tf, D = tfbind, tfbind.data.Dataset
    doubled = tf.function(lambda dataset: dataset.map(lambda x: 2 * x))(
        D.from_generator(lambda: [1, 2], tf.int32)
    )
    gc.collect()
    assert list(doubled) == [2, 4]


def zipping(tf, D):
    @tf.function
    def dot(left, right):
        total = np.int64(0)
        for x, y in zip(left, right):
            total += x * y
        return total

    return dot(D.range(4), D.range(1, 9))


def by_signature(tf, D):
    spec = tf.data.DatasetSpec(tf.TensorSpec([None], tf.int64))
    first = tf.function(lambda dataset: next(iter(dataset)), input_signature=[spec])
    return first(D.range(4).batch(2, True)), first(D.range(4).batch(3))


def test_elements_are_constants_to_a_tape():
    tf, D = tfbind, tfbind.data.Dataset
    weight = tf.Variable(2.0)

    @tf.function
    def loss(iterator):
        return weight * next(iterator) ** 2

    with tf.GradientTape() as tape:
        total = loss(iter(D.from_tensors(3.0).map(lambda x: x * weight)))
    assert tape.gradient(total, weight) == 36


def drained(tf, session, element, feeds=None):
    seen = []
    with pytest.raises(tf.errors.OutOfRangeError):  # noqa: PT012
        for _ in range(99):
            seen.append(session.run(element, feeds))
    return seen


def one_shot(tf, _):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        v1.set_random_seed(3)
        numbers = v1.data.Dataset.from_generator(lambda: range(9), tf.int32, [])
        dataset = numbers.shuffle(5, seed=1).map(lambda x: (x, x * x)).cache().repeat(2).batch(4)
        with pytest.raises(RuntimeError):
            iter(dataset)
        return drained(tf, session, dataset.make_one_shot_iterator().get_next()), dataset.output_types


def initializable(tf, D):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        rows = v1.placeholder(tf.float32, [None])
        dataset = D.from_tensor_slices(rows).batch(2)
        with pytest.raises(ValueError, match="Placeholder"):
            v1.data.make_one_shot_iterator(dataset)
        iterator, seen = v1.data.make_initializable_iterator(dataset), []
        for values in ([1, 2, 3], [4]):
            session.run(iterator.initializer, {rows: values})
            seen.append(drained(tf, session, iterator.get_next()))
        return seen


def switching(tf, D):
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        iterator = v1.data.Iterator.from_structure(tf.int64, [])
        session.run(iterator.make_initializer(D.range(3)))
        handle = v1.placeholder(tf.string, [])
        element = v1.data.Iterator.from_string_handle(handle, tf.int64).get_next()
        return drained(tf, session, element, {handle: session.run(iterator.string_handle())})


PROGRAMS = [
    *(summing, leaving_early, training, stepping, building, zipping, by_signature),
    *(one_shot, initializable, switching),
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_programs(program):
    assert_same(*(program(tf, tf.data.Dataset) for tf in (tfbind, tensorflow)))


def test_a_python_loop_over_a_traced_dataset_is_refused():
    with pytest.raises(RuntimeError, match="never stop"):
        tfbind.function(lambda dataset: list(dataset))(tfbind.data.Dataset.range(2))
