import pytest
import tensorflow

import tfbind
from tfbind.__main__ import main
from tfbind._native import library


@pytest.fixture
def command(capsys):
    def run(*args):
        status = main(list(map(str, args)))
        out, err = capsys.readouterr()
        return status, [" ".join(line.split()) for line in out.splitlines()], err

    return run


@pytest.fixture
def prefix(tmp_path):
    values = {"w": tensorflow.Variable([[1.0, 2.0]]), "n": tensorflow.Variable(3)}
    return tensorflow.train.Checkpoint(**values).save(str(tmp_path / "a é/ckpt"))


def test_info(command):
    status, lines, _ = command("info")
    assert status == 0
    assert lines[2:4] == [f"TensorFlow {tensorflow.__version__}", f"library {library.path}"]
    assert "device " + tfbind.constant(1).device in lines


def test_a_checkpoint(command, prefix, tmp_path):
    rows = [("n", "int32 ()"), ("save_counter", "int64 ()"), ("w", "float32 (1, 2)")]
    lines = [f"Checkpoint {prefix}, variables: 3", *(f"{a}/.ATTRIBUTES/VARIABLE_VALUE {b}" for a, b in rows)]
    for path in (prefix, f"{prefix}.index", f"{prefix}.data-00000-of-00001", tmp_path / "a é"):
        assert command("inspect", path) == (0, lines, "")
    (tmp_path / "a é/checkpoint").unlink()
    assert command("inspect", tmp_path / "a é") == (0, lines, "")


def test_a_saved_model_is_listed_and_not_run(command, tmp_path):
    @tensorflow.function(input_signature=[tensorflow.TensorSpec([None, 3], name="x")])
    def serve(x):
        tensorflow.io.write_file(str(tmp_path / "ran"), "yes")
        return {"best": tensorflow.argmax(x, 1)}

    tensorflow.saved_model.save(tensorflow.Module(), str(tmp_path), serve)
    lines = ["signature serving_default", "input x float32 (None, 3)", "output best int64 (None,)"]
    for path in (tmp_path, tmp_path / "saved_model.pb"):
        assert command("inspect", path) == (0, [f"SavedModel {tmp_path}, tags: serve", *lines], "")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "file, data, path, status, cause",
    [
        ("other", b"", "absent", 2, "does not exist"),
        ("other", b"", "", 1, "neither"),
        ("other", b"", "other", 1, "neither"),
        ("saved_model.pb", b"", "", 1, "empty"),
        ("saved_model.pb", b"\x12\x7f", "", 1, "corrupt"),
        ("saved_model.pbtxt", b"\xff{", "", 1, "corrupt"),
        ("checkpoint", b"what\nis this", "", 1, "corrupt"),
        ("checkpoint", b'model_checkpoint_path: "gone"', "", 1, "gone"),
        ("a.index", b"junk" * 30, "a", 1, "a.index"),
    ],
)
def test_errors_are_one_line(command, tmp_path, file, data, path, status, cause):
    (tmp_path / file).write_bytes(data)
    found, lines, err = command("inspect", tmp_path / path)
    assert (found, lines, err.count("\n")) == (status, [], 1)
    assert cause in err and str(tmp_path) in err


def test_a_script_must_exist(command, tmp_path):
    assert command("run")[0] == 2
    status, _, err = command("run", tmp_path / "absent.py")
    assert status == 2 and "absent.py" in err
