"""Calls of the objects that have no records: datasets, tables, arrays, variables and optimizers.

Each is a working call, from which the fuzzer makes wrong ones.
"""

import os
import tempfile
import uuid

import numpy as np

import tfbind as tf
from tests.harness.record import Plain, Record

raw, v1 = tf.raw_ops, tf.compat.v1
_ONE_LINE = os.path.join(os.path.dirname(__file__), "__init__.py")
ROWS = np.arange(12, dtype=np.float32).reshape(4, 3) / 13 + 0.05
VECTOR, IDS, PAIRS = ROWS[0], np.array([2, 0, 1]), np.array([[0, 1], [1, 1], [3, 2]])
WORDS = np.array([b"a", b"b", b"c"], object)
ONE, TWO = np.array(1), np.array(2)  # inputs, where a plain number would be a constant


_FOLDER = tempfile.TemporaryDirectory()  # made, and so deleted, by the parent of the fuzzed processes


def _scratch():
    return os.path.join(_FOLDER.name, uuid.uuid4().hex)


def _drained(dataset):
    """The cardinality and the first few elements."""
    iterator = iter(dataset)
    found = [iterator.get_next_as_optional().has_value() for _ in range(6)]
    return dataset.cardinality(), found


def _datasets():
    data = tf.data.Dataset
    rows, numbers = data.from_tensor_slices, data.range

    def ragged(lengths):
        return rows(lengths).map(lambda n: tf.ones([n]))

    def configured(**values):
        options = tf.data.Options()
        for name, value in values.items():
            setattr(options.threading, name, value)
        return numbers(4).map(tf.square, 2).with_options(options)

    def in_file(text):
        with open(path := _scratch(), "wb") as file:
            file.write(text)
        return path

    def saved(x, shard, written, read, shape):
        rows(x).save(path := _scratch(), written, lambda _: shard)
        return data.load(path, tf.TensorSpec(shape, x.dtype), read).batch(2)

    def snapshot(x, shard, compression):
        return rows(x).snapshot(_scratch(), compression, shard_func=lambda _: shard).repeat(2)

    def from_csv(text, *args):
        return tf.data.experimental.CsvDataset(in_file(text), *args)

    def inferred(text, *args):
        return tf.data.experimental.make_csv_dataset(in_file(text), *args)

    calls = {
        "from_tensor_slices": (lambda x, y: rows((x, {"y": y})), ROWS, ROWS),
        "from_tensors": (lambda x: data.from_tensors(x).unbatch(), ROWS),
        "range": (numbers, ONE, np.array(9), TWO),
        "counter": (data.counter, ONE, TWO),
        "random": (data.random, ONE),
        "batch": (lambda x, *a: rows(x).batch(*a), ROWS, TWO, False),
        "batch, parallel": (lambda x, *a: rows(x).batch(*a), ROWS, TWO, False, TWO),
        "batch, uneven": (lambda x, *a: ragged(x).batch(*a), IDS, TWO, True),
        "map and batch": (lambda x, m, *a: rows(x).map(tf.identity, m).batch(*a), ROWS, TWO, TWO, False),
        "padded_batch": (lambda x, *a: ragged(x).padded_batch(*a), IDS, TWO, [4], ROWS[0, 1, ...], False),
        "padded_batch, rows": (lambda x, *a: rows(x).padded_batch(*a), ROWS, TWO, np.array([4])),
        "padded_batch, any": (lambda x, n: rows(x).padded_batch(n), ROWS, TWO),
        "rebatch": (lambda x, *a: rows(x).batch(2).rebatch(*a), ROWS, np.array(3), False),
        "rebatch, several": (lambda x, *a: data.from_tensors(x).rebatch(*a), ROWS, np.array([1, 2]), True),
        "bucket": (
            lambda x, *a: ragged(x).bucket_by_sequence_length(tf.size, *a), IDS, [1, 3], [2, 1, 2], [4],
        ),
        "sparse_batch": (lambda x, *a: ragged(x).sparse_batch(*a), IDS, TWO, np.array([4])),
        "sparse_batch, rows": (lambda x, *a: rows(x).sparse_batch(*a), ROWS, TWO, [-1]),
        "rejection_resample": (
            lambda x, *a: rows(x).rejection_resample(lambda n: n, *a), IDS, VECTOR, VECTOR[::-1], 1,
        ),
        "rejection_resample, estimated": (lambda x, p: rows(x).rejection_resample(lambda n: n, p), IDS, VECTOR),
        "save and load": (saved, ROWS, ONE, "GZIP", "GZIP", [3]),
        "snapshot": (snapshot, ROWS, ONE, "AUTO"),
        "CsvDataset": (from_csv, b'a,b\n1,"x"\n', [0, "y"], "", 8, True, ",", True, "", [0, 1], []),
        "make_csv_dataset": (inferred, b'a,b\n1,"x"\n', 2, ["c", "d"], [0, "y"], "c", [0, 1], ",", True, "", True, 2, True, 3, 1, 1, 2),
        "shuffle": (lambda x, *a: rows(x).shuffle(*a), ROWS, TWO, ONE, True),
        "shuffle and repeat": (lambda x, n, m: rows(x).shuffle(n).repeat(m), ROWS, TWO, TWO),
        "shuffle, unsized": (lambda n: numbers(4).filter(lambda x: x > 0).shuffle(n), TWO),
        "window": (lambda x, *a: rows(x).window(*a).flat_map(lambda w: w), ROWS, TWO, ONE, ONE, False),
        "shard": (lambda x, *a: rows(x).shard(*a), ROWS, TWO, ONE),
        "concatenate": (lambda x, y: rows(x).concatenate(rows(y)).batch(3), ROWS, ROWS),
        "zip": (lambda x, y: data.zip(rows(x), rows(y)).unbatch(), ROWS, ROWS),
        "cache": (lambda x: rows(x).cache().repeat(2), ROWS),
        "unique": (lambda x: rows(x).unique(), IDS),
        "unique, strings": (lambda x: rows(x).unique(), WORDS),
        "filter": (lambda x: rows(x).filter(lambda keep: keep), IDS > 0),
        "take_while": (lambda x: rows(x).take_while(lambda keep: keep), IDS > 0),
        "map": (lambda x, y, n: rows(x).map(lambda row: row + y, n).ignore_errors(), ROWS, VECTOR, TWO),
        "interleave": (lambda x, *a: rows(x).interleave(rows, *a), ROWS, TWO, TWO),
        "interleave, parallel": (lambda x, *a: rows(x).interleave(rows, *a), ROWS, TWO, TWO, TWO, True),
        "scan": (lambda x, y: rows(x).scan(y, lambda a, b: (a + b, b)), ROWS, VECTOR),
        "reduce": (lambda x, y: data.from_tensors(rows(x).reduce(y, tf.add)), ROWS, VECTOR),
        "get_single_element": (lambda x: data.from_tensors(rows(x).get_single_element()), ROWS[:1]),
        "group_by_window": (
            lambda x, n: rows(x).group_by_window(lambda key: key, lambda _, w: w.batch(2), n), IDS, TWO,
        ),
        "choose": (lambda x, c: data.choose_from_datasets([rows(x)] * 3, rows(c)), ROWS, IDS),
        "sample": (lambda x, *a: data.sample_from_datasets([rows(x)] * 3, *a, True), ROWS, VECTOR + 1, 1),
        "assert_cardinality": (lambda n: numbers(2).apply(tf.data.experimental.assert_cardinality(n)), TWO),
        "from_generator": (
            lambda x, shape: data.from_generator(lambda: iter([x, x]), tf.float32, shape).unbatch().batch(2),
            Plain(ROWS), [4, 3],
        ),
        "sparse": (
            lambda *a: rows(tf.SparseTensor(*a)).batch(2).unbatch(), PAIRS, VECTOR, np.array([4, 3]),
        ),
        "options": (lambda n, m: configured(private_threadpool_size=n, max_intra_op_parallelism=m), 2, 1),
        "text": (lambda *a: tf.data.TextLineDataset([__file__] * 2, *a), "", np.array(64), TWO),
        "fixed": (
            lambda *a: tf.data.FixedLengthRecordDataset(__file__, *a), ONE, TWO, TWO, np.array(64), "", TWO,
        ),
        "records": (lambda *a: tf.data.TFRecordDataset(__file__, *a), "", np.array(64), TWO),
        "compressed": (lambda *a: tf.data.TFRecordDataset(__file__, *a), "GZIP", np.array(64)),
    }  # fmt: skip
    for name in "take skip repeat prefetch enumerate".split():
        calls[name] = lambda x, n, name=name: getattr(rows(x), name)(n), ROWS, TWO
    for name, (make, *args) in calls.items():
        yield f"Dataset.{name}", lambda *a, make=make: _drained(make(*a)), *args


def _tables():
    def static(keys, values, default, asked):
        table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)
        return table.lookup(asked), table.export(), table.size()

    def vocabulary(keys, values, buckets, asked):
        table = tf.lookup.StaticVocabularyTable(tf.lookup.KeyValueTensorInitializer(keys, values), buckets)
        return table.lookup(asked), table.size()

    def from_text(key, value, size, delimiter, offset):
        lines = tf.lookup.TextFileInitializer(
            _ONE_LINE, tf.int64, key, tf.string, value, size, delimiter, offset
        )
        return tf.lookup.StaticHashTable(lines, "").export()

    yield "StaticHashTable", static, WORDS, IDS, ONE, WORDS
    yield "StaticHashTable, integers", static, IDS, VECTOR, 1.0, PAIRS
    yield "StaticVocabularyTable", vocabulary, WORDS, IDS, 2, WORDS
    yield "TextFileInitializer", from_text, -1, -2, 1, " ", 0


def _mutable_tables():
    tables = tf.lookup.experimental

    def used(table, keys, values, asked, *default):
        table.insert(keys, values)
        table.remove(keys[:1])
        return table.lookup(asked, *default), table.export(), table.size()

    def plain(default, *args):
        return used(tables.MutableHashTable(tf.int64, tf.float32, default), *args)

    def dense(default, empty, deleted, buckets, *args):
        return used(tables.DenseHashTable(tf.int64, tf.float32, default, empty, deleted, buckets), *args)

    yield "MutableHashTable", plain, 0.0, IDS, VECTOR, PAIRS, ROWS[:3, :2]
    yield "MutableHashTable, vectors", plain, [0.0, 1.0, 2.0], IDS, ROWS[:3], PAIRS, VECTOR
    yield "DenseHashTable", dense, 0.0, -1, -2, 4, IDS, VECTOR, IDS
    yield "DenseHashTable, vectors", dense, [0.0, 1.0, 2.0], [0, 0], [5, 5], 4, PAIRS, ROWS[:3], PAIRS


def _queue_objects():
    """Like `_queues`, they never wait."""
    makers = {
        "FIFOQueue": lambda shapes: tf.queue.FIFOQueue(-1, [tf.int64, tf.float32], [[], shapes]),
        "PaddingFIFOQueue": lambda shapes: tf.queue.PaddingFIFOQueue(
            -1, [tf.int64, tf.float32], [[], shapes]
        ),
        "PriorityQueue": lambda shapes: tf.queue.PriorityQueue(-1, tf.float32, [shapes]),
        "RandomShuffleQueue": lambda shapes: tf.queue.RandomShuffleQueue(
            -1, 1, [tf.int64, tf.float32], [[], shapes]
        ),
    }
    for name, make in makers.items():

        def call(shapes, index, one, many, count, most, make=make):
            queue = tf.queue.QueueBase.from_list(index, [make(shapes), make(shapes)])
            queue.enqueue(one), queue.enqueue_many(many), queue.close()
            return queue.dequeue(), queue.dequeue_many(count), queue.dequeue_up_to(most), queue.size()

        yield name, call, [3], ONE, [ONE, VECTOR], [np.arange(4), ROWS], np.int32(2)[...], np.int32(3)[...]


def _raw_tables():
    makers = {
        "MutableHashTable": lambda key, **kinds: raw.AnonymousMutableHashTable(**kinds),
        "OfTensors": lambda key, **kinds: raw.AnonymousMutableHashTableOfTensors(value_shape=[3], **kinds),
        "Dense": lambda key, key_dtype, **kinds: raw.AnonymousMutableDenseHashTable(
            empty_key=key, deleted_key=key - 1, initial_num_buckets=4, **kinds
        ),
    }
    for name, make in makers.items():

        def call(key, keys, values, asked, default, kept_keys, kept_values, like, make=make):
            table = make(key, key_dtype=tf.int64, value_dtype=tf.float32)
            raw.LookupTableInsertV2(table_handle=table, keys=keys, values=values)
            raw.LookupTableRemoveV2(table_handle=table, keys=asked)
            found = raw.LookupTableFindV2(table_handle=table, keys=asked, default_value=default)
            raw.LookupTableImportV2(table_handle=table, keys=kept_keys, values=kept_values)
            raw.LookupTableInsertV2(table_handle=table, keys=keys, values=values)
            again = raw.LookupTableFindV2(table_handle=table, keys=keys, default_value=default)
            return (
                found,
                again,
                raw.LookupTableExportV2(table_handle=table, Tkeys=tf.int64, Tvalues=like.dtype),
            )

        values = ROWS if name == "OfTensors" else ROWS[:, 0]
        kept = np.array([-1, 1, -1, 3]), values
        kept = [x[:, None] for x in kept] if name == "Dense" else kept
        yield f"table.{name}", call, np.array(-1), IDS, values[:3], IDS[:1], values[0, ...], *kept, VECTOR


def _queues():
    """They have no bound and are closed before they are read, so that nothing waits."""
    for name in "FIFOQueueV2 PaddingFIFOQueueV2 RandomShuffleQueueV2 PriorityQueueV2".split():

        def call(shapes, one, many, count, most, like, name=name):
            ranked = name == "PriorityQueueV2"
            kinds, first, firsts = ([tf.int64], [ONE], [np.arange(4)]) if ranked else ([], [], [])
            queue = getattr(raw, name)(
                component_types=[tf.float32], shapes=shapes, shared_name=uuid.uuid4().hex
            )
            raw.QueueEnqueueV2(handle=queue, components=[*first, one])
            raw.QueueEnqueueManyV2(handle=queue, components=[*firsts, many])
            raw.QueueCloseV2(handle=queue)
            taking = {"handle": queue, "component_types": [*kinds, like.dtype]}
            return (
                raw.QueueDequeueV2(**taking),
                raw.QueueDequeueManyV2(n=count, **taking),
                raw.QueueDequeueUpToV2(n=most, **taking),
            )

        yield f"queue.{name}", call, [[3]], VECTOR, ROWS, np.int32(2)[...], np.int32(3)[...], VECTOR


def _arrays():
    calls = {
        "write": (lambda a, *args: a.write(*args), np.int32(1)[...], VECTOR),
        "read": (lambda a, x, at: a.write(0, a.unstack(x).read(at)), ROWS, np.int32(1)[...]),
        "gather": (lambda a, x, at: a.unstack(a.unstack(x).gather(at)), ROWS, IDS.astype(np.int32)),
        "scatter": (lambda a, *args: a.scatter(*args), IDS.astype(np.int32), ROWS[:3]),
        "split": (lambda a, *args: a.split(*args), ROWS, np.array([1, 1, 1, 1])),
    }
    for name, (use, *args) in calls.items():

        def call(size, dynamic, infer, *args, use=use):
            array = use(tf.TensorArray(tf.float32, size, dynamic, infer_shape=infer), *args)
            return array.concat(), array.stack(), array.size()

        yield f"TensorArray.{name}", call, np.int32(4)[...], False, True, *args


def _updates():
    """A variable's method, its initial value and its arguments."""
    for name in "assign assign_add assign_sub".split():
        yield name, lambda v, x, name=name: getattr(v, name)(x), ROWS, ROWS
    for kind in "add sub update min max mul div".split():
        name = f"scatter_{kind}"
        yield name, lambda v, *a, name=name: getattr(v, name)(tf.IndexedSlices(*a)), ROWS, ROWS[:3], IDS
        if kind not in ("mul", "div"):
            name = f"scatter_nd_{kind}"
            yield name, lambda v, *a, name=name: getattr(v, name)(*a), ROWS, PAIRS, VECTOR
    whole = np.arange(3)
    yield "scatter_div, integers", lambda v, *a: v.scatter_div(tf.IndexedSlices(*a)), whole, whole + 1, IDS
    yield (
        "batch_scatter",
        lambda v, *a: v.batch_scatter_update(tf.IndexedSlices(*a)),
        ROWS[:3],
        ROWS[:3, :2],
        PAIRS % 3,
    )
    yield "sparse_read", lambda v, at: v.sparse_read(at), ROWS, IDS
    yield "gather", lambda v, at, n: tf.gather(v, at, batch_dims=n), ROWS[:3], PAIRS % 3, 1
    yield "gather_nd", lambda v, at: v.gather_nd(at), ROWS, PAIRS
    yield "count_up_to", lambda v, n: v.count_up_to(n), ONE, 3
    yield "slice", lambda v, a, b, c, x: v[a:b:c].assign(x), ROWS, 0, 4, 2, ROWS[:2]


def _variables():
    for name, use, *args in _updates():

        def call(value, *args, use=use):
            with tf.init_scope():
                variable = tf.Variable(value)
            return use(variable, *args)

        def unshaped(value, *args, use=use):
            with tf.init_scope():
                variable = tf.Variable(value, shape=tf.TensorShape(None))
            return use(variable, *args)

        def referred(value, *args, use=use):
            with tf.Graph().as_default(), v1.Session() as session:
                variable = v1.Variable(value, use_resource=False)
                fed = {v1.placeholder(x.dtype, [None] * x.ndim): x for x in args if isinstance(x, np.ndarray)}
                places = iter(fed)
                result = use(variable, *[next(places) if isinstance(x, np.ndarray) else x for x in args])
                session.run(variable.initializer)
                session.run(result, fed)

        yield f"Variable.{name}", call, Plain(args[0]), *args[1:]
        yield f"Variable.{name}, of any shape", unshaped, Plain(args[0]), *args[1:]
        yield f"Variable.{name}, a reference", referred, *map(Plain, args)


def _optimizers():
    def stepped(make):
        def step(value, rate, gradient, values, indices):
            with tf.init_scope():
                variable, optimizer = tf.Variable(value), make(rate)
            for given in (tf.IndexedSlices(values, indices), gradient):
                optimizer.apply_gradients([(given, variable)])

        return step, Plain(ROWS), 0.1, ROWS, ROWS[:3], IDS

    for name in "SGD Adam AdamW Adamax Nadam RMSprop Adagrad Adadelta Ftrl".split():
        yield f"optimizers.{name}", *stepped(getattr(tf.optimizers, name))
    for name in dir(v1.train):
        if name.endswith("Optimizer") and name != "Optimizer":
            kind = getattr(v1.train, name)
            more = (0.9,) if name == "MomentumOptimizer" else ()
            yield f"train.{name}", *stepped(lambda rate, kind=kind, more=more: kind(rate, *more))


def _generators():
    calls = {
        "normal": ([2], VECTOR[:1]),
        "truncated_normal": ([2], VECTOR[:1]),
        "uniform": ([2], ONE, TWO, "int64"),
        "uniform_full_int": (IDS,),
        "binomial": ([3], VECTOR * 100, VECTOR),
        "make_seeds": (2,),
        "skip": (TWO,),
        "reset": (IDS,),
    }
    for name, args in calls.items():

        def call(state, algorithm, *args, name=name):
            with tf.init_scope():
                generator = tf.random.Generator.from_state(state, algorithm)
            return getattr(generator, name)(*args), generator.normal([2])

        yield f"Generator.{name}", call, Plain(IDS), 1, *args


def _summaries():
    calls = {
        "scalar": (ROWS[0, 0, ...], ONE),
        "histogram": (ROWS, ONE, 3),
        "image": (ROWS.reshape(1, 2, 2, 3), ONE, 2),
        "audio": (ROWS.reshape(1, 6, 2), 8000, ONE, 2),
        "text": (WORDS, ONE),
        "write": (ROWS, ONE),
    }
    for name, args in calls.items():

        def call(queue, *args, name=name):
            with tempfile.TemporaryDirectory() as folder:
                with tf.init_scope():
                    writer = tf.summary.create_file_writer(folder, queue)
                with writer.as_default():
                    return getattr(tf.summary, name)("a", *args)

        yield f"summary.{name}", call, 2, *args


def records():
    """{name: record}."""
    families = _datasets, _tables, _mutable_tables, _raw_tables, _queues, _queue_objects, _arrays, _variables
    return {
        name: Record("", *args, fn=lambda _, *args, call=call: call(*args))
        for family in (*families, _optimizers, _generators, _summaries)
        for name, call, *args in family()
    }
