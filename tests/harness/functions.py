"""A record traced by `function`, with its tapes inside."""

from tests.harness.derivatives import evaluate


def evaluate_in_function(tf, record, order):
    """Like `derivatives.evaluate`. Sizes are unknown while tracing, unless the record needs them."""
    specs = [
        tf.TensorSpec(
            array.shape if record.graph == "static" else [None] * array.ndim, tf.as_dtype(array.dtype)
        )
        for array in record.inputs
    ]
    levels = []

    def traced(*inputs):
        levels[:] = evaluate(tf, record, list(inputs), order)
        return {at: leaf for at, leaf in enumerate(tf.nest.flatten(levels)) if tf.is_tensor(leaf)}

    if record.seed is not None:
        tf.random.set_seed(record.seed)
    values = tf.function(traced, specs, autograph=False)(*map(tf.constant, record.inputs))
    leaves = [None if isinstance(leaf, tf.Operation) else leaf for leaf in tf.nest.flatten(levels)]
    return tf.nest.pack_sequence_as(levels, [values.get(at, leaf) for at, leaf in enumerate(leaves)])
