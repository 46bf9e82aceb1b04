import gc
import threading

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.graph.both import errors, run, same_in_graph
from tests.harness.compare import assert_same


@same_in_graph
def test_names(tf):
    x = tf.placeholder(tf.float32, [None, 3], name="x")
    made = [x + 1, x + x, tf.add(x, x), tf.identity(x, name="X"), tf.constant(1), tf.nn.relu(x)]
    with tf.name_scope("scope") as scope:
        made += [x * 2, tf.identity(x, name="add_1")]
        with tf.name_scope("inner"), tf.name_scope(None, "default"):
            made += [-x]
        with tf.name_scope(""):
            made += [x - 1]
    with tf.name_scope("scope"):
        made += [x * 2]
    with tf.name_scope(scope):
        made += [x * 2, tf.identity(x, name="exact/")]
    return [tensor.name for tensor in made], made[0].op.inputs[1].name, repr(x), str(x), repr(x.op)


@same_in_graph
def test_shapes_and_attrs(tf):
    x, y = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32)
    product = tf.matmul(x, tf.ones([2, 3]), transpose_b=True)
    y.set_shape([4, None])
    shapes = [product.shape, tf.transpose(y).shape, tf.reshape(y, [tf.shape(x)[1], -1]).shape]
    attrs = [product.op.get_attr(name) for name in ("transpose_a", "transpose_b", "T")]
    return shapes, attrs, [op.type for op in x.consumers()][:1], product.op.node_def.op


@same_in_graph
def test_bad_calls_are_refused_when_made(tf):
    x, graph = tf.placeholder(tf.float32, [2, 3]), tf.get_default_graph()
    with tf.Graph().as_default():
        foreign = tf.constant(1.0)
    return errors(
        lambda: tf.matmul(x, x),
        lambda: x + tf.constant(1),
        lambda: tf.sqrt(tf.constant(1)),
        lambda: x + foreign,
        lambda: x.set_shape([3, 3]),
        lambda: bool(x),
        lambda: np.asarray(x),
        lambda: tf.identity(x, name="a b"),
        lambda: x.op.get_attr("nothing"),
        lambda: graph.get_tensor_by_name("nothing:0"),
        lambda: graph.get_tensor_by_name("Placeholder"),
        lambda: graph.get_tensor_by_name("Placeholder:1"),
        lambda: graph.get_operation_by_name("Placeholder:0"),
        lambda: tf.group(x, nothing=1),
        lambda: tf.group(1),
        lambda: (graph.finalize(), tf.constant(1)),
    )


@same_in_graph
def test_control_dependencies_and_group(tf):
    counter = tf.Variable(0)
    bump = counter.assign_add(1)
    with tf.control_dependencies([bump]):
        after = tf.identity(counter)
        with tf.control_dependencies(None):
            free = tf.constant(0)
    with tf.device("/cpu:0"):
        other = counter.assign_add(10)
    with tf.Session() as session:
        session.run(counter.initializer)
        seen = [session.run(after), session.run(tf.group(bump, [other], tf.no_op())), counter.eval()]
        seen += session.run(tf.tuple([free, free], control_inputs=[bump.op]))
        return seen, counter.eval(), free.op.control_inputs


@same_in_graph
def test_a_branch_waits_for_an_outer_op(tf):
    counter = tf.Variable(0)
    bump = counter.assign_add(1).op

    def branch():
        with tf.control_dependencies([bump]):
            return tf.identity(5)

    result = tf.cond(tf.placeholder_with_default(True, []), branch, lambda: tf.constant(6))
    with tf.Session() as session:
        session.run(counter.initializer)
        return session.run(result), session.run(counter)


@same_in_graph
def test_devices(tf):
    with tf.device("/job:a"), tf.device("/cpu:0"):
        merged = tf.constant(1)
        with tf.device(None):
            cleared = tf.constant(1)
    with tf.device(lambda op: "/job:const" if op.type == "Const" else "/job:other"):
        chosen = [tf.constant(1), -merged]
        with tf.colocate_with(merged):
            beside = -cleared
    return [tensor.device for tensor in (merged, cleared, *chosen, beside)], beside.op.colocation_groups()


@same_in_graph
def test_collections(tf):
    with tf.name_scope("a"):
        tf.add_to_collections(["one", "two", "one"], tf.constant(1))
    tf.add_to_collection("one", tf.constant(2))
    tf.get_collection("one").clear()
    tf.get_collection_ref("two").append(3)
    return [item.name for item in tf.get_collection("one", "a")], [
        len(tf.get_collection(k)) for k in ("one", "two")
    ]


@same_in_graph
def test_static_values(tf):
    x = tf.placeholder(tf.float32, [None, 3])
    known = [tf.constant([1.5]), tf.rank(x), tf.stack([1, tf.constant(2)]), tf.cast(tf.constant(2), tf.int64)]
    known += [tf.constant(np.arange(2000))]
    return [np.asarray(tf.get_static_value(item)) for item in known], tf.get_static_value(tf.shape(x))


@pytest.mark.parametrize("dtype", "float32 float16 bfloat16 int8 uint64 bool complex64 string".split())
@pytest.mark.parametrize("values, shape", [([1], None), ([1, 0], None), ([0, 1], [2, 2])])
def test_tensor_protos(dtype, values, shape):
    values = (
        [b"a" * x for x in values]
        if dtype == "string"
        else np.array(values, tfbind.as_dtype(dtype).as_numpy_dtype)
    )
    protos = [tf.make_tensor_proto(values, dtype, shape) for tf in (tfbind, tensorflow)]
    for proto in protos:
        assert_same(tfbind.make_ndarray(proto), tensorflow.make_ndarray(protos[1]))
    assert_same(tensorflow.make_ndarray(protos[0]), tensorflow.make_ndarray(protos[1]))


@pytest.mark.parametrize("maker, runner", [(tfbind, tensorflow), (tensorflow, tfbind)])
def test_a_graph_def_runs_in_the_other_library(maker, runner):
    with maker.Graph().as_default() as graph:
        x = maker.compat.v1.placeholder(maker.float32, [None, 2], name="x")
        w = maker.Variable([[1.0], [2.0]], name="w")
        maker.reduce_sum(maker.concat([x @ w, x * x], 1), name="y")
        maker.cond(x[0, 0] > 0, lambda: x + 1, lambda: x - 1)
    tf = runner.compat.v1
    graph_def = tf.GraphDef.FromString(graph.as_graph_def(add_shapes=True).SerializeToString())
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.constant([[3.0, 4.0]])
        y, init = tf.import_graph_def(graph_def, {"x:0": x}, ["y:0", "w/Assign"])
        init.run()
        assert (y.name, y.eval()) == ("import/y:0", 36)
        assert session.run(tf.gradients(y, x))[0].tolist() == [[7, 10]]
        assert tf.import_graph_def(graph_def, return_elements=["y"])[0].name == "import_1/y"
        assert errors(
            lambda: tf.import_graph_def(graph_def, {"nothing:0": x}),
            lambda: tf.import_graph_def(graph_def, return_elements=["nothing:0"]),
            lambda: tf.import_graph_def("text"),
        ) == ["ValueError", "ValueError", "TypeError"]


def test_scopes_belong_to_their_thread():
    seen = []
    with tfbind.Graph().as_default() as graph, tfbind.name_scope("outer"):

        def other():
            seen.append(tfbind.executing_eagerly())
            with graph.as_default():
                seen.append(tfbind.constant(1).name)

        thread = threading.Thread(target=other)
        thread.start()
        thread.join()
    assert seen == [True, "Const:0"]


def test_init_scope_leaves_functions_and_tapes():
    x, seen = tfbind.Variable(1.0), []

    @tfbind.function
    def traced():
        with tfbind.name_scope("a"), tfbind.init_scope():
            seen.extend([tfbind.executing_eagerly(), tfbind.get_current_name_scope()])
        seen.append(tfbind.inside_function())

    traced()
    with tfbind.GradientTape() as tape, tfbind.init_scope():
        y = x * x
    assert seen == [True, "a", True] and tape.gradient(y, x) is None


def test_a_dropped_graph_and_session_are_freed():
    def count():
        gc.collect()
        live = tfbind.c_api.live_handles()
        return [live.get(kind, 0) for kind in ("TF_Graph", "TF_Session", "TF_Tensor")]

    def use(tf):
        with tf.Graph().as_default():
            assert tfbind.is_symbolic_tensor(tf.constant(1))
            run(tf, tf.get_variable("v", [2]) * 2)

    before = count()
    use(tfbind.compat.v1)
    assert count() == before
