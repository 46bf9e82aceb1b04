"""What a program can learn from a trace, and from its errors."""

import pytest

import tfbind
from tests.harness.compare import assert_matches, error_name


def test_a_symbolic_tensor_has_no_numpy_method():
    def body(tf):
        v = tf.Variable(1.0)
        reads = [error_name(tf.function(read), v + 1) for read in (lambda x: x.numpy(), lambda x: v.numpy())]
        return tf.function(lambda x: hasattr(x, "numpy"))(v + 1), reads

    assert_matches(body)


def test_the_graph_describes_its_function():
    def body(tf):
        v, frozen = tf.Variable(1.0), tf.Variable(2.0, trainable=False)
        concrete = tf.function(lambda x, n: {"y": x * v * frozen}).get_concrete_function(tf.TensorSpec([]), 2)
        graph = concrete.graph
        parts = graph.variables, graph.trainable_variables, graph.external_captures, graph.internal_captures
        return repr(graph.structured_input_signature), list(graph.structured_outputs), [*map(len, parts)]

    assert_matches(body)


def test_a_tensor_that_leaves_its_loop():
    def body(tf):
        leaked = []

        def collect(n):
            for i in tf.range(n):
                leaked.append(i * 2)
            return leaked

        return tf.function(collect)(tf.constant(2))

    assert_matches(body)


def test_an_error_names_its_op_and_repeats_no_side_effect():
    tf, calls = tfbind, tfbind.Variable(0)

    @tf.function
    def pick(x, at):
        return tf.gather(x * 2, at, name="chosen") + calls.assign_add(1)

    x = tf.constant([1, 2])
    assert pick(x, tf.constant(1)) == 5
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"'chosen' \(GatherV2\)") as caught:
        pick(x, tf.constant(7))
    assert caught.value.op.name == "chosen" and calls.numpy() <= 2
