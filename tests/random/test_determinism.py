"""`enable_op_determinism` cannot be undone, so each test has a process of its own."""

from tests.harness.processes import run_python

ENABLED = """
import time
import pytest
import tfbind as tf

tf.config.experimental.enable_op_determinism()
image, numbers = tf.ones([1, 4, 4, 1]), tf.data.Dataset.range(8)
for draw in [
    lambda: tf.random.normal([1]),
    tf.function(lambda: tf.random.uniform([1]), autograph=False),
    lambda: tf.random.gamma([1], 1.0),
    lambda: tf.random.shuffle([1, 2]),
    lambda: tf.nn.dropout(image, 0.5),
    lambda: numbers.shuffle(4),
    tf.random.get_global_generator,
]:
    with pytest.raises(RuntimeError, match="determinism"):
        draw()
with pytest.raises(tf.errors.InvalidArgumentError, match="determinism"):
    tf.raw_ops.RandomUniform(shape=[1], dtype=tf.float32)
tf.random.normal([1], seed=1), tf.random.Generator.from_seed(1).normal([1])

tf.random.set_seed(1)
with pytest.raises(ValueError, match="seed"):
    tf.nn.fractional_max_pool(image, 1.5)
with pytest.raises(ValueError, match="seed"):
    tf.image.sample_distorted_bounding_box([4, 4, 1], [[[0.0, 0.0, 1.0, 1.0]]])


def first_is_slow(x):
    return tf.numpy_function(lambda x: time.sleep(0.1 * (x == 0)) or x, [x], tf.int64, stateful=False)


def noisy(x):
    return tf.cast(first_is_slow(x), tf.float32) + tf.random.uniform([])


def run():
    tf.random.set_seed(1)
    mapped = numbers.shuffle(8).map(noisy, 4, deterministic=False).prefetch(2)
    return [float(x) for x in mapped]


options = tf.data.Options()
options.deterministic = False
for loose in [
    numbers.map(first_is_slow, 4, deterministic=False),
    numbers.map(first_is_slow, 4).with_options(options),
    numbers.interleave(lambda x: numbers.take(1).map(lambda _: first_is_slow(x)), 4, 1, 4, False),
]:
    assert [int(x) for x in loose] == list(range(8))
assert run() == run()
"""


def test_unseeded_ops_raise_and_datasets_keep_their_order():
    run_python(ENABLED)


def test_a_library_without_the_switch_needs_the_environment():
    code = """
        import tfbind as tf
        from tfbind.config import _determinism

        _determinism._enable = None
        try:
            tf.config.experimental.enable_op_determinism()
            tf.random.normal([1])
        except (tf.errors.UnimplementedError, RuntimeError) as error:
            print(error)
    """
    assert "TF_DETERMINISTIC_OPS=1" in run_python(code).stdout
    assert "set_seed" in run_python(code, env={"TF_DETERMINISTIC_OPS": "1"}).stdout
