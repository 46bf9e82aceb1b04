"""Each of oneDNN's kernels that is chosen, against the op's own."""

import itertools

import numpy as np
import pytest

import tfbind as tf
from tfbind._dispatch import gate, kernels
from tfbind._dispatch.costs import LEAST_WORK

rng = np.random.default_rng(0)


@pytest.fixture
def chosen(monkeypatch):
    """The ops for which a choice has run, each with whether that was eagerly."""
    found, make = set(), kernels._with_onednn

    def noted(plan, shapes):
        choice = make(plan, shapes)
        return lambda run, inputs: (choice(run, inputs), found.add((plan.type, run is gate.run)))[0]

    monkeypatch.setattr(kernels, "_with_onednn", noted)
    return found


def in_both_modes(family):
    return {(name, is_eager) for name in LEAST_WORK if family in name for is_eager in (False, True)}


def normal(*shape):
    return rng.normal(size=shape).astype("f")


def outcome(f, arrays):
    inputs = [tf.constant(array) for array in arrays]
    try:
        return f(*inputs)
    except (tf.errors.OpError, ValueError) as error:
        return type(error), str(error)


def compare(op, *arrays, exact=False):
    """Values and gradients, or errors: eagerly, and in a function that has repeated."""

    def with_gradients(*inputs):
        with tf.GradientTape() as tape:
            tape.watch(inputs)
            y = op(*inputs)
        weights = tf.reshape(tf.sin(tf.range(tf.size(y), dtype=tf.float32)), tf.shape(y))
        return [y, *tape.gradient(y, inputs, weights)]

    tf.config.set_shortcuts(False)
    expected = outcome(with_gradients, arrays)
    tf.config.set_shortcuts(True)
    found = [outcome(with_gradients, arrays)]
    if type(expected) is tuple:
        assert found == [expected]
        return
    traced = tf.function(with_gradients, autograph=False)
    found.append([outcome(traced, arrays) for _ in range(5)][-1])
    for results in found:
        for at, (ours, theirs) in enumerate(zip(results, expected, strict=True)):
            ours, theirs = ours.numpy(), theirs.numpy()
            scale = np.abs(np.nan_to_num(theirs, posinf=0, neginf=0)).max(initial=0)
            np.testing.assert_allclose(ours, theirs, 0, 0 if exact and not at else 2e-5 * scale)


def spoiled(array, values=(np.nan,)):
    array = array.copy()
    array.flat[rng.choice(array.size, 6)] = rng.choice(values, 6)
    return array


WINDOWS = list(itertools.product([1, 2, 3], ["SAME", "VALID"]))


@pytest.mark.parametrize(("stride", "padding"), WINDOWS)
def test_convolutions(stride, padding, chosen):
    for size in (1, 1), (2, 3), (5, 5):
        image, kernel = normal(24, 23, 22, 24), normal(*size, 24, 56)
        compare(lambda x, w: tf.nn.conv2d(x, w, [stride, 1 + stride // 2], padding), image, kernel)
    compare(lambda x, w: tf.nn.conv2d(x, w, stride, padding), spoiled(image, (np.nan, np.inf)), kernel)
    for multiplier in 1, 2:
        image, kernel = spoiled(normal(32, 39, 40, 24)), normal(3, 3, 24, multiplier)
        compare(lambda x, w: tf.nn.depthwise_conv2d(x, w, [1, stride, stride, 1], padding), image, kernel)
    volume, kernel = normal(24, 11, 12, 13, 8), normal(2, 3, 3, 8, 24)
    compare(lambda x, w: tf.nn.conv3d(x, w, [1, stride, stride, stride, 1], padding), volume, kernel)
    assert chosen == in_both_modes("Conv")


@pytest.mark.parametrize(
    ("image", "kernel", "options"),
    [
        ((8, 20, 20, 16), (3, 3, 16, 16), {"dilations": 2}),
        ((8, 20, 20, 16), (3, 3, 8, 16), {}),
        ((8, 20, 20, 16), (3, 3, 7, 16), {}),
        ((8, 20, 20, 16), (3, 3, 16, 16), {"padding": [[0, 0], [1, 2], [0, 1], [0, 0]]}),
        ((8, 16, 20, 20), (3, 3, 16, 16), {"data_format": "NCHW"}),
        ((0, 20, 20, 16), (3, 3, 16, 16), {}),
        ((8, 20, 20, 16), (3, 3, 16, 0), {}),
        ((64, 1, 20, 16), (3, 3, 16, 16), {"padding": "VALID"}),
        ((64, 2, 20, 16), (3, 3, 16, 16), {}),
    ],
)
def test_dilations_groups_empty_inputs_and_mistakes(image, kernel, options):
    compare(
        lambda x, w: tf.nn.conv2d(x, w, 1, **{"padding": "SAME"} | options), normal(*image), normal(*kernel)
    )


def test_a_gradient_of_the_wrong_shape_is_refused_by_the_public_op():
    with pytest.raises(tf.errors.InvalidArgumentError, match="^Conv2DBackpropInput"):
        tf.raw_ops.Conv2DBackpropInput(
            input_sizes=[8, 20, 20, 16], filter=normal(3, 3, 16, 16), out_backprop=normal(8, 19, 20, 16), strides=[1] * 4, padding="SAME"
        )  # fmt: skip


@pytest.mark.parametrize(("stride", "padding"), WINDOWS)
def test_pools(stride, padding, chosen):
    image = normal(8, 23, 22, 24)
    infinite = np.where(image > 1, image, -np.inf).astype("f")
    for size in 2, 3:
        for x in (
            image,
            np.round(image),
            spoiled(image),
            spoiled(infinite, (np.inf,)),
            np.nan_to_num(infinite),
        ):
            compare(lambda x: tf.nn.max_pool2d(x, size, stride, padding), x, exact=True)  # noqa: B023
        compare(lambda x: tf.nn.avg_pool2d(x, size, stride, padding), spoiled(image))  # noqa: B023
    assert chosen == in_both_modes("Pool")


@pytest.mark.parametrize(("flip_a", "flip_b"), list(itertools.product([False, True], repeat=2)))
def test_products(flip_a, flip_b, chosen):
    for first, second in ((), ()), ((3, 2), (3, 2)), ((3, 1), (2,)):
        a, b = spoiled(normal(*first, 130, 131), (np.nan, np.inf)), normal(*second, 131, 133)
        a, b = (x.swapaxes(-1, -2) if flip else x for x, flip in ((a, flip_a), (b, flip_b)))
        compare(lambda a, b: tf.matmul(a, b, flip_a, flip_b), a, b)
    compare(lambda a, b: tf.matmul(a, b, transpose_b=True), spoiled(normal(17, 401)), normal(402, 401))
    compare(lambda a, b: tf.raw_ops.MatMul(a=a, b=b, transpose_a=flip_a), normal(200, 201), normal(202, 203))
    assert chosen == in_both_modes("MatMul")


def test_graphs_and_tapes_show_the_public_op_and_a_library_without_the_kernels_falls_back(
    chosen, monkeypatch
):
    monkeypatch.setattr(kernels, "_has_kernel", lambda op_type: False)
    compare(tf.matmul, normal(200, 201), normal(201, 202))
    assert not chosen
    monkeypatch.undo()
    x, traced = tf.ones([300, 300]), tf.function(lambda x: x @ x)
    for _ in range(6):
        with tf.GradientTape() as tape:
            tape.watch(x)
            traced(x) @ x
        traced(x)
    assert tape._log.records()[0][-1].type == "MatMul"
    assert "Mkl" not in str(traced.get_concrete_function(x).function_def)


def test_among_very_many_shapes_a_new_one_must_come_twice(chosen):
    def convolve(length):
        chosen.clear()
        tf.nn.conv2d(tf.ones([4, 3, length, 32]), tf.ones([3, 3, 32, 32]), [1, 1], "SAME", dilations=[1, 1])
        return bool(chosen)

    assert sum(map(convolve, range(100, 200))) <= kernels._CHOSEN_AT_ONCE + 1
    assert [convolve(200), convolve(200)] == [False, True]
