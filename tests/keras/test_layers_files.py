"""Models that together hold every layer cross to Keras and back in .keras files."""

import keras
import numpy as np
import pytest

import tfbind
from tests.harness.compare import assert_same
from tests.keras.layer_cases import CASES, scaled

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

# Cells are in the files inside their layers.
ONE_OF_EACH = list({case.kind: case for case in CASES[::-1] if "Cell" not in case.kind}.values())
NESTED = [
    case for case in CASES if case.kind == "RNN" or "use_gate" in case.kwargs or "renorm" in case.kwargs
]


def side_by_side(cases):
    """A model with each case's layer on inputs of its own, and data for it."""
    inputs, outputs, data = [], [], []
    for case in cases:
        own = tfbind.nest.map_structure(
            lambda x: tfbind.keras.Input(x.shape[1:], dtype=x.dtype.name), case.inputs
        )
        outputs += tfbind.nest.flatten(case.make(tfbind.keras)(*own))
        inputs += tfbind.nest.flatten(own)
        data += tfbind.nest.flatten(case.inputs)
    return tfbind.keras.Model(inputs, outputs), data


@pytest.mark.parametrize(
    "cases", [ONE_OF_EACH[::2], ONE_OF_EACH[1::2], NESTED], ids=["even", "odd", "nested"]
)
def test_round_trip(cases, tmp_path):
    model, data = side_by_side(cases)
    rng = np.random.default_rng(0)
    model.set_weights([rng.uniform(0.1, 0.5, weight.shape) for weight in model.weights])
    model.save(tmp_path / "ours.keras")
    theirs = keras.saving.load_model(tmp_path / "ours.keras", custom_objects={"scaled": scaled})
    assert_same(model(data), theirs(data), 10)
    theirs.save(tmp_path / "theirs.keras")
    back = tfbind.keras.models.load_model(tmp_path / "theirs.keras", custom_objects={"scaled": scaled})
    assert_same(back(data), model(data))
