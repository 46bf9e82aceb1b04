"""Train a small classifier with a traced step, and then with a whole epoch as one graph."""

import numpy as np

import tfbind as tf

rng = np.random.default_rng(0)
points = rng.normal(size=(32, 32, 2)).astype(np.float32)  # 32 batches of 32 points
labels = (points[..., 0] * points[..., 1] > 0).astype(np.int32)  # by quadrant, so no line separates them

w1, b1 = tf.Variable(rng.normal(size=(2, 32)), dtype=tf.float32), tf.Variable(tf.zeros([32]))
w2, b2 = tf.Variable(tf.zeros([32, 2])), tf.Variable(tf.zeros([2]))
weights = [w1, b1, w2, b2]
optimizer = tf.optimizers.Adam(0.01)


def predict(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.relu(x @ w1 + b1) @ w2 + b2


@tf.function
def step(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(y, predict(x)))
    optimizer.apply_gradients(zip(tape.gradient(loss, weights), weights))
    return loss


@tf.function
def epoch(xs: tf.Tensor, ys: tf.Tensor) -> tf.Tensor:
    total = tf.constant(0.0)
    for i in tf.range(len(xs)):  # a loop over a tensor becomes a loop in the graph
        total += step(xs[i], ys[i])
    return total / len(xs)


print(f"first step: loss {step(points[0], labels[0]):.3f}")
for number in range(1, 6):
    print(f"epoch {number}: loss {epoch(points, labels):.3f}")

accuracy = np.mean(np.argmax(predict(tf.constant(points)), -1) == labels)
print(f"accuracy {accuracy:.2f}, from {step.experimental_get_tracing_count()} traces of the step")
assert accuracy > 0.9
