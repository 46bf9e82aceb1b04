"""Forks, Ctrl-C, exit, and other frameworks in the same process."""

import importlib.util
import subprocess
import sys
import textwrap

import pytest

from tests.harness.processes import ROOT, run_python

IN_A_CHILD = """
        import os, signal, warnings
        warnings.simplefilter("ignore", DeprecationWarning)

        def outcome(action):
            try:
                action()
            except RuntimeError as error:
                assert "spawn" in str(error), error
                return "refused"
            return "works"

        def in_a_child(**actions):
            if not os.fork():
                signal.alarm(60)
                print(*(f"{name}:{outcome(action)}" for name, action in actions.items()), flush=True)
                raise SystemExit  # with all of Python's clean-up
            assert os.wait()[1] == 0
"""


def test_multiprocessing_with_spawn_and_with_fork_before_first_use(tmp_path):
    code = """
        import multiprocessing
        import tfbind as tf

        def work(x):
            big = tf.function(lambda: tf.ones([300, 300]) @ tf.ones([300, 300]), autograph=False)()
            return x * big[0, 0] + next(iter(tf.data.Dataset.from_tensors(1.0).prefetch(1)))

        if __name__ == "__main__":
            for method in ("fork", "spawn"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(*map(float, pool.map(work, [1.0, tf.constant(2.0) if method == "spawn" else 2.0])))
    """
    (tmp_path / "main.py").write_text(textwrap.dedent(code))
    done = subprocess.run([sys.executable, tmp_path / "main.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr, done.returncode) == ("301.0 601.0\n" * 2, "", 0)


def test_a_child_forked_after_first_use_works_or_recommends_spawn():
    code = """
        import gc, threading
        import tfbind as tf
        v1 = tf.compat.v1

        def session_run():
            with tf.Graph().as_default(), v1.Session() as session:
                session.run(tf.constant(1))

        def large():
            tf.ones([512, 512]) @ tf.ones([512, 512])

        session_run()  # the runtime's threads start without an eager op
        in_a_child(large=large, session=session_run)

        x, w = tf.constant([[1.0]]), tf.Variable([[2.0]])
        def train():
            for _ in range(20):
                with tf.GradientTape() as tape:
                    loss = tf.reduce_sum(tf.square(x @ w) * 1.0)
                assert tape.gradient(loss, w) == 4

        traced = tf.function(lambda: x @ w, autograph=False)
        calling = tf.function(lambda: tf.py_function(lambda: 1, [], tf.int32), autograph=False)
        held = [v1.Session(graph=tf.Graph()), iter(tf.data.Dataset.range(9).prefetch(1))]
        train(), traced(), calling(), large(), next(held[1])
        in_a_child(
            train=train, seed=lambda: tf.random.set_seed(1), large=large, traced=traced, calling=calling,
            new=tf.function(lambda: x + 1, autograph=False), session=session_run, old=held[0].list_devices,
            next=held[1].get_next, data=lambda: tf.data.Dataset.range(1), free=lambda: (held.clear(), gc.collect()),
        )

        # Another thread is inside the runtime, where it may hold a lock, and inside a trace.
        inside, never = threading.Semaphore(0), threading.Event()
        def wait():
            inside.release()
            never.wait()
        tracing = tf.function(wait, autograph=False)
        for target in (tracing, tf.function(lambda: tf.py_function(wait, [], []), autograph=False)):
            threading.Thread(target=target, daemon=True).start()
            inside.acquire()
        in_a_child(small=lambda: x + x, tracing=tracing, read=x.numpy, reseed=lambda: tf.random.set_seed(2))
    """
    done = run_python(IN_A_CHILD + code)
    assert done.stderr == "" and done.stdout.splitlines() == [
        "large:refused session:refused",
        "train:works seed:works large:refused traced:refused calling:refused new:refused session:refused "
        "old:refused next:refused data:refused free:works",
        "small:refused tracing:refused read:works reseed:works",
    ]


def test_ctrl_c_ends_eager_loops_fit_and_functions_that_wait_for_data():
    code = """
        import os, signal, threading, time
        import numpy as np
        import tfbind as tf
        signal.signal(signal.SIGINT, signal.default_int_handler)

        def interrupted(action, delay):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                action()
            except KeyboardInterrupt:
                return True

        def loop():
            deadline = time.monotonic() + 10
            while time.monotonic() < deadline:
                np.asarray(x * x + x)

        # The alarm is taken as Ctrl-C, at any point of an op.
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        x = np.asarray(tf.ones([2]) * tf.ones([2]) + tf.ones([2])) * tf.ones([2])
        print(all(interrupted(loop, 0.001) for _ in range(300)))

        def pressed(action):
            threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
            return interrupted(action, 0)

        rows = np.ones((8, 2), "f")
        model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(2)])
        model.compile("sgd", "mse")
        model.fit(rows, rows, verbose=0)
        never = tf.data.Dataset.from_tensors((rows, rows)).repeat().filter(lambda x, y: x[0, 0] < 0)
        waiting = tf.function(lambda iterator: next(iterator), autograph=False)
        waiting.get_concrete_function(iter(never))
        print(pressed(lambda: model.fit(rows, rows, epochs=10**9, verbose=0)))
        print(pressed(lambda: model.fit(never, shuffle=False, verbose=0)), pressed(lambda: waiting(iter(never))))
        print(len(model.fit(rows, rows, epochs=2, verbose=0).history["loss"]))
    """
    done = run_python(code)
    assert (done.stdout.split(), done.stderr) == (["True"] * 4 + ["2"], "")


def test_exit_is_silent_with_live_objects_and_busy_daemon_threads():
    code = """
        import threading
        import numpy as np
        import tfbind as tf
        x, w = tf.ones([300, 300]), tf.Variable(1.0)
        view, cycle = np.asarray(x), [x, w, np.from_dlpack(x)]
        cycle.append(cycle)
        with tf.Graph().as_default():
            session, product = tf.compat.v1.Session(), tf.linalg.inv(tf.random.normal([200, 200]))
        numbers = iter(tf.data.Dataset.range(9).repeat().map(lambda x: x + 1, 2).prefetch(2))
        traced = tf.function(lambda: x @ x * w, autograph=False)
        calling = tf.function(lambda: tf.py_function(lambda: w + 1, [], tf.float32), autograph=False)
        started = threading.Semaphore(0)

        def repeat(action):
            action(), started.release()
            while True:
                action()

        for action in (lambda: x @ x, lambda: w * 2, traced, calling, numbers.get_next, lambda: session.run(product)):
            threading.Thread(target=repeat, args=[action], daemon=True).start()
            started.acquire()
        tf.GradientTape().__enter__()
        y = w * w
    """
    done = run_python(code)
    assert done.stdout + done.stderr == ""


USES = {
    "tfbind": "tfbind.function(lambda x: x @ x, jit_compile=True, autograph=False)(tfbind.constant(ones))",
    "tensorflow": "tensorflow.function(lambda x: x @ x, autograph=False)(tensorflow.constant(ones))",
    "torch": "torch.tensor(ones) @ torch.tensor(ones)",
    "jax": "jax.jit(lambda x: x @ x)(ones)",
}


@pytest.mark.parametrize("step", [1, -1], ids=["tfbind first", "tfbind last"])
def test_other_frameworks_share_the_process(step):
    """With PyTorch and JAX where they are installed. Each computes after its import, and again at the end."""
    names = [name for name in USES if importlib.util.find_spec(name)][::step]
    uses = [f"print(float(({USES[name]})[0, 0]))" for name in names]
    lines = [f"import {name}; {use}" for name, use in zip(names, uses)]
    code = "\n".join(["import numpy; ones = numpy.ones((300, 300), 'f')", *lines, *uses])
    assert run_python(code, block=False, timeout=280).stdout.split() == ["300.0"] * 2 * len(names)


def test_the_smoke_suite_passes_silently():
    code = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    done = run_python(code, ROOT / "tools" / "smoke.py", block=False)
    assert done.stdout.endswith("passed\n") and done.stderr == ""
