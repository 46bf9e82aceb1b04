"""Queues, against TensorFlow."""

import gc
import threading

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same

ROWS = np.arange(10, dtype=np.float32).reshape(5, 2)
RANKS = np.int64([3, 1, 4, 0, 2])
QUEUES = {
    "fifo": lambda lib: lib.queue.FIFOQueue(9, [lib.int64, lib.float32], [(), (2,)]),
    "padding": lambda lib: lib.queue.PaddingFIFOQueue(9, [lib.int64, lib.float32], [(), (None,)]),
    "priority": lambda lib: lib.queue.PriorityQueue(9, [lib.float32], [(2,)]),
    "shuffle": lambda lib: lib.queue.RandomShuffleQueue(9, 1, [lib.int64, lib.float32], [(), (2,)], seed=4),
}


def steps(queue, ranks, rows, last):
    yield queue.enqueue_many([ranks, rows])
    yield queue.enqueue([7, last])
    yield queue.dequeue()
    yield [queue.size(), queue.is_closed()]
    yield queue.dequeue_many(2)
    yield queue.close()
    yield queue.dequeue_up_to(
        5 if type(queue).__module__ == "tfbind.queue" else 3
    )  # TensorFlow's PriorityQueue would fail


@pytest.mark.parametrize("mode", ["eager", "function", "session"])
@pytest.mark.parametrize("kind", QUEUES)
def test_queues_match_tensorflow(kind, mode):
    arrays = RANKS, ROWS, ROWS[0, : 1 if kind == "padding" else 2]

    def run(lib):
        lib.random.set_seed(None)
        specs = [lib.TensorSpec([None] * x.ndim, x.dtype) for x in arrays]
        if mode == "session":
            with lib.Graph().as_default(), lib.compat.v1.Session() as session:
                fed = [lib.compat.v1.placeholder(spec.dtype, spec.shape) for spec in specs]
                results = list(steps(QUEUES[kind](lib), *fed))
                shapes = [[x.shape for x in result] for result in results if isinstance(result, list)]
                return shapes, [session.run(result, dict(zip(fed, arrays))) for result in results]
        queue = QUEUES[kind](lib)
        work = lambda *given: [result for result in steps(queue, *given) if isinstance(result, list)]
        return (lib.function(work, specs, False) if mode == "function" else work)(*map(lib.constant, arrays))

    assert_same(run(tf), run(tensorflow))


def test_names_choices_and_mistakes_match_tensorflow():
    def named(lib):
        queue = lib.queue.FIFOQueue(2, [lib.int32, lib.string], names=["n", "s"])
        queue.enqueue({"s": "a", "n": 1})
        return queue.dequeue(), queue.names, queue.dtypes, queue.shapes

    def closed(lib):
        queue = lib.queue.FIFOQueue(2, lib.int32, ())
        queue.close()
        return queue

    for use in (
        named,
        lambda lib: closed(lib).enqueue(1),
        lambda lib: closed(lib).dequeue(),
        lambda lib: closed(lib).enqueue({"a": 1}),
        lambda lib: closed(lib).enqueue([[1, 2]]),
        lambda lib: closed(lib).enqueue_many(1),
        lambda lib: lib.queue.FIFOQueue(2, lib.int32).dequeue_many(1),
        lambda lib: lib.queue.FIFOQueue(2, lib.int32, [[None]]),
        lambda lib: lib.queue.FIFOQueue(2, [lib.int32] * 2, names=["a"]),
    ):
        assert_matches(use)


def test_queues_are_separate_unless_they_share_a_name():
    queues = [tf.queue.FIFOQueue(2, tf.int32, shared_name=name) for name in (None, None, "shared", "shared")]
    for at in (1, 2):
        tf.queue.QueueBase.from_list(tf.constant(at), queues).enqueue(at)
    assert [int(queue.size()) for queue in queues] == [0, 1, 1, 1]
    assert queues[3].dequeue() == 2


def test_a_list_is_not_cut_to_one_component():
    with pytest.raises(ValueError, match="1 components"):
        tf.queue.FIFOQueue(2, tf.int32).enqueue([1, 2])


def test_threads_wait_for_each_other():
    queue = tf.queue.FIFOQueue(1, tf.int32)
    producer = threading.Thread(target=lambda: [*map(queue.enqueue, range(20)), queue.close()])
    producer.start()
    taken = tf.data.Dataset.range(10).map(lambda _: queue.dequeue())
    assert [*map(int, taken), *(int(queue.dequeue()) for _ in range(10))] == list(range(20))
    producer.join()


def test_a_queue_is_freed_with_its_last_reference():
    queue = tf.queue.FIFOQueue(1, tf.int32)
    copy, size = tf.identity(queue.queue_ref), tf.function(queue.size).get_concrete_function()
    del queue
    assert size() == 0
    del size
    gc.collect()
    with pytest.raises(tf.errors.NotFoundError):
        tf.raw_ops.QueueSizeV2(handle=copy)
