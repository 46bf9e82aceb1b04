"""A quick check of every area of an installed tfbind, against known answers. It needs only tfbind's own
dependencies, and writes its files to a temporary folder.

Usage: python tools/smoke.py [AREA ...]
"""

import importlib
import os
import pkgutil
import platform
import sys
import tempfile
import traceback
from collections.abc import Callable
from importlib import metadata
from typing import Any

import numpy as np

import tfbind as tf

AREAS: dict[str, Callable[[], None]] = {}
X = np.random.default_rng(0).normal(size=(64, 4)).astype("f")
TRUTH = np.array([[1.0], [-2.0], [0.5], [3.0]], "f")


def _area(check: Callable[[], None]) -> None:
    AREAS[check.__name__[1:]] = check


def _close(actual: Any, expected: Any, tolerance: float = 1e-4) -> None:
    np.testing.assert_allclose(np.asarray(actual), expected, rtol=tolerance, atol=tolerance)


def _fails(kind: type[Exception], action: Callable[[], object]) -> None:
    with np.testing.assert_raises(kind):
        action()


@_area
def _modules() -> None:
    for module in pkgutil.walk_packages(tf.__path__, "tfbind."):
        if not module.name.startswith(("tfbind.__main__", "tfbind.testing")):
            importlib.import_module(module.name)
    assert "tensorflow" not in sys.modules


@_area
def _eager() -> None:
    x = tf.constant(X)
    _close(tf.reduce_sum(tf.tanh(x @ TRUTH)[::2] * 2.0), np.tanh(X @ TRUTH)[::2].sum() * 2)
    _close(tf.concat([x] * 40, 0), np.tile(X, (40, 1)))
    _close(tf.ones([600, 600]) @ tf.ones([600, 600]), 600)
    _close(tf.einsum("ij,ik,kl->jl", x, x, TRUTH), X.T @ X @ TRUTH, 1e-3)
    _close(tf.linalg.inv(X[:4]), np.linalg.inv(X[:4]), 1e-3)
    _close(tf.signal.rfft(x), np.fft.rfft(X))
    _close(tf.nn.conv2d(tf.ones([1, 4, 4, 2]), tf.ones([3, 3, 2, 1]), 1, "VALID"), 18)
    _close(tf.sparse.to_dense(tf.sparse.from_dense(x)), X)
    assert tf.cast(x, tf.bfloat16).numpy().dtype.name == "bfloat16"
    assert tf.strings.upper(["a" * 50, "b"]).numpy().tolist() == [b"A" * 50, b"B"]
    picture = tf.fill([4, 4, 3], np.uint8(7))
    _close(tf.image.resize(tf.io.decode_png(tf.io.encode_png(picture)), [2, 2]), 7)
    _close(np.from_dlpack(x), X)
    _close(tf.experimental.dlpack.from_dlpack(tf.experimental.dlpack.to_dlpack(x)), X)
    with tf.device("CPU:0"):
        _close(tf.raw_ops.AddN(inputs=[x, x]), 2 * X)
    _fails(tf.errors.InvalidArgumentError, lambda: x @ x)


@_area
def _random() -> None:
    runs = []
    for _ in range(2):
        tf.random.set_seed(1)
        runs.append([tf.random.uniform([]), tf.random.normal([], seed=2), tf.random.normal([], seed=2)])
    _close(runs[0], runs[1])
    _close(runs[0][0], 0.16513085)
    assert runs[0][1] != runs[0][2]
    _close(tf.random.Generator.from_seed(1).normal([]), 0.43842277)
    tf.random.set_seed(None)


@_area
def _tapes() -> None:
    weights = tf.Variable(np.zeros((4, 1), "f"))
    for _ in range(40):  # enough for the backward pass to become one call
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.square(X @ weights - X @ TRUTH))
        gradient = tape.gradient(loss, weights)
        _close(gradient, X.T @ X @ (weights.numpy() - TRUTH) / 32)
        weights.assign_sub(0.2 * gradient)
    with tf.GradientTape() as tape:
        cubes = weights[:, 0] ** 3
    _close(tape.jacobian(cubes, weights)[..., 0], np.diag(3 * weights.numpy()[:, 0] ** 2))


@_area
def _optimizers() -> None:
    for kind in (tf.optimizers.SGD, tf.optimizers.Adam, tf.optimizers.RMSprop):
        table, optimizer = tf.Variable(tf.ones([3, 2])), kind(0.05)
        for _ in range(60):
            with tf.GradientTape() as tape:
                loss = tf.reduce_sum(tf.gather(table, [0, 2]) ** 2)
            optimizer.apply_gradients([(tape.gradient(loss, table), table)])
        _close(table[:, 0], [0, 1, 0], 0.1)


@_area
def _functions() -> None:
    count = tf.Variable(0)

    def step(x: Any) -> Any:
        count.assign_add(1)
        return tf.reduce_sum(tf.nn.relu(x) @ tf.transpose(x))

    for compiled in (False, True):
        traced = tf.function(step, jit_compile=compiled)
        for x in (X, X, np.tile(X, (20, 1))):  # on this thread, and on the pool
            _close(traced(tf.constant(x)), (np.maximum(x, 0).sum(0) * x.sum(0)).sum(), 1e-2)
    assert count.numpy() == 6
    _close(tf.function(lambda x: tf.py_function(lambda y: y + 1, [x], tf.float32))(X), X + 1)


@_area
def _autograph() -> None:
    @tf.function
    def power(x: Any, steps: Any) -> Any:
        total = tf.ones_like(x)
        for step in tf.range(steps):
            if step % 2 == 0:
                total *= x
        return total

    x = tf.constant(2.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = power(x, tf.constant(6))
    _close([y, tape.gradient(y, x)], [8, 12])


@_area
def _sessions() -> None:
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x, weights = v1.placeholder(tf.float32, [None, 4]), v1.get_variable("w", [4, 1])
        train = v1.train.GradientDescentOptimizer(0.2).minimize(tf.reduce_mean((x @ (weights - TRUTH)) ** 2))
        session.run(v1.global_variables_initializer())
        for _ in range(100):
            session.run(train, {x: X})
        _close(session.run(weights), TRUTH, 1e-2)


@_area
def _data() -> None:
    numbers = tf.data.Dataset.range(10).shuffle(10).map(lambda x: x * 2, tf.data.AUTOTUNE)
    assert sum(batch.numpy().sum() for batch in numbers.batch(3).cache().repeat(2).prefetch(1)) == 180
    rows = tf.data.Dataset.from_generator(lambda: ([1] * n for n in (1, 2)), tf.int32, [None])
    _close(next(iter(rows.padded_batch(2))), [[1, 0], [1, 1]])
    mixed = tf.data.Dataset.range(2).interleave(lambda x: tf.data.Dataset.from_tensors(x).repeat(2), 2)
    _close(list(mixed.filter(lambda x: x >= 0).as_numpy_iterator()), [0, 1, 0, 1])
    with tf.io.TFRecordWriter("records") as writer:
        writer.write(b"one")
    assert list(tf.data.TFRecordDataset("records").as_numpy_iterator()) == [b"one"]


@_area
def _keras() -> None:
    layers = tf.keras.layers
    model = tf.keras.Sequential([tf.keras.Input([4]), layers.Dense(8), layers.Dropout(0.01), layers.Dense(1)])
    model.compile(tf.keras.optimizers.Adam(0.05), "mse", metrics=["mae"])
    losses = model.fit(X, X @ TRUTH, epochs=20, batch_size=16, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 10
    model.save("model.keras")
    _close(tf.keras.models.load_model("model.keras").predict(X, verbose=0), model(X))
    assert layers.LSTM(3)(X.reshape(8, 8, 4)).shape == (8, 3)


@_area
def _checkpoints() -> None:
    path = tf.train.Checkpoint(weights=tf.Variable(TRUTH)).save("checkpoint")
    weights = tf.Variable(0 * TRUTH)
    tf.train.Checkpoint(weights=weights).restore(path).assert_consumed()
    _close(weights, TRUTH)


@_area
def _saved_models() -> None:
    module = tf.Module()
    module.weights = tf.Variable(TRUTH)
    module.apply = tf.function(lambda x: x @ module.weights, [tf.TensorSpec([None, 4])])
    tf.saved_model.save(module, "saved")
    _close(tf.saved_model.load("saved").apply(X), X @ TRUTH)


@_area
def _summaries() -> None:
    writer = tf.summary.create_file_writer("logs")
    with writer.as_default():
        tf.summary.scalar("a_loss", 1.0, step=1)
    writer.close()
    [events] = tf.io.gfile.glob("logs/*")
    assert any(b"a_loss" in record.numpy() for record in tf.data.TFRecordDataset(events))


@_area
def _operators() -> None:
    diagonal = tf.linalg.LinearOperatorDiag([1.0, 2.0])
    _close(tf.linalg.LinearOperatorKronecker([diagonal, diagonal]).solvevec([4.0] * 4), [4, 2, 2, 1])


@_area
def _profiles() -> None:
    with tf.profiler.experimental.Profile("profile"):
        tf.function(tf.sinh)(X)
    [report] = tf.io.gfile.glob("profile/plugins/profile/*/report.txt")
    assert b"Sinh" in tf.io.read_file(report).numpy()


def main(names: list[str]) -> int:
    """Check the named areas, or all, and return how many failed."""
    failed = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in names or AREAS:
            try:
                AREAS[name]()
            except Exception:
                traceback.print_exc()
                failed.append(name)
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("keras", "numpy", "protobuf"))
    system = f"{platform.machine()}, Python {platform.python_version()}"
    result = f"FAILED {', '.join(failed)}" if failed else "passed"
    print(f"{system}, TensorFlow {tf.__version__}, {versions}: {result}")
    return len(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
