"""Variables that get their places after a restore."""

import gc
import os
import shutil

import pytest
import tensorflow

import tfbind as tf
from tfbind._variables import deferred
from tfbind.train._checkpoint_files import CheckpointReader


@pytest.fixture(autouse=True)
def handles_are_plain_afterwards():
    yield
    if deferred.waiting:
        gc.collect()
    assert not deferred.waiting and "handle" not in vars(deferred.Awaitable)


@pytest.fixture
def path(tmp_path):
    return tf.train.Checkpoint(ws=[tf.Variable(7.0)], other=tf.Variable(8.0)).write(tmp_path / "c")


def restored(path):
    target = tf.train.Checkpoint(ws=[])
    target.read(path).expect_partial()
    return target


@pytest.mark.parametrize("is_older", [False, True])
@pytest.mark.parametrize("traced", [False, True])
def test_a_variable_that_is_used_and_then_listed(is_older, traced, path):
    def start():
        w = tf.Variable(10.0)
        step = lambda: w.assign_add(1.0) * 1  # noqa: E731
        step = tf.function(step) if traced else step
        step(), step(), step()
        return w, step

    if is_older:
        w, step = start()
    target = restored(path)
    if not is_older:
        w, step = start()
    target.ws.append(w)
    assert [float(step()), float(step())] == [8, 9]
    target.anything = 1
    assert float(w) == 9


def test_a_variable_that_is_listed_while_tracing_or_under_a_tape(path):
    def call():
        if not target.ws:
            w = tf.Variable(10.0)
            w * 2
            target.ws.append(w)
        return target.ws[0] * 1

    target = restored(path)
    assert float(tf.function(call, autograph=False)()) == 7
    target = restored(path)
    with tf.GradientTape():
        assert float(call()) == 7


def test_a_variable_in_training_is_not_overwritten(path):
    target, w = restored(path), tf.Variable(0.0)
    for _ in range(deferred.MOST_USES):
        w.assign_add(1.0)
    target.ws.append(w)
    with pytest.raises(ValueError, match="long been in use.*ws/0"):
        target.anything = 1
    assert float(w) == deferred.MOST_USES


def test_a_restored_variable_is_not_restored_again_in_a_second_place(path):
    target = restored(path)
    target.other = tf.Variable(0.0)
    target.ws.append(target.other.assign_add(1.0))
    target.anything = 1
    assert float(target.other) == 9


def test_only_what_is_asked_for_is_read(path, monkeypatch):
    keys, get = [], CheckpointReader._get
    monkeypatch.setattr(CheckpointReader, "_get", lambda self, key: keys.append(key) or get(self, key))
    target = restored(path)
    target.other = tf.Variable(0.0)
    assert [key.split(b"/")[0] for key in keys] == [b"_CHECKPOINTABLE_OBJECT_GRAPH", b"other"]


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("overwritten", [False, True])
def test_late_values_outlast_their_files(shards, overwritten, tmp_path):
    def write(value, folder):
        policy = tensorflow.train.experimental.MaxShardSizePolicy(max_shard_size=4000)
        options = tensorflow.train.CheckpointOptions(
            experimental_sharding_callback=policy if shards > 1 else None
        )
        saved = [tensorflow.Variable([value] * 1000) for _ in range(3)]
        return tensorflow.train.Checkpoint(ws=saved).write(str(tmp_path / folder / "c"), options)

    target = restored(write(7.0, "old"))
    assert len(os.listdir(tmp_path / "old")) > shards
    shutil.rmtree(tmp_path / "old")
    if overwritten:
        write(1.0, "old")
    target.ws += [tf.Variable(tf.zeros(1000)) for _ in range(3)]
    assert [float(tf.reduce_mean(w)) for w in target.ws] == [7] * 3


def test_a_late_value_that_is_damaged_raises(tmp_path):
    prefix = tf.train.Checkpoint(ws=[tf.Variable(tf.ones(1 << 19))]).write(tmp_path / "c")
    target = restored(prefix)
    os.truncate(f"{prefix}.data-00000-of-00001", 100)
    target.ws.append(tf.Variable(tf.zeros(1 << 19)))
    with pytest.raises(tf.errors.DataLossError, match="truncated"):
        target.ws[0].numpy()


def test_a_late_iterator(tmp_path):
    next(first := iter(tf.data.Dataset.range(3)))
    target = restored(tf.train.Checkpoint(data=first).write(tmp_path / "c"))
    target.data = iter(tf.data.Dataset.range(3))
    assert int(next(target.data)) == 1


def test_a_late_variable_of_a_checkpoint_with_names(tmp_path):
    saved = [tf.Variable(7.0, name="early"), tf.Variable(8.0, name="late")]
    prefix, module = tf.compat.v1.train.Saver(saved).save(None, tmp_path / "c"), tf.Module()
    module.a = tf.Variable(0.0, name="early")
    tf.train.Checkpoint(module).read(prefix)
    module.b = tf.Variable(0.0, name="late")
    [file.unlink() for file in tmp_path.iterdir()]
    assert [float(module.a), float(module.b)] == [7, 8]


@pytest.mark.parametrize(("writer", "reader"), [(tf, tf), (tf, tensorflow), (tensorflow, tf)])
def test_templates(writer, reader, tmp_path):
    def template(v1, value):
        def get(name):
            return v1.get_variable(name, [], initializer=v1.constant_initializer(value))

        def both():
            with v1.variable_scope("scope"):
                first = get("a")
            return first * 10 + inner()

        inner = v1.make_template("inner", lambda: get("b") * 1)
        return v1.make_template("outer", both)

    source, target = template(writer.compat.v1, 2.0), template(reader.compat.v1, 0.0)
    source()
    status = reader.train.Checkpoint(t=target).read(
        writer.train.Checkpoint(t=source).write(str(tmp_path / "c"))
    )
    assert float(target()) == 22
    status.assert_consumed()
