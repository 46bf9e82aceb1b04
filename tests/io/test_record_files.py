"""Reading TFRecord files from Python: directly, and through a dataset as with an unknown library."""

import gzip
import threading

import pytest

import tfbind as tf
from tests.harness.processes import run_python
from tfbind._native.library import lib
from tfbind.data import _record_reader

read = tf.compat.v1.io.tf_record_iterator


@pytest.fixture(params=["direct", "dataset"])
def route(request, monkeypatch):
    assert _record_reader._is_direct()
    if request.param == "dataset":
        monkeypatch.setattr(_record_reader, "_is_direct", lambda: False)


def written(path, records, options=None):
    with tf.io.TFRecordWriter(path, options) as writer:
        for record in records:
            writer.write(record)
    return path.read_bytes()


def test_all_members_of_a_gzip_file_are_read(route, tmp_path):
    records = [b"%d" % at * (at % 90) for at in range(600)] + [b"long" * 100_000]
    plain, path = written(tmp_path / "plain", records), tmp_path / "joined"
    cuts = [0, 5, 1000, len(plain)]  # inside records
    path.write_bytes(b"".join(gzip.compress(plain[a:b]) for a, b in zip(cuts, cuts[1:])))
    assert list(read(path, "GZIP")) == records
    assert list(tf.data.TFRecordDataset(path, "GZIP").as_numpy_iterator()) == records


def test_empty_shards_among_those_that_were_joined(tmp_path):
    shards = [[], [b"a"], [], [], [b"b", b"c"], [], [b"d"], []]
    joined = b"".join(written(tmp_path / "shard", shard, "GZIP") for shard in shards)
    (tmp_path / "joined").write_bytes(joined)
    assert list(read(tmp_path / "joined", "GZIP")) == [b"a", b"b", b"c", b"d"]


def test_the_other_readers_of_gzip_read_all_members(tmp_path):
    (path := tmp_path / "text").write_bytes(gzip.compress(b"a\n") + gzip.compress(b"b\n"))
    assert list(tf.data.TextLineDataset(path, "GZIP").as_numpy_iterator()) == [b"a", b"b"]
    fixed = tf.data.FixedLengthRecordDataset(path, 2, compression_type="GZIP")
    assert list(fixed.as_numpy_iterator()) == [b"a\n", b"b\n"]
    assert tf.io.decode_compressed(path.read_bytes(), "GZIP").numpy() == b"a\nb\n"


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_a_growing_file_is_followed(route, compression, tmp_path):
    with tf.io.TFRecordWriter(tmp_path / "records", compression) as writer:
        records = read(tmp_path / "records", compression)
        assert list(records) == []
        for record in (b"one", b"two", b"three"):
            writer.write(record)
            writer.flush()
            assert next(records) == record
    assert list(records) == []


def test_damage_is_named_after_the_records_before_it(route, tmp_path):
    whole = written(path := tmp_path / "records", [b"one", b"two"])
    for data, cause in ((whole[:-1], "truncated"), (whole.replace(b"two", b"Two"), "corrupted")):
        path.write_bytes(data)
        assert next(records := read(path)) == b"one"
        for _ in range(2):
            with pytest.raises(tf.errors.DataLossError, match=f"records: record 1 .*{cause}"):
                next(records)
    with pytest.raises(tf.errors.DataLossError, match="records: record 0 .*inflate"):
        list(read(path, "GZIP"))
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        read(tmp_path / "absent")


def test_every_cut_is_noticed_and_heals_when_the_rest_comes(tmp_path):
    whole = written(path := tmp_path / "records", [b"one"])
    for size in range(1, len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(tf.errors.DataLossError, match="truncated"):
            next(records := read(path))
        path.write_bytes(whole)
        assert list(records) == [b"one"]


def test_a_length_beyond_memory(tmp_path):
    length = (2**60).to_bytes(8, "little")
    (tmp_path / "records").write_bytes(length + lib.tfb_masked_crc32c(length, 8).to_bytes(4, "little"))
    with pytest.raises(tf.errors.DataLossError, match="memory"):
        next(read(tmp_path / "records"))


def test_window_bits(tmp_path):
    written(tmp_path / "raw", [b"one"], raw := tf.io.TFRecordOptions("ZLIB", window_bits=-12))
    assert list(read(tmp_path / "raw", raw)) == [b"one"]
    with pytest.raises(ValueError, match="window_bits=3"):
        read(tmp_path / "raw", tf.io.TFRecordOptions("ZLIB", window_bits=3))


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_threads_share_a_writer_and_a_reader(compression, tmp_path):
    def together(work):
        threads = [threading.Thread(target=work) for _ in range(3)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]

    records, found = [b"%d" % at * 99 for at in range(2000)], []
    with tf.io.TFRecordWriter(tmp_path / "records", compression) as writer:
        together(lambda: [writer.write(record) for record in records])
    reader = read(tmp_path / "records", compression)
    together(lambda: found.extend(list(reader)))
    assert sorted(found) == sorted(records * 3)


def test_reading_starts_no_runtime_and_works_after_a_fork(tmp_path):
    written(tmp_path / "records", [b"one"])
    code = """
        import os
        import tfbind as tf
        from tfbind._runtime import context

        assert list(tf.compat.v1.io.tf_record_iterator(sys.argv[1])) and not context.exists()
        -tf.ones([512, 512])
        if not os.fork():
            os._exit(len(next(tf.compat.v1.io.tf_record_iterator(sys.argv[1]))))
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 3
    """
    run_python(code, tmp_path / "records")


def test_a_dataset_refuses_an_empty_member_that_would_end_it(tmp_path):
    def lines(*members):
        (path := tmp_path / "joined.gz").write_bytes(b"".join(map(gzip.compress, members)))
        return [*tf.data.TextLineDataset(path, "GZIP").as_numpy_iterator()]

    assert lines(b"a\n", b"b\n", b"", b"") == [b"a", b"b"]
    for members in (b"a\n", b"", b"b\n"), (b"", b"a\n", b""):
        with pytest.raises(tf.errors.DataLossError, match="joined.gz has an empty gzip member"):
            lines(*members)
