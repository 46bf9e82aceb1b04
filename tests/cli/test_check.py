"""`tfbind check`, and what the error for a missing name says."""

import json
import pickle

import pytest

import tfbind as tf
from tfbind.__main__ import main

SCRIPT = """import tensorflow as tf, os
import tensorflow.compat.v1 as v1
from tensorflow.python.util import nest
from tensorflow import feature_column, nn
os.remove(__file__)  # é
data = tf.data
nn.relu(tf.conv(data.Dataset.range(3).nothing, data.Dataset.nope, tf.float32.min))
v1.layers.dense(tf.conv)
"""


def checked(path, capsys):
    status, printed = main(["check", str(path)]), capsys.readouterr()
    return status, (printed.out + printed.err).replace(str(path), "").splitlines()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_script_is_read_and_not_run(encoding, line_end, tmp_path, capsys):
    (path := tmp_path / "train.py").write_text(SCRIPT, encoding, newline=line_end)
    status, lines = checked(path, capsys)
    assert status == 1 and path.exists() and "Keras's preprocessing layers" in lines[0]
    assert [line.split(": ")[:2] for line in lines[:-1]] == [
        [":4", "tf.feature_column"],
        [":7", "tf.conv"],
        [":7", "tf.data.Dataset.nope"],
        [":8", "tf.compat.v1.layers"],
    ]


def test_a_notebook_with_magics(tmp_path, capsys):
    sources = [
        "!pip install \\\n x\nimport tensorflow as tf\n%load_ext tensorboard\nfiles = !ls\ntf.add?",
        "%%bash\nls | tf.tpu",
        "%%time\nif True:\n    !ls\ntf.lite.Interpreter",
    ]
    cells = [{"cell_type": "code", "source": text.splitlines(True)} for text in sources]
    cells.insert(0, {"cell_type": "markdown", "source": "# tf.tpu, in words"})
    (path := tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    status, [line, _] = checked(path, capsys)
    assert status == 1 and line.startswith(":cell 4:4: tf.lite: It is left out on purpose")


@pytest.mark.parametrize(
    ("name", "content", "status", "words"),
    [
        ("a.py", b"import tfbind as tf\ntf.linalg.LinearOperatorDiag", 0, "has every"),
        ("a.py", b"x = 1\nprint 'a'", 2, ":2: this is not Python"),
        ("a.py", "x = 1".encode("utf-16"), 2, "not Python"),
        ("a.ipynb", b"[1]", 2, "not a notebook"),
    ],
)
def test_other_files(name, content, status, words, tmp_path, capsys):
    (tmp_path / name).write_bytes(content)
    found, [line] = checked(tmp_path / name, capsys)
    assert found == status and words in line


def test_all_missing_names(capsys):
    assert main(["check", "--all"]) == 0
    assert {"tf.lite", "tf.compat.v1.layers"} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("owner", "name", "words"),
    [
        (tf, "lite", "left out on purpose.*saved_model.save"),
        (tf.distribute, "TPUStrategy", "left out on purpose.*MultiWorkerMirroredStrategy"),
        (tf.compat.v1.train, "MonitoredTrainingSession", "left out on purpose.*CheckpointManager"),
        (tf, "conv", "TensorFlow has it, and tfbind does not yet"),
        (tf.compat.v2, "conv", "TensorFlow has it"),
        (tf, "placeholder", "Use compat.v1.placeholder"),
        (tf, "meshgridd", "Did you mean meshgrid"),
        (tf.nn, "rellu", "no such public name either. Did you mean relu"),
    ],
)
def test_a_missing_name_says_why(owner, name, words):
    with pytest.raises(AttributeError, match=words) as caught:
        getattr(owner, name)
    assert ".md" not in str(caught.value) and str(pickle.loads(pickle.dumps(caught.value))) == str(
        caught.value
    )


def test_an_unreadable_cell_is_named_and_the_others_are_checked(tmp_path, capsys):
    sources = [
        "pip install tensorflow",
        "  import tensorflow as tf, tf_keras\n  from tensorflow import data",
        "% matplotlib inline\n%time x = tf.conv(1)",
        "%%writefile a.py\ndef f(data):\n    return data.nope, tf.keras.optimizers.legacy.Adam",
        "data = data.Dataset.range(3)\ndata.nope",
    ]
    (path := tmp_path / "a.ipynb").write_text(
        json.dumps({"cells": [{"cell_type": "code", "source": x} for x in sources]})
    )
    status, [unread, *lines, _] = checked(path, capsys)
    assert status == 1 and unread.startswith(":cell 1:1: this is not Python")
    assert [line.split(": ")[1] for line in lines] == ["tf_keras", "tf.conv", "tf.keras.optimizers.legacy"]
