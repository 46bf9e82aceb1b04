"""Graphs with TensorFlow 1's control flow, as functions."""

import numpy as np
import pytest
import tensorflow

import tfbind as tf


@pytest.fixture(scope="module")
def frozen():
    """The GraphDef that TensorFlow 1 makes of a branch, nested loops and a scan."""
    v1 = tensorflow.compat.v1
    v1.disable_control_flow_v2()
    try:
        with tensorflow.Graph().as_default() as graph:
            x, hot = v1.placeholder("float32", [None], "x"), v1.placeholder_with_default(False, (), "hot")
            v1.identity(v1.cond(hot, lambda: x * x, lambda: -x), "branch")
            v1.identity(v1.scan(lambda total, item: total + item, x), "sums")
            double = tensorflow.function(lambda y: y * 2.0)

            def body(count, y):
                y = v1.while_loop(lambda at, _: at < count, lambda at, z: (at + 1, double(z)), (0, y))[1]
                return count + 1, v1.cond(hot, lambda: v1.concat([y, y[:1]], 0), lambda: y + 1)

            shapes = (tensorflow.TensorShape(()), tensorflow.TensorShape([None]))
            v1.identity(v1.while_loop(lambda count, _: count < 3, body, (0, x), shapes)[1], "loops")
            pair = v1.while_loop(lambda a, _: a[0] < 9, lambda a, b: (a + 5, b + a[0]), (x, 0.0))
            v1.identity(pair[0], "first"), v1.identity(pair[1], "second")
            v1.group(v1.Assert(v1.cond(hot, lambda: x[0], lambda: -x[0]) > 0, ["too cold"]), name="check")
    finally:
        v1.enable_control_flow_v2()
    graph_def = tf.compat.v1.GraphDef.FromString(graph.as_graph_def().SerializeToString())
    assert {"Switch", "NextIteration", "TensorArrayV3"} <= {node.op for node in graph_def.node}
    return graph_def


@pytest.fixture(scope="module")
def wrapped(frozen):
    return tf.compat.v1.wrap_function(lambda: tf.import_graph_def(frozen, name=""), [])


EXPECTED = {
    ("branch", True): [1, 4],
    ("branch", False): [-1, -2],
    ("sums", True): [1, 3],
    ("loops", True): [8, 16, 8, 8, 8],
    ("loops", False): [21, 29],
}
SPECS = [tf.TensorSpec([None]), tf.TensorSpec((), tf.bool)]


def saved_and_loaded(loader):
    def way(run, folder):
        model = tf.Module()
        model.run = tf.function(lambda x, hot: run(x, hot), input_signature=SPECS)
        tf.saved_model.save(model, folder)
        loaded = loader.saved_model.load(str(folder))
        return lambda x, hot: loaded.run(x.numpy(), hot.numpy())

    return way


def watched(run, _):
    def call(x, hot):
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            return tf.function(lambda: tf.cond(hot, lambda: run(x, hot), lambda: run(x, hot)))()

    return call


WAYS = {
    "alone": lambda run, _: run,
    "twice in a function": lambda run, _: tf.function(lambda x, hot: (run(x, hot) + run(x + 0, hot)) / 2),
    "in a loop": lambda run, _: tf.function(lambda x, hot: tf.map_fn(lambda y: run(y, hot), x[None])[0]),
    "in a branch under a tape": watched,
    "in a dataset": lambda run, _: lambda *args: next(iter(tf.data.Dataset.from_tensors(args).map(run))),
    "saved": saved_and_loaded(tf),
    "saved for TensorFlow": saved_and_loaded(tensorflow),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["branch", "sums", "loops"])
def test_a_pruned_graph_runs(wrapped, name, way, tmp_path):
    run = WAYS[way](wrapped.prune(["x:0", "hot:0"], f"{name}:0"), tmp_path)
    for (case, hot), expected in EXPECTED.items():
        if case == name:
            assert run(tf.constant([1.0, 2.0]), tf.constant(hot)).numpy().tolist() == expected


def test_it_is_imported_straight_into_a_function(frozen):
    def run(x):
        return tf.import_graph_def(frozen, {"x:0": x}, ["loops:0", "sums:0"])

    for function in (tf.function(run), tf.compat.v1.wrap_function(run, SPECS[:1])):
        assert [y.numpy().tolist() for y in function(tf.constant([1.0, 2.0]))] == [[21, 29], [1, 3]]


def test_it_is_pruned_again_and_runs_the_ops_that_are_fetched(wrapped, tmp_path):
    both = wrapped.prune(["x:0", "hot:0"], ["loops:0", "check"])
    again = both.prune(both.inputs, "loops:0")
    x = tf.constant([1.0, 2.0])
    assert again(x, tf.constant(False)).numpy().tolist() == [21, 29]
    for run in (both, saved_and_loaded(tf)(both, tmp_path)):
        assert run(x, tf.constant(True))[0].numpy().tolist() == [8, 16, 8, 8, 8]
        with pytest.raises(tf.errors.InvalidArgumentError, match="too cold"):
            run(x, tf.constant(False))


@pytest.mark.parametrize("persistent", [False, True])
@pytest.mark.parametrize("traced", [False, True])
def test_what_follows_it_is_trained_but_no_gradient_passes_through(wrapped, persistent, traced):
    features, weight = wrapped.prune("x:0", ["first:0", "second:0"]), tf.Variable(2.0)
    model, x = tf.function(lambda x: weight * features(x)[1]), tf.constant([1.0, 2.0])

    def gradient(source):
        with tf.GradientTape(persistent=persistent) as tape:
            tape.watch(source)
            y = model(x)
        return tape.gradient(y, source)

    gradient = tf.function(gradient) if traced else gradient
    np.testing.assert_equal(gradient(weight).numpy(), 7)
    with pytest.raises(LookupError, match="No gradient is defined"):
        (tf.function(lambda: gradient.python_function(x)) if traced else lambda: gradient(x))()
