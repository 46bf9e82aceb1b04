"""Saved datasets and snapshots, in both directions, and the last of the transformations."""

import os
import pickle

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same
from tests.harness.processes import run_python

D = tf.data.Dataset


def elements(lib):
    return lib.data.Dataset.range(7).map(
        lambda n: {"n": n, "more": (lib.fill([n], "a"), lib.sparse.from_dense([n]), None)}
    )


@pytest.mark.parametrize("writer, reader", [(tf, tf), (tf, tensorflow), (tensorflow, tf)])
def test_saved_datasets_cross(writer, reader, tmp_path):
    for compression in (None, "GZIP", "SNAPPY"):
        elements(writer).save(str(tmp_path), compression)
        loaded = reader.data.Dataset.load(str(tmp_path), compression=compression)
        assert loaded.element_spec == elements(reader).element_spec and len(loaded) == 7
        assert_same(list(loaded), list(elements(writer)))
    writer.data.Dataset.range(6).save(str(tmp_path), shard_func=lambda n: n % 3)
    in_order = reader.data.Dataset.load(
        str(tmp_path), reader_func=lambda shards: shards.flat_map(lambda x: x)
    )
    assert list(map(int, in_order)) == [0, 3, 1, 4, 2, 5]


def test_functions_and_sessions_save_and_load(tmp_path):
    spec, total = tf.TensorSpec((), tf.int64), lambda numbers: numbers.reduce(np.int64(0), tf.add)

    @tf.function(input_signature=[tf.TensorSpec((), tf.string), spec])
    def both(path, count):
        D.range(count).save(path)
        return total(D.load(path, spec))

    assert both(str(tmp_path / "traced"), 5) == 10
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        session.run(D.range(4).save(tmp_path / "graph"))
        assert session.run(total(D.load(tmp_path / "graph").snapshot(tmp_path / "snapshot"))) == 6


def test_a_failed_save_keeps_what_was_there(tmp_path):
    D.range(3).save(tmp_path)
    with pytest.raises(tf.errors.InvalidArgumentError):
        D.range(3).map(lambda n: tf.cast(1 // (2 - n), tf.int32)).save(tmp_path)
    with pytest.raises(tf.errors.InvalidArgumentError):
        list(D.range(3).map(lambda n: 1 // (2 - n)).snapshot(tmp_path / "snapshot"))
    D.load(tmp_path).map(lambda n: n * 2).save(tmp_path)
    assert list(map(int, D.load(tmp_path))) == [0, 2, 4]


def test_damage_and_mistakes_are_errors(tmp_path):
    D.range(6).save(tmp_path, shard_func=lambda n: n % 2)
    with pytest.raises(ValueError, match="int64.* do not fit"):
        D.load(tmp_path, tf.TensorSpec((), tf.string))
    with pytest.raises(ValueError, match="`compression`"):
        D.load(tmp_path, compression="gzip")
    with pytest.raises(ValueError, match="`checkpoint_args`"):
        D.range(1).save(tmp_path, checkpoint_args={"directory": tmp_path})
    with pytest.raises(tf.errors.OpError):
        list(D.load(tmp_path, compression="GZIP"))
    next(tmp_path.glob("*/*1.shard/*")).write_bytes(b"")
    with pytest.raises(tf.errors.FailedPreconditionError, match="expected to contain 6 elements"):
        list(D.load(tmp_path))

    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    (tmp_path / "dataset_spec.pb").write_bytes(pickle.dumps(Trap()))
    with pytest.raises(tf.errors.DataLossError, match="dataset_spec.pb"):
        D.load(tmp_path)
    assert not (tmp_path / "unpickled").exists()
    with pytest.raises(tf.errors.NotFoundError):
        D.load(tmp_path / "nothing")


def test_a_snapshot_serves_later_processes_and_tensorflow(tmp_path):
    code = f"""
        import tfbind as tf
        for scale in (1.0, 2.0):
            drawn = tf.data.Dataset.range(5).map(lambda _: scale * tf.random.uniform(()))
            print([float(x) for x in drawn.snapshot({str(tmp_path)!r})])
    """
    first = run_python(code).stdout
    assert first == run_python(code).stdout and len(set(first.splitlines())) == 2
    spec = tensorflow.TensorSpec((), tensorflow.int64), tensorflow.TensorSpec(())
    read = [tensorflow.data.Dataset.load(str(folder), spec, "SNAPPY") for folder in tmp_path.iterdir()]
    assert {str([float(x) for _, x in found]) for found in read} == set(first.splitlines())


def test_a_snapshot_of_tensorflows_is_loaded(tmp_path):
    list(tensorflow.data.Dataset.range(5).snapshot(str(tmp_path), "GZIP", shard_func=lambda n: n * 0))
    [folder] = tmp_path.iterdir()
    assert list(map(int, D.load(folder, tf.TensorSpec((), tf.int64), "GZIP"))) == list(range(5))


@pytest.mark.parametrize("row_shape", [[4], [2], [4, 1]])
def test_sparse_batches_match_tensorflow(row_shape):
    def batches(lib):
        made = lib.data.Dataset.range(5).map(lambda n: lib.fill([n], n)).sparse_batch(2, row_shape)
        return made.element_spec.shape, list(made)

    assert_matches(batches)


def test_an_open_size_is_the_largest_of_a_sparse_batch():
    made = D.range(5).map(lambda n: tf.fill([n], n)).sparse_batch(2, [None])
    assert [batch.dense_shape.numpy().tolist() for batch in made] == [[2, 1], [2, 3], [1, 4]]


def test_elements_are_counted_as_they_are_saved(tmp_path):
    for count in (2, 0):
        D.range(5).filter(lambda n, count=count: n < count).save(tmp_path)
        assert len(D.load(tmp_path)) == len(list(D.load(tmp_path))) == count


@pytest.mark.parametrize("initial", [None, [0.75, 0.25], [0.5, 0.5]])
@pytest.mark.parametrize("target", [[0.5, 0.5], [0.0, 1.0]])
def test_resampling_matches_tensorflow(initial, target):
    def resampled(lib):
        lib.random.set_seed(None)
        numbers = lib.data.Dataset.range(120).map(lambda n: (n, -n))
        return list(
            numbers.rejection_resample(lambda n, _: lib.cast(n % 4 == 0, lib.int32), target, initial, 5)
        )

    assert_same(resampled(tf), resampled(tensorflow))


def test_saving_again_replaces_the_elements(tmp_path):
    for count in 1, 2, 3:
        tf.data.Dataset.range(count).save(str(tmp_path))
    assert [*tf.data.Dataset.load(str(tmp_path)).as_numpy_iterator()] == [0, 1, 2]
    assert sum(path.is_dir() for path in tmp_path.iterdir()) == 1
