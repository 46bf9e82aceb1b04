"""Custom gradients, Jacobians and forward mode against TensorFlow's, eagerly and in functions."""

import weakref

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same, error_name

X = np.array([[0.5, -1.0, 2.0], [1.5, 0.25, -0.75]], "float32")


def gradient(tf, fn, *sources):
    with tf.GradientTape() as tape:
        tape.watch(sources)
        result = fn()
    return result, tape.gradient(result, sources)


def softplus(tf):
    @tf.custom_gradient
    def fn(x):
        e = tf.exp(x)
        return tf.math.log(1 + e), lambda grad: 2 * grad * (1 - 1 / (1 + e))

    return fn


def scaled_by(tf, v):
    @tf.custom_gradient
    def fn(x):
        return x * v, lambda grad, variables: (grad * 7, [tf.reduce_sum(grad * x, 0) + variables[0]])

    return fn


def custom_second_order(tf, x, v):
    return gradient(tf, lambda: gradient(tf, lambda: softplus(tf)(x), x)[1], x)


def custom_nests(tf, x, v):
    @tf.custom_gradient
    def fn(pair, z):
        return {"a": pair[0] * z, "b": pair[1] + 1}, lambda a, b: ([a * 2 + b, None], a * 3)

    y, z = x + 1, x + 2
    return gradient(tf, lambda: fn([x, y], z)["a"], x, y, z)


def custom_method(tf, x, v):
    class Scaler:
        factor = 3.0

        @tf.custom_gradient
        def apply(self, x):
            return x, lambda grad: grad * self.factor

    return gradient(tf, lambda: Scaler().apply(x), x)


def hessian(tf, x, v):
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.reduce_sum(tf.sin(x * v), 1)
        first = tape.jacobian(y, x)
    return first, outer.jacobian(first, v)


def jacobian(tf, fn, x, sources, method="jacobian", **options):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = fn(x)
    return getattr(tape, method)(y, sources, **options)


def jvp(tf, fn, primals, tangents, **options):
    with tf.autodiff.ForwardAccumulator(primals, tangents) as accumulator:
        result = fn()
    return result, accumulator.jvp(result, **options)


def forward_over_forward(tf, x, v):
    with tf.autodiff.ForwardAccumulator(x, X) as outer, tf.autodiff.ForwardAccumulator(x, X + 1) as inner:
        y = tf.sin(x) * x
    return outer.jvp(inner.jvp(y)), inner.jvp(outer.jvp(y))


def complex_jvp(tf, x, v):
    z = tf.complex(x, x * x)
    return jvp(tf, lambda: [z * tf.exp(z), tf.abs(z), tf.math.conj(z)], z, (X + 2j).astype("complex64"))


CASES = {
    "custom": lambda tf, x, v: gradient(tf, lambda: softplus(tf)(x), x),
    "custom, of a variable": lambda tf, x, v: gradient(tf, lambda: softplus(tf)(v), v),
    "custom, with variables": lambda tf, x, v: gradient(tf, lambda: scaled_by(tf, v)(x), x, v),
    "custom, second order": custom_second_order,
    "custom, nests": custom_nests,
    "custom, method": custom_method,
    "custom, around a call": lambda tf, x, v: gradient(
        tf, lambda: tf.function(scaled_by(tf, v), autograph=False)(x), x, v
    ),
    "recompute": lambda tf, x, v: gradient(
        tf, lambda: tf.recompute_grad(lambda a, b: tf.sin(a * v) * b)(x, x), x, v
    ),
    "recompute, two results": lambda tf, x, v: gradient(
        tf, lambda: tf.recompute_grad(lambda a: (a * a, -a))(x), x
    ),
    "pass through": lambda tf, x, v: gradient(
        tf, lambda: tf.grad_pass_through(lambda a: tf.round(a * v))(x) * x, x, v
    ),
    "jacobian": lambda tf, x, v: jacobian(tf, lambda x: tf.sin(x) * v, x, {"x": x, "v": v, "no": x + 1}),
    "jacobian, zeros": lambda tf, x, v: jacobian(tf, tf.reduce_sum, x, [x, v], unconnected_gradients="zero"),
    "jacobian, sparse": lambda tf, x, v: jacobian(tf, lambda x: tf.gather(v, [1, 1]), x, v),
    "jacobian, empty": lambda tf, x, v: jacobian(tf, lambda x: x[:0], x, x),
    "jacobian, twice": hessian,
    "jacobian, large": lambda tf, x, v: gradient(
        tf, lambda: jacobian(tf, lambda x: tf.sin(tf.tile(x * v, [3, 2])), x, x), v
    ),
    "batch jacobian": lambda tf, x, v: jacobian(
        tf, lambda x: tf.nn.softmax(x)[:, None], x, x, "batch_jacobian"
    ),
    "batch jacobian, unconnected": lambda tf, x, v: jacobian(tf, tf.sin, x, x + 1, "batch_jacobian"),
    "jvp": lambda tf, x, v: jvp(tf, lambda: [tf.tanh(x * v) @ tf.transpose(x), x * x], [x, v], [X, X[0]]),
    "jvp, several outputs": lambda tf, x, v: jvp(
        tf, lambda: [*tf.split(x, 3, 1), tf.nn.top_k(x, 2)[0]], x, X
    ),
    "jvp, gather": lambda tf, x, v: jvp(tf, lambda: tf.gather(v, [2, 2]), v, X[0]),
    "jvp, unconnected": lambda tf, x, v: jvp(tf, lambda: [v * 2, tf.stop_gradient(x)], x, X),
    "jvp, zeros": lambda tf, x, v: jvp(tf, lambda: v * 2, x, X, unconnected_gradients="zero"),
    "jvp, custom": lambda tf, x, v: jvp(tf, lambda: softplus(tf)(x), x, X),
    "jvp, only custom": lambda tf, x, v: jvp(
        tf, lambda: tf.custom_gradient(lambda x: (tf.stop_gradient(x), lambda g: g * 3))(x), x, X
    ),
    "jvp, never entered": lambda tf, x, v: tf.autodiff.ForwardAccumulator(x, X).jvp(x),
    "jvp, complex": complex_jvp,
    "jvp, of a call": lambda tf, x, v: jvp(
        tf, lambda: tf.function(lambda x: tf.sin(x) * v, autograph=False)(x), [x, v], [X, X[0]]
    ),
    "forward over backward": lambda tf, x, v: jvp(
        tf, lambda: gradient(tf, lambda: tf.sin(x * v), v)[1], v, X[0]
    ),
    "backward over forward": lambda tf, x, v: gradient(
        tf, lambda: jvp(tf, lambda: tf.sin(x * v), x, X)[1], x, v
    ),
    "forward over forward": forward_over_forward,
}


def run(tf, case, traced=False):
    v = tf.Variable([1.0, 2.0, -0.5])
    fn = lambda x: case(tf, x, v)
    return (tf.function(fn, autograph=False) if traced else fn)(tf.constant(X))


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    expected = run(tensorflow, CASES[name])
    assert_same(run(tfbind, CASES[name]), expected)
    assert_same(run(tfbind, CASES[name], traced=True), expected)


def entered_twice(tf, x, v):
    with tf.autodiff.ForwardAccumulator(x, X) as accumulator, accumulator:
        pass


MISTAKES = {
    "no `variables`": lambda tf, x, v: tf.custom_gradient(lambda x: (x * v, lambda grad: grad))(x),
    "too many": lambda tf, x, v: gradient(
        tf, lambda: tf.custom_gradient(lambda x: (x, lambda g: (g, g)))(x), x
    ),
    "too few for variables": lambda tf, x, v: gradient(
        tf, lambda: tf.custom_gradient(lambda x: (x * v, lambda g, variables: (g, [])))(x), x
    ),
    "no batch": lambda tf, x, v: jacobian(tf, lambda x: x[0], x, x, "batch_jacobian"),
    "another batch": lambda tf, x, v: jacobian(tf, tf.transpose, x, x, "batch_jacobian"),
    "a primal twice": lambda tf, x, v: tf.autodiff.ForwardAccumulator([x, x], [X, X]),
    "too few tangents": lambda tf, x, v: tf.autodiff.ForwardAccumulator([x, v], [X]),
    "entered twice": entered_twice,
}


@pytest.mark.parametrize("name", MISTAKES)
def test_mistake(name):
    expected = error_name(run, tensorflow, MISTAKES[name])
    assert error_name(run, tfbind, MISTAKES[name]) == expected is not None


def in_a_loop(tf, v):
    body = lambda i, x: (i + 1, scaled_by(tf, v)(softplus(tf)(x)))
    return lambda x: tf.while_loop(lambda i, _: i < 2, body, (0, x))[1]


@pytest.mark.parametrize(
    "make",
    [
        scaled_by,
        in_a_loop,
        lambda tf, v: softplus(tf),
        lambda tf, v: tf.recompute_grad(lambda x: tf.sin(x * v)),
        lambda tf, v: tf.grad_pass_through(tf.round),
    ],
)
def test_a_tape_sees_the_custom_gradient_inside_a_function(make):
    def case(tf, x, v, wrap):
        return gradient(tf, lambda: wrap(lambda x: make(tf, v)(x))(x), x, v)

    ours = run(tfbind, lambda *args: case(*args, lambda fn: tfbind.function(fn, autograph=False)))
    assert_same(ours, run(tensorflow, lambda *args: case(*args, lambda fn: fn)))


def test_a_custom_gradient_in_a_graph():
    def in_session(tf):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            x, v = tf.constant(X), tf.Variable([1.0, 2.0, -0.5])
            session.run(v.initializer)
            return session.run(tf.gradients(softplus(tf)(scaled_by(tf, v)(x)), [x, v]))

    assert_same(in_session(tfbind), in_session(tensorflow))


@pytest.mark.parametrize("method", ["jacobian", "batch_jacobian"])
def test_a_jacobian_of_unknown_size(method):
    def traced(tf):
        fn = lambda x: jacobian(tf, tf.nn.softmax, x, x, method)
        return tf.function(fn, [tf.TensorSpec([None, 3])], autograph=False)(X)

    assert_same(traced(tfbind), traced(tensorflow))


def test_recompute_grad_keeps_no_intermediates():
    made = []

    def fn(x):
        inner = x * 2
        made.append(weakref.ref(inner))
        return inner * inner

    x = tfbind.Variable(3.0)
    with tfbind.GradientTape() as tape:
        y = tfbind.recompute_grad(fn)(x)
    assert [found() for found in made] == [None]
    assert float(tape.gradient(y, x)) == 24 and len(made) == 2


def test_a_tangent_goes_with_its_tensor():
    x = tfbind.constant(1.0)
    with tfbind.autodiff.ForwardAccumulator(x, 2.0) as accumulator:
        y = x * x
    tangent = weakref.ref(accumulator.jvp(y))
    assert float(tangent()) == 4
    del y
    assert tangent() is None


@pytest.mark.parametrize("method", ["bilinear", "nearest", "bicubic", "lanczos3"])
def test_the_tangent_of_a_resize_is_the_resized_tangent(method):
    x, resize = tfbind.constant(X[..., None]), lambda x: tfbind.image.resize(x, [3, 5], method)
    assert_same(jvp(tfbind, lambda: resize(x), x, x * x)[1], resize(x * x))


def test_a_tangent_is_never_silently_lost():
    values = tfbind.constant([1.0])
    sparse = tfbind.SparseTensor([[0]], values, [2])
    with pytest.raises(LookupError, match="SparseAddGrad"):
        jvp(tfbind, lambda: tfbind.sparse.add(sparse, sparse).values, values, values)
