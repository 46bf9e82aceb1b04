"""The reference MLP as a SavedModel that TensorFlow wrote: the first prediction, and a batch of one."""

import os
import tempfile
from typing import Any

from benchmarks.reference import IMAGES, WEIGHTS
from benchmarks.turns import Work, both, in_worker, report, whole_processes

_PROGRAM = (
    "import sys, {} as tf; model = tf.saved_model.load(sys.argv[1]); "
    "print(model.signatures['serving_default'](images=tf.ones([1, 64]))['output_0'].numpy()[0, 0])"
)


def export(folder: str) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    import tensorflow as tf

    model = tf.Module()
    model.weights = w1, b1, w2, b2 = [tf.Variable(start) for start in WEIGHTS]
    model.predict = tf.function(
        lambda images: tf.matmul(tf.nn.relu(tf.matmul(images, w1) + b1), w2) + b2, [tf.TensorSpec([None, 64])]
    )
    tf.saved_model.save(model, folder, model.predict)


def call(folder: str, by_signature: bool, tf: Any) -> Work:
    model, image = tf.saved_model.load(folder), tf.constant(IMAGES[:1])
    if by_signature:
        return lambda serve=model.signatures["serving_default"], _=model: serve(images=image)
    return lambda: model.predict(image)


def run() -> None:
    with tempfile.TemporaryDirectory() as folder:
        in_worker("tensorflow", export, folder)
        commands = {peer: ["-c", _PROGRAM.format(peer), folder] for peer in ("tfbind", "tensorflow")}
        report("start to first prediction", whole_processes(commands, rounds=3)[0])
        report("batch of one, function", both(call, folder, False))
        report("batch of one, signature", both(call, folder, True))
