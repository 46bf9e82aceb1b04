"""Initializers and seeded random ops give Keras's very numbers."""

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.keras.reference import agree, different_signatures, noise, public

CASES = [
    *((name, {}) for name in "Zeros Ones Constant Identity".split()),
    ("Constant", {"value": np.arange(4.0)}),
    ("Constant", {"value": 3}),
    ("Identity", {"gain": 2.0}),
    *(
        (f"{kind}{shape}", {"seed": 3})
        for kind in ("Glorot", "He", "Lecun")
        for shape in ("Normal", "Uniform")
    ),
    ("GlorotUniform", {"seed": 2**40, "input_axes": [0], "output_axes": [0, 1]}),
    ("HeNormal", {"seed": 1, "input_axes": [1]}),
    ("RandomNormal", {"mean": 1.0, "stddev": 2.0, "seed": 0}),
    ("TruncatedNormal", {"seed": 1}),
    ("RandomUniform", {"minval": 1, "maxval": 3, "seed": -1}),
    ("Orthogonal", {"gain": 2.0, "seed": 1}),
    ("VarianceScaling", {"scale": 3.0, "mode": "fan_out", "distribution": "untruncated_normal", "seed": 1}),
    ("VarianceScaling", {"distribution": "normal", "seed": 1}),
]


@pytest.mark.parametrize(("name", "options"), CASES)
def test_numbers_and_files(name, options):
    shapes = [(3, 4), (6, 4)] if name == "Identity" else [(3, 4), (2, 3, 2, 4)]

    def run(tf):
        made = getattr(tf.keras.initializers, name)(**options)
        described = tf.keras.initializers.serialize(made)
        again = tf.keras.initializers.get(described)
        return described, made(shapes[0]), made(shapes[1], "float64"), again(shapes[0])

    agree(run)


def test_every_initializer_has_a_case_and_keras_signature():
    assert public(tfbind.keras.initializers) - {name for name, _ in CASES} == {"Initializer"}
    assert different_signatures("initializers") | different_signatures("random") == set()


def test_a_global_seed_fixes_what_has_no_seed():
    def run(tf):
        tf.keras.utils.set_random_seed(7)
        names = "glorot_uniform he_normal orthogonal uniform normal zeros one HeUniform".split()
        made = [tf.keras.initializers.get(name)((2, 3)) for name in names]
        drawn = [tf.keras.random.normal((2,)) for _ in range(4)]
        return made, drawn, tf.keras.random.SeedGenerator().next(), np.random.rand(), tf.random.uniform(())

    try:
        agree(run)
    finally:
        tfbind.random.set_seed(None)
        tensorflow.random.set_seed(None)


@pytest.mark.parametrize("trace", [False, True])
def test_a_seed_generator_advances(trace):
    def run(tf):
        random = tf.keras.random
        seed, x = random.SeedGenerator(5), tf.constant(noise(4, 3, 6))

        def draw():
            return [
                random.dropout(x, 0.3, seed=seed),
                random.dropout(x, 0.0, seed=seed),
                random.dropout(x, 1.0, seed=seed),
                random.dropout(x, 0.5, (None, 1, None), seed),
                random.dropout(x, 0.5, (1, 6), seed),
                random.uniform((3,), -1, 2, seed=seed),
                random.truncated_normal((3,), seed=seed),
                random.randint((3,), 0, 9, seed=seed),
                random.randint((3,), 0, 9, "uint8", seed),
                random.categorical(x[0], 4, seed=seed),
                tf.keras.initializers.HeNormal(seed)((2, 2)),
            ]

        draw = tf.function(draw, autograph=False) if trace else draw
        return draw(), draw()

    agree(run)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda i: i.get("glorot"), "'glorot' is not known as an initializer"),
        (lambda i: i.get("serialize"), "not known"),
        (lambda i: i.get(3), "Expected an initializer"),
        (lambda i: i.VarianceScaling(mode="in"), "`mode`"),
        (lambda i: i.RandomNormal(seed="a"), "`seed`"),
        (lambda i: i.Orthogonal()((3,)), "two axes"),
        (lambda i: i.Identity()((3,)), "two axes"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(tfbind.initializers)
