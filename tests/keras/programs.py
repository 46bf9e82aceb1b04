"""Programs for TensorFlow that use much of Keras. They print numbers, and write into the current folder."""

import json
import runpy
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow.keras import layers


def transfer_learning(rng):
    for at in range(12):
        (folder := Path("images", "ab"[at % 2])).mkdir(parents=True, exist_ok=True)
        keras.utils.save_img(
            folder / f"{at}.png", rng.integers(0, 128, (40, 36, 3)) + at % 2 * 127, scale=False
        )
    data = keras.utils.image_dataset_from_directory(
        "images", image_size=(32, 32), batch_size=4, seed=1, verbose=False
    )
    base = keras.applications.MobileNet((32, 32, 3), 0.25, include_top=False, weights=None, pooling="avg")
    base = keras.Model(base.input, base.get_layer("conv_pw_2_relu").output)
    base.trainable = False
    augment = keras.Sequential(
        [layers.RandomFlip(seed=1), layers.RandomRotation(0.1, seed=2), layers.RandomZoom(0.1, seed=3)]
    )
    images = keras.Input((32, 32, 3))
    x = base(keras.applications.mobilenet.preprocess_input(augment(images)), training=False)
    model = keras.Model(
        images, layers.Dense(1)(layers.Dropout(0.2)(layers.GlobalAveragePooling2D()(x * 100)))
    )
    losses = []
    for base.trainable in False, True:
        model.compile(keras.optimizers.SGD(0.01), keras.losses.BinaryCrossentropy(from_logits=True))
        losses += model.fit(data, epochs=2, shuffle=False, verbose=0).history["loss"]
    return losses


def table(rng):
    rows = [
        f"{rng.normal():.3f},{rng.choice(['red', 'blue', 'green'])},{rng.integers(4)},{at % 2}"
        for at in range(40)
    ]
    Path("table.csv").write_text("\n".join(["size,colour,rooms,label", *rows]))
    data = tf.data.experimental.make_csv_dataset(
        "table.csv", 8, label_name="label", num_epochs=1, shuffle=False
    )
    data = data.map(lambda x, y: (dict(x), y))
    kinds = {"size": "float_normalized", "colour": "string_categorical", "rooms": "integer_categorical"}
    space = keras.utils.FeatureSpace(kinds, crosses=[("colour", "rooms")], crossing_dim=8)
    space.adapt(data.map(lambda x, _: x))
    features = space.get_encoded_features()
    model = keras.Model(features, layers.Dense(1, "sigmoid")(features))
    model.compile("adam", "binary_crossentropy", metrics=["auc"])
    history = model.fit(data.map(lambda x, y: (space(x), y)), epochs=2, shuffle=False, verbose=0).history
    keras.Model(space.get_inputs(), model(features)).save("table.keras")
    row = {"size": tf.constant([0.5]), "colour": tf.constant(["blue"]), "rooms": tf.constant([2])}
    return [*history["loss"], float(keras.models.load_model("table.keras").predict(row, verbose=0)[0, 0])]


def mixed_precision(rng):
    losses, x = [], rng.normal(size=(32, 4))
    for policy in "mixed_float16", "mixed_bfloat16":
        keras.mixed_precision.set_global_policy(policy)
        model = keras.Sequential(
            [layers.Dense(8, "relu"), layers.LayerNormalization(), layers.Dense(1, dtype="float32")]
        )
        model.compile("adam", "mse")
        losses += model.fit(x, x[:, :1], batch_size=8, epochs=2, verbose=0).history["loss"]
    keras.mixed_precision.set_global_policy("float32")
    return losses


def legacy_file(rng):
    x = rng.normal(size=(8, 5, 3))
    model = keras.Sequential([keras.Input((5, 3)), layers.Conv1D(2, 2), layers.GRU(2), layers.Dense(1)])
    model.save("legacy.h5")
    model = keras.models.load_model("legacy.h5")
    model.compile("rmsprop", "mae")
    return model.fit(x, x[:, 0, :1], epochs=2, verbose=0).history["loss"]


if __name__ == "__main__":
    runpy.run_path(sys.argv[1], run_name="__main__")
    results = {}
    for program in transfer_learning, table, mixed_precision, legacy_file:
        keras.utils.set_random_seed(0)
        results[program.__name__] = program(np.random.default_rng(0))
    print(json.dumps(results))
