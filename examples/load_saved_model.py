"""Predict with a model that TensorFlow exported, without importing TensorFlow.

A SavedModel is a program, so load only those that you trust. This one is made on the spot, by Keras in a
process of its own, unless the argument is a folder in which `EXPORT` has run already.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import tfbind as tf

EXPORT = """
import keras
import numpy as np

layers = [keras.layers.Dense(8, "relu"), keras.layers.Dense(3, "softmax")]
model = keras.Sequential([keras.Input((4,), name="sizes"), *layers])
model.export("model", verbose=False)
flowers = np.array([[5.1, 3.5, 1.4, 0.2], [6.7, 3.0, 5.2, 2.3]], np.float32)
np.savez("sample.npz", flowers=flowers, scores=model(flowers).numpy())
"""


def predict(folder: Path) -> None:
    model = tf.saved_model.load(folder / "model")
    serve = model.signatures["serving_default"]
    print("inputs:", serve.structured_input_signature[1])

    with np.load(folder / "sample.npz") as sample:
        scores = serve(sizes=sample["flowers"])["output_0"].numpy()
        print("scores:", scores.round(3), sep="\n")
        print("equal to TensorFlow's:", np.allclose(scores, sample["scores"], atol=1e-6))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        predict(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as name:
            subprocess.run([sys.executable, "-c", EXPORT], cwd=name, check=True)
            predict(Path(name))
