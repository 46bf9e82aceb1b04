import itertools
import operator
import pickle

import numpy as np
import pytest
import tensorflow

from tfbind._values.shape import Dimension, TensorShape, as_shape, dimension_value

SHAPES = [None, [], [0], [2], [None], [2, 3], [2, None], [None, 3], [4, 3], [None, None], [1, 2, 3]]


def outcome(call, *args):
    try:
        return repr(call(*args))
    except (TypeError, ValueError, IndexError) as error:
        return type(error)


def assert_matches(call, *shapes):
    expected = outcome(call, *map(tensorflow.TensorShape, shapes))
    assert outcome(call, *map(TensorShape, shapes)) == expected, shapes


@pytest.mark.parametrize(
    "dims",
    [*SHAPES, 3, -1, 2.0, "12", [-1], [1.0], [[1]], range(3), np.array([2, 3]), np.array(2), (np.int8(1),)],
    ids=repr,
)
def test_construction_matches(dims):
    assert outcome(TensorShape, dims) == outcome(tensorflow.TensorShape, dims)
    ours, theirs = TensorShape([2, 3]), tensorflow.TensorShape([2, 3])
    assert outcome(operator.eq, ours, dims) == outcome(operator.eq, theirs, dims)


def test_sizes_become_plain_ints():
    shape = TensorShape([tensorflow.constant(2), np.int64(3), Dimension(4), Dimension(None)])
    assert [type(size) for size in shape] == [int, int, int, type(None)]
    assert as_shape(shape) is shape
    assert [dimension_value(size) for size in shape.dims] == [2, 3, 4, None]


@pytest.mark.parametrize(
    "call",
    [
        str, len, list, bool, hash,
        operator.attrgetter("rank", "ndims", "dims"),
        *map(operator.methodcaller, ["as_list", "num_elements", "is_fully_defined"]),
        operator.methodcaller("assert_is_fully_defined"),
        *[
            operator.methodcaller(name, rank)
            for name in ["with_rank", "with_rank_at_least", "with_rank_at_most", "assert_has_rank"]
            for rank in range(3)
        ],
        *map(operator.itemgetter, [0, -1, 2, *np.s_[:, 1:, :2, 1:3, :-1, -2:, ::-1]]),
        lambda shape: (5,) + shape + [None],  # noqa: RUF005
        lambda shape: pickle.loads(pickle.dumps(shape)),
    ],
)  # fmt: skip
def test_unary_methods_match(call):
    for shape in SHAPES:
        assert_matches(call, shape)


@pytest.mark.parametrize(
    "name",
    [
        "merge_with", "concatenate", "is_compatible_with", "assert_is_compatible_with", "assert_same_rank",
        "is_subtype_of", "most_specific_compatible_shape", "__eq__", "__ne__", "__add__",
    ],
)  # fmt: skip
def test_binary_methods_match(name):
    for left, right in itertools.product(SHAPES, repeat=2):
        assert_matches(lambda a, b: getattr(a, name)(b), left, right)
        assert_matches(lambda a, b=right: getattr(a, name)(b), left)


def test_common_supertype_matches():
    for shapes in itertools.product(SHAPES, repeat=3):
        assert_matches(lambda first, *rest: first.most_specific_common_supertype(rest), *shapes)


@pytest.mark.parametrize("dims", SHAPES, ids=repr)
def test_protos_match(dims):
    theirs = tensorflow.TensorShape(dims).as_proto()
    ours = TensorShape(dims).as_proto()
    assert ours.SerializeToString() == theirs.SerializeToString()
    assert TensorShape(ours) == TensorShape(theirs) == dims


@pytest.mark.parametrize(
    "op",
    [
        operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.truediv,
        operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge,
    ],
)  # fmt: skip
def test_dimension_operators_match(op):
    theirs = tensorflow.compat.v1.Dimension
    for a, b in itertools.product([None, 2, 7], repeat=2):
        assert outcome(op, Dimension(a), Dimension(b)) == outcome(op, theirs(a), theirs(b))
        assert outcome(op, Dimension(a), b) == outcome(op, theirs(a), b)
        assert outcome(op, a, Dimension(b)) == outcome(op, a, theirs(b))


def test_dimension_methods_match():
    theirs = tensorflow.compat.v1.Dimension
    calls = [str, int, bool, hash, lambda size: size.merge_with(2), lambda size: size.is_compatible_with(2)]
    for call, size in itertools.product(calls, [None, 0, 2]):
        assert outcome(call, Dimension(size)) == outcome(call, theirs(size))
