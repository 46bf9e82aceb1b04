"""Classify handwritten digits in the style of TensorFlow 1: build a graph, then run it in a session.

One set of variables serves two copies of the network, through a variable scope: one with dropout for
training, and one without it for testing.
"""

import numpy as np
from sklearn.datasets import load_digits

import tfbind.compat.v1 as tf

STEPS, BATCH, TEST_SIZE = 600, 64, 300


def dense(inputs: tf.Tensor, units: int, name: str) -> tf.Tensor:
    """A fully connected layer, whose variables live in the scope `name`."""
    with tf.variable_scope(name):
        kernel = tf.get_variable("kernel", [inputs.shape[1], units])
        bias = tf.get_variable("bias", [units], initializer=tf.zeros_initializer())
        return tf.nn.xw_plus_b(inputs, kernel, bias)


def network(images: tf.Tensor, keep_prob: float) -> tf.Tensor:
    """The logits. The first call makes the variables, and later calls share them."""
    with tf.variable_scope("classifier", reuse=tf.AUTO_REUSE):
        hidden = tf.nn.dropout(tf.nn.relu(dense(images, 128, "hidden")), keep_prob)
        return dense(hidden, 10, "logits")


def main() -> None:
    """Train, and print the accuracy on digits that the network has not seen."""
    rng = np.random.default_rng(0)
    digits = load_digits()
    order = rng.permutation(len(digits.data))
    test, train = order[:TEST_SIZE], order[TEST_SIZE:]

    tf.disable_eager_execution()
    tf.set_random_seed(0)
    images = tf.placeholder(tf.float32, [None, 64], name="images")
    labels = tf.placeholder(tf.int64, [None], name="labels")
    loss = tf.losses.sparse_softmax_cross_entropy(labels, network(images / 16, keep_prob=0.8))
    step = tf.train.get_or_create_global_step()
    rate = tf.train.exponential_decay(0.01, step, decay_steps=200, decay_rate=0.5)
    update = tf.train.AdamOptimizer(rate).minimize(loss, global_step=step)
    guesses = tf.argmax(network(images / 16, keep_prob=1.0), axis=1)
    accuracy = tf.reduce_mean(tf.to_float(tf.equal(guesses, labels)))
    print("variables:", *(variable.name for variable in tf.trainable_variables()))

    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for count in range(1, STEPS + 1):
            batch = rng.choice(train, BATCH)
            _, value = session.run([update, loss], {images: digits.data[batch], labels: digits.target[batch]})
            if count % 200 == 0:
                print(f"step {step.eval()}: loss {value:.3f}")
        print(f"test accuracy: {accuracy.eval({images: digits.data[test], labels: digits.target[test]}):.1%}")


if __name__ == "__main__":
    main()
