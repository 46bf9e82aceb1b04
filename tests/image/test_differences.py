"""What records cannot compare: where TensorFlow has no answer, or one that tfbind cannot hold."""

import numpy as np
import pytest

import tfbind as tf
from tests.harness.compare import assert_matches, assert_same


@pytest.mark.parametrize("seed", range(5))
def test_sizes_that_follow_from_rounding(seed):
    def sizes(tf):
        results = []
        for height, width, *target in np.random.default_rng(seed).integers(8, 60, (8, 4)).tolist():
            image = tf.ones((height, width, 1))
            results += [
                tf.image.resize(image, target, preserve_aspect_ratio=True),
                tf.image.resize_with_pad(image, *target),
                tf.image.resize_with_crop_or_pad(image, *target),
                tf.image.central_crop(image, target[0] / 60),
            ]
        return results

    assert_matches(sizes)


def test_a_filtered_resize_of_float64_has_a_gradient():
    def gradient(dtype):
        image = tf.constant(np.arange(12).reshape(3, 4, 1), dtype)
        with tf.GradientTape() as tape:
            tape.watch(image)
            resized = tf.image.resize(image, (2, 5), "lanczos3") ** 2
        return tape.gradient(resized, image)

    assert_same(gradient(tf.float64), tf.cast(gradient(tf.float32), tf.float64))


def test_inputs_that_would_abort_the_kernel():
    boxes = tf.zeros((1, 2, 1, 4))
    with pytest.raises(tf.errors.InvalidArgumentError, match="`scores` must have the shape"):
        tf.image.combined_non_max_suppression(boxes, tf.zeros((1, 2)), 1, 1)
    with pytest.raises(tf.errors.InvalidArgumentError, match="more than a tensor can hold"):
        tf.image.extract_patches(boxes, [1, 2**31 - 1, 2**31 - 1, 1], [1] * 4, [1] * 4, "SAME")


def test_resize_with_pad_rounds_as_tensorflow_does_in_a_graph():
    """The graph optimizer multiplies by a reciprocal, so sizes can differ from the eager ones."""

    def padded(tf):
        with tf.Graph().as_default(), tf.compat.v1.Session() as session:
            x = tf.compat.v1.placeholder(tf.float32, [None, None, 1])
            fit = tf.image.resize_with_pad(x, 7, 6)
            return [
                session.run(fit, {x: np.ones((height, width, 1))})
                for height in range(3, 14)
                for width in (5, 7, 13)
            ]

    assert_matches(padded)


def test_assertions_in_a_function_fail_when_it_runs():
    def checked(x):
        tf.debugging.assert_positive(x, "not positive")
        tf.debugging.assert_shapes([(x, ("N", "N"))], message="not square")
        return x

    function = tf.function(checked, input_signature=[tf.TensorSpec(None)], autograph=False)
    assert function([[2.0]]).numpy().tolist() == [[2.0]]
    for value, why in [([[0.0]], "not positive"), ([[1.0, 1.0]], "not square"), ([1.0], "not square")]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=why):
            function(value)
