"""Whole files and TFRecords, with TensorFlow on the other side."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import tensorflow

import tfbind as tf
from tfbind._native import protos

RECORDS = [b"", "é", *(bytes(range(size)) for size in range(1, 20)), bytes(range(256)) * 999]
AS_BYTES = [record.encode() if isinstance(record, str) else record for record in RECORDS]


def read(path, compression=""):
    return list(tensorflow.data.TFRecordDataset(str(path), compression).as_numpy_iterator())


def write(library, path, options=None):
    with library.io.TFRecordWriter(path, options) as writer:
        for record in RECORDS:
            writer.write(record)


def test_files_by_path_object(tmp_path):
    path = tmp_path / "à b" / "c.bin"
    tf.io.write_file(path, b"\0\xff")
    assert path.read_bytes() == tf.io.read_file(path).numpy() == b"\0\xff"
    assert tf.io.matching_files([path.parent / "*.bin"]).numpy().tolist() == [bytes(path)]
    assert tf.io.match_filenames_once(path.parent / "*").numpy().tolist() == [bytes(path)]
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.io.read_file(tmp_path / "absent")


@pytest.mark.parametrize("as_text", [True, False])
def test_write_graph(tmp_path, as_text):
    graph = protos.GraphDef(node=[{"name": "a", "op": "NoOp"}])
    theirs = tensorflow.compat.v1.GraphDef.FromString(graph.SerializeToString())
    tensorflow.io.write_graph(theirs, str(tmp_path), "theirs", as_text)
    ours = tmp_path / "new" / "ours"
    assert tf.io.write_graph(graph, ours.parent, "ours", as_text) == str(ours)
    assert list(ours.parent.iterdir()) == [ours]
    assert ours.read_bytes() == (tmp_path / "theirs").read_bytes()


def test_records_are_tensorflows_very_bytes(tmp_path):
    write(tf, tmp_path / "à b")
    write(tensorflow, str(tmp_path / "theirs"))
    assert (tmp_path / "à b").read_bytes() == (tmp_path / "theirs").read_bytes()


@pytest.mark.parametrize("kind", ["GZIP", "ZLIB"])
def test_tensorflow_reads_compressed_records(tmp_path, kind):
    write(tf, tmp_path / "small", kind)
    write(tf, tmp_path / "stored", tf.io.TFRecordOptions(kind, flush_mode=2, compression_level=0))
    assert read(tmp_path / "small", kind) == read(tmp_path / "stored", kind) == AS_BYTES
    assert (tmp_path / "small").stat().st_size * 10 < (tmp_path / "stored").stat().st_size


def test_a_dropped_writer_finishes_its_file(tmp_path):
    tf.io.TFRecordWriter(tmp_path / "f", "GZIP").write(b"a")
    assert read(tmp_path / "f", "GZIP") == [b"a"]


def test_threads_share_a_writer(tmp_path):
    with tf.io.TFRecordWriter(tmp_path / "f", "ZLIB") as writer, ThreadPoolExecutor(4) as pool:
        list(pool.map(writer.write, AS_BYTES * 5))
    assert sorted(read(tmp_path / "f", "ZLIB")) == sorted(AS_BYTES * 5)


def test_writer_errors(tmp_path):
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.io.TFRecordWriter(tmp_path / "absent" / "f")
    writer = tf.io.TFRecordWriter(tmp_path / "f")
    writer.write(b"a")
    writer.flush()
    with pytest.raises(ValueError, match="LZ4"):
        tf.io.TFRecordWriter(tmp_path / "f", "LZ4")
    with pytest.raises(TypeError, match="int"):
        writer.write(3)
    assert read(tmp_path / "f") == [b"a"]
    writer.close()
    writer.close()
    with pytest.raises(tf.errors.FailedPreconditionError, match="closed"):
        writer.write(b"b")
