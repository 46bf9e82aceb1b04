"""Mutable tables, and their files in both directions."""

import itertools

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same

DIRECTIONS = [(tf, tf), (tf, tensorflow), (tensorflow, tf)]
WORDS, IDS, PAIRS = (
    np.array([b"a", b"b", b"c"], object),
    np.int64([4, 5, 6]),
    np.int64([[1, 2], [2, 1], [3, 3]]),
)
ROWS = np.float32([[1, 2], [3, 4], [5, 6]])
KINDS = {
    "scalars": (lambda lib: lib.MutableHashTable("string", "int64", -1), WORDS, IDS),
    "vectors": (lambda lib: lib.MutableHashTable("int64", "float32", [0.0, -1.0]), IDS, ROWS),
    "dense": (lambda lib: lib.DenseHashTable("string", "int64", -1, "", "$", 4), WORDS, IDS),
    "dense vectors": (lambda lib: lib.DenseHashTable("int64", "float32", [0.0, -1.0], [0, 0], [0, 1], 4), PAIRS, ROWS),
}  # fmt: skip


def made(lib, kind):
    class Tables:  # TensorFlow's tables want dtypes, not their names
        def __getattr__(self, name):
            make = getattr(lib.lookup.experimental, name)
            return lambda keys, values, *more: make(lib.as_dtype(keys), lib.as_dtype(values), *more)

    make, keys, values = KINDS[kind]
    return make(Tables()), keys, values


def changed(lib, table, keys, values):
    def then(op):
        return lib.control_dependencies([] if op is None else [op])

    with then(table.insert(keys, values)), then(table.insert(keys[:1], values[1:2])):
        with then(table.remove(keys[2:])):
            return table.lookup(keys), table[keys[1:]], table.size()


@pytest.mark.parametrize("kind, mode", [*itertools.product(KINDS, ["eager", "function", "session"])])
def test_changes_match_tensorflow(kind, mode):
    def run(lib, mode):
        table, *arrays = made(lib, kind)
        specs = [lib.TensorSpec([None, *x.shape[1:]], lib.as_dtype(x.dtype)) for x in arrays]
        if mode == "session":
            fed = [lib.compat.v1.placeholder(spec.dtype, spec.shape) for spec in specs]
            results = changed(lib, table, *fed)
            assert results[0].shape.as_list() == [None, *arrays[1].shape[1:]]
            return lib.compat.v1.Session().run(results, dict(zip(fed, arrays)))
        work = lambda *given: changed(lib, table, *given)
        return (lib.function(work, specs, False) if mode == "function" else work)(*map(lib.constant, arrays))

    expected = run(tensorflow, "eager")
    with tf.Graph().as_default() if mode == "session" else tf.name_scope("tables"):
        assert_same(run(tf, mode), expected)


def test_defaults_exports_and_mistakes_match_tensorflow():
    def table(lib, kind="scalars"):
        table, keys, values = made(lib, kind)
        table.insert(keys[:1], values[:1])
        return table

    for use in (
        lambda lib: table(lib).lookup([["a", "x"], ["y", "a"]], lib.constant([[1, 2], [3, 4]], "int64")),
        lambda lib: table(lib).lookup("x", lib.constant(9, "int64")),
        lambda lib: [table(lib, kind).export() for kind in KINDS if kind != "dense"],
        lambda lib: table(lib).lookup(lib.constant([1])),
        lambda lib: table(lib).remove(lib.constant([1])),
        lambda lib: table(lib).insert(["a", "b"], [1]),
        lambda lib: table(lib, "dense").insert_or_assign([""], [1]),
        lambda lib: table(lib, "dense").erase(lib.constant(["$"])),
        lambda lib: lib.lookup.experimental.DenseHashTable(lib.int64, lib.int64, 0, 1, 1),
        lambda lib: lib.lookup.experimental.DenseHashTable(lib.int64, lib.int64, 0, 0, 1, 5),
    ):
        assert_matches(use)


def test_a_function_keeps_the_order_of_reads_and_writes():
    table, *_ = made(tf, "scalars")

    @tf.function
    def count(words):
        for word in words:
            table.insert(word, table.lookup(word, tf.constant(0, tf.int64)) + 1)
        return table.lookup(["a", "b", "c"])

    assert [count(tf.constant(["a", "b", "a"])).numpy().tolist() for _ in range(2)] == [
        [2, 1, -1],
        [4, 2, -1],
    ]


def model(lib, filled):
    root = lib.Module()
    root.tables = {kind: made(lib, kind)[0] for kind in KINDS}
    for kind, (_, keys, values) in KINDS.items():
        root.tables[kind].insert(*((keys[:2], values[:2]) if filled else (keys[2:], values[2:])))
    root.read = lib.function(lambda: {kind: root.tables[kind][KINDS[kind][1]] for kind in KINDS}, [], False)
    return root


@pytest.mark.parametrize("writer, reader", DIRECTIONS)
def test_checkpoints_cross(writer, reader, tmp_path):
    source, target = model(writer, True), model(reader, False)
    path = writer.train.Checkpoint(model=source).write(str(tmp_path / "tables"))
    reader.train.Checkpoint(model=target).read(path).assert_consumed()
    assert_same(target.read(), source.read())


@pytest.mark.parametrize("writer, reader", DIRECTIONS)
def test_saved_models_cross_and_are_saved_again(writer, reader, tmp_path):
    source = model(writer, True)
    source.add = writer.function(lambda: source.tables["dense"].insert(["c"], [7]) and None, [], False)
    writer.saved_model.save(source, str(tmp_path / "first"))
    loaded, other = (reader.saved_model.load(str(tmp_path / "first")) for _ in range(2))
    before = source.read()
    source.add(), loaded.add()
    assert_same(other.read(), before)
    reader.saved_model.save(loaded, str(tmp_path / "second"))
    assert_same(writer.saved_model.load(str(tmp_path / "second")).read(), source.read())


def test_a_server_gets_the_contents(tmp_path):
    source = model(tf, True)
    tf.saved_model.save(source, tmp_path, source.read)
    with tensorflow.Graph().as_default(), tensorflow.compat.v1.Session() as session:
        graph = tensorflow.compat.v1.saved_model.load(session, ["serve"], str(tmp_path))
        outputs = graph.signature_def["serving_default"].outputs
        assert_same(session.run({kind: outputs[kind].name for kind in KINDS}), source.read())


@pytest.mark.parametrize("writer, reader", DIRECTIONS)
def test_a_saver_saves_tables(writer, reader, tmp_path):
    for lib in (writer, reader):
        with lib.Graph().as_default(), lib.compat.v1.Session() as session:
            (table, keys, values), (dense, *_) = made(lib, "scalars"), made(lib, "dense")
            lib.lookup.experimental.MutableHashTable(lib.int64, lib.int64, 0, "unsaved", False)
            saver, path = lib.compat.v1.train.Saver(), str(tmp_path / "tables")
            if not (tmp_path / "checkpoint").exists():
                session.run([table.insert(keys, values), dense.insert(keys[:1], values[:1])])
                saver.save(session, path)
                assert len(tf.train.list_variables(path)) == 4
                continue
            saver.restore(session, path)
            assert_same(session.run([table[keys], dense[keys]]), [values, np.int64([4, -1, -1])])


@pytest.mark.parametrize(("key", "value"), [([0, 0, 0, 0], 0), (0, [0, 0, 0, 0])])
def test_more_buckets_than_memory_holds(key, value):
    with pytest.raises(tf.errors.ResourceExhaustedError, match="DenseHashTable"):
        tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, value, key, np.add(key, 1), 2**62)
