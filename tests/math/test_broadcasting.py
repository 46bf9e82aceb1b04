"""Any shapes and axes give TensorFlow's values and gradients."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, mutually_broadcastable_shapes

from tests.harness.compare import assert_matches
from tests.harness.derivatives import evaluate
from tests.harness.record import Record, Samples

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)
BINARY = st.sampled_from(
    "add subtract multiply divide pow maximum minimum squared_difference floormod atan2 xlogy less".split()
)
REDUCTIONS = st.sampled_from("sum mean prod max min logsumexp variance".split())
SHAPES = array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=3)


def assert_gradients_match(name, shapes, **kwargs):
    rand = Samples(f"{name}{shapes}")
    # Few distinct values, so that there are ties.
    record = Record(name, *[np.asarray(rand.ints(*shape, low=1) / 2) for shape in shapes], **kwargs)
    assert_matches(lambda tf: evaluate(tf, record, [tf.constant(array) for array in record.inputs], 1))


@seeded
@given(BINARY, mutually_broadcastable_shapes(num_shapes=2, max_dims=4, min_side=0, max_side=3))
def test_shapes_that_broadcast(name, shapes):
    assert_gradients_match(f"math.{name}", shapes.input_shapes)


@seeded
@given(BINARY, SHAPES, SHAPES)
def test_any_two_shapes_work_or_fail_alike(name, left, right):
    assert_gradients_match(f"math.{name}", (left, right))


@seeded
@given(REDUCTIONS, SHAPES, st.none() | st.lists(st.integers(-3, 2), max_size=3, unique=True), st.booleans())
def test_any_axes_work_or_fail_alike(kind, shape, axis, keepdims):
    assert_gradients_match(f"math.reduce_{kind}", (shape,), axis=axis, keepdims=keepdims)
