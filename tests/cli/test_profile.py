"""The profiler names what was planted, and changes no result."""

import gzip
import json
import re
import subprocess
import sys
import threading

import numpy as np
import pytest

import tfbind as tf

PLANTED = """import time
import tensorflow as tf
big, w, optimizer = tf.random.normal([300, 300]), tf.Variable(1.0), tf.optimizers.SGD()
@tf.function
def step(x):
    y = tf.tanh(x) + tf.random.normal([])
    return tf.linalg.svd(y)[0]
scaled = tf.function(lambda x, factor: x * factor)
same = tf.custom_gradient(lambda x: (tf.identity(x), lambda g: g))
tf.random.set_seed(SEED)
for i in range(20):
    step(big)
    scaled(big[0], i)
    time.sleep(0.05)
    with tf.GradientTape() as tape:
        loss = same(w * w) * 2.0
    optimizer.apply_gradients([(tape.gradient(loss, w), w)])
raise SystemExit(3)
"""


def command(*arguments, cwd):
    return subprocess.run(
        [sys.executable, "-m", "tfbind", *arguments], cwd=cwd, capture_output=True, text=True
    )


def section(report, title):
    return report.split(f"\n{title}\n")[1].split("\n\n")[0].splitlines()


def slowest_op(report):
    return next(row for row in section(report, "By op")[1:] if "(the rest of" not in row)


@pytest.mark.parametrize("seed", [None, 1])
def test_a_slow_op_a_retrace_and_a_slow_line_are_named(seed, tmp_path):
    (tmp_path / "train.py").write_text(PLANTED.replace("SEED", str(seed)))
    done = command("profile", "train.py", cwd=tmp_path)
    assert done.returncode == 3, done.stderr
    assert re.search(r" 20 +Svd +train.py:7$", slowest_op(done.stdout))
    [sleep] = [row.split() for row in section(done.stdout, "By line") if "train.py:14 " in row]
    assert float(sleep[2]) * {"s": 1000, "ms": 1}[sleep[3]] > 500 and sleep[4] == "0.0"
    assert "<lambda> at train.py:13: 19 more" in done.stdout and "`factor` was 0 and is 1" in done.stdout
    assert "The backward pass at train.py:17, 20 times: the tape holds a custom gradient" in done.stdout
    events = json.loads((tmp_path / "train.trace.json").read_text())["traceEvents"]
    assert sum(x["name"] == "step" for x in events) == 20
    assert all(x["ph"] == "X" and x["dur"] >= 0 and x["ts"] >= 0 for x in events)


@pytest.mark.parametrize("arguments", [[], ["nothing.py"], ["--timeline", "no/such/folder", "x.py"], ["-m"]])
def test_a_wrong_command_writes_nothing(arguments, tmp_path):
    done = command("profile", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert not list(tmp_path.iterdir())


def written(folder):
    [report], [timeline] = (list(folder.rglob(name)) for name in ("report.txt", "trace.json.gz"))
    return report.read_text(), json.loads(gzip.decompress(timeline.read_bytes()))["traceEvents"]


def test_a_profile_of_a_part_with_scopes_threads_and_a_session(tmp_path):
    tf.tanh(1.0)
    with tf.profiler.experimental.Profile(tmp_path):
        with pytest.raises(tf.errors.AlreadyExistsError):
            tf.profiler.experimental.start(tmp_path)
        with tf.profiler.experimental.Trace("step", step_num=3) as trace:
            trace.set_metadata(size=2)
            (thread := threading.Thread(target=tf.cos, args=[1.0])).start()
            thread.join()
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            x = tf.compat.v1.placeholder(tf.float32, [None, None])
            session.run(tf.linalg.inv(x), {x: np.eye(200)})
    tf.sin(1.0)
    report, events = written(tmp_path)
    assert "Cos" in report and re.search(r"MatrixInverse +test_profile.py:\d+", report)
    assert {"Tanh", "Sin"}.isdisjoint(x["name"] for x in events)
    assert [x["args"] for x in events if x["name"] == "step"] == [{"step_num": 3, "size": 2}]
    with pytest.raises(tf.errors.UnavailableError):
        tf.profiler.experimental.stop()


@pytest.mark.parametrize("is_seeded", [False, True])
@pytest.mark.parametrize("jit_compile", [False, True])
def test_profiling_changes_no_result(is_seeded, jit_compile):
    def results(is_profiled):
        tf.random.set_seed(1 if is_seeded else None)
        count = tf.Variable(0.0)

        def work():
            for _ in tf.range(3):
                count.assign_add(tf.random.uniform([]) if is_seeded and not jit_compile else 1.0)
            return count * 2

        step = tf.function(work, jit_compile=jit_compile)
        found = [float(step())]
        if is_profiled:
            tf.profiler.experimental.start("")
        found += [float(step()) for _ in range(10)]
        if is_profiled:
            tf.profiler.experimental.stop(save=False)
        return [*found, float(step())]

    assert results(True) == results(False)
    tf.random.set_seed(None)


def test_a_trace_of_graphs_and_keras_profile_batch(tmp_path):
    writer = tf.summary.create_file_writer(str(tmp_path / "graphs"))
    tf.summary.trace_on(profiler=True, profiler_outdir=tmp_path / "graphs")
    tf.function(lambda x: tf.sinh(x))(tf.constant(1.0))
    with writer.as_default():
        tf.summary.trace_export("sinh", step=0)
    writer.close()
    [file] = (tmp_path / "graphs").glob("events.*")
    assert b"graph_run_metadata_graph" in file.read_bytes() and b"Sinh" in file.read_bytes()
    assert "Sinh" in written(tmp_path / "graphs")[0]
    with pytest.raises(ValueError, match="trace_on"):
        tf.summary.trace_export("again", step=0)

    model = tf.keras.Sequential([tf.keras.Input([2]), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    board = tf.keras.callbacks.TensorBoard(str(tmp_path / "fit"), profile_batch=(2, 4))
    model.fit(np.ones([12, 2]), np.ones(12), batch_size=2, verbose=0, callbacks=[board])
    events = written(tmp_path / "fit")[1]
    assert sum(x["name"] == "Profiled batch" for x in events) == 3 and any(
        x["name"] == "MatMul" for x in events
    )


def test_a_large_function_keeps_the_graph_optimizers_result():
    x = tf.random.stateless_normal([512, 512], [1, 2]) * 100
    traced = tf.function(lambda x: tf.reduce_sum(tf.math.log(tf.nn.softmax(x))))
    expected = float(traced(x))
    tf.profiler.experimental.start("")
    found = [float(traced(x)) for _ in range(2)]
    tf.profiler.experimental.stop(save=False)
    assert found == [expected] * 2


def test_a_branch_that_seldom_runs_gets_its_own_time(tmp_path):
    matrix = tf.eye(500)
    step = tf.function(
        lambda i, x: tf.cond(i % 10 == 5, lambda: tf.linalg.svd(x)[0][0], lambda: 1.0 + x[0, 0])
    )
    with tf.profiler.experimental.Profile(tmp_path), tf.profiler.experimental.Trace("a", loss=np.nan):
        for i in range(30):
            step(tf.constant(i), matrix + tf.random.normal([500, 500]))
    report, events = written(tmp_path)
    assert " Svd " in slowest_op(report) and events[-1]["args"] == {"loss": "nan"}
