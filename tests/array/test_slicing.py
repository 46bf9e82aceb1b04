"""Random subscripts give TensorFlow's values, gradients and errors."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import tfbind
from tests.harness.compare import assert_matches

seeded = settings(max_examples=80, derandomize=True, database=None, deadline=None)
shapes = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
bounds = st.none() | st.integers(-6, 6)
any_item = (
    st.integers(-4, 4)
    | st.builds(slice, bounds, bounds, st.none() | st.integers(-3, 3))
    | st.sampled_from([None, ...])
)
valid = shapes.flatmap(
    lambda shape: st.tuples(st.just(shape), arrays.basic_indices(shape, allow_newaxis=True))
)


def numbered(shape):
    return np.arange(1.0, np.prod(shape) + 1).reshape(shape)


def part_and_gradient(tf, shape, index):
    x = tf.constant(numbered(shape))
    with tf.GradientTape() as tape:
        tape.watch(x)
        part = x[index]
        weighted = part * np.cos(numbered(tuple(part.shape)))
    return part, tape.gradient(weighted, x)


@seeded
@given(valid)
def test_valid_subscripts(case):

    shape, index = case
    np.testing.assert_array_equal(
        tfbind.constant(numbered(shape))[index], numbered(shape)[index], strict=True
    )
    assert_matches(part_and_gradient, shape, index)


@seeded
@given(shapes, st.lists(any_item, min_size=1, max_size=5).map(tuple))
def test_any_subscripts(shape, index):
    assert_matches(part_and_gradient, shape, index)


@seeded
@given(valid, st.sampled_from(["int32", "int64"]))
def test_tensors_as_bounds(case, dtype):
    shape, index = case

    def run(tf):
        def lifted(item):
            if isinstance(item, slice):
                return slice(lifted(item.start), lifted(item.stop), lifted(item.step))
            return tf.constant(item, dtype) if isinstance(item, int) else item

        return part_and_gradient(
            tf, shape, tuple(map(lifted, index if isinstance(index, tuple) else [index]))
        )

    assert_matches(run)


@seeded
@given(arrays.array_shapes(max_dims=3, max_side=3), st.data())
def test_masks(shape, data):
    mask = data.draw(arrays.arrays(bool, shape[: data.draw(st.integers(1, len(shape)))]))
    assert_matches(part_and_gradient, shape, mask)


@seeded
@given(valid)
def test_assignment_to_a_part_of_a_variable(case):
    shape, index = case

    def run(tf):
        variable = tf.Variable(numbered(shape))
        variable[index].assign(-variable[index])
        return variable

    assert_matches(run)
