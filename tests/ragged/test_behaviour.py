"""Ragged tensors in sessions, functions, datasets and files, and where we differ from TensorFlow."""

import copy
import inspect
import pickle

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same
from tests.harness.processes import run_python

ROWS = [[1.0, 2.0], [], [3.0, 4.0, 5.0]]
NESTED = [[[1], [2, 3]], [], [[], [4]]]


def described(tf, value):
    def one(x):
        if isinstance(x, tf.RaggedTensor):
            return repr(x.to_list()), repr(tf.type_spec_from_value(x)._serialize()[1:])
        return repr(x._serialize()) if isinstance(x, tf.TypeSpec) else x

    return tf.nest.map_structure(one, value)


def test_functions_are_untouched_until_there_is_a_ragged_tensor():
    run_python("""
        import inspect, sys
        import tfbind as tf
        from tfbind import add
        code, signature = add.__code__, inspect.signature(add)
        tf.strings.split("a b"), tf.RaggedTensor, add(1, 2)
        assert add.__code__ is code and "tfbind.ragged._table" not in sys.modules
        assert add(tf.ragged.constant([[1], []]), y=2).to_list() == [[3], []]
        assert add(1, 2) == 3 and inspect.signature(add) == signature
    """)


def test_every_function_that_tensorflow_dispatches_takes_them():
    from tensorflow.python.util import dispatch

    tf.ragged.constant(ROWS), tensorflow.ragged.constant(ROWS)
    missing = []
    for namespace in (
        "math",
        "math.special",
        "nn",
        "strings",
        "io",
        "bitwise",
        "image",
        "debugging",
        "linalg",
        "",
    ):
        ours, theirs = (eval(f"x.{namespace}".strip("."), {"x": x}) for x in (tf, tensorflow))
        found = {name: getattr(theirs, name) for name in dir(theirs) if name[0] != "_"}
        taking = dispatch.type_based_dispatch_signatures_for(tensorflow.RaggedTensor)
        for name, function in found.items():
            if inspect.isfunction(function) and function in taking:
                missing += [name] * (hasattr(ours, name) and not hasattr(getattr(ours, name), "_overloads"))
    assert missing == ["format"]  # which looks for them itself


def test_values_copies_and_text():
    x = tf.ragged.constant(NESTED)
    assert x.shape == [3, None, None] and [row.to_list() for row in x] == NESTED
    assert pickle.loads(pickle.dumps(x)).to_list() == copy.deepcopy(x).to_list() == NESTED
    assert repr(tf.ragged.constant(ROWS)) == repr(tensorflow.ragged.constant(ROWS))
    assert [row.tolist() for row in tf.ragged.constant(ROWS).numpy()] == ROWS
    assert tf.ragged.constant([[1], [2]]).numpy().shape == (2, 1)
    assert (x == tf.ragged.constant([[[1]], []])) is False and (x != None) is True  # noqa: E711
    assert (tf.constant(4) == x).to_list() == (np.int32(4) == x).to_list() == [[[0], [0, 0]], [], [[], [1]]]
    with pytest.raises(ValueError, match="to_tensor"):
        tf.linalg.norm(x)


def test_print(capfd):
    tf.print("x", tf.ragged.constant([["a"], []]), tf.constant([1]))
    assert capfd.readouterr().err == "x [['a'], []] [1]\n"


def test_sums_lose_no_digits():
    x = tf.ragged.constant([[1e8, 1e8], [1.0, 2.0], [np.inf], [1e4 + 1, 1e4 + 3]])
    assert tf.cumsum(x, 1).to_list()[1] == [1, 3]
    assert tf.math.reduce_variance(x, 1)[3] == 1
    logs = tf.nn.log_softmax(tf.ragged.constant([[0.0, 0.0], [], [900.0]]))
    np.testing.assert_allclose(logs.flat_values, [-np.log(2), -np.log(2), 0])


def test_gradients_are_ragged_and_reach_the_padding():
    x, padding = tf.ragged.constant(ROWS), tf.Variable(2.0)

    @tf.custom_gradient
    def doubled(x):
        return x * 2, lambda grad: grad * 10

    with tf.GradientTape(persistent=True) as tape:
        tape.watch(x)
        y, dense = tf.function(lambda x: doubled(x) * x)(x), x.to_tensor(padding)
    assert tape.gradient(y, x).to_list() == (x * 12).to_list()
    assert tape.gradient(y, x, x).to_list() == (x * x * 12).to_list()
    assert tape.gradient(dense, padding) == 4


def test_traces_are_shared_and_keep_uniform_axes():
    @tf.function
    def total(x):
        result = 0.0
        for row in x:
            result += tf.reduce_sum(row)
        return result

    assert total(tf.ragged.constant(ROWS)) == 15 and total(tf.ragged.constant([[1.0], [1.0], []])) == 2
    assert total.experimental_get_tracing_count() == 1
    pairs = tf.function(lambda x: x[:, 1], [tf.RaggedTensorSpec([None, 2, None], tf.int32)])
    assert pairs(tf.ragged.constant([[[1], [2, 3]]])).to_list() == [[2, 3]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="do not fit"):
        pairs(tf.ragged.constant(NESTED))


def test_branches_and_loops_do_not_trust_the_first_shape():
    def rows(width):
        return tf.RaggedTensor.from_uniform_row_length(tf.range(6), width)

    chosen = tf.function(lambda flag: tf.cond(flag, lambda: rows(2), lambda: rows(3)).to_tensor())
    assert chosen(tf.constant(False)).shape == (2, 3)
    with pytest.raises(ValueError, match="shape_invariants"):
        tf.function(lambda: tf.while_loop(lambda _: True, lambda _: [rows(3)], [rows(2)]))()


def test_sessions_feed_and_fetch():
    def run(tf):
        v1 = tf.compat.v1
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.ragged.placeholder(tf.int32, 2, [])
            y = session.run({"y": x[::-1] + 1}, {x: v1.ragged.constant_value(NESTED)})["y"]
        return type(y).__name__, y.to_list(), y.shape, y.ragged_rank, y.nested_row_splits, str(y)

    assert_matches(run)


@pytest.mark.parametrize(
    "factory, partition",
    [
        ("from_row_splits", [0, 4, 2, 3]),
        ("from_row_splits", [0, 2**40]),
        ("from_row_splits", []),
        ("from_row_lengths", [2**63 - 1, 2**63 - 1, 5]),
        ("from_row_starts", [1, 2]),
        ("from_row_limits", [2]),
        ("from_value_rowids", [-1, 0, 0]),
        ("from_value_rowids", [0, 0]),
        ("from_uniform_row_length", 2),
        ("from_uniform_row_length", -1),
    ],
)
def test_bad_partitions_raise(factory, partition):
    def make(values, partition):
        return getattr(tf.RaggedTensor, factory)(values, partition).to_tensor()

    specs = [tf.TensorSpec([None], tf.int32), tf.TensorSpec([None] * np.ndim(partition), tf.int64)]
    for run in (make, tf.function(make, specs)):
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
            run(tf.range(3), tf.constant(partition, tf.int64))


def generated(tf):
    specs = tf.RaggedTensorSpec([None, None], tf.float32), tf.TensorSpec([2], tf.int32)
    return tf.data.Dataset.from_generator(
        lambda: [(tf.ragged.constant(ROWS), tf.range(2))] * 2, output_signature=specs
    )


PIPELINES = {
    "slices": lambda tf: tf.data.Dataset.from_tensor_slices(tf.ragged.constant(ROWS)),
    "batch": lambda tf: tf.data.Dataset.from_tensor_slices(tf.ragged.constant(ROWS)).batch(2),
    "nested": lambda tf: tf.data.Dataset.from_tensor_slices({"x": tf.ragged.constant(NESTED)}).batch(2, True),
    "unbatch": lambda tf: tf.data.Dataset.from_tensors(tf.ragged.constant(NESTED)).unbatch().unbatch(),
    "map": lambda tf: tf.data.Dataset.from_tensor_slices(["a b", "", "c"]).batch(2).map(tf.strings.split),
    "ragged_batch": lambda tf: tf.data.Dataset.range(4).map(lambda n: (n, tf.range(n))).ragged_batch(3),
    "ragged_batch, matrices": lambda tf: (
        tf.data.Dataset.range(3).map(lambda n: (tf.ones([2, n]), tf.ones([n, 2]))).ragged_batch(2)
    ),
    "generator": lambda tf: generated(tf).batch(2),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_pipelines(name):
    def run(tf):
        dataset = PIPELINES[name](tf)
        return described(tf, [dataset.element_spec, *dataset])

    assert_same(run(tf), run(tensorflow))


def feature(*values):
    return tensorflow.train.Feature(int64_list={"value": values})


FEATURES = [
    {"v": (1, 2, 3, 4), "splits": (0, 1, 1, 4), "lengths": (1, 0, 3), "starts": (0, 1, 1), "limits": (1, 1, 4), "ids": (0, 2, 2, 2), "outer": (2, 1), "halves": (0, 2)},
    {"v": (), "splits": (0,), "lengths": (), "starts": (), "limits": (), "ids": (), "outer": (), "halves": ()},
    {"v": (5, 6), "splits": (0, 2), "lengths": (2,), "starts": (0,), "limits": (2,), "ids": (0, 0), "outer": (0, 1), "halves": (1,)},
]  # fmt: skip


def ragged_features(tf):
    kind = tf.io.RaggedFeature
    partitions = [
        [],
        [kind.RowSplits("splits")],
        [kind.RowStarts("starts")],
        [kind.RowLimits("limits")],
        [kind.ValueRowIds("ids")],
        [kind.RowLengths("outer"), kind.RowLengths("lengths")],
        [kind.UniformRowLength(2)],
        [kind.RowLengths("halves"), kind.UniformRowLength(2)],
    ]
    return {str(at): kind(tf.int64, "v", listed) for at, listed in enumerate(partitions)}


@pytest.mark.parametrize("single", [False, True])
def test_ragged_features(single):
    rows = [{key: feature(*values) for key, values in row.items()} for row in FEATURES]
    examples = [tensorflow.train.Example(features={"feature": row}).SerializeToString() for row in rows]
    steps = {key: {"feature": [row[key] for row in rows]} for key in rows[0]}
    sequence = tensorflow.train.SequenceExample(
        context={"feature": rows[0]}, feature_lists={"feature_list": steps}
    )

    def run(tf):
        features, message = ragged_features(tf), sequence.SerializeToString()
        parse = tf.io.parse_single_sequence_example if single else tf.io.parse_sequence_example
        return described(
            tf,
            [
                tf.io.parse_example(examples[0] if single else examples, features),
                parse(message if single else [message] * 2, features, features)[:2],
            ],
        )

    assert_same(run(tf), run(tensorflow))


def test_a_partition_that_reaches_into_the_next_example_is_refused():
    rows = [{"v": feature(1, 2), "n": feature(3)}, {"v": feature(3, 4), "n": feature(1)}]
    examples = [tensorflow.train.Example(features={"feature": row}).SerializeToString() for row in rows]
    features = {"v": tf.io.RaggedFeature(tf.int64, partitions=[tf.io.RaggedFeature.RowLengths("n")])}
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not fit"):
        tf.io.parse_example(examples, features)


@pytest.mark.parametrize(
    "writer, reader", [(tf, tensorflow), (tensorflow, tf), (tf, tf)], ids=["out", "in", "own"]
)
def test_saved_models(writer, reader, tmp_path):
    model = writer.Module()
    model.scale = writer.Variable(2.0)

    def scaled(x):
        return {"y": writer.gather(x, [2, 0]) * model.scale, "dense": x.to_tensor()}

    def sums(x):
        return writer.map_fn(writer.reduce_sum, x, fn_output_signature=writer.float32)

    specs = [writer.RaggedTensorSpec([None, None])]
    model.f, model.sums = (writer.function(f, specs, autograph=False) for f in (scaled, sums))
    writer.saved_model.save(model, str(tmp_path), signatures=model.f)
    loaded, x = reader.saved_model.load(str(tmp_path)), reader.ragged.constant(ROWS)
    with reader.GradientTape() as tape:
        tape.watch(x)
        result = loaded.f(x)
    grads = tape.gradient([result["y"], result["dense"]], [loaded.scale, x])
    served = loaded.signatures["serving_default"](x=x.values, x_1=x.row_splits)
    assert result["y"].to_list() == served["y"].to_list() == [[6, 8, 10], [2, 4]]
    assert loaded.sums(x).numpy().tolist() == [3, 0, 12]
    assert grads[0] == 15 and grads[1].to_list() == [[3, 3], [], [3, 3, 3]]


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_long_rows_of_narrow_floats_are_summed_in_float32(dtype):
    x = tf.RaggedTensor.from_row_lengths(tf.ones([4098], dtype), [4096, 2])
    found = tf.reduce_sum(x, 1), *tf.nn.moments(x, [1]), tf.reduce_sum(tf.nn.softmax(x), 1)
    assert [(y.dtype, y.numpy().tolist()) for y in found] == [
        (dtype, y) for y in ([4096, 2], [1, 1], [0, 0], [1, 1])
    ]


@pytest.mark.parametrize("keepdims", [False, True])
def test_logsumexp(keepdims):
    x = tf.ragged.constant([[1000.0, 1000.0], [], [-np.inf], [0.0, 1.0, 2.0]])
    expected = np.array([1000 + np.log(2), -np.inf, -np.inf, np.log(np.exp([0, 1, 2]).sum())], "f")
    assert_same(tf.reshape(tf.reduce_logsumexp(x, 1, keepdims), [-1]), expected)
    assert_same(tf.reshape(tf.reduce_logsumexp(x, None, keepdims), []), expected[0])


def test_an_unknown_operand_gets_its_turn():
    class Other:
        __radd__ = __rmul__ = lambda self, _: "mine"

    assert tf.ragged.constant([[1], []]) + Other() == tf.sparse.eye(2) * Other() == "mine"


def test_a_map_over_no_rows():
    spec = tf.RaggedTensorSpec([None], tf.int32, 0)
    assert tf.map_fn(tf.range, tf.zeros([0], tf.int32), fn_output_signature=spec).to_list() == []


def test_a_default_that_cannot_be_saved_must_be_passed(tmp_path):
    model, x = tf.Module(), tf.ragged.constant([[1.0, 2.0], []])
    model.f = tf.function(lambda x, y=x: x if y is None else x + y)
    model.f(x), model.f(x, None)
    tf.saved_model.save(model, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    assert loaded.f(x, x).to_list() == [[2, 4], []]
    with pytest.raises(ValueError, match="Pass `y`"):
        loaded.f(x)


def test_older_names_of_steps_for_rows_of_different_lengths():
    def results(lib):
        steps, rows = lib.data.experimental, lib.data.Dataset.range(1, 5).map(lib.range)
        return [
            [x.to_list() for x in rows.apply(steps.dense_to_ragged_batch(3))],
            [x.shape.as_list() for x in rows.apply(steps.bucket_by_sequence_length(lib.size, [3], [2, 2]))],
            sorted(len(x) for x in rows.apply(steps.shuffle_and_repeat(4, 2))),
        ]

    assert results(tf) == results(tensorflow)
