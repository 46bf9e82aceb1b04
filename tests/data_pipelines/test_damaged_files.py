"""A damaged file is named, however far down the pipeline it is read."""

import pytest

import tfbind as tf


@pytest.mark.parametrize("parallel", [None, 2])
def test_a_truncated_record_file_is_named(parallel, tmp_path):
    path = tmp_path / "é cut.tfrecord"
    with tf.io.TFRecordWriter(path) as writer:
        writer.write(b"x" * 100)
    path.write_bytes(path.read_bytes()[:50])
    dataset = tf.data.TFRecordDataset(path, num_parallel_reads=parallel).map(tf.strings.length).batch(2)
    with pytest.raises(tf.errors.DataLossError, match=r"(?s)truncated.*é cut\.tfrecord"):
        list(dataset)
