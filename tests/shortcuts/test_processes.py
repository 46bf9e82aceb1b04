"""Recordings and inline calls with other threads and devices, under signals, and in a forked child."""

import pytest

from tests.harness.processes import run_python


def test_a_recording_keeps_the_bits_of_sums_that_threads_share():
    code = """
        import numpy as np, tfbind as tf
        tf.config.threading.set_intra_op_parallelism_threads(3)
        rng, seen = np.random.default_rng(0), set()
        sources = [tf.Variable(rng.normal(size=s), dtype=tf.float32) for s in ([8, 12, 12, 8], [3, 3, 8, 16], [16])]
        for _ in range(20):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.tanh(0.1 * tf.nn.conv2d(*sources[:2], 1, "SAME") + sources[2]))
            seen.add(b"".join(grad.numpy().tobytes() for grad in tape.gradient(loss, sources)))
        [entry] = tf.autodiff._repeats._passes._entries.values()
        assert len(seen) == 1 and entry.made
    """
    run_python(code)


def test_a_recording_needs_no_more_memory():
    code = """
        import resource, tfbind as tf
        x, peaks = tf.Variable(tf.ones([32, 100, 64])), []
        for _ in range(19):
            with tf.GradientTape() as tape:
                inputs = x * 2
                loss = sum(tf.reduce_sum(inputs[:, t]) for t in range(100))
            tape.gradient(loss, x)
            peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)
        assert peaks[-1] < peaks[10] + 30, peaks  # all its temporaries together have 80 MB
    """
    run_python(code)


def test_a_signal_handlers_ops_run_once_and_at_once():
    code = """
        import signal, tfbind as tf
        from tfbind._graph.subgraph import Subgraph
        count, raised, add_op = tf.Variable(0), [], Subgraph._add_op
        handler = lambda *_: count.assign_add(1)
        signal.signal(signal.SIGUSR1, handler)
        Subgraph._add_op = lambda *args: raised.append(signal.raise_signal(signal.SIGUSR1)) or add_op(*args)
        w, optimizer = tf.Variable(1.0), tf.optimizers.Adam()
        square = tf.function(lambda: w * w)
        for _ in range(20):
            with tf.GradientTape() as tape:
                loss = w * w
            optimizer.apply([tape.gradient(loss, w)], [w])
            square()
        assert int(count) == len(raised) > 10 and signal.getsignal(signal.SIGUSR1) is handler
    """
    run_python(code)


def test_work_on_one_of_two_devices_keeps_its_shortcuts_and_its_place():
    code = """
        import tfbind as tf
        from tfbind._replay.inline_call import InlineCall
        [cpu] = tf.config.list_physical_devices("CPU")
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
        made, make = [], InlineCall.__init__
        InlineCall.__init__ = lambda self, function, *args: made.append(function.graph.name) or make(self, function, *args)
        double = tf.function(lambda x: x * 2)
        def train(home, place, make_optimizer):
            with tf.device(home):
                w, optimizer = tf.Variable([1.0, 2.0]), make_optimizer()
            with tf.device(place):
                for _ in range(20):
                    with tf.GradientTape() as tape:
                        loss = tf.reduce_sum(tf.sin(w))
                    grad = tape.gradient(loss, w)
                    optimizer.apply_gradients([(grad, w)])
                    assert (grad * grad).device[-5:] == double(grad).device[-5:] == (place or "CPU:0")
            return w.numpy().tolist()
        for make_optimizer in tf.optimizers.Adam, tf.compat.v1.train.AdamOptimizer:
            places = [(None, None), ("CPU:1", "CPU:1"), ("CPU:1", None), (None, "CPU:1")]
            results = [train(*pair, make_optimizer) for pair in places]
            assert results == results[:1] * 4
        assert [made.count(name) for name in ("backward", "update", "<lambda>")] == [2, 4, 2], made
    """
    run_python(code)


def test_listing_gpus_makes_no_context():
    code = """
        import ctypes, tfbind as tf
        ctypes.CDLL = lambda name: None  # as if there were a driver
        assert tf.config.list_physical_devices()[0].device_type == "CPU"
        assert not tf._runtime.context._has_threads
    """
    run_python(code)


@pytest.mark.parametrize("called_before", [False, True])
def test_a_loaded_model_runs_in_a_child_with_one_thread(called_before, tmp_path):
    code = f"""
        import os, signal, numpy as np, tfbind as tf
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        model = tf.Module()
        model.w = tf.Variable(tf.eye(512) * 2)
        model.table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(["a"], [3.0]), 0.0)
        def branched(x):
            for _ in tf.range(2):
                x = tf.cond(x[0, 0] > 0, lambda: x @ model.w, lambda: -x)
            return x * model.table.lookup(tf.constant("a"))
        spec = [tf.TensorSpec([None, 512])]
        model.plain, model.branched = tf.function(lambda x: x @ model.w, spec), tf.function(branched, spec)
        model.compiled = tf.function(lambda x: x @ model.w, spec, jit_compile=True)
        tf.saved_model.save(model, sys.argv[1], model.branched)
        loaded = tf.saved_model.load(sys.argv[1])
        with tf.Graph().as_default():
            fed = tf.compat.v1.placeholder(tf.float32)
            session, product = tf.compat.v1.Session(), tf.cond(fed[0, 0] > 0, lambda: fed @ fed, lambda: fed)
        def answers():
            x = tf.ones([512, 512])
            found = [loaded.plain(x), loaded.branched(x), loaded.compiled(x), x @ x, session.run(product, {{fed: x.numpy()}})]
            return [float(np.mean(y)) for y in (*found, *loaded.signatures["serving_default"](x).values())]
        if {called_before}:
            answers()
        if not os.fork():
            signal.alarm(30)
            print(answers(), flush=True)
            os._exit(0)
        os.wait()
    """
    done = run_python(code, tmp_path)
    assert done.stdout == "[2.0, 12.0, 2.0, 512.0, 512.0, 12.0]\n", done.stderr
