"""oneDNN's rewriting of ops, which TensorFlow turns on by default on most current CPUs."""

import pytest

from tests.harness.processes import run_python

ON = {"TF_ENABLE_ONEDNN_OPTS": "1"}
ORDERS = pytest.mark.parametrize("imports", ["tfbind as tf", "tensorflow, tfbind as tf"])
# The ops that oneDNN rewrites, eagerly, traced and in a session. It rounds otherwise than Eigen does.
REWRITTEN = """
import hashlib, numpy as np
x, k = (np.random.default_rng(0).normal(size=s).astype("f") for s in ([8, 40, 40, 64], [3, 3, 64, 8]))
def work():
    image, kernel = tf.constant(x), tf.constant(k)
    with tf.GradientTape() as tape:
        tape.watch([image, kernel])
        y = tf.nn.avg_pool2d(tf.nn.conv2d(image, kernel, 1, "SAME"), 2, 2, "VALID")
        y = tf.compat.v1.nn.fused_batch_norm(y, tf.ones(8), tf.ones(8))[0]
        y = tf.einsum("bhwc,bhwd->cd", y, y) @ tf.reshape(image, [8, -1])
    return [y, *tape.gradient(y, [image, kernel])]
results = work() + work() + tf.function(work, autograph=False)()
with tf.Graph().as_default(), tf.compat.v1.Session() as session:
    results += session.run(work())
print(hashlib.sha256(b"".join(np.asarray(y).tobytes() for y in results)).hexdigest())
"""


def run(imports, code, env=ON):
    return run_python(f"import {imports}\n{code}", env=env, block=False)


def test_results_have_the_same_bits_in_every_state():
    expected = run("tfbind as tf", REWRITTEN, {"TF_ENABLE_ONEDNN_OPTS": "0"}).stdout
    assert run("tfbind as tf", REWRITTEN).stdout == expected
    assert run("tensorflow, tfbind as tf", REWRITTEN).stdout == expected


def test_an_op_that_is_rewritten_all_the_same_runs_again():
    code = """if True:
        tf.c_api.lib.tfb_allow_rewriting()
        a = tf.ones([2, 2])
        print([float((a @ a)[0, 0]) for _ in range(3)])
    """
    assert run("tensorflow, tfbind as tf", code).stdout == "[2.0, 2.0, 2.0]\n"


@ORDERS
def test_an_empty_gradient_and_a_forked_convolution(imports):
    code = """if True:
        import os, signal
        image, kernel = tf.ones([2, 1, 2, 2]), tf.ones([1, 3, 2, 4])
        with tf.GradientTape() as tape:
            tape.watch([image, kernel])
            out = tf.nn.conv2d(image, kernel, 1, "VALID")
        print([float(tf.reduce_sum(abs(grad))) for grad in tape.gradient(out, [image, kernel])], flush=True)
        image, kernel = tf.ones([8, 12, 12, 8]), tf.ones([3, 3, 8, 16])
        tf.nn.conv2d(image, kernel, 1, "SAME")
        if not os.fork():
            signal.alarm(20)
            print(tf.nn.conv2d(image, kernel, 1, "SAME").numpy().max(), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run(imports, code).stdout == "[0.0, 0.0]\n72.0\n"


def test_loading_is_silent_keeps_the_setting_and_gives_memory_back():
    code = """if True:
        import os
        resident = lambda: int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") >> 20
        tf.fill([2], 1.0)
        before = resident()
        tf.fill([100_000_000], 1.0)
        print(resident() - before < 100, os.environ["TF_ENABLE_ONEDNN_OPTS"])
    """
    done = run("tfbind as tf", code)
    assert (done.stdout, done.stderr) == ("True 1\n", "")
