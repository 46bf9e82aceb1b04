"""Run a million mixed ops, and fail unless resident memory stays flat once the bounded caches have filled.

Usage: python tools/soak.py [--ops N] [--limit MB] [--only WORKLOAD ...]
"""

import argparse
import contextlib
import ctypes
import gc
import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

import numpy as np

import tfbind as tf

# Each takes the number of the round, and returns about how many eager ops or calls it made.
Workload = Callable[[int], int]
WORKLOADS: dict[str, tuple[Workload, int]] = {}  # with the rounds between two runs
X = tf.constant(np.arange(64, dtype="f").reshape(8, 8) / 64)
LONG = tf.range(5000.0)


def _every(rounds: int) -> Callable[[Workload], Workload]:
    def add(workload: Workload) -> Workload:
        WORKLOADS[workload.__name__[1:]] = workload, rounds
        return workload

    return add


@_every(1)
def _scalars(i: int) -> int:
    for j in range(15 * i, 15 * i + 15):
        float(tf.reduce_sum(tf.maximum(X * (j + 0.5) + j, -j)))
    return 60


@_every(1)
def _slices(i: int) -> int:
    np.asarray(LONG[i % 4999 : i % 4999 + 5]), X[i % 8, : i + 1], tf.gather(LONG, [i % 5000, i // 5000 % 50])
    return 3


@_every(1)
def _attrs(i: int) -> int:
    tf.nn.leaky_relu(X, alpha=1 / (i + 1))
    return 1


@_every(1)
def _random(i: int) -> int:
    tf.random.uniform([4]), tf.random.normal([4], seed=i % 3), tf.nn.dropout(X, 0.1 + 1 / (i + 2))
    tf.random.shuffle(X), tf.random.gamma([2], 1.0), tf.random.poisson([2], 1.0)
    return 6


@_every(1)
def _strings(i: int) -> int:
    tf.strings.upper(tf.constant([f"{i}" * 100, "short"]) + tf.strings.as_string(i)).numpy()
    return 3


@_every(1)
def _errors(i: int) -> int:
    for mistake in (lambda: X @ X[:3], lambda: tf.reshape(X, [i + 65]), lambda: X + tf.constant(i)):
        with contextlib.suppress(tf.errors.InvalidArgumentError, TypeError):
            mistake()
    return 3


WEIGHTS, OPTIMIZER = tf.Variable(X), tf.optimizers.Adam()


@_every(2)
def _tapes(i: int) -> int:
    with tf.GradientTape() as tape:
        y = X[: 1 + i // 60 % 8]
        for _ in range(1 + i // 480 % 5):  # more kinds of backward pass than are kept
            y = tf.tanh(y @ WEIGHTS)
        loss = tf.reduce_mean(y * y)
    OPTIMIZER.apply_gradients([(tape.gradient(loss, WEIGHTS), WEIGHTS)])
    return 20


@_every(2)
def _variables(i: int) -> int:
    variable = tf.Variable(tf.zeros([i // 2 % 2000, 2]))
    variable.assign_add(variable + 1.0).numpy()
    return 6


@tf.function
def _noisy(x: Any) -> Any:
    return tf.nn.dropout(x @ WEIGHTS, 0.5)


@_every(1)
def _calls(i: int) -> int:
    _noisy(X[: 1 + i % 4])
    return 2


@_every(50)
def _traces(i: int) -> int:
    def step(x: Any) -> Any:
        if tf.reduce_sum(x) > i:
            x = -x
        return tf.tanh(x * float(i)) + (tf.random.normal([]) if i % 100 else 0.0)

    with tf.GradientTape() as tape:
        y = tf.function(step)(WEIGHTS)
    tape.gradient(y, WEIGHTS), tf.function(step)(X)
    return 3


@_every(50)
def _callbacks(i: int) -> int:
    tf.function(lambda x: tf.py_function(lambda y: y + float(i), [x], tf.float32), autograph=False)(X)
    return 2


@_every(100)
def _sessions(i: int) -> int:
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        fed, total = tf.compat.v1.placeholder(tf.string), tf.Variable(i)
        step = total.assign_add(tf.strings.length(fed))
        session.run(total.initializer)
        for _ in range(10):
            session.run([step, fed + "!"], {fed: "a" * 1000})
    return 11


@_every(100)
def _datasets(i: int) -> int:
    numbers = tf.data.Dataset.range(i, i + 20).shuffle(5).map(lambda x: x * i).batch(2).prefetch(1)
    list(numbers), numbers.reduce(np.int64(0), lambda total, x: total + x[0])
    next(iter(tf.data.Dataset.from_generator(lambda: range(i, i + 9), tf.int64)))
    return 20


@_every(500)
def _loads(i: int) -> int:
    if not os.path.exists("model.keras"):
        model = tf.keras.Sequential([tf.keras.Input([8]), tf.keras.layers.Dense(64)])
        model.save("model.keras")
        module = tf.Module()
        module.weights = WEIGHTS
        module.apply = tf.function(lambda x: x @ WEIGHTS, [tf.TensorSpec([None, 8])])
        tf.saved_model.save(module, "saved")
        tf.train.Checkpoint(weights=WEIGHTS).write("checkpoint")
    tf.keras.models.load_model("model.keras").predict(X, verbose=0)
    tf.saved_model.load("saved").apply(X * float(i))
    tf.train.Checkpoint(weights=tf.Variable(X)).read("checkpoint")
    return 20


def resident_megabytes() -> float:
    """The process's resident memory, after garbage has been collected and free pages handed back."""
    gc.collect()
    with contextlib.suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)
    with open("/proc/self/statm") as stream:
        resident, of_files = map(int, stream.read().split()[1:3])
    # Pages of libraries come and go with the system's needs, and could hide a leak.
    return (resident - of_files) * os.sysconf("SC_PAGE_SIZE") / 2**20


def soak(ops: int, names: list[str]) -> list[float]:
    """The resident memory after each tenth of the ops."""
    tf.random.set_seed(0)  # once, because it also clears the runtime's kernels
    done, rounds, readings = 0, 0, []
    for tenth in range(1, 11):
        while done < ops * tenth // 10:
            done += sum(work(rounds) for work, period in map(WORKLOADS.get, names) if rounds % period == 0)
            rounds += 1
        readings.append(resident_megabytes())
        handles = sum(tf.c_api.live_handles().values())
        print(f"{done:9,} ops {readings[-1]:8.1f} MB {handles:6,} handles", flush=True)
    return readings


def main() -> None:
    """Exit with an error if the last readings all exceed the first half's peak by more than the limit."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--ops", type=int, default=1_000_000)
    parser.add_argument("--limit", type=float, default=4.0, help="in MB")
    parser.add_argument("--only", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        readings = soak(options.ops, options.only)
    growth = min(readings[-3:]) - max(readings[:5])  # caches fill and empty, but a leak lifts the floor
    print(f"growth in the second half: {growth:.1f} MB")
    sys.exit(growth > options.limit)


if __name__ == "__main__":
    main()
