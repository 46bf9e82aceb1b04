"""Eager ops on a few elements."""

import ctypes
import importlib.util
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.turns import Work, both, report, report_mean

_C_BATCH = 1000
NAMES = [
    "add",
    "multiply by a scalar",
    "8×8 matmul",
    "reduce",
    "slice",
    "reshape",
    "concat",
    "cast",
    "assign_add",
    "constant from NumPy",
    "two-op gradient",
]


def small_op(name: str, tf: Any) -> Work:
    array = np.arange(4, dtype=np.float32)
    a, matrix, variable = tf.constant(array), tf.ones([8, 8]), tf.Variable(array)

    def gradient() -> Any:
        with tf.GradientTape() as tape:
            tape.watch(a)
            y = tf.reduce_sum(a * a)
        return tape.gradient(y, a)

    works = [
        lambda: a + a,
        lambda: a * 2.0,
        lambda: tf.matmul(matrix, matrix),
        lambda: tf.reduce_sum(matrix),
        lambda: matrix[1:3, 2],
        lambda: tf.reshape(matrix, [4, 16]),
        lambda: tf.concat([matrix, matrix], 0),
        lambda: tf.cast(a, tf.int32),
        lambda: variable.assign_add(a),
        lambda: tf.constant(array),
        gradient,
    ]
    return works[NAMES.index(name)]


def c_loop(_: None) -> Work:
    wheel = Path(importlib.util.find_spec("tensorflow").origin).parent
    with tempfile.TemporaryDirectory() as folder:
        built, source = Path(folder) / "add_loop.so", Path(__file__).parents[1] / "add_loop.c"
        libraries = [
            wheel / "libtensorflow_cc.so.2",
            wheel / "libtensorflow_framework.so.2",
            f"-Wl,-rpath,{wheel}",
        ]
        subprocess.run(
            ["cc", "-O2", "-shared", "-fPIC", f"-I{wheel}/include", source, *libraries, "-o", built],
            check=True,
        )
        loop = ctypes.CDLL(str(built)).add_loop
    return lambda: loop(_C_BATCH)


def run() -> None:
    add = both(small_op, "add", C=c_loop)
    add["C"] = [seconds / _C_BATCH for seconds in add["C"]]
    rows = [report("add", add)] + [report(name, both(small_op, name)) for name in NAMES[1:]]
    report_mean("geometric mean", rows)
