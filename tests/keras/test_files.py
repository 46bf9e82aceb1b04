"""Files cross to TensorFlow and back, and a save or load that fails loses nothing."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
import tensorflow

import tfbind as tf
from tests.harness.processes import run_python
from tests.keras.models import MODELS, X, assert_close, both, seeded, subclass_of
from tests.stored.unusual import Plain

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
keras = tf.keras
WAYS = pytest.mark.parametrize("way", [1, -1], ids=["to TensorFlow", "from TensorFlow"])


def state(model):
    return [np.array(x) for x in (*model.weights, *model.optimizer.variables)]


@WAYS
@pytest.mark.parametrize("make", MODELS[1::2])
def test_every_kind_of_file_crosses(make, way, tmp_path):
    (writer, reader), (one, other) = (tf, tensorflow)[::way], both()[::way]
    model, x, y = make(one)
    model.fit(x, y, verbose=0)
    model.save(tmp_path / "m.keras")
    loaded = other.models.load_model(tmp_path / "m.keras", {"Net": subclass_of(other)})
    assert_close(state(loaded), state(model))

    fresh = seeded(make(other)[0], 2)
    fresh.optimizer.build(fresh.trainable_variables)
    reader.train.Checkpoint(model=fresh).read(writer.train.Checkpoint(model=model).write(str(tmp_path / "c")))
    assert_close(state(fresh), state(model))

    model.export(tmp_path / "exported", verbose=False)
    x = tf.nest.map_structure(lambda x: x.astype("f") if x.dtype.kind == "f" else x, x)
    exported = reader.saved_model.load(str(tmp_path / "exported"))
    assert_close(exported.serve(x), model.predict(x, verbose=0))


def test_checkpoint_keys_are_tensorflows(tmp_path):
    def keys(tf):
        layers = tf.keras.layers
        model = tf.keras.Sequential([tf.keras.Input((2, 3)), layers.LSTM(2, dropout=0.1), layers.Dense(2)])
        model.compile("adam", "mse")
        model.optimizer.build(model.trainable_variables)
        path = tf.train.Checkpoint(model=model).write(str(tmp_path / "c"))
        return sorted(name for name, _ in tf.train.list_variables(path))

    assert keys(tf) == keys(tensorflow)


def test_a_saved_model_of_a_fitted_model_takes_any_batch(tmp_path):
    model = keras.Sequential([keras.layers.Dense(1), keras.layers.Dropout(0.5)])
    model.compile("sgd", "mse")
    model.fit(X, X[:, :1], batch_size=11, verbose=0)
    tf.saved_model.save(model, str(tmp_path))
    signature = tf.saved_model.load(str(tmp_path)).signatures["serving_default"]
    assert_close(signature(tf.constant(X, tf.float32))["output_0"], model(X))


def test_tensorflows_file_without_plain_variables_loads_with_a_warning(tmp_path):
    def made(tf):
        class Mixed(tf.keras.layers.Layer):
            def build(self, shape):
                self.plain, self.weight = tf.Variable(1.0), self.add_weight((4,))

            def call(self, x):
                return x * self.weight * self.plain

        return tf.keras.Sequential([tf.keras.Input((4,)), Mixed()])

    ours, theirs = made(tf), made(tensorflow)
    theirs.save_weights(tmp_path / "m.weights.h5")
    with pytest.warns(UserWarning, match="no values for the plain tf.Variables"):
        ours.load_weights(tmp_path / "m.weights.h5")
    assert_close(ours(X), theirs(X))


SAVES = {
    "m.keras": lambda model, path: model.save(path),
    "m.h5": lambda model, path: model.save(path),
    "folder": lambda model, path: model.save(path, zipped=False),
    "m.weights.h5": lambda model, path: model.save_weights(path),
    "m.weights.json": lambda model, path: model.save_weights(path, max_shard_size=1e-7),
}


@pytest.mark.parametrize("name", SAVES)
def test_a_failed_save_leaves_the_earlier_file(name, tmp_path, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    model = keras.Sequential([keras.Input((4,)), keras.layers.Dense(4), keras.layers.Dense(4)])
    SAVES[name](model, str(tmp_path / name))
    before = contents()
    SAVES[name](seeded(model), str(tmp_path / name))
    assert contents().keys() == before.keys() and contents() != before
    before = contents()
    monkeypatch.setattr(type(model.weights[0]), "__array__", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        SAVES[name](model, str(tmp_path / name))
    assert contents() == before


def test_a_full_disk_and_a_kill_leave_the_earlier_file(tmp_path):
    code = """
import resource, signal, sys
import tfbind as tf
model = tf.keras.Sequential([tf.keras.Input((3000,)), tf.keras.layers.Dense(3000, kernel_initializer="ones")])
if sys.argv[2:]:
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
model.save_weights(sys.argv[1])
"""
    path, model = tmp_path / "m.weights.h5", keras.Sequential([keras.Input((2,)), keras.layers.Dense(2)])
    model.save_weights(path)
    before = path.read_bytes()
    assert run_python(code, path, "full", check=False).returncode == 1
    assert os.listdir(tmp_path) == [path.name] and path.read_bytes() == before
    with subprocess.Popen([sys.executable, "-c", code, path]) as child:
        while len(os.listdir(tmp_path)) == 1 and child.poll() is None:
            time.sleep(0.001)
        child.kill()
    assert path.read_bytes() == before or path.stat().st_size > 36e6
    model.save_weights(path)
    assert os.listdir(tmp_path) == [path.name]


def test_a_link_and_a_mode_stay(tmp_path):
    model = keras.Sequential([keras.Input((2,)), keras.layers.Dense(2)])
    (target := tmp_path / "target").touch(0o600)
    (tmp_path / "m.keras").symlink_to(target)
    model.save(tmp_path / "m.keras")
    assert (tmp_path / "m.keras").is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert_close(keras.models.load_model(tmp_path / "m.keras").get_weights(), model.get_weights())


def test_a_file_that_does_not_fit_changes_no_weight(tmp_path):
    def made(width):
        return keras.Sequential(
            [keras.Input((4,)), keras.layers.Dense(2), Plain(), keras.layers.Dense(width)]
        )

    seeded(made(3)).save_weights(tmp_path / "m.weights.h5")
    before = (model := made(2)).get_weights()
    with pytest.raises(ValueError, match="could not be loaded"):
        model.load_weights(tmp_path / "m.weights.h5")
    assert_close(model.get_weights(), before)


@pytest.mark.parametrize("name", ["m.keras", "m.h5"])
def test_no_code_from_a_file_runs(name, tmp_path):
    keras.Sequential([keras.Input((1,)), keras.layers.Lambda(lambda x: x * 2)]).save(tmp_path / name)
    with pytest.raises(ValueError, match="safe_mode"):
        keras.models.load_model(tmp_path / name)
