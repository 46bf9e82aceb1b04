"""Threads, and what can break into one at any moment: finalizers and KeyboardInterrupt."""

import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tfbind._runtime.state import local


def test_eight_threads_from_a_cold_start():
    code = """
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np
        import tfbind as tf
        sys.setswitchinterval(1e-5)
        start, shared = threading.Barrier(8), {}

        def tapes(n):
            w, optimizer = tf.Variable(np.full((4, 4), n, "f")), tf.optimizers.SGD(0.125)
            for _ in range(40):  # the same backward pass and update in all threads, which get batched
                before = w.numpy()
                with tf.GradientTape() as tape:
                    loss = tf.reduce_sum(tf.square(tf.eye(4) @ w + 1.0))
                optimizer.apply_gradients([(tape.gradient(loss, w), w)])
                np.testing.assert_allclose(w.numpy(), before - (before + 1) / 4, atol=1e-5)

        def graphs(n):
            with tf.Graph().as_default() as graph, tf.compat.v1.Session() as session:
                x = tf.compat.v1.placeholder(tf.float32, [])
                [slope] = tf.gradients(n * x * x, x)
                assert [session.run(slope, {x: i}) for i in range(9)] == [2 * n * i for i in range(9)]
                assert x.name == "Placeholder:0" and x.graph is graph

        def relu(x):
            return tf.cond(tf.reduce_sum(x) > 0, lambda: x, lambda: 0 * x)

        def functions(n):
            traced = shared.setdefault("traced", tf.function(relu, autograph=False))
            for i in range(20):
                x = tf.fill([i % 2 + 1], float(n + i + 1))
                with tf.GradientTape() as tape:
                    tape.watch(x)
                    y = traced(x) * x
                assert (tape.gradient(y, x).numpy() == 2 * (n + i + 1)).all()

        def data(n):
            numbers = tf.data.Dataset.from_generator(lambda: range(9), tf.int32).map(lambda x: x + n)
            assert sum(numbers.prefetch(1).as_numpy_iterator()) == 36 + 9 * n

        def layers(n):
            dense = tf.keras.layers.Dense(1, kernel_initializer="ones")
            assert tf.nn.relu(dense(tf.fill([1, 2], float(n)))) == 2 * n

        def large(n):
            for i in range(5):
                tf.random.set_seed(i)  # which clears the kernels that the others are using
                assert (tf.ones([200, 200]) @ tf.fill([200, 200], float(n)))[0, 0] == 200 * n

        def work(n):
            parts = [tapes, graphs, functions, data, layers, large]
            start.wait()
            for part in parts[n % 6 :] + parts[: n % 6]:
                part(n)

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(work, range(8)))
        print(shared["traced"].experimental_get_tracing_count())
    """
    done = run_python(code)
    assert (done.stdout, done.stderr) == ("2\n", "")


def test_threads_load_namespaces_at_the_same_time():
    code = """
        import os, sys
        from concurrent.futures import ThreadPoolExecutor
        import numpy
        import tfbind as tf
        tf.Tensor
        sys.setswitchinterval(1e-5)
        names = ["nn", "random", "image", "linalg", "math", "signal", "io", "strings"]
        for turn in range(6):  # each child starts cold
            if not os.fork():
                list(ThreadPoolExecutor(8).map(lambda name: getattr(tf, name), names[turn:] + names[:turn]))
                os._exit(0)
            assert os.wait()[1] == 0
    """
    run_python(code)


def in_a_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def test_a_new_thread_inherits_no_scope():
    x, soft = tf.constant(1.0), tf.config.get_soft_device_placement()
    tf.config.set_soft_device_placement(False)
    try:
        with tf.GradientTape() as tape, tf.name_scope("outer"), tf.device("CPU:7"):
            tape.watch(x)
            with pytest.raises((tf.errors.OpError, RuntimeError)):
                x * x
            with tf.Graph().as_default():
                y, name = in_a_thread(lambda: (x * x, tf.Variable(1.0, name="v").name))
        in_a_thread(tf.device("CPU:7").__enter__)
        assert in_a_thread(lambda: x * x) == x * x == y == 1
    finally:
        tf.config.set_soft_device_placement(soft)
    assert name == "v:0" and tape.gradient(y, x) is None


def test_a_thread_that_ends_inside_its_scopes_frees_them():
    def work():
        tape, graph, variable = tf.GradientTape(), tf.Graph(), tf.Variable(1.0)
        tape.__enter__()
        tf.exp(variable)
        graph.as_default().__enter__()
        session = tf.compat.v1.InteractiveSession()
        tf.constant(1.0).eval()
        return [weakref.ref(item) for item in (tape, graph, variable, session)]

    left = in_a_thread(work)
    gc.collect()
    assert [item() for item in left] == [None] * 4


def test_scopes_that_another_thread_left_open_do_not_end_this_threads():
    def suspended():
        with tf.GradientTape(), tf.name_scope("theirs"), tf.device("CPU:0"), tf.Graph().as_default():
            yield

    generator = suspended()
    in_a_thread(generator.__next__)
    with tf.GradientTape() as tape, tf.name_scope("ours"), tf.device("CPU"), tf.Graph().as_default() as graph:
        device = local.device
        generator.close()
        assert (local.recorders, local.name_scope, local.device, local.graph) == (
            (tape,),
            "ours/",
            device,
            graph,
        )


def test_threads_share_a_variable_and_an_iterator():
    count, numbers = tf.Variable(0, dtype=tf.int64), iter(tf.data.Dataset.range(800))
    threads = [threading.Thread(target=lambda: [count.assign_add(x) for x in numbers]) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert count.numpy() == sum(range(800))


def eager_op():
    return tf.concat([tf.constant([1.0, 2.0])[::-1] * 2, [5.0]], 0).numpy().sum() - 5


def taped():
    w = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        y = w * w
    return tape.gradient(y, w).numpy()


def traced():
    def body(x):
        with tf.name_scope("inner"):
            return tf.cond(x > 0, lambda: x * 2, lambda: x)

    return tf.function(body, autograph=False)(tf.constant(3.0)).numpy()


def iterated():
    return next(iter(tf.data.Dataset.range(3, 5).map(lambda x: x * 2))).numpy()


def with_intruder(work, intrude):
    """`work()`, with `intrude(number, frame)` at each point where Python may run a signal handler."""
    count = 0

    def profile(frame, event, arg):
        nonlocal count
        if event in ("call", "c_return") and frame.f_code.co_filename != __file__:
            count += 1
            intrude(count, frame)

    sys.setprofile(profile)
    try:
        return work(), count
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize("work", [eager_op, taped, traced, iterated])
def test_finalizers_may_run_at_any_point(work):
    work()
    points = with_intruder(work, lambda *_: None)[1]
    x, doomed = tf.constant([1.0, 2.0]), []
    for _ in range(30):
        function = tf.function(tf.tanh, autograph=False)
        doomed.append((function, function(x), tf.Variable(x), iter(tf.data.Dataset.range(3).prefetch(1))))
    del function
    sums, every = set(), points // 30 + 1

    def finalize(number, frame):
        with tf.init_scope():
            sums.add(float(tf.reduce_sum(x * 2)))
        if number % every == 0:
            del doomed[-1:]
            gc.collect(1)

    gc.collect(1)
    assert with_intruder(work, finalize)[0] == 6 and sums == {6}


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("work", [eager_op, taped, traced, iterated])
def test_an_interrupt_at_any_point_leaves_the_thread_usable(work):
    work()
    points = with_intruder(work, lambda *_: None)[1]
    lost = []
    for point in np.unique(np.linspace(1, points, 150).astype(int)):
        places = []

        def interrupt(number, frame, point=point, places=places):
            # No `with` statement is safe from an interrupt in its own entry or exit.
            own_with = frame.f_back.f_code is work.__code__ and frame.f_code.co_name in (
                "__enter__",
                "__exit__",
            )
            if number == point and not own_with:
                places.append(frame.f_code.co_name)
                raise KeyboardInterrupt

        try:
            with_intruder(work, interrupt)
            lost += places
        except KeyboardInterrupt:
            pass
        state = local.graph, local.recorders, local.name_scope, local.device
        assert state == (None, (), "", ""), places
    assert work() == 6
    assert not lost or work in (traced, iterated)  # Python discards an interrupt inside their finalizers


def test_threads_that_share_what_is_not_yet_made(tmp_path):
    code = """
        import sys, threading, time
        from concurrent.futures import ThreadPoolExecutor
        import tfbind as tf
        sys.setswitchinterval(1e-5)

        def together(work, count=8):
            start = threading.Barrier(count)
            with ThreadPoolExecutor(count) as pool:
                return list(pool.map(lambda n: (start.wait(), work(n))[1], range(count)))

        v, one = tf.Variable(2.0), tf.constant(1.0)

        def slope(function):
            with tf.GradientTape() as tape:
                y = function(one)
            return float(tape.gradient(y, v))

        def branch(x):
            return tf.cond(x > 0, lambda: x * v * v, lambda: x)

        def loop(x):
            return tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, branch(y) / v), (0, x))[1]

        for body in [branch, loop] * 2:
            shared, inlined = tf.function(body, autograph=False), tf.function(body, autograph=False)
            assert together(lambda n: slope(shared)) == [4] * 8
            assert together(lambda n: slope(tf.function(lambda x: inlined(x), autograph=False))) == [4] * 8

        class Slow(tf.keras.layers.Dense):
            def build(self, shape):
                super().build(shape)
                time.sleep(0.02)
                self.gain = self.add_weight((), "ones")

            def call(self, x):
                self.add_loss(tf.reduce_sum(x))
                time.sleep(0.01)
                return super().call(x) * self.gain

        model = tf.keras.Sequential([Slow(3), tf.keras.layers.Dense(1)])
        losses = together(lambda n: (model(tf.fill([1, 2], n + 0.0)), [*map(float, model.losses)])[1])
        assert losses == [[2 * n] for n in range(8)] and len(model.weights) == 5
        assert len(model.losses) == 1  # a thread that has made no call sees the latest

        x = tf.ones([1, 2])
        saved = tf.train.Checkpoint(model=model).write(sys.argv[1])
        for _ in range(10):
            fresh = tf.keras.Sequential([Slow(3), tf.keras.layers.Dense(1)])
            tf.train.Checkpoint(model=fresh).read(saved)
            assert together(lambda n: float(fresh(x)[0, 0])) == [float(model(x)[0, 0])] * 8
            adam = tf.optimizers.Adam()
            together(lambda n: adam.apply(fresh.weights, fresh.weights))
            assert len(adam.variables) == 12
        checkpoint = tf.train.Checkpoint(v=v)
        assert len(set(together(lambda n: checkpoint.save(saved)))) == 8

        both_tracing = threading.Barrier(2)

        def calling(other):
            def body(depth):
                if not depth:
                    return one
                both_tracing.wait()
                return pair[other](0) + 1
            return tf.function(body, autograph=False)

        pair = [calling(1), calling(0)]
        assert together(lambda n: float(pair[n](1)), 2) == [2, 2]
    """
    run_python(code, tmp_path / "checkpoint")


def test_a_custom_gradient_may_wait_for_a_thread_that_differentiates():
    code = """
        import tfbind as tf
        inner, x = tf.function(tf.square), tf.constant(3.0)

        def slope(function, x, **options):
            with tf.GradientTape(**options) as tape:
                tape.watch(x)
                y = function(x)
            return tape.gradient(y, x)

        @tf.custom_gradient
        def square(x):
            return x * x, lambda grad: grad * tf.py_function(lambda x: slope(inner, x), [x], tf.float32)

        assert slope(tf.function(square, autograph=False), x, persistent=True) == 6
    """
    run_python(code, timeout=30)


def test_a_loss_that_a_helping_thread_adds_is_the_callers():
    class Handing(tf.keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.inner = tf.keras.layers.Dense(1, activity_regularizer="l2")

        def call(self, x):
            return pool.submit(self.inner, x).result()

    layer = Handing()
    with ThreadPoolExecutor(1) as pool:
        for _ in range(3):
            layer(tf.ones([1, 1]))
            assert len(layer.losses) == 1


def test_the_garbage_collectors_finalizers_stay_out_of_traces():
    count, seen = tf.Variable(0), []

    class Job:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            seen.append(int(count.assign_add(1).numpy()))

    def inner(x):
        Job()
        gc.collect()
        return x * x

    @tf.function
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.cond(x > 0, lambda: inner(x), lambda: x)
        return tape.gradient(y, x)

    assert [float(slope(tf.constant(3.0))) for _ in range(2)] == [6, 6]
    assert seen == [1] and count == 1


def test_an_iterator_whose_generator_is_blocked_can_be_dropped():
    code = """
        import threading
        import tfbind as tf
        waiting = threading.Event()

        def numbers():
            yield 1
            waiting.set()
            threading.Event().wait()

        for x in tf.data.Dataset.from_generator(numbers, tf.int32).prefetch(1):
            waiting.wait()
            break
        print(int(x + 1))
    """
    done = run_python(code)
    assert (done.stdout, done.stderr) == ("2\n", "")
