"""Bad input raises, quickly and under a memory cap, and the library works afterwards."""

import json

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import ROOT, run_python
from tests.robustness.mistakes import MISTAKES


def test_every_mistake_raises():
    code = "import runpy; runpy.run_module('tests.robustness.mistakes', run_name='__main__')"
    outcomes = json.loads(run_python(code, cwd=ROOT, timeout=900).stdout)
    assert outcomes.keys() == MISTAKES.keys()
    wrong = {
        name: (error, message)
        for name, (error, message) in outcomes.items()
        if error not in MISTAKES[name][1] or MISTAKES[name][2] not in message
    }
    assert not wrong


@pytest.mark.parametrize("wrap", [lambda step: step, tf.function], ids=["eager", "traced"])
def test_a_handle_of_unknown_origin_still_takes_a_right_update(wrap):
    variable = tf.Variable([1.0, 2.0])

    def step():
        [handle] = tf.raw_ops.IdentityN(input=[variable.handle])
        tf.raw_ops.ResourceApplyGradientDescent(var=handle, alpha=0.5, delta=[1.0, 1.0])

    wrap(step)()
    assert variable.numpy().tolist() == [0.5, 1.5]


@pytest.mark.parametrize("name", "SGD Adam Adamax RMSprop Adagrad Adadelta Ftrl".split())
def test_an_optimizer_casts_a_gradient_before_its_unguarded_kernel(name):
    variables = tf.Variable([1.0, 2.0]), tf.Variable([1.0, 2.0])
    for variable, dtype in zip(variables, (tf.float32, tf.float64)):
        getattr(tf.optimizers, name)().apply_gradients([(tf.ones(2, dtype), variable)])
    np.testing.assert_array_equal(*variables)


def test_a_graph_works_after_it_refused_a_shape():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        with pytest.raises(ValueError, match="too many elements"):
            tf.zeros([2**30] * 3)
        assert session.run(tf.ones(2) + 1).tolist() == [2, 2]


@pytest.mark.parametrize("axes", [2, 3])
def test_a_convolution_without_windows_has_zero_gradients(axes):
    images, kernel = tf.Variable(tf.ones([2] * (axes + 2))), tf.Variable(tf.ones([3] + [2] * (axes + 1)))
    with tf.GradientTape() as tape:
        result = tf.nn.convolution(images, kernel, strides=2)
    assert result.shape[1] == 0
    for gradient, source in zip(tape.gradient(result, [images, kernel]), [images, kernel]):
        assert gradient.shape == source.shape and not gradient.numpy().any()


def test_what_is_near_a_mistake_still_works():
    lowest = -(2**31)
    assert tf.math.segment_mean(tf.ones(256, tf.uint8), [0] * 255 + [1]).numpy().tolist() == [1, 1]
    variable = tf.Variable([lowest, 4]).scatter_div(tf.IndexedSlices([2, -1], [0, 1]))
    assert variable.numpy().tolist() == [lowest // 2, -4]
    entries = {"sp_indices": [[0, 0], [1, 1]], "sp_values": [lowest, 4], "sp_shape": [2, 2]}
    for dense, expected in ([2, -1], [lowest // 2, -4]), ([[1], [-1]], [lowest, -4]), (2, [lowest // 2, 2]):
        assert tf.raw_ops.SparseDenseCwiseDiv(dense=dense, **entries).numpy().tolist() == expected
    solved = tf.raw_ops.TridiagonalSolve(
        diagonals=tf.fill([3, 4], np.nan), rhs=tf.ones([4, 0]), perturb_singular=True
    )
    assert solved.shape == (4, 0)
    assert tf.raw_ops.ConjugateTranspose(x=["a"], perm=[0]).numpy().tolist() == [b"a"]


@pytest.mark.parametrize("updates", [[[1.0, 1.0]], 1.0])
def test_updates_of_unknown_rank_are_applied(updates):
    variable = tf.Variable(tf.zeros([2, 2]))

    @tf.function(input_signature=[tf.TensorSpec(None)])
    def add(given):
        tf.raw_ops.ResourceScatterAdd(resource=variable.handle, indices=[1], updates=given)

    add(updates)
    assert variable.numpy().tolist() == [[0, 0], [1, 1]]


def test_a_graph_gets_no_assertion_for_what_it_knows():
    variable = tf.Variable(tf.zeros([9, 2]))

    @tf.function(input_signature=[tf.TensorSpec([None, 2]), tf.TensorSpec([None], tf.int32)])
    def step(rows, indices):
        variable.scatter_add(tf.IndexedSlices(rows, indices))
        return tf.TensorArray(tf.float32, 9, element_shape=[2]).scatter(indices, rows).read(indices[0])

    kinds = {op.type for op in step.get_concrete_function().graph.get_operations()}
    assert "ResourceScatterAdd" in kinds and not kinds & {"Assert", "EnsureShape"}


def test_pipelines_with_extreme_settings_end():
    code = """
        import tfbind as tf

        parts = [tf.data.Dataset.range(n, n + 1) for n in (1, 2)]
        print(*map(int, tf.data.Dataset.sample_from_datasets(parts, tf.constant([0.0, 1.0]))))
        first = tf.function(lambda calls: next(iter(parts[0].map(tf.square, calls))))
        print(int(first(tf.constant(2**62, tf.int64))))
    """
    assert run_python(code, timeout=60).stdout == "2\n1\n"


def test_a_gap_that_a_scatter_leaves_is_zeros():
    @tf.function
    def stacked(rows):
        array = tf.TensorArray(tf.float64, 0, dynamic_size=True, element_shape=[2])
        return array.scatter([2, 0], rows).stack()

    rows = tf.Variable(tf.ones([2, 2], tf.float64))
    with tf.GradientTape() as tape:
        result = stacked(rows)
    assert result.numpy().tolist() == [[1, 1], [0, 0], [1, 1]]
    assert tape.gradient(result, rows).numpy().tolist() == [[1, 1], [1, 1]]


def test_a_graph_splits_by_int8_sizes():
    parts = tf.function(lambda x: tf.split(x, tf.constant([1, 2], tf.int8)))(tf.range(3))
    assert [part.numpy().tolist() for part in parts] == [[0], [1, 2]]


def test_an_empty_window_has_an_empty_gradient():
    gradient = tf.raw_ops.Conv3DBackpropFilterV2(
        input=tf.ones([1, 4, 3, 2, 1], tf.float16),
        filter_sizes=[2, 0, 2, 1, 2],
        out_backprop=tf.ones([1, 2, 2, 1, 2], tf.float16),
        strides=[1, 2, 2, 2, 1],
        padding="SAME",
    )
    assert gradient.shape == (2, 0, 2, 1, 2)


def test_strings_of_many_axes_are_transposed():
    run_python("""
        import numpy as np, tfbind as tf
        x = np.arange(768).astype("S").astype(object).reshape([3] + [2] * 8)
        order = [8, 0, 7, 1, 6, 2, 5, 3, 4]
        conjugate = lambda x, order: tf.raw_ops.ConjugateTranspose(x=x, perm=order)
        for call in (tf.transpose, tf.function(tf.transpose), conjugate):
            assert (call(tf.constant(x), order).numpy() == x.transpose(order)).all()
    """)


def test_a_context_of_too_many_threads_is_refused_until_that_is_mended():
    run_python("""
        import pytest, tfbind as tf
        with pytest.raises((tf.errors.ResourceExhaustedError, ValueError), match="threads"):
            tf.config.threading.set_intra_op_parallelism_threads(2**30)
            tf.ones([2]) + 1
        tf.config.threading.set_intra_op_parallelism_threads(2)
        assert int(tf.constant(1) + 1) == 2
    """)
