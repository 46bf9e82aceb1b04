"""A record built on placeholders, differentiated by `gradients`, and run in a session."""

from tests.harness.derivatives import weighted_sum


def evaluate_in_session(tf, record, order, static=False):
    """Like `derivatives.evaluate`. Sizes are unknown while building, unless the record needs them."""
    v1, static = tf.compat.v1, static or record.graph == "static"
    with tf.Graph().as_default(), v1.Session() as session:
        inputs = [
            v1.placeholder(tf.as_dtype(array.dtype), array.shape if static else [None] * array.ndim)
            for array in record.inputs
        ]
        sources = [tensor for tensor in inputs if tensor.dtype.is_floating or tensor.dtype.is_complex]
        levels = [record.call(tf, inputs)]
        for salt in range(1, order + 1):
            levels.append(tf.gradients(weighted_sum(tf, levels[-1], salt), sources))
        leaves = tf.nest.flatten(levels)
        fetched = {at: leaf for at, leaf in enumerate(leaves) if tf.is_tensor(leaf)}
        checks = [leaf for leaf in leaves if isinstance(leaf, tf.Operation)]
        session.run(v1.global_variables_initializer())
        values, _ = session.run((fetched, checks), dict(zip(inputs, record.inputs)))
    results = [
        values.get(at, None if isinstance(leaf, tf.Operation) else leaf) for at, leaf in enumerate(leaves)
    ]
    return tf.nest.pack_sequence_as(levels, results)
