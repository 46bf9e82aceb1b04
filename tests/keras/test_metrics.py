"""Metrics equal Keras's over several batches: results, state and configs, eager and traced."""

import numpy as np
import pytest
import tensorflow

import tfbind
from tests.harness.compare import assert_same
from tests.keras.reference import agree, different_signatures, noise, public, traced

REAL, OTHER, P = noise(12, 4), noise(12, 4, seed=1), noise(12, 4, seed=2, low=0, high=1)
P[0] = 0, 1, 0.5, 0.25
LABELS = np.random.default_rng(0).integers(0, 4, 12)
HOT, WEIGHTS = np.eye(4, dtype=np.float32)[LABELS], noise(12, seed=3, low=0, high=3)
STEPS, STEP_LABELS = P.reshape(6, 2, 4), LABELS.reshape(6, 2)
COUNTS = "TruePositives FalsePositives TrueNegatives FalseNegatives Precision Recall".split()
ERRORS = "MeanSquaredError RootMeanSquaredError MeanAbsoluteError MeanAbsolutePercentageError LogCoshError "
ERRORS += "MeanSquaredLogarithmicError CosineSimilarity R2Score"
OF_PROBABILITIES = (
    "BinaryAccuracy CategoricalAccuracy BinaryCrossentropy CategoricalCrossentropy Poisson AUC "
)
OF_PROBABILITIES += "KLDivergence Hinge SquaredHinge CategoricalHinge F1Score"

CASES = [
    *((name, {}, (x,)) for name in ("Mean", "Sum") for x in (REAL, LABELS, STEPS)),
    *((name, {}, (OTHER, REAL)) for name in ERRORS.split()),
    *((name, {}, (HOT, P)) for name in OF_PROBABILITIES.split()),
    *((name, {}, (LABELS > 1, P[:, :1])) for name in ["BinaryAccuracy", "MeanSquaredError", "AUC", *COUNTS]),
    *((name, {"thresholds": [0.25, 0.7]}, (HOT[:, 0], P[:, 0])) for name in COUNTS),
    ("Accuracy", {}, (LABELS, LABELS[::-1])),
    ("BinaryAccuracy", {"threshold": 0.25}, (HOT, P)),
    ("BinaryCrossentropy", {"from_logits": True, "label_smoothing": 0.1}, (HOT, REAL)),
    *(
        (name, options, args)
        for name, options in [
            ("SparseCategoricalAccuracy", {}),
            ("SparseTopKCategoricalAccuracy", {"k": 2}),
            ("SparseCategoricalCrossentropy", {"ignore_class": 1}),
        ]
        for args in [(LABELS, P), (LABELS[:, None].astype(np.float32), P), (STEP_LABELS, STEPS)]
    ),
    ("SparseTopKCategoricalAccuracy", {"k": 2, "from_sorted_ids": True}, (LABELS, np.argsort(P))),
    ("TopKCategoricalAccuracy", {"k": 2}, (HOT, P)),
    ("Precision", {"top_k": 2}, (HOT, P)),
    ("Recall", {"top_k": 2, "class_id": 1, "thresholds": 0.3}, (HOT, P)),
    ("AUC", {"curve": "PR", "num_thresholds": 5}, (HOT, P)),
    ("AUC", {"curve": "PR", "summation_method": "minoring", "from_logits": True}, (HOT, REAL)),
    ("AUC", {"thresholds": [0.6, 0.25], "summation_method": "majoring"}, (HOT, P)),
    ("AUC", {"multi_label": True, "curve": "PR"}, (HOT, P)),
    ("AUC", {"multi_label": True, "num_labels": 4, "label_weights": [1.0, 2, 3, 4]}, (HOT, P)),
    ("AUC", {"label_weights": [1.0, 2, 3, 4]}, (HOT, P)),
    ("PrecisionAtRecall", {"recall": 0.6}, (HOT, P)),
    ("RecallAtPrecision", {"precision": 0.2, "num_thresholds": 1}, (HOT, P)),
    ("SensitivityAtSpecificity", {"specificity": 0.4, "class_id": 2}, (HOT, P)),
    ("SpecificityAtSensitivity", {"sensitivity": 0.4, "num_thresholds": 5}, (HOT, P)),
    *(
        ("FBetaScore", {"average": a, "beta": 2.0, "threshold": 0.4}, (HOT, P))
        for a in ("micro", "macro", "weighted")
    ),
    ("R2Score", {"class_aggregation": "variance_weighted_average", "num_regressors": 2}, (OTHER, REAL)),
    ("R2Score", {"class_aggregation": None}, (OTHER, REAL)),
    ("IoU", {"num_classes": 5, "target_class_ids": [0, 2, 4], "dtype": "float32"}, (LABELS, np.sort(LABELS))),
    ("MeanIoU", {"num_classes": 4, "ignore_class": 1, "sparse_y_pred": False}, (LABELS, P)),
    ("OneHotIoU", {"num_classes": 4, "target_class_ids": [1, 2]}, (HOT, P)),
    ("OneHotMeanIoU", {"num_classes": 4}, (HOT, P)),
    ("BinaryIoU", {"threshold": 0.25}, (HOT[:, 0], P[:, 0])),
]


def state(metric):
    return [np.asarray(variable.numpy()) for variable in metric.variables]


@pytest.mark.parametrize(("name", "options", "args"), CASES, ids=[case[0] for case in CASES])
def test_results_state_and_files(name, options, args):
    def run(tf, call=lambda fn, *args: fn(*args)):
        metric = getattr(tf.metrics, name)(name="m", **options)
        weights = WEIGHTS.reshape(6, 2) if args[-1] is STEPS else WEIGHTS
        first = call(lambda *args: tf.identity(metric(*args)), *(x[:5] for x in args))
        second = call(lambda w, *args: tf.identity(metric(*args, sample_weight=w)), weights, *args)
        gathered = state(metric)
        metric.reset_state()
        return first, second, gathered, state(metric)

    agree(run, tol=5)  # Keras gets its negatives by subtraction, which rounds
    assert_same(run(tfbind, traced), run(tfbind))
    described = tensorflow.metrics.serialize(getattr(tensorflow.metrics, name)(name="m", **options))
    read = tfbind.metrics.serialize(tfbind.metrics.get(described))
    if "label_weights" in options:  # which Keras stores as a tensor, and cannot read back
        described["config"]["label_weights"] = options["label_weights"]
    assert read == described


FUNCTIONS = [
    ("binary_accuracy", HOT, P),
    ("categorical_accuracy", HOT.reshape(6, 2, 4), STEPS),
    ("top_k_categorical_accuracy", HOT.reshape(6, 2, 4), STEPS),
    ("sparse_categorical_accuracy", LABELS[:, None], P),
    ("sparse_top_k_categorical_accuracy", LABELS[:, None], P),
]


@pytest.mark.parametrize(("name", "y_true", "y_pred"), FUNCTIONS)
def test_functions_and_their_wrapper(name, y_true, y_pred):
    def run(tf):
        fn, options = getattr(tf.metrics, name), {"k": 2} if "top" in name else {}
        described = tf.metrics.serialize(tf.metrics.MeanMetricWrapper(fn, "m", **options))
        return fn(y_true, y_pred, **options), described, tf.metrics.get(described)(y_true, y_pred)

    agree(run)


def test_every_metric_has_a_case_and_keras_signature():
    covered = {case[0] for case in CASES + FUNCTIONS} | {
        name for name in public(tfbind.losses) if name.islower()
    }
    assert public(tfbind.metrics) - covered == {"Metric", "MeanMetricWrapper"}
    assert different_signatures("metrics") == set()


@pytest.mark.parametrize("weights", [None, 2.0, WEIGHTS[:6], WEIGHTS.reshape(6, 2)])
def test_masks(weights):
    def run(tf):
        y_pred = tf.constant(STEPS)
        y_pred._keras_mask = tf.constant(STEP_LABELS != 2)
        return tf.metrics.SparseCategoricalAccuracy()(STEP_LABELS, y_pred, weights)

    if np.ndim(weights) != 1:
        agree(run)
    else:
        with pytest.raises(tfbind.errors.InvalidArgumentError, match="sparse_categorical_accuracy expects"):
            run(tfbind)


def test_names():
    names = (
        "accuracy mse MAE bce auc AUC mean_squared_error kl_divergence categorical_accuracy f1_score".split()
    )
    agree(lambda tf: [type(tf.metrics.get(name)).__name__ for name in names])


def test_a_subclass_owns_the_metrics_in_its_attributes():
    def run(tf):
        class Both(tf.metrics.Metric):
            def __init__(self):
                super().__init__(name="both")
                self.calls = self.add_weight(name="calls", initializer="zeros")
                self.parts = [tf.metrics.Precision(), tf.metrics.Recall()]

            def update_state(self, y_true, y_pred):
                self.calls.assign_add(1)
                for part in self.parts:
                    part.update_state(y_true, y_pred)

            def result(self):
                return {"sum": self.parts[0].result() + self.parts[1].result() + self.calls}

        metric = Both()
        return metric(HOT, P), state(metric), metric.reset_state(), state(metric)

    agree(run)


def test_replicas_can_sum_their_state():
    for variable in tfbind.metrics.AUC().variables + tfbind.metrics.Mean().variables:
        assert variable.synchronization is tfbind.VariableSynchronization.ON_READ
        assert variable.aggregation is tfbind.VariableAggregation.SUM
        assert not variable.trainable


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("precision", (HOT[:, :2], P)),
        ("sparse_categorical_accuracy", (HOT, P)),
        ("mean", (LABELS, WEIGHTS[:5])),
    ],
)
def test_a_bad_batch_names_the_metric_and_changes_nothing(name, args):
    metric = tfbind.metrics.get(name)
    with pytest.raises((ValueError, tfbind.errors.InvalidArgumentError), match=f"{name}.* expects"):
        metric.update_state(*args)
    assert not np.any(state(metric))
