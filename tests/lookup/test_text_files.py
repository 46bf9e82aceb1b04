"""Vocabulary files as people save them."""

import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import error_name

WORDS = 'the\ncafé\n \n"\n"so"\na,b\n'
TABLE = 'the,3\ncafé,1\n,7\n"a,b",4\n"say ""hi""",5\n'
ENTRIES = {"the": 3, "café": 1, "": 7, "a,b": 4, 'say "hi"': 5}
SAVED_AS = {
    "clean": lambda text: text,
    "mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "unended": lambda text: text[:-1],
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "all at once": lambda text: "\ufeff\r\n" + text.replace("\n", "\r\n\r\n"),
}


@pytest.fixture
def read(tmp_path):
    def entries(data, *columns, lib=tf, **options):
        (path := tmp_path / "words.txt").write_bytes(data.encode() if isinstance(data, str) else data)
        columns = columns or (lib.string, -2, lib.int64, -1)
        default = "" if columns[2] == lib.string else -1
        table = lib.lookup.StaticHashTable(
            lib.lookup.TextFileInitializer(str(path), *columns, **options), default
        )
        keys, values = (
            [x.decode() if type(x) is bytes else x for x in part.numpy().tolist()] for part in table.export()
        )
        return dict(zip(keys, values))

    return entries


@pytest.mark.parametrize("form", SAVED_AS)
def test_each_form_gives_the_clean_result(read, form):
    assert read(SAVED_AS[form](WORDS)) == {word: at for at, word in enumerate(WORDS.splitlines())}
    assert read(SAVED_AS[form](TABLE), tf.string, 0, tf.int64, 1, delimiter=",") == ENTRIES


def test_quotes_are_removed_only_where_they_enclose_cells(read):
    assert read('"a"\n"b""c"\n') == {"a": 0, 'b"c': 1}
    assert read('"a"\t"1"\n"b"\t"2"\n\t\n', tf.string, 0, tf.int64, 1) == {"a": 1, "b": 2}
    assert read('"a"\t1\nb\t2\n', tf.string, 0, tf.int64, 1) == {'"a"': 1, "b": 2}
    assert read('"\t1\n""""\t2\n', tf.string, 0, tf.int64, 1) == {'"': 1, '""""': 2}


@pytest.mark.parametrize(
    "text, columns, options",
    [
        (WORDS, "int64 -1 string -2", {"value_index_offset": 2}),
        (WORDS, "string -2 int64 -1", {"vocab_size": 2, "value_index_offset": 3}),
        (WORDS, "string -2 int64 -1", {"vocab_size": 9}),
        ("7\n -3\n", "int64 -2 int64 -1", {}),
        ("a|x|1.5e1|\nb||-inf\n", "string 0 float32 2", {"delimiter": "|"}),
        ("a x\nb \n", "string -2 string 1", {"delimiter": " "}),
        ("a\x00b\nc\n", "string -2 int64 -1", {}),
        ("a\na\n", "string -2 int64 -1", {}),
        ("a\t99999999999\n", "string 0 int32 1", {}),
    ],
)
def test_clean_files_match_tensorflow(read, text, columns, options):
    def result(lib):
        given = [
            int(x) if x[-2:].lstrip("-").isdigit() and len(x) < 3 else lib.as_dtype(x)
            for x in columns.split()
        ]
        work = lambda: read(text, *given, lib=lib, **options)
        return error_name(work) or work()

    assert result(tf) == result(tensorflow)


@pytest.mark.parametrize(
    "data, message",
    [
        ("a;1\nb;2\n", "line 1 has no column 1 when it is split at .*`delimiter`.*a;1"),
        ("\nWords of 2020\na,1\n", "line 2 has no column 1 .* title"),
        ("\n", "is empty"),
        ("word,id\na,1\n", "line 1 has no int64 in column 1.* header"),
        ("a,1\n\nb,\n", "line 3 has no int64 in column 1"),
        (TABLE.encode("cp1252"), "line 2 is not UTF-8"),
        (TABLE.encode("utf-16"), "line 1 is not UTF-8"),
        ("ab,1\n".encode("utf-16-le"), "line 1 is not UTF-8"),
        ("ab,1\n".encode("utf-16-be"), "line 1 is not UTF-8"),
    ],
)
def test_other_files_are_refused_with_the_cause(read, data, message):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"words.txt,? {message}"):
        read(data, tf.string, 0, tf.int64, 1, delimiter=",")


def test_sessions_and_saved_models_read_alike(tmp_path):
    (path := tmp_path / "words.csv").write_bytes(SAVED_AS["all at once"](TABLE).encode())

    def table():
        lines = tf.lookup.TextFileInitializer(path, tf.string, 0, tf.int64, 1, delimiter=",")
        return tf.lookup.StaticHashTable(lines, -1)

    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        found = table().lookup(list(ENTRIES))
        for _ in range(2):
            session.run(tf.compat.v1.tables_initializer())
        assert session.run(found).tolist() == list(ENTRIES.values())
    root = tf.Module()
    root.table = table()
    root.read = tf.function(lambda: root.table.lookup(list(ENTRIES)), [])
    tf.saved_model.save(root, tmp_path / "model")
    path.unlink()
    for lib in (tf, tensorflow):
        assert lib.saved_model.load(str(tmp_path / "model")).read().numpy().tolist() == list(ENTRIES.values())


@pytest.mark.parametrize("key_index", [0, -2])
@pytest.mark.parametrize("text", ["a\n \nb\n", "a\r \rb\n", "a\r\r\n \r\nb\r"])
def test_a_space_is_a_word_among_any_line_ends(text, key_index, read):
    assert read(text, tf.string, key_index, tf.int64, -1) == {"a": 0, " ": 1, "b": 2}
