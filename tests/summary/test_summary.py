import gc
import threading

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_matches, assert_same
from tests.harness.processes import run_python
from tests.summary.events import accumulated, read, steps

RANDOM = np.random.default_rng(0)
VALUES = RANDOM.normal(size=(40, 5)).astype("float32")
IMAGES = RANDOM.uniform(-0.2, 1.2, (4, 3, 5, 3)).astype("float32")
CLIPS = RANDOM.uniform(-1, 1, (3, 20, 2)).astype("float32")


def same_logs(log, tmp_path):
    """`log(tf, writer)` gives the same result and leaves the same summaries in both libraries."""
    found = []
    for tf in (tfbind, tensorflow):
        folder = tmp_path / f"{tf.__name__} é"
        writer = tf.summary.create_file_writer(str(folder))
        result = log(tf, writer)
        writer.close()
        found.append([result, read(folder)])
    assert found[0][1]
    assert_same(*found)


def every_kind(tf, values, images, clips, step):
    with tf.name_scope("outer"):
        tf.summary.scalar("a loss é", tf.reduce_mean(values), step, description="*mean*")
    tf.summary.scalar("count", 3, step)
    tf.summary.histogram("values", values, step)
    tf.summary.histogram("few", values, step, buckets=4, description="four")
    tf.summary.histogram("equal", tf.ones_like(values), step, buckets=3)
    tf.summary.histogram("none", values[:0], step, buckets=3)
    tf.summary.image("images", images, step)
    tf.summary.image("bytes", tf.cast(tf.abs(images[..., :1]) * 200, tf.uint8), step, max_outputs=9)
    tf.summary.image("no images", images, step, max_outputs=0)
    tf.summary.audio("clips", clips, 8000, step, max_outputs=2)
    tf.summary.text("note", "# é", step)
    return tf.summary.text("table", [["a", "b"], ["c", "d"]], step)


@pytest.mark.parametrize("traced", [False, True])
def test_every_kind(traced, tmp_path):
    def log(tf, writer):
        write = lambda *args: every_kind(tf, *args)
        if traced:
            specs = [tf.TensorSpec([None] * rank) for rank in (2, 4, 3)] + [tf.TensorSpec([], tf.int64)]
            write = tf.function(write, input_signature=specs, autograph=False)
        with writer.as_default():
            return [write(VALUES * step, IMAGES, CLIPS, step) for step in (1, 2)]

    same_logs(log, tmp_path)


def test_odd_histograms_and_raw_writes(tmp_path):
    def log(tf, writer):
        with writer.as_default(step=4):
            for at, data in enumerate([[1, 2, 4], [1.0, np.nan], [1.0, np.inf], 7, tf.Variable([1.0, 3.0])]):
                tf.summary.histogram(f"h{at}", data, buckets=3)
            tf.summary.histogram("no buckets", [1.0], buckets=0)
            metadata = tf.compat.v1.SummaryMetadata(plugin_data={"plugin_name": "mine"})
            with tf.name_scope("a"), tf.summary.experimental.summary_scope("b c") as (tag, _):
                tf.summary.write(tag, lambda: [1, 2], metadata=metadata)
            summary = tf.compat.v1.Summary(value=[{"tag": "raw", "simple_value": 2}])
            return tf.summary.experimental.write_raw_pb(summary.SerializeToString())

    same_logs(log, tmp_path)


def test_steps_and_conditions(tmp_path):
    def log(tf, writer):
        step = tf.Variable(0, dtype=tf.int64)

        @tf.function
        def train():
            with writer.as_default(step), tf.summary.record_if(lambda: step % 2 == 0):
                for i in tf.range(2):
                    with tf.name_scope("loop/"):
                        tf.summary.scalar("i", i)
                written = tf.summary.scalar("even", step)
            step.assign_add(1)
            return written

        seen = [tf.summary.scalar("no writer", 1.0), tf.summary.should_record_summaries()]
        seen += [train() for _ in range(5)]
        with writer.as_default(7):
            with tf.summary.record_if(False):
                seen += [tf.summary.scalar("off", 1.0), tf.summary.should_record_summaries()]
            with tf.summary.create_noop_writer().as_default(), writer.as_default(8):
                seen += [tf.summary.scalar("on", 1.0), tf.summary.experimental.get_step()]
            tf.summary.experimental.set_step(9)
            seen += [tf.summary.scalar("on", 2.0), tf.summary.should_record_summaries()]
            thread = threading.Thread(target=lambda: seen.append(tf.summary.scalar("thread", 1.0, 0)))
            thread.start()
            thread.join()
        return [*seen, tf.summary.experimental.get_step()]

    same_logs(log, tmp_path)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda s, w: s.scalar("no step", 1.0),
        lambda s, w: s.scalar("a", [1.0, 2.0], 0),
        lambda s, w: s.scalar("a", 1.0, 1.5),
        lambda s, w: s.text("a", 1, 0),
        lambda s, w: s.image("a", np.zeros((2, 2, 3)), 0),
        lambda s, w: s.image("a", np.zeros((1, 2, 2, 5)), 0),
        lambda s, w: s.audio("a", CLIPS, 8000, 0, encoding="mp3"),
        lambda s, w: s.flush("writer"),
        lambda s, w: s.graph("graph"),
        lambda s, w: s.create_file_writer(None),
        lambda s, w: (w.close(), w.flush(), w.close(), w.set_as_default()),
    ],
)
def test_mistakes(mistake, tmp_path):
    def run(tf):
        with tf.summary.create_file_writer(str(tmp_path)).as_default() as writer:
            mistake(tf.summary, writer)
        return tf.__name__  # differs, so not raising fails the test

    assert_matches(run)


def test_a_graph_is_written(tmp_path):
    traced = tfbind.function(tfbind.sin).get_concrete_function(tfbind.TensorSpec([2]))
    with tfbind.summary.create_file_writer(tmp_path).as_default():
        assert tfbind.summary.graph(traced.graph)
    assert "Sin" in [node.op for node in accumulated(tmp_path).Graph().node]


def test_a_function_keeps_its_writer_open_until_it_is_dropped(tmp_path):
    @tfbind.function
    def log(step):
        tfbind.summary.scalar("a", 1.0, step)

    with tfbind.summary.create_file_writer(tmp_path, max_queue=100).as_default():
        log(tfbind.constant(1, tfbind.int64))
    gc.collect()
    log(tfbind.constant(2, tfbind.int64))
    assert steps(tmp_path) == {"a": [1]}
    del log
    gc.collect()
    assert steps(tmp_path) == {"a": [1, 2]}


def test_nothing_is_lost_or_doubled_at_exit(tmp_path):
    code = """
        import atexit, os, sys
        atexit.register(lambda: tf.summary.scalar("a", 1.0, 3))
        import tfbind as tf
        tf.summary.create_file_writer(sys.argv[1], max_queue=100).set_as_default()
        tf.summary.scalar("a", 1.0, 1)
        if not os.fork():
            (off := tf.summary.record_if(False)).__enter__()
            sys.exit()
        os.wait()
        tf.summary.scalar("a", 1.0, 2)
        sys.exit(3)
    """
    done = run_python(code, tmp_path, check=False)
    assert (done.returncode, done.stderr, steps(tmp_path)) == (3, "", {"a": [1, 2, 3]})


def test_in_a_session(tmp_path):
    v1 = tfbind.compat.v1
    with tfbind.Graph().as_default(), v1.Session() as session:
        writer = tfbind.summary.create_file_writer(tmp_path)
        with writer.as_default():
            tfbind.summary.scalar("a", 1.0, 5)
        for fetch in (writer.init(), v1.summary.all_v2_summary_ops(), writer.close()):
            session.run(fetch)
    assert steps(tmp_path) == {"a": [5]}
