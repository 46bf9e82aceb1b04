"""What scripts call before they start work."""

import logging

import tfbind as tf
from tests.harness.compare import assert_matches


def test_probes():
    names = "gpu_device_name is_gpu_available is_built_with_cuda is_built_with_rocm is_built_with_gpu_support"
    assert_matches(lambda tf: [getattr(tf.test, name)() for name in names.split()])


def test_v1_logging_is_the_one_logger():
    level = tf.get_logger().level
    tf.compat.v1.logging.set_verbosity(logging.CRITICAL)
    found = tf.get_logger().level
    tf.get_logger().setLevel(level)
    assert found == logging.CRITICAL


def test_autograph_verbosity(capsys):
    def loud(x):
        return x if x > 0 else -x

    def quiet(x):
        return -x if x > 0 else x

    for level, fn in ((1, loud), (0, quiet)):
        tf.autograph.set_verbosity(level, alsologtostdout=True)
        tf.function(fn)(tf.constant(1))
    assert capsys.readouterr().out == f"{loud.__qualname__} is converted.\n"
