"""oneDNN's rewriting of ops, which TensorFlow turns on by default on most current CPUs."""

from tests.harness.processes import run_python

ON = {"TF_ENABLE_ONEDNN_OPTS": "1"}


def test_a_rewritten_op_runs_again():
    code = """
        import tensorflow, tfbind as tf
        a = tf.ones([2, 2])
        print([float((a @ a)[0, 0]) for _ in range(3)])
    """
    assert run_python(code, env=ON, block=False).stdout == "[2.0, 2.0, 2.0]\n"
