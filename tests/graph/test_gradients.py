import cProfile

import pytest
import tensorflow

import tfbind
from tests.graph.both import errors, run, same_in_graph

for library in (tfbind, tensorflow):
    library.RegisterGradient("GraphTestsTripled")(lambda op, grad: grad * 3 * op.inputs[0])


@pytest.mark.parametrize("options", [{}, {"gate_gradients": True}, {"colocate_gradients_with_ops": True}])
@same_in_graph
def test_to_third_order(tf, options):
    x, w = tf.placeholder(tf.float64, [None, 2]), tf.Variable([0.5, 2.0], dtype=tf.float64)
    levels = [[tf.sin(x * w) * x]]
    for _ in range(3):
        levels.append(tf.gradients(levels[-1], [x, w], **options))
    return run(tf, levels, {x: [[1, 2], [3, 4]]}), [grad.shape for grad in levels[1]]


@same_in_graph
def test_weights_stops_and_unconnected_sources(tf):
    a, unused, whole = tf.constant([1.0, 2.0]), tf.constant([1.0]), tf.constant(1)
    b = a * a
    y = a * b * tf.cast(whole, tf.float32)
    found = [
        tf.gradients([y, b, y], [a, b], grad_ys=[tf.constant([2.0, 3.0]), None, [1.0, 1.0]]),
        tf.gradients(y, [a, b], stop_gradients=[b]),
        tf.gradients(y, [unused, y], unconnected_gradients="zero"),
    ]
    return run(tf, found), tf.gradients(y, [unused, whole]), tf.gradients(tf.stop_gradient(y), a)


@same_in_graph
def test_bad_calls(tf):
    x = tf.constant([1.0])
    with tf.get_default_graph().gradient_override_map({"Neg": "NotRegistered"}):
        overridden = -x
    return errors(
        lambda: tf.gradients([x, x], x, grad_ys=[x]),
        lambda: tf.gradients(tf.complex(x, x), x),
        lambda: tf.gradients(x, x, unconnected_gradients="other"),
        lambda: tf.gradients(overridden, x),
    )


@same_in_graph
def test_overrides_and_custom_gradients(tf):
    x = tf.constant([1.0, 2.0])
    with tf.get_default_graph().gradient_override_map({"Identity": "GraphTestsTripled"}):
        y = tf.identity(x)
    halved = tf.custom_gradient(lambda x: (x * x, lambda grad: grad / 2))
    return run(tf, [tf.gradients(tf.identity(y), x), tf.gradients(halved(x), x)])


@same_in_graph
def test_hessians(tf):
    x, w = tf.placeholder(tf.float64, [None]), tf.Variable([[1.0, 2.0]], dtype=tf.float64)
    return run(tf, tf.hessians(tf.reduce_sum(x * w) ** 3, [x, w]), {x: [0.5, 0.25]})


def test_a_long_chain_needs_no_recursion():
    tf = tfbind.compat.v1
    with tf.Graph().as_default():
        y = x = tf.constant(1.0)
        for _ in range(1500):
            y = tf.identity(y)
        assert run(tf, [*tf.gradients(y, x), tf.Variable(y)]) == [1, 1]


def test_gradients_refuses_eager_tensors():
    with pytest.raises(RuntimeError, match="GradientTape"):
        tfbind.gradients(tfbind.constant(1.0), tfbind.constant(1.0))


def test_building_takes_calls_in_proportion_to_the_size_of_the_graph():
    def calls(layers):
        profile = cProfile.Profile()
        with tfbind.Graph().as_default(), profile:
            x = y = tfbind.compat.v1.placeholder(tfbind.float32, [None, 4])
            w = tfbind.Variable(tfbind.ones([4, 4]))
            for _ in range(layers):
                y = tfbind.tanh(y @ w + 1.0)
            tfbind.gradients(y, [x, w])
        return sum(entry.callcount for entry in profile.getstats())

    calls(1)
    assert calls(200) < 10 * calls(20)
