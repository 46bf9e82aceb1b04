"""Every type of native handle is freed, and neither the runtime's kernels nor memory pile up."""

import ast
import collections
import gc
import re
import runpy
import sys
import tempfile

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import ROOT, run_python
from tfbind._dispatch import kernel_cache, opdef
from tfbind._native import handles
from tfbind._replay.repeats import REPEATS
from tfbind._runtime import context
from tfbind._values import convert

v1 = tf.compat.v1


def eager_work():
    x, variable = tf.constant(np.ones((2, 3), "f")), tf.Variable(tf.ones([3]))
    with tf.GradientTape(persistent=True) as tape:
        loss = tf.reduce_sum(tf.concat([x * variable, x[::-1] + 2.0], 0))
    tf.optimizers.Adam().apply_gradients([(tape.gradient(loss, variable), variable)])
    variable[0].assign(1.0)
    np.from_dlpack(x), np.asarray(x), (tf.constant(["a" * 100]) + "b").numpy()
    try:
        x @ x
    except tf.errors.InvalidArgumentError:
        return
    pytest.fail("no error")


def traced_work():
    variable = tf.Variable(2.0)
    traced = tf.function(lambda x: tf.cond(x > 0, lambda: x * variable, lambda: x), autograph=False)
    with tf.GradientTape() as tape:
        y = traced(tf.constant(1.0))
    assert tape.gradient(y, variable) == 1
    assert list(tf.data.Dataset.range(2).map(lambda x: x + 1, 2)) == [1, 2]


def session_work():
    with tf.Graph().as_default() as graph, v1.Session() as session:
        fed = v1.placeholder(tf.float32, name="fed")
        assert session.run(fed + 1, {fed: 1}) == 2 and session.list_devices()
        with pytest.raises(tf.errors.InvalidArgumentError):
            session.run(fed + 1)
    with tf.Graph().as_default():
        tf.import_graph_def(graph.as_graph_def(), return_elements=["fed:0"])


def file_work():
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = tf.train.Checkpoint(v=tf.Variable(1.0))
        checkpoint.read(checkpoint.write(f"{folder}/c"))
        tf.io.TFRecordWriter(f"{folder}/records").close()
        list(tf.compat.v1.io.tf_record_iterator(f"{folder}/records"))


def thread_work():
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(1) as pool:
        pool.submit(session_work).result()


# By type of handle, something that makes one.
WORK = {
    "TFE_TensorHandle": eager_work,
    "TF_Tensor": eager_work,
    "tfb_plan": traced_work,
    "tfb_log": eager_work,
    "DLManagedTensor": eager_work,
    "TF_Function": traced_work,
    "TF_Graph": traced_work,
    "TF_Buffer": session_work,
    "TF_Session": session_work,
    "TF_SessionOptions": session_work,
    "TF_DeviceList": session_work,
    "TF_ImportGraphDefOptions": session_work,
    "TF_ImportGraphDefResults": session_work,
    "TF_Status": thread_work,
    "TF_CheckpointReader": file_work,
}
# A process makes these once: its context, a cluster's server, a library of ops, and Ctrl-C's one manager.
PERMANENT = {"TFE_Context", "TFE_ContextOptions", "TF_Server", "TF_Library", "TFE_CancellationManager"}
OURS = {"tfb_plan", "tfb_log", "DLManagedTensor"}  # made and counted in csrc/
CONSUMED = {"TF_OperationDescription"}  # by the graph, when the operation is finished


def types_in(source):
    """The types of handle that `source` makes or deletes through the C API."""
    declared = "".join(path.read_text() for path in (ROOT / "cdefs").glob("*.h"))
    made = {f: kind for kind, f in re.findall(r"(TFE?_\w+)\* (TFE?_(?:New|Load|Allocate)\w+)\(", declared)}
    made |= dict(re.findall(r"(TFE?_Delete\w+)\((TFE?_\w+)\*", declared))
    used = {node.attr for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)}
    return {made[name] for name in used & set(made)}


def test_every_type_of_handle_has_a_leak_test():
    sources = (path.read_text() for path in (ROOT / "tfbind").rglob("*.py"))
    found = set().union(*(types_in(source) for source in sources if "lib.TF" in source))
    assert found - PERMANENT - CONSUMED == set(WORK) - OURS
    assert types_in("own(x, lib.TF_DeleteStatus), lib.TF_NewGraph()") == {"TF_Status", "TF_Graph"}


class Counting(dict):
    made = 0

    def __setitem__(self, token, value):
        self.made += 1
        super().__setitem__(token, value)


def settled_counts():
    while gc.collect():  # a finalizer may release more garbage
        pass
    return tf.c_api.live_handles()


def counts_without_caches():
    """Seeds and tokens differ from one run to the next, and would be kept up to the bound of their cache."""
    convert.constants.clear()
    for op in opdef._known.values():
        op.plans.clear()
    return collections.Counter(settled_counts())


@pytest.mark.parametrize("work", dict.fromkeys(WORK.values()))
def test_handles_are_made_and_then_freed(work, monkeypatch):
    work()
    start = counts_without_caches()
    kinds = {kind for kind in WORK if WORK[kind] is work} - {"TFE_TensorHandle", *OURS}
    counting = {kind: Counting() for kind in kinds}
    with monkeypatch.context() as patch:
        patch.setattr(handles, "_live", handles._live | counting)
        for _ in range(3):
            work()
    assert not counts_without_caches() - start
    assert {kind: (len(live), live.made > 0) for kind, live in counting.items()} == dict.fromkeys(
        kinds, (0, True)
    )


def test_eager_handles_are_freed_by_reference_counting_alone():
    for _ in range(2 * REPEATS):  # until the backward pass has been batched
        eager_work()
    start = settled_counts()
    gc.disable()
    try:
        for _ in range(50):
            eager_work()
        assert tf.c_api.live_handles() == start
        kept = tf.constant(1.0)
        assert tf.c_api.live_handles() != start and kept
    finally:
        gc.enable()


def test_the_kernels_of_one_op_are_dropped_alone():
    def draw():
        return float(tf.random.uniform([], seed=11)), float(tf.random.normal([], seed=11))

    context.handle()
    kernel_cache.clear()
    kernel_cache.drop("RandomUniform")
    first = draw()
    kernel_cache.drop("RandomUniform")
    second = draw()
    assert first[0] == second[0] and first[1] != second[1]  # a stream restarts with its kernel


def test_seeded_streams_outlive_the_dropping_of_kernels(monkeypatch):
    dropped, drop = set(), kernel_cache.drop
    monkeypatch.setattr(kernel_cache, "drop", lambda op: (dropped.add(op), drop(op)))
    monkeypatch.setattr(sys.modules["tfbind._replay.inline_call"], "_MOST_UNUSED", 20)
    traced = tf.function(lambda: tf.random.uniform([], seed=3), autograph=False)

    def churn():
        for i in range(1100):
            (
                tf.nn.leaky_relu(1.0, alpha=i / 7),
                tf.random.uniform([], seed=100 + i),
                tf.random.poisson([], 1.0),
            )
        for i in range(4):
            for fn in (tf.tanh, lambda x: x + tf.random.normal([], seed=1)):
                tf.function(fn, autograph=False)(tf.constant(float(i)))
            gc.collect()

    def draws(between):
        tf.random.set_seed(5)
        found = [float(traced()), float(tf.random.uniform([], seed=4))]
        between()
        return [*found, float(traced()), float(tf.random.uniform([], seed=4))]

    try:
        assert draws(churn) == draws(lambda: None)
    finally:
        tf.random.set_seed(None)
    assert {"LeakyRelu", "StatelessWhile"} <= dropped and not {"While", "RandomUniform"} & dropped


def test_a_short_soak():
    code = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    every_round = "attrs random strings errors".split()
    done = run_python(code, ROOT / "tools" / "soak.py", "--ops", 36_000, "--limit", 2, "--only", *every_round)
    assert "growth" in done.stdout and not done.stderr


def test_every_workload_of_the_soak_frees_its_handles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workloads = runpy.run_path(str(ROOT / "tools" / "soak.py"))["WORKLOADS"]
    counts = []
    for _ in range(3):
        for work, _ in workloads.values():
            work(1)
        counts.append(counts_without_caches())
    assert not counts[2] - counts[1]
