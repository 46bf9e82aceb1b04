"""`.keras` and `.weights.h5` files. The first is a zip of metadata.json, config.json and the weights."""

from __future__ import annotations

import contextlib
import io
import json
import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfbind import keras
from tfbind._atomic_write import write_whole
from tfbind.keras.saving import _weights
from tfbind.keras.saving._objects import deserialize_keras_object, serialize_keras_object

if TYPE_CHECKING:
    from tfbind.keras.models import Model

_WEIGHTS = "model.weights.h5"


def _replace(path: str, data: bytes, overwrite: bool) -> None:
    if not overwrite and os.path.exists(path):
        raise FileExistsError(f"{path} exists, and `overwrite` is False.")
    write_whole(path, data)


@contextlib.contextmanager
def _reading(path: str) -> Iterator[None]:
    """A scope whose errors name the file. Damage can show as any kind of error in zipfile, json or h5py."""
    if not os.path.exists(path):
        raise MissingFile(f"{path} does not exist.")
    try:
        yield
    except PermissionError:
        raise
    except Exception as error:
        cause = str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
        raise ValueError(f"{path} cannot be loaded. {cause}") from error


class MissingFile(FileNotFoundError, ValueError):
    """Keras raises one or the other, depending on the kind of file."""


def _members(source: Any, *names: str) -> list[bytes]:
    """These files of an archive, or of the folder that it was unpacked to."""
    import pathlib
    import zipfile

    if isinstance(source, str) and os.path.isdir(source):
        return [pathlib.Path(source, name).read_bytes() for name in names]
    with zipfile.ZipFile(source) as archive:
        return [archive.read(name) for name in names]


def to_bytes(model: Any, include_optimizer: bool = True) -> bytes:
    """The content of a `.keras` file."""
    import zipfile

    config = serialize_keras_object(model)
    if not include_optimizer:
        config.pop("compile_config", None)
    metadata = {"keras_version": keras.__version__, "date_saved": time.strftime("%Y-%m-%d@%H:%M:%S")}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("metadata.json", json.dumps(metadata))
        archive.writestr("config.json", json.dumps(config))
        archive.writestr(_WEIGHTS, _weights.to_bytes(model, include_optimizer))
    return buffer.getvalue()


def _uncompiled(config: Any) -> Any:
    if isinstance(config, dict):
        return {key: _uncompiled(value) for key, value in config.items() if key != "compile_config"}
    return list(map(_uncompiled, config)) if isinstance(config, list) else config


def _model_in(source: Any, custom_objects: Any, compile: bool) -> Any:
    text, weights = _members(source, "config.json", _WEIGHTS)
    config = json.loads(text)
    model = deserialize_keras_object(config if compile else _uncompiled(config), custom_objects)
    if not hasattr(model, "load_own_variables"):
        raise ValueError("Its config.json does not describe a model.")
    _weights.load(model, weights)
    return model


def from_bytes(data: bytes, custom_objects: Any) -> Any:
    """The reverse of `to_bytes`. Pickles of models name this."""
    return _model_in(io.BytesIO(data), custom_objects, True)


def save_model(
    model: Any,
    filepath: Any,
    overwrite: bool = True,
    zipped: bool | None = None,
    include_optimizer: bool = True,
) -> None:
    """Write a model with its weights and its optimizer to a `.keras` file."""
    path = os.fsdecode(filepath)
    if zipped is False:
        raise ValueError("`zipped=False` is not supported.")
    if not path.endswith(".keras"):
        raise ValueError(
            f"A model is saved to a file that ends in .keras, but got {path}. For a SavedModel use "
            "`model.export`. The older .h5 format is not supported."
        )
    _replace(path, to_bytes(model, include_optimizer), overwrite)


def load_model(
    filepath: Any,
    custom_objects: Any = None,
    compile: bool = True,
    safe_mode: bool = True,  # noqa: ARG001
) -> Model:
    """The model in a `.keras` file. Whatever `safe_mode` says, no code in the file is run."""
    path = os.fsdecode(filepath)
    with _reading(path):
        if os.path.exists(os.path.join(path, "saved_model.pb")):
            raise ValueError("It is a SavedModel, which `saved_model.load` reads.")
        if path.endswith((".h5", ".hdf5")):
            raise ValueError("Only .keras files hold a model. The older .h5 format is not supported.")
        return _model_in(path, custom_objects, compile)


def _check_built(model: Any, action: str) -> None:
    if not model.built and not model.weights:
        raise ValueError(f"{model.name!r} has no weights to {action} yet. Build it or call it first.")


def save_weights(model: Any, filepath: Any, overwrite: bool = True, max_shard_size: Any = None) -> None:
    """Write the weights and the optimizer's state to a `.weights.h5` file."""
    path = os.fsdecode(filepath)
    if max_shard_size is not None:
        raise ValueError("`max_shard_size` is not supported.")
    if not path.endswith(".weights.h5"):
        raise ValueError(f"Weights are saved to a file that ends in .weights.h5, but got {path}.")
    _check_built(model, "save")
    _replace(path, _weights.to_bytes(model), overwrite)


def load_weights(model: Any, filepath: Any, skip_mismatch: bool = False) -> None:
    """Read the weights from a `.weights.h5` or `.keras` file: all, or none unless `skip_mismatch`."""
    path = os.fsdecode(filepath)
    with _reading(path):
        _check_built(model, "load")
        if path.endswith(".keras") or os.path.isdir(path):
            [data] = _members(path, _WEIGHTS)
        elif path.endswith(".weights.h5"):
            with open(path, "rb") as file:
                data = file.read()
        else:
            raise ValueError("Weights are read from files that end in .weights.h5 or .keras.")
        _weights.load(model, data, skip_mismatch)


def model_from_json(json_string: str, custom_objects: Any = None) -> Model:
    """The model, with new weights, for what `Model.to_json` gave."""
    return deserialize_keras_object(json.loads(json_string), custom_objects)
