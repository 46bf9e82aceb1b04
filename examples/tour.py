"""A short tour of eager ops, variables and gradients."""

import numpy as np

import tfbind as tf

# Tensors come from Python and NumPy values, and mix with them.
matrix = tf.constant([[1.0, 2.0], [3.0, 4.0]])
print("product:", (matrix @ np.eye(2) * 2).numpy().tolist())
print("last column, reversed:", matrix[::-1, -1].numpy().tolist())
print("row sums:", tf.reduce_sum(matrix, axis=1).numpy().tolist())

# A tape records ops. Tapes nest, for higher derivatives.
x = tf.Variable(3.0)
with tf.GradientTape() as outer:
    with tf.GradientTape() as inner:
        y = x**3
    slope = inner.gradient(y, x)
print(f"x³ at 3: slope {slope:.0f}, curvature {outer.gradient(slope, x):.0f}")

# An optimizer updates variables in place.
optimizer = tf.optimizers.SGD(learning_rate=0.1, momentum=0.5)
for _ in range(50):
    with tf.GradientTape() as tape:
        loss = tf.square(x - 1.0)
    optimizer.apply_gradients([(tape.gradient(loss, x), x)])
print(f"(x - 1)² is least at {float(x):.3f}")

# An error names the op and its inputs.
try:
    matrix + tf.ones([3])
except tf.errors.InvalidArgumentError as error:
    print("error:", error.message)
