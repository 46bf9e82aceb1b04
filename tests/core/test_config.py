import pytest

import tfbind as tf
from tests.harness.compare import assert_matches
from tests.harness.processes import run_python


@pytest.mark.parametrize("name", ["CPU:0", "/cpu:0", "/device:CPU:0", "GPU:0", None, "what is this", 3])
def test_device_scopes(name):
    def placed(tf):
        with tf.device(name):
            return (tf.constant([1.0]) + 1).device

    assert_matches(placed)


def test_listing_devices():
    assert_matches(lambda tf: (tf.config.list_physical_devices(), tf.config.list_logical_devices("CPU")))


def test_settings_are_fixed_by_the_first_op():
    -tf.constant(1)
    with pytest.raises(RuntimeError, match="first op"):
        tf.config.threading.set_intra_op_parallelism_threads(7)


def test_threads_and_two_logical_devices():
    run_python("""
        import os, pytest, tfbind as tf
        [cpu] = tf.config.list_physical_devices("CPU")
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
        tf.config.threading.set_intra_op_parallelism_threads(23)
        assert [d.name for d in tf.config.list_logical_devices()] == ["/device:CPU:0", "/device:CPU:1"]
        assert len(os.listdir("/proc/self/task")) > 23

        near = tf.Variable([1.0])
        with tf.device("CPU:1"):
            far, constant = tf.Variable([2.0]), tf.constant(1.0)
            assert (near + 1).device.endswith("CPU:1")
            with tf.device(None):
                assert (near + 1).device.endswith("CPU:0")
        assert far.device.endswith("CPU:1") and constant.device.endswith("CPU:1")
        optimizer = tf.optimizers.SGD(0.25, momentum=0.5)
        with tf.GradientTape() as tape:
            loss = near * far
        optimizer.apply_gradients(zip(tape.gradient(loss, [near, far]), [near, far]))
        assert (near.numpy()[0], far.numpy()[0]) == (0.5, 1.75)

        tf.config.set_soft_device_placement(False)
        with pytest.raises(tf.errors.InvalidArgumentError, match="GPU"), tf.device("GPU:9"):
            constant + constant
        with pytest.raises(ValueError, match="GPU"):
            tf.config.experimental.set_memory_growth(cpu, True)
    """)


@pytest.mark.skipif(not tf.config.list_physical_devices("GPU"), reason="needs a GPU")
def test_an_op_runs_on_the_gpu():
    with tf.device("GPU:0"):
        product = tf.ones([2, 2]) @ tf.ones([2, 2])
    assert "GPU:0" in product.device and product.numpy().tolist() == [[2, 2], [2, 2]]
