"""Calling a function, and building a graph with its gradients."""

import functools
from typing import Any

from benchmarks.turns import Work, both, in_turns, report


def one_op_call(tf: Any) -> Work:
    double, a = tf.function(lambda x: x + x), tf.ones([4])
    return lambda: double(a)


def build_graph(ops: int, tf: Any) -> Work:
    def build() -> None:
        with tf.Graph().as_default():
            x = y = tf.compat.v1.placeholder(tf.float32, [8, 8])
            for _ in range(ops // 4):
                y = tf.tanh(tf.matmul(y, x) * y + x)
            tf.gradients(y, x)

    return build


def run() -> None:
    report("call of a one-op function", both(one_op_call))
    large = functools.partial(build_graph, 10_000)
    report("building 10,000 ops", in_turns({"tfbind": large, "tensorflow": large}, 2))
    scaling()


def build_ten_graphs(tf: Any) -> Work:
    build = build_graph(1_000, tf)
    return lambda: [build() for _ in range(10)]


def scaling() -> None:
    makers = {"tfbind": functools.partial(build_graph, 10_000), "tfbind:ten of 1,000": build_ten_graphs}
    report("building 10,000 ops", in_turns(makers, 6))
