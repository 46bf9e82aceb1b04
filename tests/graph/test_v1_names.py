import csv
import functools
import inspect
import pathlib

import numpy as np
import pytest
import tensorflow

import tfbind
import tfbind.compat.v1 as v1
from tests.graph.both import errors, run, same_in_graph
from tests.harness.compare import assert_matches
from tests.harness.processes import ROOT
from tfbind.compat.v1._aliases import ALIASES


def find(tf, dotted):
    return functools.reduce(getattr, dotted.split("."), tf)


def test_every_graph_name_in_demand_exists():
    with open(ROOT / "tests/data/api_demand.tsv") as file:
        names = [row["name"] for row in csv.DictReader(file, delimiter="\t") if row["area"] == "graph"]
    assert len(names) > 50 and all(find(tfbind, name) is not None for name in names)


def test_every_alias_exists_in_both():
    assert [name for name in ALIASES if not (hasattr(v1, name) and hasattr(tensorflow.compat.v1, name))] == []


@pytest.mark.parametrize(
    "namespace", " math nn linalg random image io strings debugging sparse losses train".split(" ")
)
def test_parameters_are_tensorflows(namespace):
    ours, theirs = (find(tf, f"compat.v1.{namespace}".rstrip(".")) for tf in (tfbind, tensorflow))
    different = []
    for name in dir(theirs):
        found = getattr(ours, name, None)
        if name.startswith("_") or not inspect.isfunction(found) or name == "get_local_variable":
            continue
        pair = [list(inspect.signature(function).parameters) for function in (found, getattr(theirs, name))]
        if pair[0] != pair[1]:
            different.append(f"{name}: {pair}")
        if hasattr(found, "_target"):
            assert callable(find(tfbind, found._target))
    assert not different, "\n".join(different)


def test_fallbacks():
    import tfbind.compat.v2 as v2

    assert v1.matmul is v2.matmul is tfbind.matmul and v1.compat.v1 is v1 and v1.nn.relu is tfbind.nn.relu
    for name in ("optimizers", "nothing"):
        with pytest.raises(AttributeError, match="compat.v1"):
            getattr(v1, name)


def test_text_helpers():
    def body(tf):
        compat = tf.compat
        texts = [compat.as_text(b"\xc3\xa9"), compat.as_str_any(1), compat.path_to_str(pathlib.Path("a"))]
        return texts, compat.as_bytes("é"), errors(lambda: compat.as_bytes(1))

    assert_matches(body)


@same_in_graph
def test_arrays(tf):
    x = tf.constant([[1.0, 5.0], [4.0, 2.0]])
    found = [
        tf.reduce_sum(x, reduction_indices=[1], keep_dims=True),
        tf.reduce_mean(x, 0, True, "name"),
        tf.count_nonzero(x, 1),
        tf.argmax(x, dimension=1),
        tf.arg_min(x, 0),
        tf.norm(x, axis=0, keep_dims=True),
        tf.where([True, False], x, -x),
        tf.where(x > 2),
        tf.constant([1, 2], shape=[2, 2]),
        tf.squeeze(tf.expand_dims(x, dim=0), squeeze_dims=[0]),
        tf.gather(x, [1], None, "name", 1),
        tf.batch_gather(x, [[1], [0]]),
        tf.pad(x, [[0, 1], [0, 0]], "CONSTANT", "name", 7),
        tf.transpose(x, None, "name"),
        tf.shape(x, "name", tf.int64),
        tf.zeros_like(tensor=x),
        tf.boolean_mask(x, [True, False], "name", 1),
        tf.div(7, 2),
        tf.to_int32(x),
        tf.clip_by_average_norm(x, 0.5),
        tuple(tf.setdiff1d([1, 2, 3], [2])),
        tf.sparse_to_dense([1], [3], 5),
        tf.string_split(["a b,c"], " ,"),
        tf.strings.split(["a, b"], ", "),
        tf.decode_raw(b"\x01\x02", tf.uint8),
        tf.multinomial(x, 3, seed=1),
        tf.random_normal([2], seed=1),
        tf.assert_less(x, 9.0, [x]),
    ]
    return run(tf, found), errors(
        lambda: tf.reduce_sum(x, 0, reduction_indices=0),
        lambda: run(tf, tf.assert_positive(tf.placeholder_with_default(-x, None), [x])),
    )


@same_in_graph
def test_nn_and_images(tf):
    rng = np.random.default_rng(0)
    x, kernel = (tf.constant(rng.random(shape, np.float32)) for shape in ([1, 4, 4, 2], [2, 2, 2, 2]))
    rows, ones, nn = x[0, 0], [1, 1, 1, 1], tf.nn
    found = [
        nn.conv2d(x, filter=kernel, strides=ones, padding="SAME", use_cudnn_on_gpu=False),
        nn.conv2d_transpose(x, kernel, [1, 4, 4, 2], ones),
        nn.conv1d(x[0], kernel[0], 1, "VALID"),
        nn.convolution(x, kernel, "VALID", dilation_rate=[2, 2]),
        nn.depthwise_conv2d(x, kernel, ones, "SAME", rate=[1, 1]),
        nn.max_pool(value=x, ksize=[1, 2, 2, 1], strides=ones, padding="VALID"),
        nn.avg_pool(x, 2, 2, "SAME"),
        nn.moments(x, [0, 1], keep_dims=True),
        nn.fused_batch_norm(x, [1.0, 2.0], [0.0, 1.0]),
        nn.dropout(x, 0.7, seed=1),
        nn.softmax(x, dim=1),
        nn.in_top_k(rows, [0, 1, 0, 1], 1),
        nn.relu_layer(rows, kernel[0, 0], [1.0, -1.0]),
        nn.embedding_lookup([rows, -rows], [1, 2]),
        nn.softmax_cross_entropy_with_logits_v2(labels=rows, logits=rows, dim=0),
        tf.gradients(nn.softmax_cross_entropy_with_logits(labels=rows, logits=rows), x),
        tf.batch_to_space(tf.space_to_batch(x, [[0, 0], [0, 0]], 2), [[0, 1], [0, 0]], 2),
        [tf.image.resize_images(x, [3, 6], method, align_corners=method == 0) for method in range(4)],
        tf.image.resize_images(x[0], [2, 6], preserve_aspect_ratio=True),
    ]
    return run(tf, found)


@same_in_graph
def test_control_flow(tf):
    x = tf.placeholder(tf.float32, [])
    weighted = tf.cond(x > 0, lambda: [x * tf.get_variable("w", initializer=2.0)], lambda: [x])
    found = [
        weighted,
        tf.gradients(weighted, tf.trainable_variables()),
        tf.while_loop(lambda y: y < 10, lambda y: y * 2, [x]),
        tf.case({x > 5: lambda: x, x < 5: lambda: -x}, exclusive=True),
        tf.map_fn(lambda y: y * x, tf.constant([1.0, 2.0])),
        tf.py_func(np.square, [x], tf.float32),
    ]
    return run(tf, found, {x: 3})
