"""Large work, where the kernels are all the cost."""

import threading
import time
from typing import Any

import numpy as np

from benchmarks.turns import Work, both, in_turns, in_worker, report, whole_processes

_DEEP_MODEL = """
import {} as tf
weights, x = [tf.Variable(tf.eye(256)) for _ in range(40)], tf.ones([16384, 256])
with tf.GradientTape() as tape:
    for w in weights:
        x = tf.nn.relu(x @ w + 0.1)
    loss = tf.reduce_mean(x)
print(len(tape.gradient(loss, weights)))
"""


def matmul(tf: Any) -> Work:
    a = tf.random.normal([1024, 1024])
    return lambda: a @ a


def convolution(tf: Any) -> Work:
    images, kernel = tf.random.normal([16, 56, 56, 64]), tf.random.normal([3, 3, 64, 64])
    return lambda: tf.nn.conv2d(images, kernel, 1, "SAME")


def round_trip(tf: Any) -> Work:
    array = np.ones(25_000_000, np.float32)
    return lambda: tf.constant(array).numpy()


def two_copies(numpy: Any) -> Work:
    array = numpy.ones(25_000_000, np.float32)
    return lambda: array.copy().copy()


def longest_stall() -> tuple[float, float]:
    """How long a large matmul takes on one thread, and the longest that another thread waits meanwhile."""
    import tfbind as tf

    a = tf.random.normal([3000, 3000])
    worker = threading.Thread(target=lambda: a @ a)
    moments = [time.perf_counter()]
    worker.start()
    while worker.is_alive():
        time.sleep(0.001)
        moments.append(time.perf_counter())
    return time.perf_counter() - moments[0], max(np.diff([*moments, time.perf_counter()]))


def run() -> None:
    report("1024×1024 matmul", both(matmul))
    report("3×3 convolution of 16×56×56×64", both(convolution))
    report(
        "100 MB from NumPy and back",
        in_turns({"tfbind": round_trip, "tensorflow": round_trip, "numpy:two copies": two_copies}, 9),
    )
    commands = {peer: ["-c", _DEEP_MODEL.format(peer)] for peer in ("tfbind", "tensorflow")}
    report("peak memory of a backward pass", whole_processes(commands, 1)[1], "bytes")
    total, stall = in_worker("tfbind", longest_stall)
    print(f"  in a matmul of {total * 1e3:.0f} ms, another Python thread waited at most {stall * 1e3:.0f} ms")
