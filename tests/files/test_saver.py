"""The files of TensorFlow 1: checkpoints by name, meta graphs, and SavedModels of a session."""

import os

import numpy as np
import pytest
import tensorflow

import tfbind
from tfbind._native import protos

ours, theirs = tfbind.compat.v1, tensorflow.compat.v1
both_ways = pytest.mark.parametrize(
    ("writer", "reader"), [(ours, theirs), (theirs, ours)], ids=["to_tf", "from_tf"]
)
kinds = pytest.mark.parametrize("resource", [False, True], ids=["ref", "resource"])
X = np.linspace(-1, 1, 6, dtype=np.float32).reshape(2, 3)


def network(tf, resource, width=2):
    x = tf.placeholder(tf.float32, [None, 3], name="x")
    with tf.variable_scope("dense", use_resource=resource):
        w = tf.get_variable("w", initializer=np.linspace(0, 1, 3 * width, dtype=np.float32).reshape(3, -1))
        b = tf.get_variable("b", [], initializer=tf.zeros_initializer())
    y = tf.tanh(tf.matmul(x, w) + b, name="y")
    step = tf.train.get_or_create_global_step()
    tf.add_to_collection("outputs", y)
    return x, y, tf.train.AdamOptimizer(0.1).minimize(tf.reduce_sum(y**2), step)


@both_ways
@kinds
@pytest.mark.parametrize("imported", [False, True], ids=["rebuilt", "imported"])
def test_training_resumes_in_the_other_library(writer, reader, resource, imported, tmp_path):
    with writer.Graph().as_default(), writer.Session() as session:
        x, y, train = network(writer, resource)
        session.run(writer.global_variables_initializer())
        session.run(train, {x: X})
        path = writer.train.Saver().save(session, str(tmp_path / "mé l"), writer.train.get_global_step())
        session.run(train, {x: X})
        expected, names = session.run(y, {x: X}), [v.name for v in writer.trainable_variables()]
    assert path == str(tmp_path / "mé l-1") == reader.train.latest_checkpoint(str(tmp_path))
    with reader.Graph().as_default(), reader.Session() as session:
        if not imported:
            network(reader, resource)
        saver = reader.train.import_meta_graph(f"{path}.meta") if imported else reader.train.Saver()
        saver.restore(session, path)
        session.run(reader.get_collection("train_op"), {"x:0": X})
        np.testing.assert_allclose(
            session.run(reader.get_collection("outputs")[0], {"x:0": X}), expected, 1e-5
        )
        assert [v.name for v in reader.trainable_variables()] == names
        assert saver.save(session, str(tmp_path / "next"), reader.train.get_global_step()).endswith("next-2")


def test_old_checkpoints_are_deleted_as_by_tensorflow(tmp_path):
    def history(tf, folder):
        with tf.Graph().as_default(), tf.Session() as session:
            session.run(tf.Variable(1.0).initializer)
            saver = tf.train.Saver(max_to_keep=2, pad_step_number=True, save_relative_paths=True)
            for step in (1, 2, 3, 2):
                saver.save(session, str(folder / "m"), step, latest_filename="list")
        kept = list(map(os.path.basename, saver.last_checkpoints))
        return sorted(os.listdir(folder)), (folder / "list").read_text(), kept

    assert history(ours, tmp_path / "a") == history(theirs, tmp_path / "b")


@kinds
def test_mismatches_name_the_file_and_change_nothing(resource, tmp_path):
    with ours.Graph().as_default(), ours.Session() as session:
        _, _, train = network(ours, resource, width=4)
        session.run(ours.global_variables_initializer())
        session.run(train, {"x:0": X})
        path = ours.train.Saver().save(session, tmp_path / "wide")
    with ours.Graph().as_default(), ours.Session() as session:
        network(ours, resource)
        saver, other = ours.train.Saver(), ours.train.Saver({"absent": ours.trainable_variables()[1]})
        session.run(ours.global_variables_initializer())
        for attempt in (saver, ours.train.Saver(saver_def=saver.as_saver_def())):
            with pytest.raises(ours.errors.InvalidArgumentError, match="wide does not fit: 'dense/w"):
                attempt.restore(session, path)
        with pytest.raises(ours.errors.NotFoundError, match="wide has no tensor 'absent'"):
            other.restore(session, path)
        with pytest.raises(ValueError, match="Give the prefix"):
            saver.restore(session, f"{path}.index")
        assert session.run(ours.trainable_variables()[1]) == 0
        with pytest.raises(ValueError, match="import_scope"):
            ours.train.import_meta_graph(f"{path}.meta")
        ours.train.import_meta_graph(f"{path}.meta", import_scope="copy").restore(session, path)
        assert session.run("copy/y:0", {"copy/x:0": X}).shape == (2, 4)
        (tmp_path / "cut.meta").write_bytes((tmp_path / "wide.meta").read_bytes()[:200])
        with pytest.raises(OSError, match="cut.meta is truncated"):
            ours.train.import_meta_graph(tmp_path / "cut.meta")


def test_names_and_objects_read_each_others_checkpoints(tmp_path):
    variable = tfbind.Variable([1.0, 2.0], name="v")
    by_name = ours.train.Saver([variable]).save(None, tmp_path / "names")
    by_object = tfbind.train.Checkpoint(other=variable).save(tmp_path / "objects")
    target = tfbind.Variable([0.0, 0.0], name="v")
    tfbind.train.Checkpoint(anything=target).restore(by_name).assert_consumed()
    assert target.numpy().tolist() == [1, 2]
    for path in (by_name, by_object):
        with ours.Graph().as_default(), ours.Session() as session:
            column = ours.Variable([[0.0], [0.0]], name="v")
            ours.train.Saver(reshape=True).restore(session, path)
            assert session.run(column).tolist() == [[1], [2]]


def export(tf, folder, resource, loop=False):
    (folder / "words.txt").write_text("a\nb\n")
    with tf.Graph().as_default(), tf.Session() as session:
        x, y, train = network(tf, resource)
        lines = tf.lookup.TextFileInitializer(str(folder / "words.txt"), tf.string, -2, tf.int64, -1)
        words = tf.placeholder(tf.string, [None], name="words")
        ids = tf.lookup.StaticHashTable(lines, -1).lookup(words)
        if loop:
            tf.disable_control_flow_v2()
            try:
                y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * 2), (0, y))[1]
            finally:
                tf.enable_control_flow_v2()
        session.run([tf.global_variables_initializer(), tf.tables_initializer()])
        session.run(train, {x: X})
        inputs, outputs = {"x": x, "words": words}, {"y": y, "ids": ids}
        tf.saved_model.simple_save(session, str(folder / "model"), inputs, outputs, tf.tables_initializer())
        expected = session.run(y, {x: X})
    (folder / "words.txt").unlink()
    return expected


def assert_serves(tf, folder, expected):
    model = tf.saved_model.load(folder)
    found = model.signatures["serving_default"](x=tf.constant(X), words=tf.constant(["b", "?"]))
    np.testing.assert_allclose(found["y"], expected, 1e-5)
    assert found["ids"].numpy().tolist() == [1, -1]
    return model


@kinds
def test_a_saved_model_of_tensorflow_1_predicts_tunes_and_is_saved_again(resource, tmp_path):
    expected = export(theirs, tmp_path, resource)
    model = assert_serves(tfbind, tmp_path / "model", expected)
    with tfbind.GradientTape() as tape:
        y = model.prune("x:0", "y:0")(X)
    w, b = (variable for variable in model.variables if variable.trainable)
    assert w.name == "dense/w:0"
    np.testing.assert_allclose(tape.gradient(y, b), (1 - expected**2).sum(), 1e-5)
    tfbind.saved_model.save(model, tmp_path / "again")
    for library in (tfbind, tensorflow):
        assert_serves(library, tmp_path / "again", expected)


def test_a_saved_model_with_old_control_flow(tmp_path):
    expected = export(theirs, tmp_path, resource=False, loop=True)
    assert b"NextIteration" in (tmp_path / "model" / "saved_model.pb").read_bytes()
    looped = assert_serves(tfbind, tmp_path / "model", expected).signatures["serving_default"]
    with tfbind.GradientTape() as tape:
        tape.watch(x := tfbind.constant(X))
        y = looped(x=x, words=tfbind.constant(["a"]))["y"]
        loss = tfbind.reduce_sum(y) + tfbind.reduce_sum(x)
    np.testing.assert_allclose(y, expected, 1e-5)
    with pytest.raises(LookupError, match="runs in a session"):
        tape.gradient(loss, x)


@kinds
def test_tensorflow_loads_a_simple_save(resource, tmp_path):
    expected = export(ours, tmp_path, resource)
    [saved] = protos.SavedModel.FromString((tmp_path / "model" / "saved_model.pb").read_bytes()).meta_graphs
    assert set(next(node for node in saved.graph_def.node if node.op == "MatMul").attr) == {
        "T",
        "_output_shapes",
    }
    assert_serves(tfbind, tmp_path / "model", expected)
    assert_serves(tensorflow, tmp_path / "model", expected)
    for tf in (ours, theirs):
        with tf.Graph().as_default(), tf.Session() as session:
            tf.saved_model.loader.load(
                session, [tf.saved_model.tag_constants.SERVING], str(tmp_path / "model")
            )
            np.testing.assert_allclose(session.run("y:0", {"x:0": X}), expected, 1e-5)
