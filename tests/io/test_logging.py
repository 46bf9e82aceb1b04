"""print, the messages of assertions, and the switches of `debugging`."""

import collections
import os
import subprocess
import sys

import numpy as np
import pytest
import tensorflow

import tfbind as tf

Pair = collections.namedtuple("Pair", "a b")
PRINTED = [
    lambda tf: ([], {}),
    lambda tf: ([tf.constant("plain")], {"end": "!"}),
    lambda tf: (["a", 1, 2.5, None, b"b", np.arange(3), tf.constant("x"), tf.float32], {"sep": "|"}),
    lambda tf: ([{"z": tf.constant(1), "a": [tf.constant([1.0, 2.0]), "{}"]}, Pair(tf.constant(1), 2)], {}),
    lambda tf: (["{} <\x01>", tf.constant(np.arange(40).reshape(4, 10))], {"summarize": 2}),
    lambda tf: ([tf.constant(np.arange(10)), tf.Variable([1.0])], {"summarize": -1}),
    lambda tf: ([["x" * 30] * 3 + [tf.constant(1)]], {}),
    lambda tf: ([tf.SparseTensor([[0, 1]], [2.0], [2, 2])], {}),
    lambda tf: ([tf.IndexedSlices(tf.constant([1.0]), tf.constant([0]), tf.constant([3]))], {}),
]


@pytest.mark.parametrize("make", PRINTED)
def test_print_writes_what_tensorflow_does(make, tmp_path):
    for library in (tf, tensorflow):
        inputs, options = make(library)
        library.print(*inputs, output_stream=f"file://{tmp_path / library.__name__}", **options)
    assert (tmp_path / "tfbind").read_bytes() == (tmp_path / "tensorflow").read_bytes()


def test_print_streams(capfd):
    tf.print("to", tf.constant(2))
    tf.print("to", tf.constant(1), output_stream=sys.stdout)
    assert capfd.readouterr() == ("to 1\n", "to 2\n")
    with pytest.raises(ValueError, match="output_stream"):
        tf.print(1, output_stream=3)
    with pytest.raises(ValueError, match="flush"):
        tf.print(1, flush=True)


def test_a_failed_assertion_shows_where():
    with pytest.raises(
        tf.errors.InvalidArgumentError, match=r"(?s)why.*1 of 3.*\[\[1\]\].*x: \[7\].*y: \[5\]"
    ):
        tf.assert_less([1, 7, 2], 5, message="why")


def test_check_numerics_names_the_op_and_the_caller():
    zero = tf.constant(0.0)
    tf.debugging.enable_check_numerics()
    try:
        with tf.GradientTape() as tape:
            tape.watch(zero)
            root = zero**0.5
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)RealDiv.*test_logging.py.*Inf"):
            1.0 / zero
        with pytest.raises(tf.errors.InvalidArgumentError, match="Inf"):
            tape.gradient(root, zero)
        with pytest.raises(tf.errors.InvalidArgumentError, match="RealDiv"):
            tf.function(lambda x: 1.0 / (1.0 / x), autograph=False)(zero)
    finally:
        tf.debugging.disable_check_numerics()
    assert float(1.0 / zero) == np.inf


def test_logger_and_traceback_flag():
    assert tf.get_logger() is tensorflow.get_logger()
    tf.debugging.disable_traceback_filtering()
    assert not tf.debugging.is_traceback_filtering_enabled()
    tf.debugging.enable_traceback_filtering()
    assert tf.debugging.is_traceback_filtering_enabled()


def test_device_placement_is_logged_only_while_asked_for():
    script = """if True:
        import tfbind as tf
        x = tf.constant(1.0) + 1
        tf.debugging.set_log_device_placement(True)
        assert tf.debugging.get_log_device_placement()
        x * x
        tf.debugging.set_log_device_placement(False)
        x - x
    """
    environment = {key: value for key, value in os.environ.items() if key != "TF_CPP_MIN_LOG_LEVEL"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    assert [
        line.split("Executing op ")[1].split()[0] for line in done.stderr.splitlines() if "Executing" in line
    ] == ["Mul"]
