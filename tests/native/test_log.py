"""Which of the runtime's messages reach standard error."""

import pytest

from tests.harness.processes import run_python

PROGRAM = """
    import logging, os
    import tfbind as tf

    os.environ.update(item.split("=") for item in sys.argv[2:])
    with tf.io.TFRecordWriter(sys.argv[1]) as writer:
        writer.write(b"whole")
    with open(sys.argv[1], "ab") as file:
        file.write(b"damage" * 9)
    assert len(list(tf.data.TFRecordDataset(sys.argv[1]).ignore_errors(log_warning=True))) == 1
    try:
        tf.io.read_file(sys.argv[1] + "absent")
    except tf.errors.NotFoundError:
        pass
    tf.print("a remark", output_stream=logging.info)
    tf.print("I0101 00:00:00.000000 is the user's own text")
    x = tf.constant(1.0) + 1
    tf.debugging.set_log_device_placement(True)
    tf.raw_ops.Neg(x=x)
"""
LOST, REMARK, OWN, PLACED, RAISED = "corrupted record", "a remark", "own text", "op Neg", "OP_REQUIRES"


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        ({}, [], [LOST, REMARK, OWN, PLACED]),
        ({"TF_CPP_MIN_LOG_LEVEL": "2"}, [], [OWN, PLACED]),
        ({}, ["TF_CPP_MIN_LOG_LEVEL=3"], [OWN, PLACED]),
    ],
)
def test_lost_data_and_what_was_asked_for_are_shown_and_nothing_else(before, after, shown, tmp_path):
    done = run_python(PROGRAM, tmp_path / "records", *after, env=before)
    lines = [line for line in done.stderr.splitlines() if line]
    assert len(lines) == len(shown) and all(phrase in line for phrase, line in zip(shown, lines)), lines


def test_level_zero_shows_everything_even_if_it_is_set_late(tmp_path):
    assert RAISED in run_python(PROGRAM, tmp_path / "records", "TF_CPP_MIN_LOG_LEVEL=0").stderr


def test_verbose_logging_is_shown():
    done = run_python("import tfbind as tf; -tf.constant(1)", env={"TF_CPP_VMODULE": "execute=1"})
    assert "execute.cc:" in done.stderr
