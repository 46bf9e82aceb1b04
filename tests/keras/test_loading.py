"""How Keras is loaded: apart from TensorFlow's copy, whatever its settings, and only when it is used."""

import copy
import importlib.util
import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import tfbind as tf
from tests.harness.processes import ROOT, run_python

KERAS = Path(importlib.util.find_spec("keras").origin).parent


def test_nothing_else_is_imported_and_other_backends_are_ignored(tmp_path):
    settings = tmp_path / "keras.json"
    settings.write_text(text := json.dumps({"backend": "jax", "epsilon": 1e-3}))
    code = f"""
        import os
        os.environ.update(KERAS_BACKEND="torch", KERAS_HOME={str(tmp_path)!r})
        before = dict(os.environ)
        del sys.modules["tensorflow"], sys.modules["keras"]
        import tfbind as tf
        v = tf.Variable(1.0)
        tf.optimizers.Adam().apply([v * 2], [v])
        assert not hasattr(tf.optimizers, "nope") and "tfbind._hosting.keras" not in sys.modules
        from tfbind.keras.layers import Dense
        import tfbind.keras.applications.vgg16
        model = tf.keras.Sequential([Dense(1)])
        model.compile("sgd", "mse")
        model.fit(tf.ones([2, 2]), tf.ones([2]), verbose=0)
        assert (tf.keras.backend.backend(), tf.keras.backend.epsilon()) == ("tensorflow", 1e-3)
        assert not {{"keras", "tensorflow", "jax", "torch", "scipy", "sklearn", "matplotlib"}} & set(sys.modules)
        assert dict(os.environ) == before and tf.losses is tf.keras.losses
        assert tf.keras.wrappers.SKLearnRegressor.__mro__[2].__module__.startswith(("sklearn", "keras"))

        os.environ["KERAS_BACKEND"] = "tensorflow"
        import tensorflow
        assert tensorflow.keras.layers.Dense is not Dense
        for library in tf, tensorflow:
            assert isinstance(library.keras.layers.Dense(1)(library.ones([1, 1])), library.Tensor)
    """
    run_python(code)
    assert settings.read_text() == text


def test_it_is_the_installed_keras_and_its_backend_cannot_change():
    assert Path(tf.keras.layers.Dense.call.__code__.co_filename).is_relative_to(KERAS)
    with pytest.raises(ValueError, match="only the `backend` 'tensorflow'"):
        tf.keras.config.set_backend("jax")


@pytest.mark.parametrize(
    ("version", "edit", "outcome"),
    [
        ("3.5.0", None, "cannot run Keras 3.5.0: it is too old. It is tested with 3.12"),
        ("3.99.0", ("_maybe_build", "_build_first"), "keras.src.layers.layer lacks what is needed"),
        ("3.99.0", None, "untuned 3.0"),
    ],
)
def test_versions_that_were_not_tested(version, edit, outcome, tmp_path):
    home = shutil.copytree(KERAS, tmp_path / "keras")
    changes = {"version.py": (tf.keras.__version__, version), "layers/layer.py": edit or ("", "")}
    for name, change in changes.items():
        (home / "src" / name).write_text((home / "src" / name).read_text().replace(*change))
    code = f"""
        sys.path.insert(0, {str(tmp_path)!r})
        import tfbind as tf
        try:
            model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones")])
        except ImportError as error:
            print(error)
        else:
            is_tuned = hasattr(tf.keras.backend.result_type, "__wrapped__")
            print("tuned" if is_tuned else "untuned", model.predict(tf.ones([1, 3]), verbose=0)[0, 0])
    """
    assert outcome in run_python(code).stdout


@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_copies_stay_in_this_keras(copied):
    keras = tf.keras
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(1)])
    model.compile("adam", tf.losses.HalfSquaredError())
    history = model.fit(np.ones((2, 2)), np.ones(2), verbose=0)
    values = (
        model,
        history,
        keras.regularizers.L2(0.5),
        keras.Variable([1.0]),
        keras.optimizers.schedules.CosineDecay(1.0, 2),
    )
    for value, again in zip(values, copied(values)):
        assert type(again) is type(value) and again is not value
    assert (copied(model).get_weights()[0] == model.get_weights()[0]).all()


def test_the_stubs_are_current():
    sys.path.insert(0, str(ROOT / "tools"))
    try:
        from generate_keras_stubs import FOLDER, stubs
    finally:
        sys.path.pop(0)
    assert dict(stubs()) == {file: file.read_text() for file in FOLDER.rglob("*.pyi")}
