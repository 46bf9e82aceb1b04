"""CSV files: clean ones against TensorFlow, and others as people save them."""

import csv
import gzip
import io
import random

import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_same, error_name, plain
from tfbind.data import _csv

TEXT = 'name,age,height\nZoë,31,1.5\n"Lee, ""Al""",,2e0\n"two\n\nlines",7,\n'
ROWS = [("Zoë".encode(), 31, 1.5), (b'Lee, "Al"', 0, 2.0), (b"two\n\nlines", 7, 0.0)]
DEFAULTS = ["", 0, 0.0]
SAVED_AS = {
    "clean": TEXT,
    "mark": "\ufeff" + TEXT,
    "crlf": TEXT.replace("\n", "\r\n"),
    "cr": TEXT.replace("\n", "\r"),
    "unended": TEXT[:-1],
    "blank lines": "\n" + TEXT.replace("t\n", "t\n\n").replace("e0\n", "e0\n \n\n") + "\n\n",
    "mark and all quoted": '\ufeff"name","age","height"\r\n"Zoë","31","1.5"\r\n"Lee, ""Al""","","2e0"\r\n"two\n\nlines","7",""\r\n',
}


@pytest.fixture
def written(tmp_path):
    def write(data, name="table.csv"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return str(tmp_path / name)

    return write


def listed(dataset):
    return [
        tuple(map(lambda x: x if type(x) is bytes else x.item(), row)) for row in dataset.as_numpy_iterator()
    ]


def inferred(path, **options):
    made = tf.data.experimental.make_csv_dataset(path, 2, num_epochs=1, shuffle=False, **options)
    assert list(made.element_spec) == ["name", "age", "height"]
    return listed(made.unbatch().map(lambda row: (row["name"], row["age"], row["height"])))


def outcomes(dataset):
    """Each row, or None for an error."""
    iterator, found = iter(dataset), []
    while len(found) < 1000:
        try:
            found.append([x.numpy() for x in next(iterator)])
        except StopIteration:
            return found
        except Exception as error:
            assert type(error).__name__ == "InvalidArgumentError"
            found.append(None)


def test_each_form_gives_the_clean_rows(written):
    paths = [written(text, f"{name}.csv") for name, text in SAVED_AS.items()]
    assert listed(tf.data.experimental.CsvDataset(paths, DEFAULTS, header=True)) == ROWS * len(paths)
    assert inferred(paths) == ROWS * len(paths)
    assert listed(tf.data.experimental.CsvDataset(written("\ufeff1\n\n2\n"), [tf.int32])) == [(1,), (2,)]


def test_other_separators_and_encodings_work_when_named(written):
    path = written(TEXT.replace(",", ";").replace("Lee;", "Lee,").encode("cp1252"))
    assert inferred(path, field_delim=";", encoding="windows-1252") == ROWS
    assert inferred(written(gzip.compress(SAVED_AS["mark"].encode())), compression_type="GZIP") == ROWS
    with pytest.raises(ValueError, match="`encoding` utf-16"):
        inferred(path, encoding="utf-16")


@pytest.mark.parametrize(
    "data, defaults, message",
    [
        ("a;b\n1;2\n", [0, 0], "line 2 has 1 cells .*`field_delim`|';' between its cells.*`field_delim`"),
        ("a;b\n1,5;2\n", [0.0, 0], "line 2 has no int32 in column 1|';' between its cells"),
        ('a\tb\n"x"\t2\n', ["", 0], "line 2 has a quote .*`field_delim`|t' between its cells"),
        (
            "Report\n\na,b\n1,2\n",
            [0, 0],
            "line 3 has no int32 in column 0.* title|line 1 names only one .* title",
        ),
        ("Report,\na,b\nx,y\n", ["", ""], "line 1 names only one column.* title"),
        ("a,b\n1,2\n\n3\n", [0, 0], "line 4 has 1 cells"),
        (TEXT.encode("cp1252"), DEFAULTS, "not UTF-8 text.*`encoding`"),
        (TEXT.encode("utf-16"), DEFAULTS, "not UTF-8 text"),
        ("ab,c\n12,3\n".encode("utf-16-le"), [0, 0], "not UTF-8 text"),
    ],
)
def test_other_files_are_refused_with_the_cause(written, data, defaults, message):
    path = written(data)
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"table.csv.*({message})"):
        list(tf.data.experimental.CsvDataset(path, defaults, header=True))
    with pytest.raises(ValueError, match=f"table.csv.*({message})"):
        tf.data.experimental.make_csv_dataset(path, 1)


@pytest.mark.parametrize(
    "text, defaults, options",
    [
        ("1,2\n,\n3,x\n4\n5,6,7\n 8 ,-9\n99999999999,1\n", [70, "int32"], {}),
        ('a,b"c\ng,"h\ni"\n"open,j\nk,l\n', ["", ""], {}),
        ('a,"b\n"c",d\n', ["", ""], {"use_quote_delim": False}),
        (
            "1|NA|x|inf\n2|-0.5||NA|5\n3|1\n",
            [90.0, 80.0],
            {"select_cols": [1, 3], "field_delim": "|", "na_value": "NA"},
        ),
        ("1,a,2\n3,b\n4,c,5\n", ["int64", "float64"], {"exclude_cols": [1], "buffer_size": 2}),
    ],
)
def test_rows_and_errors_match_tensorflow(written, text, defaults, options):
    def read(lib):
        given = [lib.as_dtype(x) if x and type(x) is str else x for x in defaults]
        dataset = lib.data.experimental.CsvDataset(written(text), given, **options)
        return repr(dataset.element_spec), outcomes(dataset)

    assert_same(read(tf), read(tensorflow))


def test_wrong_arguments_are_refused(written):
    make, path = tf.data.experimental.CsvDataset, written("1,2\n")
    for options in (
        {"select_cols": [1, 0]},
        {"select_cols": [0]},
        {"exclude_cols": [5]},
        {"field_delim": "::"},
    ):
        assert error_name(lambda options=options: make(path, [0, 0], **options)) == "ValueError"
    assert error_name(list, make(path + "x", [0, 0])) == "NotFoundError"


def test_records_that_span_blocks_are_read_as_python_wrote_them(written, monkeypatch):
    monkeypatch.setattr(_csv, "_CELLS_PER_BLOCK", 1)
    rng, text = random.Random(0), io.StringIO()
    rows = [["".join(rng.choices('a,"\n é', k=rng.randrange(6))) for _ in range(3)] for _ in range(300)]
    rows[150][1] = "\n" * 200
    csv.writer(text).writerows(rows)
    dataset = tf.data.experimental.CsvDataset(written(text.getvalue()), [""] * 3)
    assert listed(dataset) == [tuple(cell.encode() for cell in row) for row in rows]


def test_sessions_functions_and_checkpoints(written, tmp_path):
    path, make = (
        written(SAVED_AS["mark"]),
        lambda path: tf.data.experimental.CsvDataset(path, DEFAULTS, header=True),
    )
    total = lambda path: make(path).reduce(0, lambda total, row: total + row[1])
    assert tf.function(total, [tf.TensorSpec([None], tf.string)])([path, path]) == 76
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        fed = tf.compat.v1.placeholder(tf.string)
        assert session.run(total(fed), {fed: path}) == 38
    first, second = iter(make(path)), iter(make(path))
    next(first)
    tf.train.Checkpoint(rows=second).read(tf.train.Checkpoint(rows=first).write(tmp_path / "position"))
    assert [int(row[1]) for row in second] == [0, 7]


@pytest.mark.parametrize(
    "options",
    [
        {"shuffle": False, "label_name": "small", "na_value": "?"},
        {
            "shuffle_seed": 3,
            "shuffle_buffer_size": 5,
            "num_epochs": 2,
            "select_columns": ["word", 0],
            "num_parallel_reads": 2,
        },
        {"shuffle": False, "num_epochs": 1, "num_rows_for_inference": 2, "ignore_errors": True},
        {
            "shuffle": False,
            "column_names": list("abcde"),
            "column_defaults": [0.0, 1.0],
            "select_columns": [1, 3],
        },
    ],
)
def test_inferred_datasets_match_tensorflow(written, options):
    for part in range(2):
        rows = [f"{at},{2**40 * part},{'?' if at == 3 else at / 2},1e{60 * at},w{at}\n" for at in range(5)]
        path = written("small,large,real,huge,word\n" + "".join(rows), f"part{part}.csv")

    def read(lib):
        dataset = lib.data.experimental.make_csv_dataset([path, path.replace("part1", "*0")], 3, **options)
        return repr(dataset.element_spec), plain(list(dataset.take(8)))

    assert_same(read(tf), read(tensorflow))


def test_a_bad_byte_in_another_encoding_costs_one_row(written):
    path = written(b"a\n" * 100 + b"\x81 \n" + "あ\n".encode("shift_jis") * 100)
    rows = tf.data.experimental.CsvDataset(path, [""], encoding="shift_jis")
    assert listed(rows.ignore_errors()) == [(b"a",)] * 100 + [("あ".encode(),)] * 100
    with pytest.raises(tf.errors.InvalidArgumentError, match="line 101 is not SHIFT_JIS"):
        list(rows)


@pytest.mark.parametrize("text", ["Title\ntext,label\nx,1\n", "text;label\nx;1\n"])
def test_one_chosen_column_of_text_shows_a_title_or_another_separator(text, written):
    with pytest.raises(tf.errors.InvalidArgumentError, match="field_delim.*title"):
        list(tf.data.experimental.CsvDataset(written(text), [""], header=True, select_cols=[0]))


def test_decimal_commas_do_not_pass_for_separators(written):
    with pytest.raises(ValueError, match="';' between its cells"):
        tf.data.experimental.make_csv_dataset(written("name;price, eur\nx;1,5\n"), 1)
