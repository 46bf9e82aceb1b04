import collections
import re

import numpy as np
import pytest

import tfbind
from tests.graph.both import errors, run, same_in_graph
from tests.harness.processes import run_example, run_python

Pair = collections.namedtuple("Pair", "first second")


@same_in_graph
def test_fetches_keep_their_structure(tf):
    x = tf.placeholder(tf.float32, [None], name="x")
    y = tf.identity(x * 2, name="y")
    sparse = tf.SparseTensor([[0, 1]], [3], [2, 2])
    rows = tf.IndexedSlices(tf.ones([1, 2]), tf.constant([1]), tf.constant([2, 2]))
    fetches = {"a": [y, ("y:0", "y")], "b": Pair(x, tf.constant("text")), "c": (sparse, rows, tf.no_op(), [])}
    with tf.Session():
        return run(tf, fetches, {"x:0": [1, 2]}), sparse.eval(), run(tf, tf.size(y), {x: np.zeros(0)})


@same_in_graph
def test_feeds(tf):
    a, b, text = tf.placeholder(tf.int32, []), tf.placeholder_with_default(2, []), tf.placeholder(tf.string)
    sparse, middle = tf.sparse_placeholder(tf.float32, [None, 2]), tf.constant(1.0) * 2
    return [
        run(tf, a + b, {a: 1}),
        run(tf, a + b, {(a, b): (1, 5)}),
        run(tf, middle + 1, {middle: 7}),
        run(tf, text + "!", {text: ["é", b"x" * 50]}),
        run(tf, tf.sparse_tensor_to_dense(sparse), {sparse: tf.SparseTensorValue([[0, 1]], [3], [1, 2])}),
    ]


@same_in_graph
def test_bad_runs(tf):
    x, variable = tf.placeholder(tf.float32, [None, 2]), tf.Variable(1.0)
    with tf.Graph().as_default():
        foreign = tf.constant(1.0)
    session, closed = tf.Session(), tf.Session()
    closed.close()
    return errors(
        lambda: session.run(x),
        lambda: session.run(x, {x: [1, 2]}),
        lambda: session.run(x, {x: [["a", "b"]]}),
        lambda: session.run(x, {x: x}),
        lambda: session.run(x, {"nothing:0": 1}),
        lambda: session.run(x, {foreign: 1}),
        lambda: session.run(foreign),
        lambda: session.run("nothing:0"),
        lambda: session.run(None),
        lambda: session.run(1.0),
        lambda: session.run(variable),
        lambda: closed.run(variable.initializer),
        lambda: x.eval(),
        lambda: foreign.eval(session=session),
        lambda: tf.Session(graph=tf.Graph()).run([]),
        lambda: tf.Session(config={}),
    )


@same_in_graph
def test_an_error_names_its_op(tf):
    x = tf.placeholder(tf.float32, name="needed")
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        run(tf, x + 1)
    return caught.value.op.name, caught.value.node_def.op


@same_in_graph
def test_config_options_and_default_sessions(tf):
    x = tf.placeholder(tf.float32)
    config = tf.ConfigProto(device_count={"CPU": 2, "GPU": 0})
    config.gpu_options.allow_growth = True
    with tf.device("/cpu:1"):
        y = x * x
    session, metadata = tf.InteractiveSession(config=config), tf.RunMetadata()
    session.run(y, {x: 1}, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata)
    seen = [y.eval({x: 2}), session.make_callable(y, [x])(3), len(metadata.step_stats.dev_stats) > 0]
    seen.append([device.name for device in session.list_devices()])
    session.close()
    return seen, tf.get_default_session()


def test_a_value_that_the_graph_was_built_around_cannot_be_fed():
    tf = tfbind.compat.v1
    with tf.Graph().as_default():
        size = tf.constant(2)
        assert tf.get_static_value(size) == 2
        with pytest.raises(ValueError, match="cannot be fed"):
            run(tf, size, {size: 3})


def test_graph_mode_for_the_whole_process():
    code = """
        import os, threading
        import tfbind.compat.v1 as tf
        from tfbind.compat.v1 import train
        with tf.Graph().as_default():
            pass
        tf.disable_v2_behavior()
        x = tf.placeholder(tf.float32, [None, 2, 3])
        assert [size.value for size in x.shape] == [None, 2, 3]
        flat = tf.reshape(x, [-1, x.get_shape()[1] * x.shape[2].value])
        loss = tf.reduce_sum(flat @ tf.get_variable("w", [flat.shape[1], 1]))
        step = train.AdamOptimizer().minimize(loss, train.get_or_create_global_step())
        thread = threading.Thread(target=lambda: print(tf.constant(1, name="other").name))
        thread.start(), thread.join()
        session = tf.Session()
        session.run(tf.global_variables_initializer())
        session.run(step, {x: [[[1, 2, 3], [4, 5, 6]]]})
        print(train.global_step(session, train.get_global_step()), flush=True)
        if os.fork() == 0:
            try:
                session.run(step)
            except RuntimeError as error:
                print("forked" in str(error), flush=True)
            os._exit(0)
        os.wait()
        tf.reset_default_graph()
        print(tf.global_variables())
        tf.enable_v2_behavior()
        print(tf.constant(2).numpy())
    """
    done = run_python(code)
    assert (done.stdout.split(), done.stderr) == (["other:0", "1", "True", "[]", "2"], "")


def test_the_example():
    output = run_example("session_classifier.py").stdout
    assert output.count("classifier/") == 4
    assert float(re.search(r"test accuracy: ([\d.]+)%", output)[1]) >= 96


@pytest.mark.parametrize("undo", [tfbind.negative, tfbind.math.reciprocal])
def test_a_fetched_op_that_undoes_an_earlier_one(undo):
    """TensorFlow's graph optimizer drops one of the two."""
    with tfbind.Graph().as_default() as graph, tfbind.compat.v1.Session() as session:
        x = tfbind.compat.v1.placeholder(tfbind.float32, [2])
        again, before = undo(tfbind.reshape(undo(x), [1, 2])), len(graph.as_graph_def().node)
        assert session.run(again, {x: [2, 4]}).tolist() == [[2, 4]]
        assert len(graph.as_graph_def().node) == before
