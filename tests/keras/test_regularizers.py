"""Regularizers and constraints equal Keras's."""

import pytest

import tfbind
from tests.keras.reference import agree, different_signatures, noise, public, with_gradient

CASES = [
    ("regularizers", "L1", (0.25,)),
    ("regularizers", "L2", ()),
    ("regularizers", "L1L2", (0.5, 0.25)),
    ("regularizers", "L1L2", (0.0, 0.25)),
    ("regularizers", "OrthogonalRegularizer", (0.5,)),
    ("regularizers", "OrthogonalRegularizer", (0.5, "columns")),
    ("constraints", "NonNeg", ()),
    ("constraints", "UnitNorm", ([0, 1],)),
    ("constraints", "MaxNorm", (1.8,)),
    ("constraints", "MinMaxNorm", (2.0, 2.5, 0.7, 1)),
]


@pytest.mark.parametrize(("namespace", "name", "args"), CASES)
def test_values_gradients_and_files(namespace, name, args):
    def run(tf):
        module = getattr(tf.keras, namespace)
        made = getattr(module, name)(*args)
        described = module.serialize(made)
        again = tf.function(module.get(described).__call__, autograph=False)
        return described, with_gradient(tf, made, noise(3, 4)), again(tf.constant(noise(3, 4)))

    agree(run)


def test_every_class_has_a_case_and_keras_signature():
    names = public(tfbind.keras.regularizers) | public(tfbind.keras.constraints)
    assert names - {name for _, name, _ in CASES} == {"Regularizer", "Constraint"}
    assert different_signatures("regularizers") | different_signatures("constraints") == set()


def test_names():
    agree(
        lambda tf: [tf.keras.regularizers.get(name)(tf.constant(noise(3))) for name in ("l1", "L2", "L1L2")]
    )
    assert tfbind.keras.constraints.get(None) is tfbind.keras.regularizers.serialize(None) is None


@pytest.mark.parametrize("factor", [-1.0, float("nan"), float("inf"), "1"])
def test_a_bad_factor_is_refused(factor):
    with pytest.raises(ValueError, match="`l2`"):
        tfbind.keras.regularizers.L2(factor)
