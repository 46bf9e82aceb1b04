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


@pytest.mark.parametrize("function", [tf.strings.split, tf.strings.bytes_split])
def test_a_ragged_result_is_refused(function):
    with pytest.raises(NotImplementedError, match="ragged"):
        function(["a b", "c"])
