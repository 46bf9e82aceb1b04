"""Eager ops on a small ragged tensor, and a pipeline that splits text and looks up its words."""

from typing import Any

import numpy as np

from benchmarks.turns import Work, both, report, report_mean

ROWS = [[1.0, 2.0, 3.0], [], [4.0], [5.0, 6.0]]


def small_ops(tf: Any) -> dict[str, Work]:
    values, lengths, splits = tf.range(6.0), tf.constant([3, 0, 1, 2]), tf.constant([0, 3, 3, 4, 6], tf.int64)
    x, y, column, rows = (
        tf.ragged.constant(ROWS),
        tf.ragged.constant(ROWS),
        tf.ones([4, 1]),
        tf.constant([3, 0]),
    )
    lines, double = tf.constant(["a b c", "", "d", "e f"]), tf.function(lambda x: x + x)

    def fresh() -> Any:  # a tensor keeps what it has learned of its rows
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)

    return {
        "constant": lambda: tf.ragged.constant(ROWS),
        "from_row_lengths": lambda: tf.RaggedTensor.from_row_lengths(values, lengths),
        "multiply by a scalar": lambda: x * 2.0,
        "add": lambda: x + y,
        "tanh": lambda: tf.tanh(x),
        "broadcast a column": lambda: fresh() * column,
        "sum each row": lambda: tf.reduce_sum(fresh(), 1),
        "one row": lambda: x[2],
        "slice each row": lambda: fresh()[:, :2],
        "gather": lambda: tf.gather(x, rows),
        "concat": lambda: tf.concat([x, y], 0),
        "to_tensor": lambda: x.to_tensor(),
        "strings.split": lambda: tf.strings.split(lines),
        "call a function": lambda: double(fresh()),
    }


def small_op(name: str, tf: Any) -> Work:
    return small_ops(tf)[name]


def text_pipeline(splits_batches: bool, tf: Any) -> Work:
    rng = np.random.default_rng(0)
    words = [f"word{at}" for at in range(5000)]
    lines = [" ".join(words[at] for at in rng.integers(0, 5000, rng.integers(0, 30))) for _ in range(4096)]
    vocabulary = tf.lookup.KeyValueTensorInitializer(words[:4000], tf.range(4000, dtype=tf.int64))
    table = tf.lookup.StaticVocabularyTable(vocabulary, 10)

    def encode(text: Any) -> Any:
        return table.lookup(tf.strings.split(text))

    dataset = tf.data.Dataset.from_tensor_slices(lines)
    dataset = dataset.batch(32).map(encode) if splits_batches else dataset.map(encode).ragged_batch(32)
    return lambda: [batch.to_tensor() for batch in dataset]


def run() -> None:
    import tfbind

    report_mean("geometric mean", [report(name, both(small_op, name)) for name in small_ops(tfbind)])
    report("text: batch, split, look up", both(text_pipeline, True))
    report("text: split, look up, batch", both(text_pipeline, False))
