"""What the profiler costs while it is on. Below 1×, the peer is the quicker, and it is tfbind unprofiled."""

import functools
from typing import Any

from benchmarks.reference import tf_step
from benchmarks.turns import Work, in_turns, report


def _add(tf: Any) -> Work:
    x = tf.ones(4)
    return lambda: x + x


def _product(tf: Any) -> Work:
    x = tf.ones([1024, 1024])
    return lambda: x @ x


def _profiled(make: Any, tf: Any) -> Work:
    if not tf.profiler.experimental._running:
        tf.profiler.experimental.start("")
    return make(tf)


def run() -> None:
    for title, make in {
        "a + a on four floats": _add,
        "eager reference step": functools.partial(tf_step, "eager"),
        "traced reference step": functools.partial(tf_step, "traced"),
        "1024×1024 matmul": _product,
    }.items():
        report(title, in_turns({"tfbind:on": functools.partial(_profiled, make), "tfbind:off": make}))
