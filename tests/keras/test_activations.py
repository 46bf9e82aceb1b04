"""Activations equal Keras's, also at their kinks."""

import numpy as np
import pytest

import tfbind
from tests.harness.compare import assert_same
from tests.keras.reference import agree, different_signatures, noise, public, traced, with_gradient

X = np.concatenate([noise(3, 6) * 4, noise(2, 6), np.float32([[0, 1, -1, 0.5, 3, 6]])])
CASES = [
    *((name, ()) for name in sorted(public(tfbind.keras.activations) - {"threshold"})),
    ("threshold", (0.5, -3.0)),
    *(
        ("relu", args)
        for args in [(0.1,), (0.0, 6), (0.0, 2.5), (0.1, 3.0, 0.5), (0.2, None, -1.0), (0.1, 6)]
    ),
    *((name, (0.7,)) for name in "elu celu leaky_relu hard_shrink soft_shrink squareplus".split()),
    *((name, (0,)) for name in "softmax log_softmax glu sparsemax".split()),
    ("softmax", ((0, 1),)),
    ("gelu", (True,)),
]


@pytest.mark.parametrize(("name", "args"), CASES)
def test_values_and_gradients(name, args):
    def run(tf, x=X):
        return with_gradient(tf, lambda x: tf.keras.activations.get(name)(x, *args), x)

    agree(run)
    assert_same(traced(lambda x: run(tfbind, x), X), run(tfbind))


def test_signatures():
    assert different_signatures("activations") == set()


def test_files():
    def own(x):
        return x

    def run(tf):
        a = tf.keras.activations
        described = [a.serialize(fn) for fn in (a.swish, a.get(None), own)]
        return (
            described[:2],
            {**described[2], "module": None},
            a.deserialize(described[-1], {"own": own}) is own,
        )

    agree(run)
    with pytest.raises(ValueError, match="'own' is not known as an activation"):
        tfbind.keras.activations.get("own")
