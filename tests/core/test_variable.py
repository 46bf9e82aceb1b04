import copy
import pickle

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_matches

USES = [
    lambda tf, v: repr(v),
    lambda tf, v: (v.name, v.trainable, v.dtype, v.shape, v.device),
    lambda tf, v: (v.read_value(), v.assign([3, 4]), v.value()),
    lambda tf, v: v.assign_add([1, 1]).assign_sub([3, 0]) * 1,
    lambda tf, v: v.assign([1.0, 1.0], read_value=False),
    lambda tf, v: v.assign([1.0]),
    lambda tf, v: v.assign(tf.constant([1, 2])),
    lambda tf, v: v.assign_add(1.0),
    lambda tf, v: (v[0].assign(5), v[::-1].assign(v * 2)),
    lambda tf, v: v[:1].assign([1.0, 2.0]),
    lambda tf, v: (v + v, 2 / v, np.ones(2) - v, v[None] @ v[:, None], v == v, -v, v[v > 1], list(v)),
    lambda tf, v: (tf.concat([v, v], 0), tf.reduce_sum(v), np.asarray(v), tf.shape(v)),
    lambda tf, v: hash(v),
    lambda tf, v: v.__iadd__(1.0),
    lambda tf, v: copy.deepcopy(v).assign_add(v) + v,
    lambda tf, v: pickle.loads(pickle.dumps(v)),
    lambda tf, v: tf.Variable(lambda: [1, 2], dtype=tf.int64, trainable=False, name="n"),
    lambda tf, v: tf.Variable("a").assign("b" * 40),
    lambda tf, v: tf.Variable(v, shape=tf.TensorShape(None)).assign(1.0),
    lambda tf, v: tf.Variable(None),
    lambda tf, v: tf.Variable(1.0, shape=[2]),
    lambda tf, v: tf.Variable(tf.constant(1.0), dtype=tf.float64),
]


@pytest.mark.parametrize("use", USES, ids=range(len(USES)))
def test_like_tensorflows(use):
    assert_matches(lambda tf: use(tf, tf.Variable([1.0, 2.0])))


def test_a_view_keeps_the_value_that_was_read():
    variable = tf.Variable([1.0, 2.0])
    view = np.asarray(variable)
    variable.assign_add([1.0, 1.0])
    assert view.tolist() == [1, 2]


def test_an_update_of_another_dtype_is_an_error_and_not_an_abort():
    variable, one = tf.Variable(1.0), tf.constant(1.0, tf.float64)
    with pytest.raises(tf.errors.InvalidArgumentError, match="float32 variable"):
        tf.raw_ops.ResourceApplyGradientDescent(var=variable.handle, alpha=one, delta=one)
    assert float(variable) == 1


def assign_unseen(tf, variable, shape):
    tf.function(variable.assign, input_signature=[tf.TensorSpec(None)], autograph=False)(tf.ones(shape))
    return variable.read_value()


@pytest.mark.parametrize("shape", [(2, 2), (2, 5)])
@pytest.mark.parametrize("options", [{}, {"validate_shape": False}, {"shape": [None, 2]}], ids=str)
def test_a_graph_checks_a_shape_that_it_learns_late(shape, options):
    assert_matches(lambda tf: assign_unseen(tf, tf.Variable(tf.zeros([2, 2]), **options), shape))


@pytest.mark.parametrize(
    ("options", "widen"),
    [
        ({"validate_shape": False}, lambda v: assign_unseen(tf, v, (2, 5))),
        ({"shape": [None, 2]}, lambda v: assign_unseen(tf, v, (2, 5))),
        ({}, lambda v: tf.raw_ops.AssignVariableOp(resource=v.handle, value=tf.ones([2, 5]))),
    ],
)
def test_a_scatter_does_not_trust_a_shape_that_may_have_changed(options, widen):
    variable = tf.Variable(tf.zeros([2, 2]), **options)
    widen(variable)
    for run in (lambda f: f(), lambda f: tf.function(f, autograph=False)()):
        with pytest.raises(tf.errors.InvalidArgumentError, match="whole row"):
            run(lambda: variable.scatter_update(tf.IndexedSlices(tf.ones([1, 2]), tf.constant([0]))))


def test_a_module_gives_paths_and_skips_what_it_ignores():
    class Ignoring(tf.Module):
        _TF_MODULE_IGNORED_PROPERTIES = frozenset({"hidden"})

    outer, inner, shared = Ignoring(), tf.Module(), tf.Variable(1.0)
    outer.hidden, outer.parts, inner.weight, inner.up = (
        tf.Variable(0.0),
        {"a": [shared, inner]},
        shared,
        outer,
    )
    found = outer._flatten(predicate=lambda x: isinstance(x, tf.Variable), with_path=True)
    assert [path for path, _ in found] == [("parts", "a", 0), ("parts", "a", 1, "weight")]
    assert len(outer.variables) == 1
