"""Train a small convolutional network on Fashion-MNIST, and plot its curves.

To get the data, run `apt install dataset-fashion-mnist`, which fills /usr/share/datasets/fashion-mnist,
or download the four .gz files from https://github.com/zalandoresearch/fashion-mnist into a folder.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tfbind import keras
from tfbind.keras import layers


def read_idx(path: Path) -> np.ndarray:
    """The bytes in a gzipped IDX file, whose header holds the number of axes and their sizes."""
    data = gzip.decompress(path.read_bytes())
    shape = np.frombuffer(data, ">u4", count=data[3], offset=4)
    return np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape)


def load(folder: Path, part: str) -> tuple[np.ndarray, np.ndarray]:
    """The images and labels of the part "train" or "t10k"."""
    images = read_idx(folder / f"{part}-images-idx3-ubyte.gz")
    return images[..., None].astype(np.float32), read_idx(folder / f"{part}-labels-idx1-ubyte.gz").astype(
        np.int32
    )


def network() -> keras.Model:
    """Two convolutions and two dense layers, from pixels to a score for each of the ten kinds of clothing."""
    return keras.Sequential(
        [
            keras.Input((28, 28, 1)),
            layers.Rescaling(1 / 255),
            layers.Conv2D(16, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.2),
            layers.Dense(128, activation="relu"),
            layers.Dense(10),
        ]
    )


def plot(history: dict[str, list[float]], path: Path) -> None:
    """Save the loss and the accuracy of each epoch."""
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    figure.suptitle("A small CNN on Fashion-MNIST")
    for axes, name in zip(figure.subplots(1, 2), ("loss", "accuracy")):
        epochs = range(1, len(history[name]) + 1)
        axes.plot(epochs, history[name], "o-", label="training")
        axes.plot(epochs, history[f"val_{name}"], "s-", label="validation")
        axes.set(xlabel="epoch", ylabel=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path, dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="where the four .gz files are")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--plot", type=Path, default=Path("fashion_mnist.png"), help="the image to write")
    arguments = parser.parse_args()
    try:
        train, test = load(arguments.folder, "train"), load(arguments.folder, "t10k")
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing. --help tells how to get the data.")

    keras.utils.set_random_seed(0)
    model = network()
    model.compile(
        keras.optimizers.Adam(0.002),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        metrics=["accuracy"],
    )
    history = model.fit(*train, batch_size=64, epochs=arguments.epochs, validation_split=0.1)
    _, accuracy = model.evaluate(*test, batch_size=256, verbose=0)
    plot(history.history, arguments.plot)
    print(f"test accuracy: {accuracy:.2%}\nThe curves are in {arguments.plot}.")


if __name__ == "__main__":
    main()
