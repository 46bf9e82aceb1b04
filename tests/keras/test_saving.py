import copy
import errno
import json
import os
import zipfile

import numpy as np
import pytest

import tfbind as tf
from tests.keras.models import (
    MODELS,
    X,
    assert_close,
    both,
    functional,
    seeded,
    sequential,
    subclass_of,
    subclassed,
)

QUIET = {"verbose": 0, "shuffle": False}


@pytest.mark.parametrize("make", MODELS)
def test_files_cross_to_keras_and_back(make, tmp_path):
    ours, theirs = both()
    model, x, y = make(ours)
    model.fit(x, y, 11, **QUIET)
    model.save(tmp_path / "ours é.keras")
    crossed = theirs.models.load_model(tmp_path / "ours é.keras", {"Net": subclass_of(theirs)})
    assert_close(crossed.get_weights(), model.get_weights())
    crossed.run_eagerly = True
    for each in (model, crossed):
        each.train_on_batch(x, y)
    assert_close(crossed.get_weights(), model.get_weights())

    crossed.save(tmp_path / "theirs.keras")
    back = ours.models.load_model(tmp_path / "theirs.keras", {"Net": subclass_of(ours)})
    assert_close(*(each.fit(x, y, 11, **QUIET).history for each in (back, model)))
    assert_close(back.get_weights(), model.get_weights())

    for writer, reader in ((make(theirs)[0], model), (seeded(back, 2), make(theirs)[0])):
        writer.save_weights(tmp_path / "a.weights.h5")
        with pytest.warns() if reader is not model else np.errstate():  # Keras's optimizer is not built
            reader.load_weights(tmp_path / "a.weights.h5")
        assert_close(reader.get_weights(), writer.get_weights())


def test_resumed_training_equals_uninterrupted(tmp_path):
    model, x, y = sequential(tf.keras)
    saver = tf.keras.callbacks.ModelCheckpoint(tmp_path / "new" / "{epoch}.keras")
    model.fit(x, y, 11, 3, callbacks=[saver], **QUIET)
    resumed = tf.keras.models.load_model(tmp_path / "new" / "1.keras")
    resumed.fit(x, y, 11, 3, initial_epoch=1, **QUIET)
    np.testing.assert_equal(resumed.get_weights(), model.get_weights())


def test_json_clones_and_copies_keep_the_structure():
    model, x, _ = functional(tf.keras, shared_with_inner=True)
    models = tf.keras.models
    assert_close(copy.deepcopy(model)(x), model(x))
    for other in (models.model_from_json(model.to_json()), models.clone_model(model, recursive=True)):
        assert not set(map(id, other.weights)) & set(map(id, model.weights))
        other.set_weights(model.get_weights())
        assert_close(other(x), model(x))


@pytest.mark.parametrize("name", ["a.keras", "a.weights.h5"])
@pytest.mark.parametrize("damage", ["truncated", "flipped", "missing", "other shape"])
def test_a_bad_file_is_named_and_changes_nothing(name, damage, tmp_path):
    def make(units):
        return tf.keras.Sequential(
            [tf.keras.Input((4,)), tf.keras.layers.Dense(5), tf.keras.layers.Dense(units)]
        )

    saved, model, path = make(2 + (damage == "other shape")), make(2), tmp_path / name
    (saved.save if name == "a.keras" else saved.save_weights)(path)
    data = bytearray(path.read_bytes())
    data[data.index(saved.get_weights()[2].tobytes())] ^= damage == "flipped"
    path.write_bytes(data[: len(data) // 2] if damage == "truncated" else data)
    if damage == "missing":
        path.unlink()
    before = model.get_weights()
    with pytest.raises(ValueError, match=name):
        model.load_weights(path)
    np.testing.assert_equal(model.get_weights(), before)
    if damage == "other shape":
        with pytest.warns(UserWarning, match="skipped"):
            model.load_weights(path, skip_mismatch=True)
        np.testing.assert_equal(model.get_weights(), saved.get_weights()[:2] + before[2:])


def test_a_full_disk_leaves_the_previous_file(tmp_path, monkeypatch):
    model, path = sequential(tf.keras)[0], tmp_path / "a.keras"
    model.save(path)
    before = model.get_weights()

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space.*a.keras"):
        seeded(model, 5).save(path)
    assert os.listdir(tmp_path) == ["a.keras"]
    np.testing.assert_equal(tf.keras.models.load_model(path).get_weights(), before)


def test_unknown_classes_and_code_are_refused(tmp_path):
    ours, theirs = both()
    path = tmp_path / "a.keras"
    subclassed(ours)[0].save(path)
    with pytest.raises(ValueError, match="a.keras.*'Net' is not known"):
        ours.models.load_model(path)
    theirs.Sequential([theirs.Input((2,)), theirs.layers.Lambda(lambda x: x + 1)]).save(path)
    with pytest.raises(ValueError, match="never run"):
        ours.models.load_model(path, safe_mode=False)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "config.json", json.dumps({"module": "os", "class_name": "function", "config": "getcwd"})
        )
        archive.writestr("model.weights.h5", b"")
    with pytest.raises(ValueError, match="'getcwd' is not known"):
        ours.models.load_model(path)


@pytest.mark.parametrize("make", [sequential, functional, subclassed])
def test_tensorflow_serves_an_export(make, tmp_path):
    import tensorflow

    model, x, _ = make(tf.keras)
    model.export(tmp_path / "served", verbose=False)
    loaded = tensorflow.saved_model.load(str(tmp_path / "served"))
    x = {**x, "a": X.astype("f")} if isinstance(x, dict) else X.astype("f")
    assert_close(loaded.serve(x), model(x))
    signature = loaded.signatures["serving_default"]
    [name, *_] = signature.structured_input_signature[1]
    served = signature(**(x if isinstance(x, dict) else {name: x}))
    assert_close(served["output_0"], tf.nest.flatten(model(x))[0])
