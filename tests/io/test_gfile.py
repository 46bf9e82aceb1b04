"""gfile against TensorFlow's: the same result or error, and the same files afterwards."""

import os

import numpy as np
import pytest
import tensorflow

import tfbind
from tfbind.io import gfile


def written(g, mode, *chunks):
    with g.GFile("d/f", mode) as stream:
        for chunk in chunks:
            stream.write(chunk)


def moved_about(g):
    with g.GFile("d/f", "rb") as f:
        steps = [
            f.read(2),
            f.tell(),
            f.seek(-3, 2),
            f.read(),
            f.seek(1),
            f.seek(1, 1),
            f.readline(),
            f.size(),
        ]
    return steps, f.name, f.mode, f.closed, f.seekable()


def walked(g, *args):
    return [(top, sorted(directories), sorted(files)) for top, directories, files in g.walk(*args)]


CALLS = [
    lambda g: [g.exists(path) for path in ("d", b"d/f", "no", "", "d/f/x", f"file://{os.getcwd()}")],
    lambda g: [g.isdir(path) for path in ("d", "d/f", "no")],
    lambda g: g.exists(3),
    lambda g: (g.stat("d/f").length, g.stat("d/f").is_directory, g.stat("d").is_directory),
    lambda g: g.stat("no"),
    lambda g: (g.join("a", "b/", "c"), g.join("a", "/b"), g.join("file:///a", "b")),
    lambda g: sorted(g.listdir("d")),
    lambda g: g.listdir("d/f"),
    lambda g: (walked(g, "d"), walked(g, "d", False), walked(g, "no")),
    lambda g: [sorted(g.glob(pattern)) for pattern in ("d/*", "./d/f", "*/[^f]", "no/*", ["d/?", "d/*/*"])],
    lambda g: (g.mkdir("d"), g.mkdir("new")),
    lambda g: g.mkdir("no/new"),
    lambda g: (g.makedirs("a/b c/é"), g.makedirs("d")),
    lambda g: g.makedirs("d/f"),
    lambda g: g.makedirs("d/f/x"),
    lambda g: g.remove("d/f"),
    lambda g: g.remove("d"),
    lambda g: g.remove("no"),
    lambda g: g.rmtree("d"),
    lambda g: g.rmtree("d/f"),
    lambda g: g.rmtree("no"),
    lambda g: (g.copy("d/f", "copy"), g.copy("d/f", "d/.hidden", overwrite=True)),
    lambda g: g.copy("d/f", "d/.hidden"),
    lambda g: g.copy("no", "copy"),
    lambda g: (g.rename("d/f", "d/.hidden", True), g.rename("d", "moved")),
    lambda g: g.rename("d/f", "d/.hidden"),
    lambda g: g.rename("no", "moved"),
    lambda g: (g.GFile("d/f").read(), g.GFile("d/f", "rb").read(), g.GFile("d/f").read(2)),
    lambda g: (g.GFile("d/f").readlines(), list(g.GFile("d/f"))),
    lambda g: g.GFile("no").read(),
    lambda g: g.GFile("d").read(),
    lambda g: g.GFile("d/f", "x"),
    lambda g: g.GFile("d/f").write("a"),
    lambda g: g.GFile("d/f", "w").read(),
    lambda g: g.GFile("d/f").seek(0, 5),
    lambda g: g.GFile("d/f").seek(-5),
    lambda g: g.GFile("d/f").fileno(),
    lambda g: g.GFile("empty", "w").close(),
    lambda g: written(g, "w", "é", b"\xff"),
    lambda g: written(g, "ab", "more"),
    lambda g: written(g, "w"),
    moved_about,
]


@pytest.mark.parametrize("call", CALLS)
def test_matches_tensorflow(call, tmp_path, monkeypatch):
    outcomes = []
    for tf in (tfbind, tensorflow):
        root = tmp_path / tf.__name__
        (root / "d" / "e").mkdir(parents=True)
        (root / "d" / "f").write_bytes("ab\nbé\r\nc".encode() if call is not moved_about else b"ab\ncde\nf")
        (root / "d" / ".hidden").write_bytes(b"old")
        monkeypatch.chdir(root)
        try:
            result = call(tf.io.gfile)
        except Exception as error:
            result = type(error).__name__
        tree = {path.relative_to(root): path.is_dir() or path.read_bytes() for path in root.rglob("*")}
        outcomes.append((result, tree))
    assert outcomes[0] == outcomes[1]


def test_other_libraries_can_use_a_gfile(tmp_path):
    path = tmp_path / "à b"
    with gfile.GFile(path, "wb") as stream:
        np.save(stream, np.arange(3))
    with gfile.GFile(path, "rb") as stream:
        assert np.load(stream).tolist() == [0, 1, 2]


def test_text_is_read_in_whole_characters(tmp_path):
    (tmp_path / "f").write_text("é中a", encoding="utf-8")
    stream = gfile.GFile(tmp_path / "f")
    assert [stream.read(1) for _ in range(4)] == ["é", "中", "a", ""]


def test_copying_a_file_onto_itself_loses_nothing(tmp_path):
    (tmp_path / "f").write_text("kept")
    with pytest.raises(tfbind.errors.OpError, match="same file"):
        gfile.copy(tmp_path / "f", tmp_path / "f", overwrite=True)
    assert (tmp_path / "f").read_text() == "kept"


def test_rmtree_does_not_follow_a_link(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real" / "f").touch()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    gfile.rmtree(tmp_path / "link")
    assert gfile.glob(tmp_path / "*" / "*") == [str(tmp_path / "real" / "f")]


@pytest.mark.parametrize(
    "function", [gfile.exists, gfile.makedirs, gfile.glob, gfile.GFile, tfbind.io.TFRecordWriter]
)
def test_another_scheme_is_refused_by_name(function):
    assert "other" not in gfile.get_registered_schemes()
    with pytest.raises(tfbind.errors.UnimplementedError, match="other://"):
        function("other://place/file")
