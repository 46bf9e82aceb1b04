import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_matches, assert_same
from tests.summary.events import accumulated, read


def log(v1, folder):
    with v1.Graph().as_default() as graph, v1.Session() as session:
        assert v1.summary.merge_all() is None
        x = v1.placeholder(v1.float32, [None, 2, 2, 1], "x")
        with v1.name_scope("n"):
            made = [
                v1.summary.scalar("a b", v1.reduce_sum(x)),
                v1.summary.scalar("a b", 2),
                v1.summary.scalar("/c", 1.0, family="f"),
                v1.summary.histogram("h", x),
                v1.summary.image("i", x, max_outputs=2),
                v1.summary.audio("s", x[..., 0] / 50, 8000),
                v1.summary.text("t", v1.constant("é")),
                v1.summary.tensor_summary("any", x, "about", display_name="Any"),
            ]
        apart = v1.summary.scalar("apart", 1.0, collections=["mine"])
        merged = [v1.summary.merge_all(), v1.summary.merge([apart], name="m")]
        with v1.summary.FileWriter(str(folder), graph) as writer:
            for step in range(1, 3):
                for data in session.run(merged, {x: np.arange(12).reshape(3, 2, 2, 1) * step}):
                    writer.add_summary(data, np.int64(step))
            writer.add_summary(v1.Summary(value=[v1.Summary.Value(tag="by hand", simple_value=0.5)]))
            writer.add_run_metadata(v1.RunMetadata(), "run")
    [file] = folder.iterdir()
    events = [e for e in v1.train.summary_iterator(str(file)) if e.HasField("summary")]
    found = accumulated(folder)
    nodes = {node.name for node in found.Graph().node}
    return [
        [summary.name for summary in made + merged],
        [(event.step, [value.tag for value in event.summary.value]) for event in events],
        {tag: value for tag, value in read(folder).items() if tag != "__run_graph__"},
        {"x", "n/a_b_1"} <= nodes,
        found.Tags()["run_metadata"],
    ]


def test_tensorboard_finds_the_same(tmp_path):
    assert_same(log(tfbind.compat.v1, tmp_path / "ours é"), log(tensorflow.compat.v1, tmp_path / "theirs"))


def test_writers_of_one_second_do_not_overwrite_each_other(tmp_path):
    v1 = tfbind.compat.v1
    with v1.Graph().as_default():
        writer = v1.summary.FileWriterCache.get(tmp_path)
        assert v1.summary.FileWriterCache.get(str(tmp_path)) is writer
        v1.summary.FileWriterCache.clear()
    for step in range(3):
        writer.reopen()
        writer.add_summary(v1.Summary(value=[{"tag": "a", "simple_value": 1}]), step)
        writer.close()
    with pytest.warns(UserWarning, match="closed"):
        writer.add_summary(b"")
    assert [step for step, _ in read(tmp_path)["a"][1]] == [0, 1, 2]


def test_eagerly(tmp_path):
    assert_matches(lambda tf: tf.compat.v1.summary.FileWriter(str(tmp_path)))
    assert_matches(lambda tf: tf.compat.v1.summary.merge_all())


def test_summaries_go_to_a_default_writer_that_has_a_step(tmp_path):
    def log(tf):
        v1, x = tf.compat.v1, tf.ones([1, 2, 2, 1]) / 2
        with tf.summary.create_file_writer(str(tmp_path / tf.__name__)).as_default(step=3):
            with tf.name_scope("n"):
                made = [v1.summary.scalar("a", 2.0), v1.summary.histogram("h", x, family="f")]
            made += [v1.summary.image("i", x), v1.summary.audio("s", x[..., 0], 8000)]
            made += [v1.summary.text("t", tf.constant("text"))]
            tf.summary.flush()
        return [summary.numpy() for summary in made], read(tmp_path / tf.__name__)

    assert_matches(log(tfbind), log(tensorflow))
