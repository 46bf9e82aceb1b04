"""`vectorized_map` gives what a Python loop over the rows gives, in every mode."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_same
from tests.harness.record import Samples
from tfbind._vectorize import mapping

rand = Samples(__name__)
X, W, KERNEL = rand(5, 4), rand(4, 4), rand(2, 2, 2, 3)
PLACES = np.array([2, 0, 3, 1, 2], np.int32)
MODES = ["eager", "function", "unknown count", "unknown sizes", "session", "eager again"]


def run(mode, fn, *arrays):
    def uncounted(x):
        return [None, *x.shape[1:]] if len(x) == len(arrays[0]) else x.shape

    if mode == "session":
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            inputs = [tf.compat.v1.placeholder(x.dtype, uncounted(x)) for x in arrays]
            return session.run(fn(*inputs), dict(zip(inputs, arrays)))
    if mode == "eager again":  # a function's first call is traced, and shows whether later ones need be
        mapping._is_plain.clear()
        fn(*map(tf.constant, arrays))
    elif mode != "eager":
        shapes = {
            "function": lambda x: x.shape,
            "unknown count": uncounted,
            "unknown sizes": lambda x: [None] * x.ndim,
        }
        fn = tf.function(fn, [tf.TensorSpec(shapes[mode](x), x.dtype) for x in arrays], autograph=False)
    return fn(*map(tf.constant, arrays))


def in_python(fn, elems, **_):
    rows = [
        fn(tf.nest.map_structure(lambda x, at=at: x[at], elems))
        for at in range(len(tf.nest.flatten(elems)[0]))
    ]
    return tf.nest.map_structure(lambda *parts: tf.stack([*map(tf.convert_to_tensor, parts)]), *rows)


def gradient(fn, *sources):
    with tf.GradientTape() as tape:
        tape.watch(sources)
        y = tf.reduce_sum(tf.sin(fn()))
    return [*map(tf.convert_to_tensor, tape.gradient(y, list(sources), unconnected_gradients="zero"))]


@tf.custom_gradient
def clipped(x):
    return x * 2, lambda grad: tf.clip_by_value(grad * x, -0.3, 0.3) * tf.cast(tf.size(x), x.dtype)


def recurrence(x, w):
    def body(at, state, outputs):
        state = tf.tanh(tf.linalg.matvec(w, state) + x[at])
        return at + 1, state, outputs.write(at, state)

    start = tf.TensorArray(x.dtype, 4, element_shape=w[0].shape)
    return tf.while_loop(lambda at, *_: at < 4, body, (0, w[0], start))[2].stack()


def arrays(x, w):
    array = tf.TensorArray(x.dtype, 4, dynamic_size=True, clear_after_read=False).unstack(w)
    array = array.write(4, x).scatter([1, 5], x * w[:2])
    return array.gather([5, 1, 5]) * array.read(4) + array.concat()[3:7] * tf.cast(array.size(), x.dtype)


def halved(x, at):
    return tf.while_loop(lambda n, _: n < at, lambda n, x: (n + 1, x * 0.5 + tf.gather(x, n + 1)), (0, x))[1]


def convolved(x, w):
    image = tf.reshape(x[:, None] * w, [1, 2, 4, 2])
    kernel = KERNEL * w[0, 0]
    return tf.nn.max_pool2d(tf.nn.relu(tf.nn.conv2d(image, kernel, 1, "SAME")), 2, 1, "VALID")


inner = tf.function(lambda x, w: tf.tanh(x * w))
# Each takes a row of X, its number from PLACES, and W.
ROWS = {
    "plain": lambda x, at, w: tf.nn.softmax(tf.tanh(x[None] @ w) + w[0]) * tf.reduce_max(x),
    "shared result": lambda x, at, w: w * 2,
    "index": lambda x, at, w: w[at] * x[-at] + w[:, at] + tf.gather(w, at, axis=1),
    "window": lambda x, at, w: tf.slice(x, [at // 2], [2]) * tf.slice(w, [at // 2, at // 3], [2, 2]),
    "arrays": lambda x, at, w: arrays(x, w),
    "shared array": lambda x, at, w: (
        x * tf.TensorArray(w.dtype, 4, clear_after_read=False).unstack(w).read(at)
    ),
    "convolution": lambda x, at, w: convolved(x, w),
    "shared branch": lambda x, at, w: tf.cond(w[0, 0] > 0, lambda: w[0] * w[1], lambda: x * w[1]),
    "own branch": lambda x, at, w: tf.cond(
        at < 3, lambda: x * tf.gather(x, at + 1) * w[1], lambda: tf.exp(w[0])
    ),
    "own case": lambda x, at, w: tf.switch_case(at, [lambda: x * x, lambda: w[0], lambda: x * w[2]]),
    "recurrence": lambda x, at, w: recurrence(x, w),
    "scan": lambda x, at, w: tf.scan(lambda total, row: tf.sin(total * row + x), w),
    "map_fn": lambda x, at, w: tf.map_fn(lambda item: item * w[0, 1], x),
    "function": lambda x, at, w: inner(x, w),
    "nested": lambda x, at, w: tf.vectorized_map(lambda row: tf.tensordot(row, x, 1) * row, w),
    "custom gradient": lambda x, at, w: clipped(x * w[0]) * clipped(w[1]),
    "custom gradient in a loop": lambda x, at, w: tf.foldl(lambda total, row: clipped(total * row), w, x),
    "recomputed": lambda x, at, w: tf.recompute_grad(lambda x, w: tf.tanh(x * w))(x, w),
    "own loop": lambda x, at, w: halved(x * w[0], at),
    "own shape": lambda x, at, w: tf.reduce_sum(tf.boolean_mask(x * w[0], x > 0)) + tf.reduce_sum(x[:at]),
    "no rule": lambda x, at, w: tf.roll(x * w[0], at, 0),
}
NEED_A_LOOP = ("own shape", "no rule")
GRADIENTS_NEED_A_LOOP = ("own loop", "window", "arrays", "shared array")
USES = {
    "values": lambda each, fn, x, at, w: each(lambda row: fn(*row, w), (x, at)),
    "tape inside": lambda each, fn, x, at, w: each(
        lambda row: gradient(lambda: fn(*row, w), row[0], w), (x, at)
    ),
    "tape around": lambda each, fn, x, at, w: gradient(lambda: each(lambda row: fn(*row, w), (x, at)), x, w),
}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("name", ROWS)
def test_rows(name, use, mode):
    may_loop = (
        name in NEED_A_LOOP
        or mode == "unknown sizes"
        or (use == "tape inside" and name in GRADIENTS_NEED_A_LOOP)
    )

    def each(fn, elems):
        return tf.vectorized_map(fn, elems, fallback_to_while_loop=may_loop)

    expected = USES[use](in_python, ROWS[name], *map(tf.constant, (X, PLACES, W)))
    assert_same(run(mode, lambda *inputs: USES[use](each, ROWS[name], *inputs), X, PLACES, W), expected)


@pytest.mark.parametrize("mode", MODES)
def test_no_rows_and_one_row_for_all(mode):
    def fn(x, w):
        return tf.vectorized_map(
            lambda pair: {"y": tf.reshape(pair[0] * pair[1], [-1, 2]), "no": None}, (x, w[:1])
        )["y"]

    assert_same(run(mode, fn, X, W), (X * W[0]).reshape(5, 2, 2))
    assert_same(run(mode, fn, X[:0], W), np.zeros((0, 2, 2)))


DRAWS = {
    "uniform": lambda: tf.random.uniform([8]),
    "integers": lambda: tf.random.uniform([8], 0, 1000, tf.int32),
    "normal": lambda: tf.random.normal([8], seed=3),
    "truncated": lambda: tf.random.truncated_normal([8]),
    "gamma": lambda: tf.random.gamma([8], 2.0),
    "poisson": lambda: tf.random.poisson([8], 500.0),
    "categorical": lambda: tf.random.categorical(tf.zeros([1, 100]), 8)[0],
    "shuffle": lambda: tf.random.shuffle(tf.range(100))[:8],
    "in a branch": lambda: tf.cond(tf.constant(True), lambda: tf.random.normal([8]), lambda: tf.zeros([8])),
    "in a loop": lambda: tf.map_fn(lambda x: x + tf.random.normal([]), tf.zeros([8])),
}


@pytest.mark.parametrize("mode", ["eager", "unknown count"])
@pytest.mark.parametrize("name", DRAWS)
def test_each_row_draws_its_own_numbers(name, mode):
    def draw(x):
        return tf.vectorized_map(lambda _: DRAWS[name](), x, fallback_to_while_loop=name == "shuffle")

    tf.random.set_seed(1)
    try:
        rows = np.concatenate(
            run(mode, lambda x: [draw(x), draw(x)], X) if mode == "eager" else [run(mode, draw, X)]
        )
    finally:
        tf.random.set_seed(None)
    assert rows.shape[1:] == (8,) and len(np.unique(rows, axis=0)) == len(rows)


@pytest.mark.parametrize("mode", MODES[:3])
def test_side_effects_happen_for_each_row_in_order(mode):
    total, count, seen = tf.Variable(np.zeros(4)), tf.Variable(0), []

    def fn(x):
        sums = tf.vectorized_map(lambda row: total.assign(total + row) + 0, x)
        tf.vectorized_map(lambda _: count.assign_add(1, read_value=False), x)
        tf.vectorized_map(lambda row: tf.numpy_function(seen.append, [row[0]], []), x)
        return sums

    assert_same(run(mode, fn, X), np.cumsum(X, 0))
    assert int(count) == 5 and seen == X[:, 0].tolist()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "fn, named",
    [
        (lambda x: tf.unique(x)[1], "Unique"),
        (lambda x: tf.numpy_function(np.sort, [x], x.dtype), "PyFunc"),
        (lambda x: tf.cond(x[0] > 0, lambda: tf.unique(x)[1], lambda: tf.range(4)), "Unique|If"),
    ],
)
def test_without_the_fallback_the_op_is_named(fn, named, mode):
    with pytest.raises(ValueError, match=named):
        run(mode, lambda x: tf.vectorized_map(fn, x, fallback_to_while_loop=False), X)


@pytest.mark.parametrize("mode", MODES)
def test_an_assertion_holds_for_each_row(mode):
    def fn(row):
        with tf.control_dependencies([tf.Assert(row[0] > 0, ["not positive"])]):
            return row + 1

    assert_same(run(mode, lambda x: tf.vectorized_map(fn, x, False), abs(X)), abs(X) + 1)
    with pytest.raises(tf.errors.InvalidArgumentError, match="not positive"):
        run(mode, lambda x: tf.vectorized_map(fn, x, False), np.vstack([abs(X), -np.ones((1, 4))]))


@pytest.mark.parametrize(
    "fn",
    [
        lambda x: tf.reduce_sum(x, -2),
        lambda x: tf.nn.softmax(x[0]),
        lambda x: tf.matmul(x, W),
        lambda x: x + X[:, 0],
        lambda x: tf.concat([x, x], -2),
        lambda x: tf.math.unsorted_segment_sum(x, [0, 1, 2, 0], 2),
    ],
)
def test_what_is_wrong_for_one_row_does_not_reach_across_rows(fn):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        tf.vectorized_map(fn, X)


def test_rows_of_different_lengths_are_refused():
    for mode in ("eager", "unknown sizes"):
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
            run(mode, lambda x, w: tf.vectorized_map(lambda pair: pair[0] + pair[1], (x, w)), X, W)


@pytest.mark.parametrize("mode", MODES[:3])
def test_variables_and_tables(mode):
    table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer([0, 2], [3, 1]), 0)
    w = tf.Variable(W)

    def one(at):
        with tf.GradientTape() as tape:
            y = tf.gather(w, table.lookup(at)) * w.gather_nd([at, 0])
        return y, tape.gradient(y, w)

    def all_at_once(each, places):
        with tf.GradientTape() as tape:
            values, grads = each(one, places, fallback_to_while_loop=False)
            y = tf.reduce_sum(grads**2)
        return values, grads, tf.convert_to_tensor(tape.gradient(y, w))

    assert_same(
        run(mode, lambda x: all_at_once(tf.vectorized_map, x), PLACES),
        all_at_once(in_python, tf.constant(PLACES)),
    )


def test_eager_code_is_called_once_and_may_make_variables_and_branch_in_python():
    made = []

    def fn(row):
        made.append(tf.Variable(tf.ones([4], row.dtype)))
        return row * made[0]

    def magnitude(row):
        if row[0] < 0:
            row = -row
        return row[0]

    assert_same(tf.vectorized_map(fn, X), X)
    assert len(made) == 1
    assert_same(tf.vectorized_map(magnitude, X), abs(X[:, 0]))


@pytest.mark.parametrize("mode", MODES[:2])
def test_composites(mode):
    def fn(x):
        doubled = tf.vectorized_map(lambda row: row * np.float64(2), tf.sparse.from_dense(x))
        return tf.sparse.to_dense(doubled)

    assert_same(run(mode, fn, X), X * 2)


def test_rows_are_compiled():
    fn = tf.function(
        lambda x, w: tf.vectorized_map(lambda row: gradient(lambda: convolved(row, w), w), x),
        jit_compile=True,
    )
    x, w = tf.constant(X), tf.constant(W)
    assert_same(fn(x, w), in_python(lambda row: gradient(lambda: convolved(row, w), w), x))


def test_python_runs_once_for_each_call_and_the_global_stream_is_left_alone():
    def scaled(row):
        scale = next(scales)
        return tf.cond(row[0] > 0, lambda: row * scale, lambda: row)

    scales = iter([1.0, 10.0, 100.0])
    tf.random.set_seed(1)
    try:
        assert [float(tf.vectorized_map(scaled, tf.ones([4, 3]))[0, 0]) for _ in range(3)] == [1, 10, 100]
        drawn = tf.random.uniform([2])
        tf.random.set_seed(1)
        assert_same(drawn, tf.random.uniform([2]))
    finally:
        tf.random.set_seed(None)
