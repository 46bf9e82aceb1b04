"""Libraries that are built on TensorFlow give its results under `tfbind run`."""

import json
import subprocess
import sys

import numpy as np
import pytest

from tests.harness.processes import ROOT, run_python
from tests.libraries import TASKS

pytest.importorskip("tree", reason="`make test` installs the libraries")


def output(*arguments, cwd):
    done = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_results_are_tensorflows(tmp_path):
    traced = [f"traced:{name}" for name in ("hmc", "nuts", "distributions", "sparse_gp", "recurrent")]
    arguments = [ROOT / "tests/libraries/programs.py", *TASKS, *traced, "poisson_equation"]
    ours, theirs = (
        json.loads(output(*runner, *arguments, cwd=tmp_path).splitlines()[-1])
        for runner in (["-m", "tfbind", "run"], [])
    )
    assert list(ours) == arguments[1:]
    for name, values in theirs.items():
        np.testing.assert_allclose(ours[name], values, 1e-3, 1e-5, equal_nan=False, err_msg=name)


def test_the_example(tmp_path):
    assert "slope 2.0" in output(ROOT / "examples/bayesian_regression.py", cwd=tmp_path)


def test_what_is_not_hosted_says_so_at_its_first_use():
    code = """
        import tfbind, pytest
        tfbind.install()
        import tensorflow as tf, tensorflow_probability as tfp, sonnet
        assert tf is tfbind and not hasattr(tf.distribute, "TPUStrategy")
        with pytest.raises(NotImplementedError, match=r"tf_keras.layers.Layer is not .*DenseFlipout is built"):
            tfp.layers.DenseFlipout(3)
        with pytest.raises(NotImplementedError, match="tf_keras.optimizers.Adam is not available"):
            __import__("tf_keras").optimizers.Adam()
        moving = tfp.util.DeferredTensor(tf.Variable(1.0), tf.exp)
        assert tf.get_static_value(moving) is None and tf.is_tensor(moving)
        total = tf.function(lambda x: tfp.math.reduce_kahan_sum(x).total, jit_compile=True)
        assert total(tf.range(5.0)) == 10
        compiled = tf.function(lambda: tfp.distributions.Poisson(3.0).sample(9, (1, 2)), jit_compile=True)
        assert tfp.distributions.Poisson(3.0).sample(9, (1, 2)).shape == compiled().shape
    """
    run_python(code, block=False)


def test_a_missing_private_module_names_the_library(tmp_path):
    (tmp_path / "some_library.py").write_text("from tensorflow.python.ops import clip_ops")
    code = "import tfbind; tfbind.install(); import some_library"
    error = run_python(code, cwd=tmp_path, block=False, check=False).stderr
    assert "some_library imports tensorflow.python.ops.clip_ops, which tfbind does not offer" in error


def test_install_says_what_to_do_if_tensorflow_came_first():
    code = "import sys, tfbind; sys.modules['tensorflow'] = sys; tfbind.install()"
    assert "restart the kernel" in run_python(code, block=False, check=False).stderr


def test_every_name_of_the_table_leads_somewhere():
    code = """
        from tfbind._hosting import modules
        for path, entries in modules.MODULES.items():
            for entry in entries.split():
                if entry[0] == "*":
                    modules._resolved(entry[1:])
                else:
                    getattr(modules.private(path), entry.partition("=")[0])
                print(entry)
    """
    assert len(run_python(code).stdout.split()) > 80
