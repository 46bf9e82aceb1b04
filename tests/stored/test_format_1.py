"""What the release 8f0ebc9 wrote opens whole, and training goes on as it did there."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import tfbind as tf
from tests.stored import programs, unusual
from tests.stored.programs import MODELS, X

FOLDER = Path(__file__).parent / "format_1"


def check(found, name, folder=FOLDER):
    with np.load(folder / "expected.npz") as stored:
        expected = [stored[key] for key in stored.files if key.startswith(name)]
    assert len(found) == len(expected) > 0
    for ours, theirs in zip(found, expected):
        np.testing.assert_allclose(np.array(ours), theirs, rtol=1e-4, atol=1e-5)


def test_a_modules_checkpoint():
    module, optimizer = programs.Stack(), programs.module_optimizer()
    status = tf.train.Checkpoint(model=module, optimizer=optimizer).read(str(FOLDER / "module/checkpoint"))
    check([module(X)], "module predicts")
    check(programs.train(module, module.trainable_variables, optimizer), "module trains")
    status.assert_consumed()


@pytest.mark.parametrize("kind", ["module", *MODELS])
def test_a_saved_model(kind):
    loaded = tf.saved_model.load(str(FOLDER / kind / "saved_model"))
    check(list(loaded.signatures["serving_default"](tf.constant(X)).values()), f"{kind} predicts")
    check(programs.tuned(loaded if kind == "module" else loaded.serve), f"{kind} tunes")


def from_keras_file(kind):
    return tf.keras.models.load_model(FOLDER / kind / "model.keras")


def from_weights(kind):
    model = programs.compiled(kind)
    model.load_weights(FOLDER / kind / "model.weights.h5")
    return model


def from_checkpoint(kind):
    model = programs.compiled(kind)
    checkpoint = tf.train.Checkpoint(model=model, optimizer=model.optimizer)
    checkpoint.read(str(FOLDER / kind / "checkpoint")).assert_consumed()
    return model


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("load", [from_keras_file, from_weights, from_checkpoint])
def test_a_keras_model(load, kind):
    model = load(kind)
    check([*model.weights, *model.optimizer.variables], f"{kind} state")
    check([model.predict(X, verbose=0)], f"{kind} predicts")
    check(programs.fit(model), f"{kind} trains")


@pytest.mark.parametrize("file", ["model.keras", "model.weights.h5", "model"])
def test_plain_variables_modules_and_added_weights_in_layers(file):
    folder, model = FOLDER / "unusual", unusual.model()
    if file == "model.keras":
        model = tf.keras.models.load_model(folder / file)
    elif file == "model":
        tf.train.Checkpoint(model=model).read(str(folder / file)).assert_consumed()
    else:
        model.load_weights(folder / file)
    check([*model.weights, *model.optimizer.variables], "state", folder)
    check(programs.fit(model), "trains", folder)


def test_the_slots_for_a_layer_in_a_module():
    holder, optimizer, checkpoint = unusual.module()
    checkpoint.read(str(FOLDER / "unusual/module"))
    check(programs.train(holder, holder.trainable_variables, optimizer), "module", FOLDER / "unusual")


def test_a_pickled_model():
    model = pickle.loads((FOLDER / "unusual/model.pickle").read_bytes())
    check(programs.fit(model), "pickle", FOLDER / "unusual")


def test_pickled_values():
    values, (variables, optimizer), old_optimizer = pickle.loads((FOLDER / "values.pickle").read_bytes())
    for name, value in programs.values().items():
        assert type(values[name]) is type(value)
        assert name == "device" and values[name] == value or repr(values[name]) == repr(value)
    check([*variables, *optimizer.variables], "module state")
    weight = tf.Variable(1.0)
    old_optimizer.apply_gradients([(tf.constant(2.0), weight)])
    assert float(weight) == pytest.approx(0.5, abs=1e-4)
