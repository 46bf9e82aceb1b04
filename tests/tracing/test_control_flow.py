"""cond, loops and their kin, with gradients to second order, in every mode."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same
from tests.harness.processes import run_python
from tests.tracing.modes import check_every_mode, first_order

X, W = [[0.3, -0.7], [1.1, 0.4], [-0.2, 0.9]], [0.5, -1.2]


def shaped(tf, value, like):
    return tf.ensure_shape(value, like.shape)


def cond(tf, x, w):
    return [
        tf.cond(tf.reduce_sum(x) > bound, lambda: (tf.tanh(x * w) * x, w), lambda: (tf.exp(x[:1]) * 2, w * w))
        for bound in (0, 9)
    ]


def nested_cond(tf, x, w):
    def inner():
        return tf.cond(w[0] > w[1], lambda: tf.sin(x * x) * w, lambda: x)

    return tf.cond(w[0] > 0, lambda: inner() ** 2, lambda: x * 3)


def cases(tf, x, w):
    fns = [lambda: x * w, lambda: tf.exp(x), lambda: x * x * w]
    picked = [tf.switch_case(tf.constant(index), fns) for index in (0, 7)]
    return [*picked, tf.case([(w[0] < 0, fns[0]), (w[1] < 0, fns[1])], fns[2], exclusive=True)]


def loop(tf, x, w):
    return tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, shaped(tf, tf.tanh(y * w), x)), (0, x))[1]


def no_iterations(tf, x, w):
    return tf.while_loop(lambda y: w[0] > 5, lambda y: [y * w[0]], [x])[0]


def swapping_loop(tf, x, w):
    return tf.while_loop(
        lambda *_: True, lambda a, b, c: (b * w[0], c * a, w[1]), (w[0], w[1], x[0, 0]), maximum_iterations=4
    )[0]


def growing_loop(tf, x, w):
    shapes = [tf.TensorShape([None, None])]
    return tf.while_loop(lambda y: tf.shape(y)[0] < 9, lambda y: [tf.concat([y, y * y * w], 0)], [x], shapes)[
        0
    ]


def nested_loops(tf, x, w):
    def body(i, y):
        y = tf.cond(tf.equal(i % 2, 0), lambda: tf.sin(y) * w[0], lambda: y * y)
        return i + 1, tf.while_loop(lambda j, _: j < i, lambda j, z: (j + 1, tf.cos(z * w[1])), (0, y))[1]

    return tf.while_loop(lambda i, _: i < 3, body, (0, x))[1]


def gathering_loop(tf, x, w):
    return tf.while_loop(
        lambda i, _: i < 2, lambda i, y: (i + 1, y * tf.reduce_sum(tf.gather(x, [i, 2]))), (0, w)
    )[1]


def mapped(tf, x, w):
    return tf.map_fn(
        lambda row: {"a": tf.tanh(row * w), "b": row[0] * row[1]},
        x,
        fn_output_signature={"a": tf.float64, "b": tf.float64},
    )


def scanned(tf, x, w):
    def step(total, row):
        return shaped(tf, tf.tanh(total * row + w), total)

    return [tf.scan(step, x), tf.scan(step, x, w, reverse=True), tf.foldl(step, x), tf.foldr(step, x, w)]


def vectorized(tf, x, w):
    return tf.vectorized_map(lambda pair: tf.exp(pair[0] * w) * pair[1], (x, x[:, 0]))


def custom(tf, x, w):
    @tf.custom_gradient
    def odd(y):
        e = tf.exp(y)
        return e, lambda grad: grad * e * 3

    return odd(x) * tf.cond(w[0] > 0, lambda: odd(w), lambda: w)


def python(tf, x, w):
    return tf.ensure_shape(tf.py_function(lambda a, b: tf.sin(a * b), [x, w], tf.float64), x.shape) * w


@pytest.mark.parametrize(
    "fn",
    [
        cond,
        nested_cond,
        cases,
        loop,
        no_iterations,
        swapping_loop,
        growing_loop,
        nested_loops,
        gathering_loop,
        mapped,
        scanned,
        vectorized,
        custom,
    ],
)
def test_every_mode(fn):
    check_every_mode(fn, X, W)


def test_py_function_in_every_mode():
    def plain(tf, x, w):
        return python(tf, x, w) if tf.__name__ == "tfbind" else tf.sin(x * w) * w

    check_every_mode(plain, X, W)


@pytest.mark.parametrize("fn", [cond, mapped, scanned])
def test_xla(fn):
    inputs = [tf.constant(value, tf.float64) for value in (X, W)]
    fn = nested_cond if fn is cond else fn  # XLA wants branches of one shape
    expected = first_order(lambda *inputs: fn(tf, *inputs), inputs)
    compiled = tf.function(lambda *inputs: first_order(lambda *x: fn(tf, *x), inputs), jit_compile=True)
    assert_same(compiled(*inputs), expected)


def test_variables_in_branches_and_loops():
    def run(tf):
        w, count = tf.Variable([1.0, 2.0]), tf.Variable(0)

        def body(i, y):
            count.assign_add(1)
            return i + 1, tf.cond(i > 0, lambda: y * w, lambda: y + tf.gather(w, [1, 1]))

        @tf.function
        def step(x):
            with tf.GradientTape() as tape:
                y = tf.while_loop(lambda i, _: i < 3, body, (0, x))[1]
            grad = tf.convert_to_tensor(tape.gradient(y, w))
            w.assign_sub(grad * 0.01)
            return y, grad, count.read_value()

        return [step(tf.constant([0.5, 1.5])) for _ in range(2)]

    assert_matches(run)


def test_gradient_after_a_session_has_run():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x = v1.placeholder(tf.float32, ())
        y = tf.while_loop(lambda y: y < 10, lambda y: [y * x], [x])[0]
        noisy = tf.cond(x > 0, lambda: x * tf.random.uniform(()), lambda: x)
        assert session.run(y, {x: 2}) == 16
        assert session.run(tf.gradients(y, x), {x: 2}) == [32]
        with pytest.raises(RuntimeError, match="before the first run"):
            tf.gradients(noisy, x)


def test_only_the_taken_branch_has_effects_in_a_session():
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        flag, count = v1.placeholder(tf.bool, ()), tf.Variable(0)
        update = tf.cond(flag, lambda: tf.group(count.assign_add(1)), tf.no_op)
        session.run(count.initializer)
        for value in (True, False, True):
            session.run(update, {flag: value})
        assert session.run(count) == 2


def test_branches_must_have_one_structure():
    with pytest.raises(ValueError, match="structures differ"):
        tf.function(lambda x: tf.cond(x > 0, lambda: (x, x), lambda: (x,)))(tf.ones([]))


BAD = {
    "shape changes": lambda tf, x: tf.while_loop(lambda y: y[0] < 3, lambda y: [tf.concat([y, y], 0)], [x]),
    "dtypes differ": lambda tf, x: tf.cond(x[0] > 0, lambda: x, lambda: tf.cast(x, tf.int32)),
    "not callable": lambda tf, x: tf.cond(x[0] > 0, x, x),
    "a gap among the branches": lambda tf, x: tf.switch_case(tf.size(x), {0: lambda: x, 2: lambda: x}),
    "a scalar to map": lambda tf, x: tf.map_fn(tf.sin, x[0]),
}


@pytest.mark.parametrize("name", BAD)
def test_errors(name):
    assert_matches(lambda tf: tf.function(lambda x: BAD[name](tf, x))(np.float32([1, 2])))


def test_exclusive_cases_are_checked():
    pick = tf.function(lambda x: tf.case([(x > 0, lambda: x), (x > 1, lambda: -x)], exclusive=True))
    assert float(pick(tf.constant(1.0))) == 1
    for value in (0.0, 2.0):
        with pytest.raises(tf.errors.InvalidArgumentError, match="predicates must hold"):
            pick(tf.constant(value))


def test_branches_nest_deeper_than_the_pool_has_threads():
    def nested(x, depth):
        return tf.cond(x > 0, lambda: nested(x + 1, depth - 1), lambda: x) if depth else x

    assert int(tf.function(nested)(tf.constant(1), 20)) == 21


@pytest.mark.parametrize(
    "limit, rounds",
    [(2**63 - 1, 5), (2**32 + 2, 5), (2 - 2**32, 0), (1e20, 5), (np.uint64(2**63 + 2), 5), (np.int64(3), 3)],
)
def test_a_limit_beyond_int32_does_not_wrap_around(limit, rounds):
    def called(limit):
        return tf.while_loop(lambda i: i < 5, lambda i: (i + 1,), (0,), maximum_iterations=limit)[0]

    def converted(limit):
        i = tf.constant(0)
        while i < 5:
            tf.autograph.experimental.set_loop_options(maximum_iterations=limit)
            i += 1
        return i

    for run in (called, tf.function(called), tf.function(converted)):
        assert [int(run(limit)), int(run(tf.constant(limit)))] == [rounds, rounds]


@pytest.mark.parametrize(
    "index, result", [(2**32, 9), (-(2**32), 9), (np.uint64(2**63), 9), (np.int64(1), 1)]
)
def test_an_index_beyond_int32_takes_the_default(index, result):
    def pick(index):
        return tf.switch_case(index, [lambda: 0, lambda: 1], lambda: 9)

    assert [int(run(tf.constant(index))) for run in (pick, tf.function(pick))] == [result, result]


def test_arguments_that_tensorflow_ignores_in_eager_mode():
    def results(tf):
        x = tf.ones([2, 1])
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(x)
            [grown] = tf.while_loop(
                lambda y: tf.size(y) < 4, lambda y: [tf.tile(y, [2, 1])], [x], [x.shape], back_prop=False
            )
        unconnected = tape.batch_jacobian(tf.ones([2, 3]), x, "none")
        return grown, tape.gradient(grown, x), unconnected, tf.numpy_function(np.sum, [x], tf.int32)

    assert_matches(results)


@pytest.mark.parametrize("shortcuts", [False, True])
def test_a_write_waits_for_the_reads_of_an_earlier_branch(shortcuts):
    x, v = tf.ones([256, 256]), tf.Variable(tf.ones([256, 256]))

    @tf.function(autograph=False)
    def read_then_write(x):
        y = tf.cond(x[0, 0] > 0, lambda: tf.gather(v, tf.argmax(x @ x @ x, 1)), lambda: x)
        v.assign(x * 7)
        return y

    tf.config.set_shortcuts(shortcuts)
    try:
        assert [(v.assign(x), float(read_then_write(x)[0, 0]))[1] for _ in range(6)] == [1] * 6
    finally:
        tf.config.set_shortcuts(True)


def test_a_long_loop_on_constants_alone():
    code = """
        import tfbind as tf
        count = lambda n: tf.while_loop(lambda i: i < n, lambda i: (i + 1,), (tf.constant(0),))[0]
        inner = tf.function(count)
        print(int(tf.function(lambda: count(30_000))()), int(tf.function(lambda: inner(tf.constant(30_000)))()))
        print(int(tf.function(lambda x: tf.cond(x, lambda: count(30_000), lambda: 0))(tf.constant(True))))
        print(int(next(iter(tf.data.Dataset.range(1).map(lambda _: count(30_000))))))
    """
    assert run_python(code).stdout.split() == ["30000"] * 4
