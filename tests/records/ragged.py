import functools
import operator

import numpy as np

from tests.harness.record import Const, Lib, Plain, Record, Samples

rand = Samples(__name__)
I64, S = np.int64, functools.partial(np.array, dtype=object)
ROWS, NESTED = ([3, 0, 1, 2],), ([2, 0, 3], [2, 0, 1, 3, 1])


def ragged(lengths=ROWS, *inner, values=None, dtype=I64):
    """An argument that arrives as a RaggedTensor."""
    values = rand(sum(lengths[-1]), *inner) if values is None else values
    return {"values": values, "splits": [np.cumsum([0, *level]).astype(dtype) for level in lengths]}


def built(tf, value, validate):
    if isinstance(value, dict) and "splits" in value:
        flat = built(tf, value["values"], validate)
        return tf.RaggedTensor.from_nested_row_splits(flat, value["splits"], validate=validate)
    if isinstance(value, list):
        return [built(tf, item, validate) for item in value]
    # The product makes each gradient dense, whichever ops a library has chosen.
    return value * 1 if tf.is_tensor(value) and value.dtype.is_floating else value


def opened(tf, result):
    def parts(x):
        return {"values": x.flat_values, "splits": list(x.nested_row_splits)}

    return tf.nest.map_structure(lambda x: parts(x) if isinstance(x, tf.RaggedTensor) else x, result)


def record(name, *args, fn=None, validate=False, **options):
    """A Record with `ragged(...)` arguments. They are not validated, so the fuzzer gets to the kernels."""

    def call(tf, *args, **kwargs):
        function = functools.partial(fn, tf) if fn else functools.reduce(getattr, name.split("."), tf)
        return opened(tf, function(*built(tf, list(args), validate), **kwargs))

    return Record(name, *args, fn=call, **options)


def method(name, *args, **options):
    return record(f"RaggedTensor.{name}", *args, **options)


def of(fn, *args, name="RaggedTensor", **options):
    return record(name, *args, fn=lambda _, *args: fn(*args), **options)


def padded(name):
    """For results whose uniform axes TensorFlow makes ragged in other places than we do."""

    def call(tf, *args, **kwargs):
        result = functools.reduce(getattr, name.split("."), tf)(*args, **kwargs)
        return result.to_tensor() if isinstance(result, tf.RaggedTensor) else result

    return call


def shard(tf, x):
    return tf.lookup.StaticVocabularyTable(tf.lookup.KeyValueTensorInitializer(["a", "c"], I64([0, 1])), 2)[x]


def mapped(tf, fn, x, ragged_rank=None):
    spec = None if ragged_rank is None else tf.RaggedTensorSpec(None, x.dtype, ragged_rank)
    return tf.map_fn(fn, x, fn_output_signature=spec or x.dtype)


def looped(tf, x):
    spec = [None, tf.RaggedTensorSpec([None, None], x.dtype)]
    body = lambda i, y: (i + 1, tf.concat([y * y, y[:1]], 0))
    return tf.while_loop(lambda i, _: i < 2, body, (0, x), [tf.TensorShape([]), spec[1]])[1]


X, X3, WIDE, WIDE3 = ragged(), ragged(NESTED), ragged(ROWS, 2), ragged(NESTED, 2)
NARROW, EMPTY = ragged(dtype=np.int32), ragged(([0, 0],))
IDS, BOOLS = ragged(values=np.int32([1, 0, 3, 2, 2, 0])), ragged(values=np.bool_([1, 0, 1, 0, 1, 1]))
WORDS = ragged(values=S([b"a b", b"c", b"", "é€ x".encode(), b"a", b"bb  c"]))
WORDS3 = ragged(NESTED, values=S([b"a", b"b", b"c", b"d", b"e", b"f", b"g"]))
LINES, V6 = S([b"a b  c", b"", "é€ x".encode()]), rand(6)
REDUCTIONS = "sum prod min max mean".split()

MAKING = [
    *(
        record("ragged.constant", Plain(rows), **options)
        for rows, options in [
            ([[1, 2], [], [3]], {}),
            ([[[1.5], []], [], [[2, 3]]], {}),
            ([[[1, 2]], [[3, 4], [5, 6]]], {"ragged_rank": 1}),
            ([[[1, 2]], []], {"inner_shape": (2,), "dtype": "int64", "row_splits_dtype": "int32"}),
            ([["a"], ("b", "c")], {}),
            ([np.ones(2, np.float32), np.ones(0, np.float32)], {}),
            ([], {}),
            ([[], [[]]], {}),
            ([[], []], {"ragged_rank": 1, "inner_shape": (3,)}),
            ([1, 2], {}),
            (4, {}),
            ([[1], 2], {"raises": True}),
            ([[[1], [2, 3]]], {"ragged_rank": 1, "raises": True}),
            ([[1]], {"ragged_rank": 2, "raises": True}),
        ]
    ),
    record("ragged.range", np.int32([3, 0, 2])),
    record("ragged.range", np.float32([0, 5]), 3, Const(np.float32([0.5, -1])), grad=0),
    record("ragged.range", 2, 5, 0, raises=True),
    record("ragged.row_splits_to_segment_ids", I64([0, 2, 2, 5])),
    record("ragged.segment_ids_to_row_splits", np.int32([0, 0, 2]), 5),
    record("ragged.map_flat_values", Lib(lambda tf: tf.multiply), X, ragged()),
    record("ragged.cross", [WORDS, IDS, S([[b"p"], [b"q"], [b"r"], [b"s"]])]),
    record("ragged.cross_hashed", [WORDS, IDS], 100),
    record("ragged.cross", WORDS, fn=lambda tf, x: tf.ragged.cross([x.to_sparse(), x])),
    method("from_row_splits", V6, I64([0, 4, 4, 6])),
    method("from_row_lengths", X, I64([1, 3, 0])),
    method("from_row_starts", V6, np.int32([0, 4, 4])),
    method("from_row_limits", V6, [4, 4, 6]),
    method("from_value_rowids", V6, I64([0, 0, 2, 2, 2, 3])),
    method("from_value_rowids", V6, I64([0, 0, 2, 2, 2, 3]), np.array(6, I64)),
    method("from_uniform_row_length", X, np.array(2, I64)),
    method("from_uniform_row_length", rand(0), 0, 3),
    method("from_nested_row_lengths", V6, [I64([2, 1]), I64([1, 0, 5])]),
    method("from_nested_value_rowids", V6, [I64([0, 2]), I64([0, 0, 0, 1, 1, 1])], [4, 2]),
    *(
        method(name, V6, I64(partition), raises=True)
        for name, partition in [
            ("from_row_splits", [0, 4, 3, 6]),
            ("from_row_splits", [1, 6]),
            ("from_row_splits", [0, 5]),
            ("from_row_splits", [[0, 6]]),
            ("from_row_lengths", [7, -1]),
            ("from_row_starts", [0, 7]),
            ("from_row_limits", [-1, 6]),
            ("from_value_rowids", [0, 1, 0, 1, 1, 1]),
            ("from_value_rowids", [0, 1]),
        ]
    ),
    method("from_tensor", rand(2, 3, 2)),
    method("from_tensor", rand(2, 3, 2), ragged_rank=2),
    method("from_tensor", rand(3, 3, 2), np.int32([2, -1, 7])),
    method("from_tensor", rand(2, 2, 3), ([2, 1], [1, 3, 0])),
    method("from_tensor", np.int32([[1, 0, 2, 0], [0, 0, 0, 0]]), padding=0),
    method("from_tensor", np.int32([[[1, 0], [0, 0]], [[0, 0], [0, 3]]]), padding=0, ragged_rank=2),
    method("from_tensor", np.int32([[[1, 0], [0, 0]], [[0, 0], [0, 3]]]), padding=[0, 0]),
    record("RaggedTensor.from_sparse", X, fn=lambda tf, x: tf.RaggedTensor.from_sparse(x.to_sparse())),
]
METHODS = [
    of(
        lambda x: [
            x.nrows(),
            x.row_starts(),
            x.row_limits(),
            x.nested_value_rowids(),
            x.nested_row_lengths(),
        ],
        X3,
    ),
    of(lambda x: [x.row_lengths(axis) for axis in (0, 1, 2, -1)], WIDE3),
    of(
        lambda x: [x.bounding_shape(), x.bounding_shape(1), x.bounding_shape([0, 3], out_type="int32")], WIDE3
    ),
    of(lambda x: [x.with_row_splits_dtype("int32"), x.with_values(x.values * 2), x.values], X3),
    *(method("merge_dims", WIDE3, *axes) for axes in [(0, 1), (1, 2), (2, 3), (0, -1), (1, -1)]),
    *(method("to_tensor", x) for x in (X, WIDE3, WORDS, BOOLS, EMPTY, NARROW)),
    method("to_tensor", WIDE, [1.0, 2.0]),
    method("to_tensor", WIDE, 7.0, shape=[5, 2, None]),
    method("to_tensor", X3, shape=Const(I64([4, 2, 2]))),
    method("to_sparse", WIDE3),
    *(
        of(operator.itemgetter(key), WIDE3)
        for key in np.s_[0, -1, 1:, ::-2, :-1, ...]
        + (np.s_[2, 1], np.s_[:, 1:], np.s_[:, ::-1, :2], np.s_[..., 0], np.s_[None], np.s_[:, None])
        + (np.s_[2, :, -2:, 1],)
    ),
    of(lambda x, i, j: [x[i], x[i:], x[:, :i], x[::j], x[:, i::j]], X3, np.array(-1), np.array(-2)),
    of(operator.itemgetter(np.s_[:, 0]), X, raises=True),
    of(operator.itemgetter(4), X, raises=True),
    of(lambda x, y: [x + y, 2 - x, x * y, x / 3, abs(x) ** y, -x, x < y, x >= 0.5], X, ragged()),
    of(lambda x, y: [x // 2, x % 3, (x > 0) & y, y | False, y ^ y, ~y], IDS, BOOLS),
    of(operator.mul, X, rand(4, 1)),
    of(operator.mul, rand(2), WIDE),
    of(operator.mul, rand(3, 1, 1, 2), WIDE3),
    of(operator.mul, X, rand(2, 1, 1)),
    of(lambda x, y: x * y, X3, ragged(NESTED[:1], 1)),
    of(operator.add, X, ragged(([2, 1, 1, 2],)), raises=True),
]
ARRAYS = [
    *(record("gather", x, np.int32([2, 0, 2])) for x in (X, WIDE3, NARROW)),
    record("gather", X3, I64([[2, 0], [1, 1]])),
    record("gather", rand(4, 2), IDS),
    record("gather", X, IDS),
    record("gather", WIDE, [1, 1, 0], axis=2),
    record("gather", ragged(([2, 3],)), np.int32([1, 0]), axis=1),
    record("gather", X, ragged(([2, 0, 1, 1],), values=np.int32([2, 0, 0, 1])), batch_dims=1),
    record("gather", rand(4, 4), IDS, batch_dims=1),
    record("gather", X, [4], raises=True),
    record("gather_nd", X3, Const(I64([[2, 1], [0, 0]]))),
    record("gather_nd", WIDE, Const(I64([[3, 1, 0], [0, 2, 1]]))),
    record("gather_nd", rand(2, 2), ragged(([2, 1],), values=Const(I64([[0, 1], [1, 1], [1, 0]])))),
    record("ragged.boolean_mask", WIDE, BOOLS),
    record("ragged.boolean_mask", X3, np.bool_([1, 0, 1])),
    record("ragged.boolean_mask", rand(2, 3), rand.bools(2, 3)),
    record("ragged.stack_dynamic_partitions", X, np.int32([2, 0, 2, 0]), 4),
    record("ragged.stack_dynamic_partitions", WIDE, IDS, 4),
    record("dynamic_partition", X, np.int32([1, 0, 1, 0]), 2),
    *(record("concat", [WIDE3, ragged(NESTED, 2)], axis) for axis in (0, 1, 2, -1)),
    record("concat", [X, rand(4, 2), ragged(([0, 1, 1, 0],))], 1),
    record("concat", [rand(2, 2), X], 0),
    *(record("stack", [WIDE, ragged(ROWS, 2)], axis) for axis in (0, 1)),
    *(record("stack", [WIDE, ragged(ROWS, 2)], axis, fn=padded("stack")) for axis in (2, 3)),
    record("ragged.stack", [rand(2), rand(3)]),
    record("ragged.stack", [rand(2, 1), rand(3, 3)]),
    *(record("tile", WIDE3, times) for times in ([2, 1, 1, 1], [1, 2, 3, 2], [1, 0, 1, 1])),
    record("tile", X, np.int32([2, 3])),
    record("reverse", WIDE3, [0, 2, -1]),
    record("split", X, 2),
    record("split", WIDE, [1, 1], 2),
    *(record("expand_dims", WIDE, axis) for axis in range(4)),
    record("squeeze", ragged(([1, 1],), 1), [1, 2]),
    record("squeeze", ragged(([3], [1, 0, 2])), [0]),
    record("where", BOOLS),
    record("where", BOOLS, X, rand(4, 1)),
    record("compat.v1.where", np.bool_([1, 0, 0, 1]), X, ragged(([1, 1, 0, 2],))),
    record("compat.v1.where", BOOLS, X, ragged()),
    record("one_hot", IDS, 4),
    record("bitcast", IDS, "uint8"),
    *(record(name, WIDE3) for name in ("size", "rank", "zeros_like", "ones_like", "identity")),
    record(
        "shape zeros fill",
        WIDE,
        fn=lambda tf, x: [(s := tf.shape(x))[0], s[2], tf.zeros(s), tf.fill(s[:2], 3)],
    ),
    record(
        "reshape", WIDE, rand(12), fn=lambda tf, x, y: [tf.reshape(y, tf.shape(x)), tf.reshape(x, [3, 4])]
    ),
    record("broadcast_to", X, rand(4, 1), fn=lambda tf, x, y: tf.broadcast_to(y, tf.shape(x))),
    record("cond", X, fn=lambda tf, x: tf.cond(x.nrows() > 2, lambda: x[1:] * x[1:], lambda: x)),
    record("while_loop", X, fn=looped),
    record("map_fn", X, fn=lambda tf, x: mapped(tf, lambda row: tf.reduce_sum(row * row), x), grad=1),
    record("map_fn", X3, fn=lambda tf, x: mapped(tf, lambda row: (row * row)[::-1], x, 1), grad=1),
    record("map_fn", rand(3, 2), fn=lambda tf, x: mapped(tf, lambda row: row[row > 0], x, 0), grad=1),
]
NUMBERS = [
    *(record(f"math.{name}", WIDE) for name in ("sin", "softplus", "abs", "is_finite")),
    record("nn.leaky_relu", X, 0.25),
    record("cast", X, "int32"),
    record("clip_by_value", X, -1.0, 1.0),
    record("math.maximum", rand(4, 1), X),
    record("math.add_n", [X, ragged()]),
    record("math.equal", IDS, 2),
    record("debugging.assert_less", X, 9.0, grad=0),
    record("debugging.assert_less", X, -9.0, raises=True),
    *(record(f"reduce_{name}", X, axis, grad=1) for name in REDUCTIONS[:4] for axis in (None, 0)),
    *(record(f"reduce_{name}", ragged(([2, 1, 3],)), 1, grad=1) for name in REDUCTIONS),
    *(record("reduce_sum", WIDE3, axis) for axis in (0, 1, 2, -1, [0, 2], [1, 3])),
    *(record("reduce_sum", WIDE, axis, True, fn=padded("reduce_sum")) for axis in (0, 1)),
    record("reduce_max", IDS, 1),
    record("reduce_mean", IDS, 1),
    record("reduce_mean", WIDE3, [0, 1]),
    *(record(f"reduce_{name}", BOOLS, axis) for name in ("all", "any") for axis in (None, 0, 1)),
    *(
        record(f"math.reduce_{name}", ragged(([2, 3],), 2), axis)
        for name in ("variance", "std")
        for axis in (None, 1)
    ),
    record("math.reduce_variance", X, 0),
    *(
        record(f"math.unsorted_segment_{name}", X, np.int32([1, 0, 1, 1]), 3, grad=1)
        for name in ("sum", "max", "mean", "sqrt_n")
    ),
    record("math.unsorted_segment_sum", WIDE, IDS, 5),
    record("nn.softmax", X),
    record("nn.softmax", WIDE),
    *(record("cumsum", WIDE3, axis, True, axis == 2) for axis in range(4)),
    record("matmul", WIDE, rand(4, 2, 3), graph="static"),
    record("matmul", ragged(([2, 2, 2],)), rand(2, 3)),
    record("matmul", ragged(([2, 1], [3, 3, 2])), ragged(([3, 2], [1, 1, 1, 2, 2])), grad=1),
    record("math.bincount", IDS, X, grad=0),
    record("math.bincount", IDS, axis=-1, minlength=5),
    record("sparse.bincount", IDS, axis=-1),
    record("nn.experimental.stateless_dropout", X, 0.5, [1, 2]),
    record("nn.embedding_lookup", rand(4, 2), IDS),
    record("nn.embedding_lookup_sparse", rand(4, 2), IDS, None, "sum", grad=1),
    record("nn.safe_embedding_lookup_sparse", rand(4, 2), IDS, None, grad=1),
    record(
        "image.resize",
        ragged(([2, 1], [2, 2, 3]), values=rand(7, 1, dtype=np.float32)),
        [2, 3],
        grad=1,
        tol=10,
    ),
]
STRINGS = [
    *(record("strings.split", x) for x in (LINES, WORDS, LINES.reshape(3, 1), LINES[:0])),
    record("strings.split", LINES, " ", 1),
    record("strings.bytes_split", WORDS),
    record("compat.v1.string_split", LINES, result_type="RaggedTensor"),
    *(
        record(f"strings.unicode_{name}", x, "UTF-8")
        for name in ("decode", "decode_with_offsets", "split", "split_with_offsets")
        for x in (LINES, WORDS)
    ),
    record(
        "strings.unicode_encode", ragged(NESTED, values=np.int32([97, 233, 8364, 98, 99, 100, 32])), "UTF-8"
    ),
    record("strings.ngrams", WORDS3, [1, 2], pad_values=("<", ">")),
    record("strings.join", [WORDS, "-", WORDS], "+"),
    *(record("strings.reduce_join", WORDS3, axis, separator=",") for axis in (None, 0, 1, -1)),
    record("strings.length", WORDS),
    record("strings.substr", WORDS, 0, 1),
    record("strings.to_hash_bucket_fast", WORDS, 7),
    record("strings.format", "{} and {}", [WORDS3, IDS]),
    record("strings.format", "{}", [ragged(([5, 0, 1, 1, 2],), values=np.arange(9))], summarize=2),
    record("lookup.StaticVocabularyTable", WORDS, fn=shard, graph=None),
]
RECORDS = MAKING + METHODS + ARRAYS + NUMBERS + STRINGS
