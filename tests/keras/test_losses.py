"""Losses equal Keras's: values, gradients and configs, eager and traced."""

import numpy as np
import pytest

import tfbind
from tests.harness.compare import assert_same
from tests.keras.reference import agree, different_signatures, find, noise, public, traced, with_gradient

REAL, OTHER = noise(4, 3, 5), noise(4, 3, 5, seed=1)
P = noise(4, 3, 5, low=0, high=1)
P[0, 0, :2] = 0, 1
LABELS = np.random.default_rng(0).integers(0, 5, (4, 3))
LABELS[0] = 0, 2, 4
HOT = np.eye(5, dtype=np.float32)[LABELS]
WEIGHTS, MASK = noise(4, 3, seed=2, low=0), noise(4, 3, seed=3) > -1
REGRESSIONS = "MeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredLogarithmicError "
REGRESSIONS += "Huber LogCosh CosineSimilarity"
LOGITS = {"from_logits": True}
SPARSE = "SparseCategoricalCrossentropy"

CASES = [
    *((name, {}, OTHER, REAL) for name in REGRESSIONS.split()),
    *((name, {}, LABELS[:, 0], REAL[:, 0, :1]) for name in REGRESSIONS.split()[:-1]),
    *((name, {}, HOT, P) for name in "Poisson KLDivergence Dice Tversky".split()),
    *(
        (name, {}, y, REAL)
        for name in ("Hinge", "SquaredHinge", "CategoricalHinge")
        for y in (HOT, HOT * 2 - 1)
    ),
    *(
        (f"{kind}{focal}Crossentropy", options, HOT, y_pred)
        for kind in ("Binary", "Categorical")
        for focal in ("", "Focal")
        for options, y_pred in [({}, P), (LOGITS, REAL), ({"label_smoothing": 0.2, "axis": 1}, P)]
    ),
    ("BinaryCrossentropy", {}, LABELS[:, 0] > 1, P[:, 0, :1]),
    ("BinaryFocalCrossentropy", {"apply_class_balancing": True, "gamma": 1.5}, HOT, P),
    ("CategoricalFocalCrossentropy", {"alpha": [0.1, 0.2, 0.3, 0.4, 0.5]}, HOT, P),
    ("CategoricalGeneralizedCrossEntropy", {"q": 0.3}, LABELS[1], P[1]),
    ("Huber", {"delta": 0.3}, OTHER, REAL),
    ("CosineSimilarity", {"axis": 1}, OTHER, REAL),
    ("Dice", {"axis": (1, 2)}, HOT, P),
    ("Tversky", {"alpha": 0.2, "axis": 2}, HOT, P),
    *(
        (name, options, y_true, y_pred)
        for name in (SPARSE, "SparseCategoricalFocalCrossentropy")
        for options, y_true, y_pred in [
            ({}, LABELS, P),
            (LOGITS, LABELS[:, 0].astype(np.uint8), REAL[:, 0]),
            (LOGITS, LABELS[:, :1].astype(np.float32), REAL[:, 0]),
            ({"ignore_class": -1}, LABELS - 1, P),
        ]
    ),
    (SPARSE, {**LOGITS, "label_smoothing": 0.2, "ignore_class": 2}, LABELS, REAL),
    (SPARSE, {"label_smoothing": 0.2}, LABELS, P),
    ("SparseCategoricalFocalCrossentropy", {"axis": 1}, LABELS, P.transpose(0, 2, 1)),
]


@pytest.mark.parametrize(("name", "options", "y_true", "y_pred"), CASES, ids=[case[0] for case in CASES])
def test_values_gradients_and_files(name, options, y_true, y_pred):
    def run(tf, y_true=y_true, y_pred=y_pred):
        each, mean = (getattr(tf.losses, name)(reduction=r, **options) for r in (None, "sum_over_batch_size"))
        return each(y_true, y_pred), with_gradient(tf, lambda p: mean(y_true, p), y_pred)

    agree(run)
    assert_same(traced(lambda y, p: run(tfbind, y, p), y_true, y_pred), run(tfbind))
    agree(
        lambda tf: tf.losses.serialize(
            tf.losses.get(tf.losses.serialize(getattr(tf.losses, name)(**options)))
        )
    )
    function = getattr(tfbind.losses, name)().fn.__name__
    if y_true.ndim == y_pred.ndim or "Sparse" in name or "Generalized" in name:
        agree(lambda tf: find(tf, "losses", function)(tf.constant(y_true), tf.constant(y_pred), **options))


def test_every_loss_has_a_case_and_keras_signature():
    classes = {case[0] for case in CASES} | {"HalfSquaredError"}
    functions = {getattr(tfbind.losses, name)().fn.__name__ for name in classes}
    assert public(tfbind.losses) - classes - functions == {"Loss", "Reduction"}
    assert different_signatures("losses") == {"HalfSquaredError", "half_squared_error"}


@pytest.mark.parametrize(
    "reduction", ["sum_over_batch_size", "mean", "mean_with_sample_weight", "sum", "none"]
)
@pytest.mark.parametrize("weights", [None, np.float32(2), WEIGHTS, WEIGHTS[:, :1], WEIGHTS[..., None]])
@pytest.mark.parametrize("masked", [False, True])
def test_reductions_weights_and_masks(reduction, weights, masked):
    def run(tf, y_pred=P):
        y_pred = tf.identity(y_pred)
        if masked:
            y_pred._keras_mask = tf.constant(MASK)
        sparse = tf.losses.SparseCategoricalCrossentropy(ignore_class=2, reduction=reduction)
        return tf.losses.Huber(reduction=reduction)(HOT, y_pred, weights), sparse(LABELS, y_pred, weights)

    agree(run)
    assert_same(traced(lambda p: run(tfbind, p), P), run(tfbind))


@pytest.mark.parametrize("namespace", ["keras.activations", "nn"])
@pytest.mark.parametrize(
    ("activation", "loss", "y_true"),
    [
        ("softmax", SPARSE, LABELS),
        ("softmax", "CategoricalCrossentropy", HOT),
        ("sigmoid", "BinaryCrossentropy", HOT),
    ],
)
def test_saturated_outputs_are_replaced_by_their_logits(namespace, activation, loss, y_true):
    def run(tf):
        squash = getattr(tf.nn if namespace == "nn" else tf.keras.activations, activation)
        return with_gradient(tf, lambda x: getattr(tf.losses, loss)()(y_true, squash(x)), REAL * 50)

    agree(run)
    agree(lambda tf: tf.function(lambda: run(tf), autograph=False)())


@pytest.mark.parametrize(
    "options", [{}, LOGITS, {**LOGITS, "reduction": "sum"}, {**LOGITS, "dtype": "float64"}]
)
def test_the_short_way_for_tensors_of_labels_and_logits(options):
    def run(tf):
        loss = tf.losses.SparseCategoricalCrossentropy(**options)
        squash = tf.identity if options else tf.keras.activations.softmax
        return [
            with_gradient(tf, lambda x, y=y: loss(tf.constant(y), squash(x)), x)
            for y, x in [(LABELS, REAL), (LABELS[0], REAL[0])]
        ]

    agree(run)


def test_classes_along_another_axis():
    loss = tfbind.losses.sparse_categorical_crossentropy
    assert_same(loss(LABELS[:, None], P.transpose(0, 2, 1), axis=1), loss(LABELS, P))


def test_half_squared_error():
    loss = tfbind.losses.get("HalfSquaredError")
    for y, p in [(OTHER, REAL), (OTHER[:, 0], REAL[:, 0]), (OTHER[:, 0, 0], REAL[:, 0, 0])]:
        for run in (lambda fn, *args: fn(*args), traced):
            value, gradient = run(lambda y, p: with_gradient(tfbind, lambda p: loss(y, p), p), y, p)
            np.testing.assert_allclose(value, 0.5 * np.sum((y - p) ** 2) / 4, rtol=1e-5)
            np.testing.assert_allclose(gradient, (p - y) / 4, rtol=1e-5)


def test_a_subclass_lists_dtypes_and_empty_batches():
    def run(tf):
        class Gap(tf.losses.Loss):
            def call(self, y_true, y_pred):
                return tf.abs(y_true["a"] - y_pred["a"])

        mse = tf.losses.MeanSquaredError
        return (
            Gap()({"a": LABELS}, {"a": WEIGHTS}),
            mse()([[1, 2]], [[0.5, 4]]),
            mse(dtype="float64")(OTHER, REAL),
            mse()(OTHER[:0, 0], REAL[:0, 0]),
            tf.losses.MSE([1, 2], [2, 4]),
            tf.losses.get("mae")(LABELS, WEIGHTS.astype(float)),
        )

    agree(run)


@pytest.mark.parametrize("run", [lambda fn, *args: fn(*args), traced], ids=["eager", "traced"])
@pytest.mark.parametrize(
    ("name", "args", "message"),
    [
        ("MeanSquaredError", (HOT[..., :2], P), "mean_squared_error expects .* shapes that match"),
        ("Huber", (HOT, P, WEIGHTS[:, :2]), "huber_loss expects .* weights"),
        ("Hinge", (np.array([b"a"], object), P), "hinge expects `y_true` to hold real numbers"),
        ("CategoricalCrossentropy", (LABELS, P), "categorical_crossentropy expects .* sparse variant"),
        ("BinaryCrossentropy", (HOT[..., :1], P), "binary_crossentropy expects `y_true` to have the shape"),
        (SPARSE, (HOT, P), "sparse_categorical_crossentropy expects one class number"),
        (SPARSE, (LABELS + 1, P), "sparse_categorical_crossentropy expects labels from 0 to"),
        ("SparseCategoricalFocalCrossentropy", (LABELS - 1, P), "sparse_categorical_focal_crossentropy"),
    ],
)
def test_errors_name_the_loss(run, name, args, message):
    with pytest.raises((ValueError, tfbind.errors.InvalidArgumentError), match=message):
        run(lambda *args: getattr(tfbind.losses, name)()(*args), *args)
