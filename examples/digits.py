"""Train a classifier of scikit-learn's 8x8 digits with a tape, variables and Adam."""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from tqdm import tqdm

import tfbind as tf


def load(rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Training images and labels, then the fifth of both that is held out."""
    images, labels = load_digits(return_X_y=True)
    order = rng.permutation(len(images))
    images, labels = (images[order] / 16).astype(np.float32), labels[order].astype(np.int32)
    split = len(images) * 4 // 5
    return images[:split], labels[:split], images[split:], labels[split:]


def batches(images: np.ndarray, labels: np.ndarray, rng: np.random.Generator, steps: int) -> Iterator[Any]:
    """A random batch of 32 for each step."""
    for rows in rng.integers(len(images), size=(steps, 32)):
        yield images[rows], labels[rows]


class Classifier:
    """64 → 128 (relu) → 10."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.weights = []
        for inputs, outputs in [(64, 128), (128, 10)]:
            kernel = rng.normal(scale=(2 / inputs) ** 0.5, size=(inputs, outputs))
            self.weights += [tf.Variable(kernel, dtype=tf.float32), tf.Variable(tf.zeros([outputs]))]
        self.optimizer = tf.optimizers.Adam(learning_rate=0.003)

    def logits(self, images: Any) -> tf.Tensor:
        """A score for each of the ten digits."""
        w1, b1, w2, b2 = self.weights
        return tf.nn.relu(images @ w1 + b1) @ w2 + b2

    def step(self, images: Any, labels: Any) -> tf.Tensor:
        """Learn from one batch, and return its loss."""
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, self.logits(images)))
        self.optimizer.apply_gradients(zip(tape.gradient(loss, self.weights), self.weights))
        return loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000)
    steps = parser.parse_args().steps

    rng = np.random.default_rng(0)
    images, labels, test_images, test_labels = load(rng)
    model = Classifier(rng)
    start = time.perf_counter()
    progress = tqdm(batches(images, labels, rng, steps), total=steps, unit="step")
    for step, batch in enumerate(progress):
        loss = model.step(*batch)
        if step % 100 == 0:
            progress.set_postfix(loss=f"{loss:.4f}", refresh=False)
    seconds = time.perf_counter() - start

    guesses = tf.argmax(model.logits(test_images), axis=1, output_type=tf.int32)
    print(f"test accuracy: {tf.reduce_mean(tf.cast(guesses == test_labels, tf.float32)):.2%}")
    print(f"steps per second: {steps / seconds:.0f}")


if __name__ == "__main__":
    main()
