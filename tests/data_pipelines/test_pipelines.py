"""Pipelines give TensorFlow's elements, specs, lengths and errors."""

import collections
import gzip
import inspect

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_matches, assert_same

Pair = collections.namedtuple("Pair", "x y")
ROWS = np.arange(24, dtype=np.float32).reshape(6, 4)


def uneven(tf, D):
    return D.range(1, 8).map(lambda n: tf.fill([n], n))


def sparse(tf):
    return tf.SparseTensor([[0, 0], [1, 2], [2, 1]], [1.0, 2.0, 3.0], [3, 4])


def flattened(D, windows):
    return windows.flat_map(lambda *parts: D.zip(parts).batch(9))


def branching(x):
    if x % 2 == 0:
        x = x * 10
    return x


def pairs(count=3):
    for at in range(count):
        yield at, {"row": [0.5] * at, "text": f"n{at}"}


def pair_spec(tf):
    return tf.TensorSpec((), tf.int64), {"row": tf.TensorSpec([None]), "text": tf.TensorSpec((), tf.string)}


def with_options(tf, dataset):
    options = tf.data.Options()
    options.deterministic = True
    options.threading.private_threadpool_size = 2
    options.autotune.enabled = False
    options.experimental_optimization.map_fusion = True
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy.DATA
    return dataset.with_options(options)


PIPELINES = {
    "slices": lambda tf, D: D.from_tensor_slices(ROWS),
    "slices of lists": lambda tf, D: D.from_tensor_slices([[1, 2], [3, 4]]),
    "slices of a nest": lambda tf, D: D.from_tensor_slices(
        ({"b": ["x", "y"], "a": [1.0, 2.0]}, Pair([1, 2], None))
    ),
    "slices of a variable": lambda tf, D: D.from_tensor_slices(tf.Variable(ROWS)),
    "slices of sparse": lambda tf, D: D.from_tensor_slices(sparse(tf)),
    "slices of datasets": lambda tf, D: D.from_tensor_slices([D.range(2), D.range(3)]).flat_map(lambda d: d),
    "no slices": lambda tf, D: D.from_tensor_slices(ROWS[:0]),
    "tensors": lambda tf, D: D.from_tensors((ROWS, "a", sparse(tf))),
    "range": lambda tf, D: D.range(9, 1, -3, output_type=tf.float32),
    "counter": lambda tf, D: D.counter(3, 2, tf.int32).take(4),
    "random": lambda tf, D: D.random(4).take(3),
    "random anew": lambda tf, D: D.random(4, rerandomize_each_iteration=True).take(3),
    "zip": lambda tf, D: D.zip(D.range(3), D.range(5).batch(2)),
    "zip a nest": lambda tf, D: D.zip({"a": D.range(3), "b": (D.range(4), D.range(5))}),
    "choose": lambda tf, D: D.choose_from_datasets([D.range(2), D.range(5, 9)], D.range(2).repeat(4)),
    "sample": lambda tf, D: D.sample_from_datasets([D.range(5), D.range(5, 9)], [0.3, 0.7], seed=3),
    "sample evenly": lambda tf, D: D.sample_from_datasets([D.range(5), D.range(5, 9)], None, 3, True, True),
    "sample by a dataset": lambda tf, D: D.sample_from_datasets(
        [D.range(5), D.range(5, 9)], D.from_tensors([0.5, 0.5]).repeat(6), seed=1
    ),
    "sample one": lambda tf, D: D.sample_from_datasets([D.range(5), D.range(5, 9)], [0.0, 1.0]),
    "generator": lambda tf, D: D.from_generator(pairs, output_signature=pair_spec(tf)),
    "generator with args": lambda tf, D: D.range(3).flat_map(
        lambda n: D.from_generator(pairs, args=[n], output_signature=pair_spec(tf))
    ),
    "generator by types": lambda tf, D: D.from_generator(
        lambda: [(1.5, "a"), (2, "b")], (tf.int32, tf.string)
    ),
    "generator by shapes": lambda tf, D: D.from_generator(lambda: ROWS, tf.float64, [4]).batch(4).prefetch(1),
    "generator of sparse": lambda tf, D: D.from_generator(
        lambda: [sparse(tf)], output_signature=tf.SparseTensorSpec([3, 4])
    ),
    "map": lambda tf, D: D.from_tensor_slices((ROWS, ROWS)).map(lambda x, y: [x + y, {"k": 1, "none": None}]),
    "map a named tuple": lambda tf, D: D.from_tensor_slices(Pair(ROWS, ROWS)).map(lambda pair: pair.x),
    "map in parallel": lambda tf, D: D.range(9).map(branching, tf.data.AUTOTUNE, deterministic=True),
    "map with captures": lambda tf, D: D.range(3).map(tf.Variable(ROWS).sparse_read, synchronous=True),
    "map sparse": lambda tf, D: (
        D.from_tensor_slices(sparse(tf)).batch(2).map(lambda x: (x, tf.sparse.to_dense(x)))
    ),
    "map python": lambda tf, D: D.range(4).map(lambda x: tf.numpy_function(np.square, [x], tf.int64), 2),
    "map at random": lambda tf, D: D.range(3).map(lambda x: tf.random.uniform([2])),
    "filter": lambda tf, D: D.range(9).filter(lambda x: x % 3 == 0),
    "take_while": lambda tf, D: D.range(9).take_while(lambda x: x < 4),
    "flat_map": lambda tf, D: D.from_tensor_slices(ROWS).flat_map(D.from_tensor_slices),
    "interleave": lambda tf, D: D.range(5).interleave(lambda x: D.from_tensors(x).repeat(3), 2, 2),
    "interleave in parallel": lambda tf, D: D.range(5).interleave(
        lambda x: D.range(x), 3, num_parallel_calls=2
    ),
    "scan": lambda tf, D: D.range(4).scan(np.zeros(0, np.int64), lambda s, x: (tf.concat([s, [x]], 0), s)),
    "batch": lambda tf, D: D.from_tensor_slices(ROWS).batch(4),
    "batch and drop": lambda tf, D: D.from_tensor_slices((ROWS, None)).batch(4, True, num_parallel_calls=2),
    "padded_batch": lambda tf, D: uneven(tf, D).padded_batch(3),
    "padded to shapes": lambda tf, D: D.zip(uneven(tf, D), D.range(7).map(tf.as_string)).padded_batch(
        2, ([8], []), (np.int64(-1), None), True
    ),
    "padded by one value": lambda tf, D: (
        uneven(tf, D)
        .map(lambda x: {"a": x, "b": x})
        .padded_batch(2, {"a": [-1], "b": tf.constant([9], tf.int64)}, np.int64(7))
    ),
    "unbatch": lambda tf, D: D.from_tensor_slices({"a": ROWS}).batch(4).unbatch(),
    "unbatch sparse": lambda tf, D: D.from_tensors((sparse(tf), [1, 2, 3])).unbatch(),
    "rebatch": lambda tf, D: D.range(8).batch(4, True).rebatch(2),
    "rebatch unevenly": lambda tf, D: D.range(9).batch(4).rebatch([2, 1]),
    "window": lambda tf, D: D.range(7).window(3, 2),
    "window of tuples": lambda tf, D: flattened(D, D.range(9).enumerate(5).window(3, 1, 2, True)),
    "group_by_window": lambda tf, D: D.range(9).group_by_window(lambda x: x % 2, lambda k, w: w.batch(3), 3),
    "bucket": lambda tf, D: uneven(tf, D).bucket_by_sequence_length(
        lambda x: tf.shape(x)[0], [3, 6], [2, 2, 3]
    ),
    "bucket to boundaries": lambda tf, D: uneven(tf, D).bucket_by_sequence_length(
        tf.size, [4, 9], [2, 3, 1], pad_to_bucket_boundary=True
    ),
    "shuffle": lambda tf, D: D.range(20).shuffle(8, seed=5),
    "shuffle by the global seed": lambda tf, D: D.range(20).shuffle(20).repeat(2).batch(7),
    "shuffle once": lambda tf, D: D.range(9).shuffle(9, tf.constant(0, tf.int64), False),
    "shuffle inside": lambda tf, D: D.range(2).flat_map(lambda _: D.range(9).shuffle(9)),
    "take, skip, shard": lambda tf, D: D.range(30).skip(3).take(20).shard(3, 1),
    "repeat": lambda tf, D: D.range(2).repeat().enumerate().take(5),
    "concatenate": lambda tf, D: D.from_tensors([1, 2]).concatenate(D.from_tensors([3])),
    "unique": lambda tf, D: D.from_tensor_slices([1, 2, 1, 3]).unique(),
    "ignore_errors": lambda tf, D: (
        D.from_tensor_slices(["1", "x", "3"]).map(tf.strings.to_number).ignore_errors()
    ),
    "cache": lambda tf, D: D.range(9).shuffle(9, 1).cache(),
    "prefetch": lambda tf, D: D.range(4).prefetch(tf.data.AUTOTUNE),
    "apply": lambda tf, D: (
        D.range(4).filter(lambda x: True).apply(tf.data.experimental.assert_cardinality(4))
    ),
    "options": lambda tf, D: with_options(tf, D.range(4).map(lambda x: x + 1).map(lambda x: x * 2)),
}

MISTAKES = {
    "slices of a scalar": lambda tf, D: D.from_tensor_slices(1),
    "slices of two lengths": lambda tf, D: D.from_tensor_slices(([1], [1, 2])),
    "slices of nothing": lambda tf, D: D.from_tensor_slices(()),
    "uneven slices": lambda tf, D: D.from_tensor_slices([[1], [1, 2]]),
    "range of nothing": lambda tf, D: D.range(),
    "range without a step": lambda tf, D: D.range(1, 5, 0),
    "zip a list": lambda tf, D: D.zip([D.range(1), D.range(1)]),
    "zip a tensor": lambda tf, D: D.zip((D.range(1), tf.ones(2))),
    "batch of none": lambda tf, D: D.range(3).batch(0),
    "batch of a float": lambda tf, D: D.range(3).batch(1.5),
    "batch uneven": lambda tf, D: uneven(tf, D).batch(2),
    "pad too little": lambda tf, D: uneven(tf, D).padded_batch(2, [3]),
    "pad to another rank": lambda tf, D: uneven(tf, D).padded_batch(2, [3, 3]),
    "pad with another dtype": lambda tf, D: uneven(tf, D).padded_batch(2, padding_values=tf.constant(1.0)),
    "unbatch scalars": lambda tf, D: D.range(3).unbatch(),
    "shuffle no buffer": lambda tf, D: D.range(3).shuffle(0),
    "shard too far": lambda tf, D: D.range(3).shard(2, 2),
    "window of none": lambda tf, D: D.range(3).window(0),
    "filter by a number": lambda tf, D: D.range(3).filter(lambda x: x),
    "map too few": lambda tf, D: D.range(3).map(lambda x, y: x),
    "map no calls": lambda tf, D: D.range(3).map(lambda x: x, 0),
    "map fails": lambda tf, D: D.range(3).map(lambda x: 1 // x),
    "scan changes dtype": lambda tf, D: D.range(3).scan(0, lambda s, x: (x, x)),
    "concatenate dtypes": lambda tf, D: D.range(3).concatenate(D.from_tensors(1.0)),
    "unique floats": lambda tf, D: D.from_tensors(1.0).unique(),
    "len of infinite": lambda tf, D: [len(D.range(3).repeat())],
    "len of unknown": lambda tf, D: [len(D.range(3).filter(lambda x: True))],
    "two single elements": lambda tf, D: D.range(2).get_single_element(),
    "numpy windows": lambda tf, D: D.range(2).window(1).as_numpy_iterator(),
    "generator object": lambda tf, D: D.from_generator(pairs(), tf.int32),
    "generator without specs": lambda tf, D: D.from_generator(pairs),
    "generator of other shapes": lambda tf, D: D.from_generator(lambda: ROWS, tf.float32, [3]),
    "generator of other nests": lambda tf, D: D.from_generator(lambda: [1], output_signature=pair_spec(tf)),
    "generator raises": lambda tf, D: D.from_generator(lambda: ({}[x] for x in "a"), tf.int32),
    "no files": lambda tf, D: D.list_files("/no/such/*.txt"),
    "no file": lambda tf, D: tf.data.TextLineDataset("/no/such.txt"),
    "numbers as files": lambda tf, D: tf.data.TFRecordDataset(D.range(2)),
}


def elements(tf, dataset):
    return [elements(tf, x) if isinstance(x, tf.data.Dataset) else x for x in dataset]


def outcome(tf, make):
    tf.random.set_seed(7)
    try:
        dataset = make(tf, tf.data.Dataset)
        return str(dataset.element_spec), dataset.cardinality(), elements(tf, dataset), elements(tf, dataset)
    finally:
        tf.random.set_seed(None)


@pytest.mark.parametrize("name", PIPELINES)
def test_two_passes(name):
    assert_same(outcome(tfbind, PIPELINES[name]), outcome(tensorflow, PIPELINES[name]))


@pytest.mark.parametrize("name", MISTAKES)
def test_mistakes(name):
    kinds = []
    for tf in (tfbind, tensorflow):
        with pytest.raises(Exception) as caught:  # noqa: B017
            list(MISTAKES[name](tf, tf.data.Dataset))
        kinds.append(caught.type.__name__)
    assert kinds[0] == kinds[1]


def stepping(tf, D):
    iterator = iter(D.range(3).map(lambda x: {"x": x}))
    seen = [next(iterator), iterator.get_next(), iterator.get_next_as_optional().get_value()]
    with pytest.raises(tf.errors.OutOfRangeError):
        iterator.get_next()
    return (
        seen,
        iterator.get_next_as_optional().has_value(),
        next(iterator, "end"),
        str(iterator.element_spec),
    )


def merged_options(tf, D):
    later = tf.data.Options()
    later.experimental_deterministic = False
    found = with_options(tf, D.range(2)).batch(1).with_options(later).take(1).options()
    with pytest.raises(ValueError, match="with_options"):
        found.deterministic = True
    with pytest.raises(AttributeError):
        later.determinism = True
    return found.deterministic, found.threading.private_threadpool_size, found.autotune.cpu_budget


def specs(tf, D):
    two, three = (tf.data.DatasetSpec.from_value(D.range(6).batch(n, True)) for n in (2, 3))
    common = two.most_specific_common_supertype([three])
    return repr(common), two == three, two.is_compatible_with(three), two.is_subtype_of(common)


VALUES = {
    "reduce": lambda tf, D: D.range(5).reduce(
        (np.int64(0), {"n": 0}), lambda s, x: (s[0] + x, {"n": s[1]["n"] + 1})
    ),
    "reduce and grow": lambda tf, D: D.range(3).reduce(ROWS[:0], lambda s, x: tf.concat([s, ROWS[:1]], 0)),
    "single": lambda tf, D: D.from_tensor_slices((ROWS, ROWS)).batch(6).get_single_element(),
    "numpy": lambda tf, D: [
        *D.from_tensor_slices((ROWS, {"a": list("abcdef"), "n": None})).as_numpy_iterator()
    ],
    "len": lambda tf, D: (len(D.range(10).batch(3)), bool(D.range(0)), D.range(1).repeat().cardinality()),
    "repr": lambda tf, D: [
        repr(d) for d in (D.range(1), D.range(1).shuffle(1), D.range(1).batch(1).prefetch(1))
    ],
    "stepping": stepping,
    "options": merged_options,
    "specs": specs,
}


@pytest.mark.parametrize("name", VALUES)
def test_values(name):
    assert_same(*(VALUES[name](tf, tf.data.Dataset) for tf in (tfbind, tensorflow)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for at in range(3):
        text = "".join(f"{at}:{line}\n" for line in range(at + 2))
        (folder / f"{at}.txt").write_text(text)
        (folder / f"{at}.gz").write_bytes(gzip.compress(text.encode()))
        with tfbind.io.TFRecordWriter(str(folder / f"{at}.rec"), "ZLIB") as writer:
            for line in text.split():
                writer.write(line.encode())
    return folder


READERS = {
    "list": lambda data, named: data.Dataset.list_files(named("txt")[0][:-5] + "*.txt", seed=2),
    "list in order": lambda data, named: data.Dataset.list_files(named("gz"), shuffle=False),
    "lines": lambda data, named: data.TextLineDataset(named("txt")),
    "lines of a dataset": lambda data, named: data.TextLineDataset(
        data.Dataset.list_files(named("gz"), False), "GZIP"
    ),
    "lines in turn": lambda data, named: data.Dataset.from_tensor_slices(named("txt")).interleave(
        data.TextLineDataset, 2
    ),
    "records": lambda data, named: data.TFRecordDataset(named("rec")[0], "ZLIB", 64),
    "records in parallel": lambda data, named: data.TFRecordDataset(
        named("rec"), "ZLIB", num_parallel_reads=2
    ),
    "records tuned": lambda data, named: data.TFRecordDataset(named("rec"), "ZLIB", None, data.AUTOTUNE),
    "corrupt records": lambda data, named: data.TFRecordDataset(named("gz")),
    "fixed": lambda data, named: data.FixedLengthRecordDataset(named("txt"), 2, 3, 1),
}


@pytest.mark.parametrize("name", READERS)
def test_readers(name, folder):
    def named(ending):
        return sorted(map(str, folder.glob(f"*.{ending}")))

    assert_matches(lambda tf: list(READERS[name](tf.data, named)))


def test_paths_may_be_path_objects_but_not_remote(folder):
    data = tfbind.data
    assert len(list(data.TextLineDataset([folder / "0.txt", f"file://{folder}/1.txt"]))) == 5
    assert len(data.Dataset.list_files(folder / "*.txt")) == 3
    for use in (
        data.TextLineDataset,
        data.TFRecordDataset,
        data.Dataset.list_files,
        data.Dataset.range(1).cache,
    ):
        with pytest.raises(tfbind.errors.UnimplementedError, match="madeup://"):
            use("madeup://place/file")
    with pytest.raises(tfbind.errors.InvalidArgumentError, match=r"local files only.*madeup://"):
        list(data.TextLineDataset(data.Dataset.from_tensors("madeup://place/file")))


def test_sizes_beyond_the_memory_do_not_end_the_process(folder):
    five, huge = tfbind.data.Dataset.range(5).map(lambda x: x + 1), 2**60
    assert sorted(five.shuffle(huge).as_numpy_iterator()) == [1, 2, 3, 4, 5]
    unknown = five.filter(lambda x: True).map(lambda x: x + 1)
    for batches in (five.batch(huge), five.padded_batch(huge), unknown.batch(huge)):
        assert batches.get_single_element().shape == [5]
    assert list(five.batch(huge, drop_remainder=True)) == []
    for role, use in [
        ("buffer_size", lambda: unknown.shuffle(huge)),
        ("batch_size", lambda: unknown.batch(huge, drop_remainder=True)),
        ("num_parallel_calls", lambda: five.map(abs, huge)),
        ("padded_shapes", lambda: five.batch(2).padded_batch(2, [huge])),
        ("buffer_size", lambda: tfbind.data.TextLineDataset(folder / "0.txt", buffer_size=huge)),
    ]:
        with pytest.raises(ValueError, match=role):
            use()


def test_flat_map_needs_a_function_that_gives_datasets():
    with pytest.raises(TypeError, match="`map_func` must return a Dataset"):
        tfbind.data.Dataset.range(3).flat_map(lambda x: x)


def test_tensorflow_reads_our_cache_files(tmp_path):
    assert len(list(tfbind.data.Dataset.range(4).cache(tmp_path / "kept"))) == 4
    assert list(tensorflow.data.Dataset.range(0).cache(str(tmp_path / "kept")).as_numpy_iterator()) == [
        0,
        1,
        2,
        3,
    ]


@pytest.mark.parametrize(
    "name", ["Dataset", "TextLineDataset", "TFRecordDataset", "FixedLengthRecordDataset", "experimental"]
)
def test_signatures(name):
    def parameters(function):
        return [(p.name, p.kind, repr(p.default)) for p in inspect.signature(function).parameters.values()]

    ours, theirs = getattr(tfbind.data, name), getattr(tensorflow.data, name)
    if name.endswith("Dataset"):
        assert parameters(ours) == parameters(theirs)
    for member in getattr(ours, "__all__", dir(ours)):
        if member[0] != "_" and inspect.isroutine(getattr(ours, member)):
            assert parameters(getattr(ours, member)) == parameters(getattr(theirs, member)), member
