"""Fused work differs from the ordinary route by rounding at most, and compiling is bounded."""

import itertools

import numpy as np
import pytest

import tfbind as tf
from benchmarks.real import libraries, models
from tests.harness.processes import run_python
from tfbind._replay import fusion, products, repeats, tuning

SPECIAL = np.array([0, -0.0, 1, -1, 6, 1e-20, -1e-20, 0.3, -2.5, 20, -20, 80, -80, 1e19, -1e19, np.inf, -np.inf, np.nan], "f")  # fmt: skip
UNARY = "Abs Elu Erf Erfc Exp LeakyRelu Neg Relu Relu6 Rsqrt Sigmoid Sqrt Square Tanh ZerosLike".split()
BINARY = """Add AddV2 EluGrad Equal Greater GreaterEqual LeakyReluGrad Less LessEqual Maximum Minimum Mul RealDiv
Relu6Grad ReluGrad RsqrtGrad SigmoidGrad SqrtGrad SquaredDifference Sub TanhGrad""".split()


def every_op(x, y):
    ops = tf._values.ops
    found = {name: getattr(ops, name)(x) for name in UNARY} | {
        name: getattr(ops, name)(x, y) for name in BINARY
    }
    flat = tf.squeeze(tf.expand_dims(tf.reshape(x * 1.0, [-1, 18]), 0), [0])
    tame = tf.where(abs(x) < 100, abs(x), 1.0)
    return found | {
        "products": tame @ tf.transpose(tame, [0, 2, 1]) + tame @ (y * y) * x, "one product": tf.reshape(tame, [-1, 18]) @ (SPECIAL[:, None] ** 2 * np.ones(18, 'f')) + flat,
        "square": x**2, "cube": x**3, "root": x**0.5, "inverse": x**-1,
        "where": tf.where(x > y, x, y), "masked": x * tf.cast(y > 0, tf.float32),
        "sum": tf.reduce_sum(x, 1), "mean": tf.reduce_mean(x * y, 2), "many": tf.add_n([x, y, x]),
        "softmax": tf.nn.softmax(tf.stack([x, y], 3) * 1.0), "bias": tf.nn.bias_add(x, SPECIAL), "unbias": ops.BiasAddGrad(x),
        "joined": tf.concat(tf.split(flat, 2, 1)[::-1], 0), "rounded": (x + 1e8) - 1e8,
        "filled": tf.fill(x.shape, 2.0) + tf.broadcast_to(SPECIAL, x.shape),
    }  # fmt: skip


@pytest.fixture
def fused(monkeypatch):
    """The types of the ops in each cluster that is used."""
    found, compiled = [], fusion.Cluster.compiled
    monkeypatch.setattr(
        fusion.Cluster,
        "compiled",
        lambda self: found.append({step.op.type for step in self.steps}) or compiled(self),
    )
    return found


def test_each_fusible_op_keeps_its_values_at_the_extremes(fused):
    x, y = (tf.constant(np.tile(grid, (512, 1, 1))) for grid in np.meshgrid(SPECIAL, SPECIAL))
    traced, expected = tf.function(every_op, autograph=False), every_op(x, y)
    for _ in range(repeats.LARGE_REPEATS + 1):
        found = traced(x, y)
    assert set().union(*fused) == fusion.FUSIBLE
    for name in expected:
        least = 1e-7 if name == "Elu" else 1e-36  # Eigen's rounds exp(x) before it subtracts 1
        np.testing.assert_allclose(found[name][0], expected[name][0], 2e-5, least, err_msg=name)


def trained(name, mode, steps=10):
    tf.random.set_seed(1)
    library = libraries.TensorFlow(tf, name, True)
    step = library.step(mode, tf.optimizers.SGD(0.01))
    return [[float(step()) for _ in range(steps)], *(x.numpy() for x in library.weights + library.statistics)]


SIZES = {"ResNet": [(8, 32, 32, 3), (8,)], "transformer": [(2, 128), (2, 128)], "LSTM": [(32, 20, 64), (32,)]}


@pytest.mark.parametrize(
    ("name", "mode"), [*itertools.product(SIZES, ["eager", "traced"]), ("ResNet", "XLA")]
)
def test_training_equals_the_ordinary_route(name, mode, fused, monkeypatch):
    inputs, labels = SIZES[name]
    monkeypatch.setitem(models.MODELS, name, models.MODELS[name]._replace(inputs=inputs, labels=labels))
    found = trained(name, mode)
    count = len(fused)
    tf.config.set_shortcuts(False)
    for ours, expected in zip(found, trained(name, mode), strict=True):
        np.testing.assert_allclose(ours, expected, 1e-3, 1e-4)
    assert count == len(fused) > 0


@pytest.mark.parametrize(
    "f",
    [
        tf.nn.gelu,
        tf.nn.silu,
        lambda x: tf.nn.moments(x, [0])[1],
        lambda x: tf.nn.batch_normalization(x, *tf.nn.moments(x, [1], keepdims=True), x, None, 1e-3),
    ],
)
def test_a_compiled_function_has_the_gradients_of_its_ops(f, fused):
    def derivatives(x=tf.Variable(np.random.default_rng(0).normal(size=(400, 401)), dtype=tf.float32)):  # noqa: B008
        with tf.GradientTape() as outer:
            with tf.GradientTape() as inner:
                y = f(x) ** 2
            slope = inner.gradient(y, x)
        return y, slope, outer.gradient(slope, x, tf.sin(x))

    expected = derivatives()
    for _ in range(repeats.LARGE_REPEATS):
        found = derivatives()
    for ours, theirs in zip(found, expected):
        np.testing.assert_allclose(ours, theirs, 0, 2e-5 * np.abs(theirs).max())
    assert fused


@pytest.mark.parametrize(
    "op", [tf.add, tf.subtract, tf.multiply, tf.divide, tf.nn.bias_add, lambda x, _: tf.nn.softmax(x)]
)
def test_a_large_broadcast_or_softmax_is_compiled_alone(op, fused):
    x = np.tile(SPECIAL[:, None], (1024, 18))
    x[100:200] = np.random.default_rng(0).permuted(x[100:200], axis=0)
    x, y = tf.constant(x), tf.constant(SPECIAL)
    expected = op(x, y)
    for _ in range(4 * repeats.LARGE_REPEATS):
        with tf.GradientTape() as tape:
            tape.watch(x)
            found = op(x, y)
    np.testing.assert_allclose(found, expected, 1e-6)
    assert fused and tape.gradient(found, x).shape == x.shape


def test_a_compiled_function_keeps_xlas_meaning_around_its_convolutions(fused):
    kernel, x = tf.Variable(tf.random.normal([3, 3, 16, 16])), tf.random.normal([8, 32, 32, 16])

    def picked(x, index, checked):
        y = tf.nn.relu(tf.nn.conv2d(x, kernel, 1, "SAME") * 2 + 1)
        if checked:
            tf.Assert(index < 0, [index])  # which XLA ignores
        return tf.gather(y, index)

    compiled = tf.function(picked, jit_compile=True, autograph=False)
    for checked in True, False:
        results = [compiled(x, tf.constant(100), checked) for _ in range(repeats.LARGE_REPEATS + 2)]
        np.testing.assert_allclose(results[-1], results[0], 1e-4, 1e-4)
    assert {"GatherV2"} in fused


def test_products_and_quotients_keep_their_bits(fused):
    def arithmetic(a, b, w):
        return (
            tf.sqrt(a * a + b * b - 2 * a * b),
            tf.floor(a / w),
            (a - b) / 1e-20 / 1e-20 + 1,
            tf.square(a) - a * b,
        )

    w = tf.random.uniform([512], 1, 1000)
    a, traced = tf.tile(w[None], [1024, 1]), tf.function(arithmetic, autograph=False)
    for _ in range(20):
        results = arithmetic(a, a + 0, w), traced(a, a + 0, w)
    for found in results:
        assert [np.unique(x).tolist() for x in found] == [[0], [1], [1], [0]]
    assert fused


def test_a_long_chain_is_not_fused_into_its_broadcast_nor_a_wide_split(fused):
    @tf.function
    def scaled(x, v):
        for _ in range(10):
            v = v * v * 0.1 + 0.3
        return tf.split(tf.tanh(x * v) * x + x, 64)

    for _ in range(6):
        scaled(tf.ones([1024, 1024]), tf.ones([1024]))
    assert fused == [{"Mul", "AddV2"}, {"Mul", "Tanh", "AddV2"}]


@pytest.mark.parametrize("options", [{"data_format": "NCHW"}, {"dilations": 2}])
def test_a_compiled_function_keeps_the_convolutions_that_only_xla_has(options):
    x, kernel = tf.random.normal([16, 16, 16, 16]), tf.random.normal([3, 3, 16, 16])
    compiled = tf.function(
        lambda x: tf.tanh(tf.nn.conv2d(x, kernel, 1, "SAME", **options) * 2 + x), jit_compile=True
    )
    results = [compiled(x) for _ in range(repeats.LARGE_REPEATS + 2)]
    np.testing.assert_allclose(results[-1], results[0], 0, 1e-4)


def test_a_seeded_function_is_fused_for_two_shapes_and_spares_a_dead_branch(fused):
    @tf.function
    def dropped(x, empty):
        share = tf.cond(tf.reduce_sum(empty) > 0, lambda: 100 // tf.shape(empty)[0], lambda: 0)
        return tf.tanh(tf.nn.dropout(x, 0.5, seed=1)) * x, share

    counts = [(int(dropped(tf.ones([rows, 512]), tf.zeros([0]))[1]), len(fused)) for rows in range(512, 516)]
    assert 0 < counts[0][1] < counts[1][1] and counts[1:] == [(0, counts[1][1])] * 3


def test_thin_products_are_merged_among_other_terms(monkeypatch):
    merged, product = [], products.Products._product
    monkeypatch.setattr(
        products.Products, "_product", lambda self, pairs: merged.append(len(pairs)) or product(self, pairs)
    )

    def total(a, start):
        for at in range(10):
            start = start + tf.matmul(a[at], a[9 - at], transpose_a=True)
            start = start + 1.0 * start if at == 8 else start
        return start

    a, start, traced = (
        tf.random.normal([10, 128, 400]),
        tf.random.normal([400, 400]),
        tf.function(total, autograph=False),
    )
    for _ in range(repeats.LARGE_REPEATS + 1):
        found = traced(a, start)
    np.testing.assert_allclose(found, total(a, start), 1e-4, 1e-3)
    assert merged == [4, 4, 1, 1]


def test_effects_errors_and_unknown_sizes_survive_fusion(fused):
    count, v = tf.Variable(0), tf.Variable(tf.ones([400, 400]))

    @tf.function(input_signature=[tf.TensorSpec([None, 400]), tf.TensorSpec([], tf.int32)])
    def step(x, row):
        before = tf.tanh(v * x + 1) * 2
        v.assign(before - v * 0.5)
        count.assign_add(1)
        after = tf.cond(row > 0, lambda: tf.sigmoid(v * x) * x + x, lambda: x)
        return tf.gather(after * v + before, row)

    def run():
        v.assign(tf.ones([400, 400]))
        return [step(tf.ones([rows, 400]), 1 if rows > 1 else 0) for rows in [400] * 6 + [1, 400]]

    found = run()
    with pytest.raises(tf.errors.InvalidArgumentError, match="400"):
        step(tf.ones([400, 400]), 400)
    assert fused and count == 9
    tf.config.set_shortcuts(False)
    np.testing.assert_allclose(found, run(), 1e-5)


def test_changing_shapes_cause_few_compilations_and_the_total_is_bounded(monkeypatch):
    chain, before = (
        tf.function(lambda x: tf.tanh(x * 3 + 1) * x - x, [tf.TensorSpec([None, 512])]),
        len(fusion._compiled),
    )
    for rows in range(300, 330):
        for _ in range(20):
            chain(tf.ones([rows, 512]))
    assert len(fusion._compiled) - before == 3
    monkeypatch.setattr(fusion, "MOST_COMPILED", len(fusion._compiled))
    other = tf.function(lambda x: tf.tanh(x * 3 + 1) * x + x)
    assert len({float(other(tf.ones([333, 512]))[0, 0]) for _ in range(6)}) == 1
    assert len(fusion._compiled) == fusion.MOST_COMPILED


def test_a_library_whose_xla_fails_falls_back(monkeypatch):
    monkeypatch.setattr(fusion, "_compiled", {})
    monkeypatch.setattr(fusion, "_compile", lambda function: None)
    monkeypatch.setattr(fusion, "has_xla", lambda: True)
    x = tf.random.normal([377, 512])
    assert len({tf.nn.gelu(x).numpy().tobytes() for _ in range(6)}) == 1 and fusion._compiled


def test_under_determinism_a_step_has_the_same_bits_every_time():
    code = """
        import tfbind as tf
        tf.config.experimental.enable_op_determinism()
        tf.random.set_seed(1)
        x, w = tf.random.normal([16, 32, 32, 16]), tf.Variable(tf.random.normal([3, 3, 16, 16]))
        def step():
            with tf.GradientTape() as tape:
                y = tf.nn.conv2d(x, w, 1, "SAME")
                y = tf.nn.gelu(tf.nn.batch_normalization(y, *tf.nn.moments(y, [0, 1, 2]), None, None, 1e-3))
            return tape.gradient(y, w)
        for f in step, tf.function(step):
            assert len({f().numpy().tobytes() for _ in range(20)}) == 1
    """
    run_python(code)


@pytest.mark.parametrize(
    "equation", ["abc,cde->abde", "aecd,abcd->acbe", "acbe,aecd->abcd", "abcd,cde->abe", "ab,cb->ca"]
)
def test_a_large_einstein_sum_becomes_a_matrix_product(equation, monkeypatch):
    lowered, done = tuning.lowered, []
    monkeypatch.setattr(tuning, "lowered", lambda *args: done.append(lowered(*args)) or done[-1])
    sizes = dict(zip("abcde", (160, 170, 180) if equation == "ab,cb->ca" else (12, 40, 14, 32, 36)))
    rng, labels = np.random.default_rng(0), equation.partition("->")[0].split(",")
    x, y = (rng.normal(size=[sizes[axis] for axis in own]).astype("f") for own in labels)
    traced = tf.function(lambda x, y: tf.raw_ops.Einsum(inputs=[x, y], equation=equation))
    for _ in range(repeats.LARGE_REPEATS + 1):
        found = traced(tf.constant(x), tf.constant(y))
    assert any(done)
    np.testing.assert_allclose(found, np.einsum(equation, x, y), 1e-3, 1e-3)
