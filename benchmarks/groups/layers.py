"""Models made of layers, against Keras on TensorFlow."""

import functools
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.reference import IMAGES, LABELS, WEIGHTS, tf_step
from benchmarks.turns import Work, both, in_turns, report, whole_processes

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


def _mlp(tf: Any) -> Any:
    keras = tf.keras
    model = keras.Sequential([keras.Input((64,)), keras.layers.Dense(128, "relu"), keras.layers.Dense(10)])
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True), metrics=["accuracy"])
    return model


def _mlp_epoch(source: str, tf: Any) -> Work:
    """Of 250 steps, so that what `fit` costs once counts little."""
    model, rng = _mlp(tf), np.random.default_rng(0)
    data: Any = rng.random((8000, 64), np.float32), rng.integers(0, 10, 8000)
    if source == "dataset":
        data = [tf.data.Dataset.from_tensor_slices(data).batch(32)]
    return lambda: model.fit(*data, shuffle=source == "arrays", verbose=0)


def _one_prediction(tf: Any) -> Work:
    return functools.partial(_mlp(tf).predict, IMAGES[:1], verbose=0)


def _cnn(keras: Any) -> tuple[Any, np.ndarray]:
    layers = keras.layers
    x = images = keras.Input((32, 32, 3))
    for filters in 32, 64, 128:
        x = layers.ReLU()(layers.BatchNormalization()(layers.Conv2D(filters, 3, padding="same")(x)))
        x = layers.MaxPooling2D()(layers.Conv2D(filters, 3, padding="same", activation="relu")(x))
    x = layers.Dropout(0.3)(layers.Dense(128, "relu")(layers.Flatten()(x)))
    return keras.Model(images, layers.Dense(10, "softmax")(x)), np.random.default_rng(0).random(
        (320, 32, 32, 3), "f"
    )


def _transformer(keras: Any) -> tuple[Any, np.ndarray]:
    layers, words = keras.layers, keras.Input((64,), dtype="int32")
    x = layers.Embedding(2000, 128)(words)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.Dropout(0.1)(layers.MultiHeadAttention(4, 32)(x, x)))
        x = layers.LayerNormalization()(x + layers.Dense(128)(layers.Dense(512, "gelu")(x)))
    x = layers.Dense(10, "softmax")(layers.GlobalAveragePooling1D()(x))
    return keras.Model(words, x), np.random.default_rng(0).integers(0, 2000, (320, 64))


def _large_epoch(make: Any, tf: Any) -> Work:
    model, x = make(tf.keras)
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return functools.partial(model.fit, x, np.arange(len(x)) % 10, verbose=0)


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
    report("MLP epoch on arrays", both(_mlp_epoch, "arrays"))
    report("MLP epoch on a dataset", both(_mlp_epoch, "dataset"))
    report("predict of one row", both(_one_prediction))
    for name, make in ("CNN", _cnn), ("transformer", _transformer):
        makers = dict.fromkeys(("tfbind", "tensorflow"), functools.partial(_large_epoch, make))
        report(f"{name}, 10 steps of fit", in_turns(makers, 8))
