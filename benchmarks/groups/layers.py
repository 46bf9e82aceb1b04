"""Models made of layers, against Keras on TensorFlow."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.reference import IMAGES, LABELS, WEIGHTS, tf_step
from benchmarks.turns import Work, in_turns, report, whole_processes

_FIT = """
import sys
import numpy as np
import {} as tf
data = np.load(sys.argv[1])
layers = tf.keras.layers
model = tf.keras.Sequential([layers.Input((64,)), layers.Dense(128, "relu"), layers.Dense(10)])
model.compile("adam", tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])
history = model.fit(data["images"], data["labels"], epochs=20, verbose=0).history
assert history["accuracy"][-1] > 0.95
print(history["loss"][-1])
"""


def _eager_step(tf: Any) -> Work:
    keras = tf.keras
    model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(128, "relu"), keras.layers.Dense(10)])
    model.set_weights(WEIGHTS)
    loss_of, optimizer = keras.losses.SparseCategoricalCrossentropy(from_logits=True), keras.optimizers.Adam()
    images, labels = tf.constant(IMAGES), tf.constant(LABELS)

    def step() -> None:
        with tf.GradientTape() as tape:
            loss = loss_of(labels, model(images, training=True))
        weights = model.trainable_variables
        optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))

    return step


def _cnn_epoch(tf: Any) -> Work:
    keras, layers, rng = tf.keras, tf.keras.layers, np.random.default_rng(0)
    model = keras.Sequential([keras.Input((28, 28, 1))])
    for filters in (32, 64):
        model.add(layers.Conv2D(filters, 3, activation="relu"))
        model.add(layers.MaxPooling2D())
    for layer in (layers.Flatten(), layers.Dropout(0.5), layers.Dense(10, "softmax")):
        model.add(layer)
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    images, labels = rng.random((2048, 28, 28, 1), np.float32), rng.integers(0, 10, 2048)
    return lambda: model.fit(images, labels, batch_size=64, verbose=0)


def _fit_digits() -> dict[str, list[float]]:
    from sklearn.datasets import load_digits

    images, labels = load_digits(return_X_y=True)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "digits.npz"))
        np.savez(path, images=images / 16, labels=labels)
        return whole_processes(
            {peer: ["-c", _FIT.format(peer), path] for peer in ("tfbind", "tensorflow")}, 3
        )[0]


def run() -> None:
    raw = functools.partial(tf_step, "eager")
    report(
        "eager MLP step", in_turns({"tfbind": _eager_step, "tensorflow": _eager_step, "tfbind:ops only": raw})
    )
    report("process that fits the digits", _fit_digits())
    report("CNN epoch of 2048 images", in_turns({"tfbind": _cnn_epoch, "tensorflow": _cnn_epoch}, 5))
