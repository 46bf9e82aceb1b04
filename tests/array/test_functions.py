"""What records cannot show: handles, variables, and where we go beyond TensorFlow."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_matches


@pytest.mark.parametrize("passed", [tf.identity, tf.stop_gradient])
def test_a_handle_keeps_what_is_behind_it(passed):
    variable = tf.Variable([1.0, 2.0])
    assert passed(variable.handle)._handle_data[:2] == (tf.float32, [2])


def test_stop_gradient_does_not_watch_a_variable():
    def run(tf):
        variable = tf.Variable(1.0)
        with tf.GradientTape() as tape:
            tf.stop_gradient(variable)
        return len(tape.watched_variables())

    assert_matches(run)


def test_identity_of_a_variable_is_its_present_value():
    variable = tf.Variable(1)
    before = tf.identity(variable)
    variable.assign(2)
    assert before.numpy() == 1


def test_strided_slice_assigns_to_its_variable():
    def run(tf):
        variable = tf.Variable([1, 2, 3, 4])
        tf.strided_slice(variable, [0], [4], [2], var=variable, name="part").assign([7, 8])
        return variable

    assert_matches(run)


@pytest.mark.parametrize("source", ["float32", "float64", "int64", "uint64"])
@pytest.mark.parametrize("target", ["int64", "uint64", "uint32"])
def test_saturate_cast_reaches_the_top_of_wide_integers(source, target):
    greatest = tf.as_dtype(source).max
    result = int(tf.saturate_cast(np.array(greatest, source), target))
    expected = min(int(greatest), int(tf.as_dtype(target).max))
    assert 0 <= expected - result <= expected >> 23


def test_zeros_of_a_quantized_dtype():
    zeros = tf.zeros([2], tf.qint8)
    assert zeros.dtype is tf.qint8
    assert tf.bitcast(zeros, tf.int8).numpy().tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: tf.zeros([1], layout="x"), "layout"),
        (lambda: tf.ones_like([1], layout="x"), "layout"),
        (lambda: tf.fill([1], 1, layout="x"), "layout"),
        (lambda: tf.split([1, 2], 2, num=3), "num"),
        (lambda: tf.gather_nd([1], [0], bad_indices_policy="SKIP"), "bad_indices_policy"),
    ],
)
def test_an_argument_that_cannot_work_is_refused_by_name(call, named):
    with pytest.raises(ValueError, match=named):
        call()


def gradient(function, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        result = function(x)
    return tape.gradient(result, x)


def test_ignored_indices_get_no_gradient():
    ones = tf.ones([2, 2])
    gathered = gradient(lambda x: tf.gather_nd(x, [[0, 5], [1, 1]], bad_indices_policy="IGNORE"), ones)
    scattered = gradient(lambda x: tf.scatter_nd([[7], [1]], x, [3, 2], "IGNORE"), ones)
    assert gathered.numpy().tolist() == [[0, 0], [0, 1]]
    assert scattered.numpy().tolist() == [[0, 0], [1, 1]]


def test_transpose_with_negative_axes_has_a_gradient():
    weights = np.arange(24, dtype=np.float32).reshape(4, 2, 3)
    found = gradient(lambda x: tf.transpose(x, [-1, 0, 1]) * weights, tf.ones([2, 3, 4]))
    np.testing.assert_array_equal(found, weights.transpose(1, 2, 0))


def test_prevent_gradient_raises_with_its_message():
    with pytest.raises(LookupError, match="not here"):
        gradient(lambda x: tf.raw_ops.PreventGradient(input=x, message="not here"), tf.ones([1]))


def test_check_numerics_checks_the_gradient_too():
    with pytest.raises(tf.errors.InvalidArgumentError, match="In the gradient: mine"):
        gradient(lambda x: tf.raw_ops.CheckNumerics(tensor=x, message="mine") * np.inf, tf.ones([1]))


def test_the_gradient_of_a_quantization_gradient_is_masked_alike():
    def masked(upstream):
        return tf.raw_ops.QuantizeAndDequantizeV4Grad(
            gradients=upstream, input=[-2.0, 0.5, 2.0], input_min=-1.0, input_max=1.0
        )[0]

    assert gradient(masked, tf.ones([3])).numpy().tolist() == [0, 1, 0]


def test_a_batched_gather_of_a_variable_has_a_gradient():
    variable = tf.Variable(tf.ones([2, 3]))
    found = gradient(
        lambda v: tf.raw_ops.ResourceGather(
            resource=v.handle, indices=[[0, 0], [2, 1]], dtype=v.dtype, batch_dims=1
        ),
        variable,
    )
    assert found.numpy().tolist() == [[2, 0, 0], [0, 1, 1]]


def test_pad_keeps_the_sizes_that_are_known():
    padded = tf.function(lambda n: tf.pad(tf.ones([7, 3]), [(1, 0), (0, n)]))
    assert padded.get_concrete_function(tf.TensorSpec([], tf.int32)).output_shapes.as_list() == [8, None]


def test_binomial_samples_of_nan_are_nan_as_in_tensorflow():
    found = tf.random.stateless_binomial(
        [5], [1, 2], [0, 5, *[np.nan] * 3], [*[np.nan] * 3, 0, 1], tf.float32
    )
    np.testing.assert_array_equal(found, [0, np.nan, np.nan, 0, np.nan])
