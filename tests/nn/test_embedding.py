import numpy as np

from tests.harness.compare import assert_matches


def test_a_variable_gets_a_gradient_of_rows():
    def run(tf):
        table = tf.Variable(np.arange(12.0).reshape(4, 3))
        with tf.GradientTape() as tape:
            rows = tf.square(tf.nn.embedding_lookup(table, [[3, 1], [3, 0]]))
        grad = tape.gradient(rows, table)
        return grad.indices, grad.values, grad.dense_shape

    assert_matches(run)
