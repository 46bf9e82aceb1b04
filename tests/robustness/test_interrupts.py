"""Ctrl-C in native calls that would never return."""

import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tfbind._graph.blocking_ops import may_not_end

v1 = tf.compat.v1
GRU = tf.keras.layers.GRU(1)
PRESSING = """
        import os, signal, threading
        import tfbind as tf
        from tfbind._runtime import interrupts
        interrupts.GRACE = 0.01
        v1 = tf.compat.v1
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def press(action, ready=bool):
            threading.Timer(0.2, lambda: (ready(), os.kill(os.getpid(), signal.SIGINT))).start()
            try:
                action()
            except KeyboardInterrupt:
                return
            raise AssertionError("It ended by itself.")
"""


def test_ctrl_c_ends_endless_loops_in_functions():
    code = """
        def loop(x, bound, rise):
            return tf.while_loop(lambda i, x: i < bound, lambda i, x: (i + rise, x + 1), (0, x))[1]

        traced, zero, one = tf.function(loop, autograph=False), tf.constant(0), tf.constant(1)
        for x in (tf.zeros([]), tf.zeros([400, 400])):  # on this thread, and in the pool
            for tape in (False, True):
                def call(bound, rise):
                    with tf.GradientTape() as recording:
                        recording.watch([x] * tape)
                        return traced(x, bound, rise)
                call(one, one)
                press(lambda: call(one, zero))
                assert tf.reduce_max(call(one + 2, one)) == 3
    """
    assert run_python(PRESSING + code, timeout=60).stderr == ""


def test_ctrl_c_ends_a_blocked_run_and_the_session_loses_nothing():
    code = """
        v1.disable_eager_execution()
        count = tf.Variable(0)
        queue = tf.raw_ops.FIFOQueueV2(component_types=[tf.int32], capacity=1)
        put = tf.raw_ops.QueueEnqueueV2(handle=queue, components=[7])
        [take] = tf.raw_ops.QueueDequeueV2(handle=queue, component_types=[tf.int32])
        never = v1.data.make_one_shot_iterator(tf.data.Dataset.range(1).repeat().filter(lambda x: x > 0)).get_next()
        loop = tf.while_loop(lambda i: i >= 0, lambda i: [i * 1], [0])
        before = v1.get_default_graph().as_graph_def()
        v1.get_default_graph().finalize()
        for threads in (1, 2):
            config = v1.ConfigProto(inter_op_parallelism_threads=threads, use_per_session_threads=True)
            with v1.Session(config=config) as session:
                session.run([count.initializer, put])
                press(lambda: session.run(put))
                assert session.run(take) == 7
                for fetches in (take, {"x": never}, loop)[: threads + 1]:  # a loop takes up a thread
                    press(lambda: session.run(fetches))
                session.run(put)
                assert session.run([take, count]) == [7, 0]  # no cancelled run has taken the element
                assert session.graph_def == before
    """
    assert run_python(PRESSING + code, timeout=60).stderr == ""


def test_ctrl_c_ends_waits_for_a_queue_and_for_python():
    code = """
        queue = tf.raw_ops.FIFOQueueV2(component_types=[tf.int32])
        press(lambda: tf.raw_ops.QueueDequeueV2(handle=queue, component_types=[tf.int32]))
        full, empty = (tf.queue.FIFOQueue(1, tf.int32, [()]) for _ in range(2))
        full.enqueue(7)
        for wait in (lambda: full.enqueue(8), lambda: full.enqueue_many([[8]]), lambda: empty.dequeue_many(1)):
            press(wait)
        press(empty.dequeue), press(lambda: empty.dequeue_up_to(1)), press(tf.function(empty.dequeue).get_concrete_function())
        assert full.dequeue() == 7 and full.size() == 0
        inside = threading.Semaphore(0)

        def stuck():
            inside.release()
            threading.Event().wait()

        traced = tf.function(lambda: tf.py_function(stuck, [], []), autograph=False).get_concrete_function()
        press(traced, inside.acquire)

        def numbers():
            yield 1
            stuck()

        held = [iter(tf.data.Dataset.from_generator(numbers, tf.int32).prefetch(2))]
        next(held[0]), inside.acquire()
        press(lambda: (held.clear(), threading.Event().wait()))  # it lands in a finalizer

        # The program's handlers run before tfbind's, although they are older.
        late.append(lambda: print(*tf.data.Dataset.from_generator(lambda: [5], tf.int32).as_numpy_iterator()))
    """
    first = "\n        import atexit; late = []; atexit.register(lambda: late[0]())"
    done = run_python(PRESSING + first + code, timeout=60)
    assert (done.stdout, done.stderr) == ("5\n", "")


def test_an_iterator_goes_on_after_ctrl_c_or_says_that_it_cannot():
    code = """
        import time
        def numbers(pause):
            yield 0
            time.sleep(float(pause))
            yield from (1, 2, 3)

        def started(pause):
            iterator = iter(tf.data.Dataset.from_generator(numbers, tf.int32, args=[pause]).prefetch(1))
            next(iterator)
            return iterator

        interrupts.GRACE = 30
        iterator, other = started(1), started(1)
        press(lambda: next(iterator))
        assert [*map(int, iterator)] == [2, 3] and [*map(int, other)] == [1, 2, 3]

        interrupts.GRACE = 0.01
        steps = (next, lambda it: it.get_next_as_optional(), tf.function(lambda it: next(it), autograph=False))
        steps[2](started(0))
        for blocked in steps:
            iterator = started(1000)
            press(lambda: blocked(iterator))
            for step in steps:
                try:
                    step(iterator)
                except tf.errors.CancelledError as error:
                    print("lost its position" in error.message)
    """
    assert run_python(PRESSING + code, timeout=60).stdout.split() == ["True"] * 9


def test_the_runtimes_pools_leave_ctrl_c_to_python():
    code = """
        from pathlib import Path
        def is_blocked(task):
            mask = (task / "status").read_text().partition("SigBlk:")[2].split()[0]
            return int(mask, 16) >> (signal.SIGINT - 1) & 1

        before = set(Path("/proc/self/task").iterdir())
        tf.ones(2) + 1
        new = set(Path("/proc/self/task").iterdir()) - before
        assert sum(map(is_blocked, new)) >= 2 and not is_blocked(Path("/proc/self"))  # two pools
    """
    run_python(PRESSING + code)


def test_runs_that_can_be_interrupted_behave_as_others():
    with tf.Graph().as_default() as graph, v1.Session() as session:
        element = v1.data.make_one_shot_iterator(tf.data.Dataset.range(3)).get_next()
        fed = v1.placeholder(tf.int64, [])
        untaken = tf.identity(tf.raw_ops.Switch(data=element, pred=True)[0]).op
        assert session.run([element + fed, fed, untaken], {fed: 10}) == [10, 10, None]
        assert session.run(element * 2, {element: 4}) == 8
        assert [session.run(element), session.run(element)] == [1, 2]
        for _ in range(20):
            with pytest.raises(tf.errors.OutOfRangeError) as caught:
                session.run(element)
            assert caught.value.op is element.op
        tf.import_graph_def(graph.as_graph_def())
        assert [op.name for op in graph.get_operations()] == [node.name for node in graph.as_graph_def().node]
        assert not any("tripwire" in op.name for op in graph.get_operations())


def test_a_kind_of_run_gets_one_tripwire_however_many_kinds_there_are(monkeypatch):
    monkeypatch.setattr("tfbind._graph.session_interrupts._MAX_KINDS_OF_RUN", 2)
    with tf.Graph().as_default() as graph, v1.Session() as session:
        end = tf.while_loop(lambda i: i < 2, lambda i: (i + 1,), (0,))[0]
        fetches, counts = [start + at for at in range(4) for start in (end, tf.constant(2))], []
        for _ in range(2):
            assert [session.run(fetch) for fetch in fetches] == [2, 2, 3, 3, 4, 4, 5, 5]
            counts.append(graph._tripwires._nodes)
    assert counts[0] == counts[1] > 0 and len(graph._tripwires._ending) <= 2


def counting(bound, rise=1, **options):
    return lambda x: tf.while_loop(lambda i: i < bound(x), lambda i: [i + rise], [0], **options)


def with_gradient(x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.scan(tf.multiply, x)
    return tape.gradient(y, x)


def over_a_range(x):
    for _ in tf.range(10):
        x = x * 2
    return x


@pytest.mark.parametrize(
    ("function", "endless"),
    [
        (tf.square, False),
        (counting(lambda x: 10), False),
        (counting(lambda x: tf.shape(x)[0]), False),
        (counting(lambda x: 10, 0, maximum_iterations=5), False),
        (lambda x: tf.map_fn(tf.square, x), False),
        (with_gradient, False),
        (over_a_range, False),
        (lambda x: GRU(tf.reshape(x, [1, -1, 1])), False),
        (counting(lambda x: 10, 0), True),
        (counting(lambda x: 10**9), True),
        (counting(lambda x: tf.cast(x[0], tf.int32)), True),
        (lambda x: tf.while_loop(lambda i, n: i < n, lambda i, n: [i + 1, n + 1], [0, 1]), True),
    ],
)
def test_only_calls_that_may_not_end_listen_for_ctrl_c(function, endless):
    concrete = tf.function(function).get_concrete_function(tf.TensorSpec([None]))
    assert may_not_end(concrete._traced.function) is endless


def test_ctrl_c_ends_saving_a_dataset(tmp_path):
    code = f"""
        endless = tf.data.Dataset.range(2**62).filter(lambda n: n < 3)
        endless.take(2).save({str(tmp_path)!r})
        press(lambda: endless.save({str(tmp_path)!r}))
        assert len(list(tf.data.Dataset.load({str(tmp_path)!r}))) == 2
    """
    run_python(PRESSING + code, timeout=30)
