"""Reading and writing records, and reading the tensors of a checkpoint."""

import os
import tempfile
from typing import Any

import numpy as np

from benchmarks.turns import Work, both, report

RECORDS = [(10, 100, ""), (20_000, 100, ""), (20, 1 << 20, ""), (10, 100, "GZIP"), (5_000, 100, "GZIP")]
TENSORS = [(1000, 1), (100, 10_000), (2, 10_000_000)]


def write(folder: str, count: int, size: int, compression: str, tf: Any) -> Work:
    records = [np.random.default_rng(at).bytes(size) for at in range(count)]

    def work() -> str:
        with tf.io.TFRecordWriter(path := os.path.join(folder, tf.__name__), compression) as writer:
            for record in records:
                writer.write(record)
        return path

    return work


def read(folder: str, count: int, size: int, compression: str, tf: Any) -> Work:
    path = write(folder, count, size, compression, tf)()
    return lambda: sum(map(len, tf.compat.v1.io.tf_record_iterator(path, compression)))


def get_tensors(folder: str, count: int, size: int, tf: Any) -> Work:
    checkpoint = tf.train.Checkpoint(v=[tf.Variable(tf.ones([size])) for _ in range(count)])
    reader = tf.train.load_checkpoint(checkpoint.write(os.path.join(folder, tf.__name__)))
    names = sorted(reader.get_variable_to_shape_map())
    return lambda: [reader.get_tensor(name) for name in names]


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for count, size, compression in RECORDS:
            for make in (write, read):
                title = f"{make.__name__} {count} × {size} bytes {compression}"
                report(title, both(make, folder, count, size, compression))
        for count, size in TENSORS:
            report(f"get_tensor {count} × {size} floats", both(get_tensors, folder, count, size))
