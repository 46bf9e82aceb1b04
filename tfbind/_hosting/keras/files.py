"""Keras's files: a save is whole or changes nothing, and a load leaves no weight out or changes nothing."""

from __future__ import annotations

import contextlib
import io
import os
import pkgutil
import shutil
import warnings
from collections.abc import Callable
from typing import Any

from tfbind._hosting.keras.amending import amends, around, is_of_keras, loaded
from tfbind._runtime.state import undistributed
from tfbind._values.operand import unwrapped
from tfbind._variables.serials import Serial, worldwide
from tfbind.optimizers import Optimizer


def _is_local(path: Any) -> bool:
    return isinstance(path, (str, os.PathLike)) and "://" not in os.fspath(path)


def _staged(write: Callable[[str], Any], folder: str, name: str, last: str) -> None:
    """`write` a file or folder of this name in a hidden place, and then move all its files at once."""
    from tfbind.train._staging import replacing_files

    with replacing_files(folder, last) as new:
        write(os.path.join(new, name))
        with contextlib.suppress(FileNotFoundError):
            shutil.copymode(os.path.join(folder, last), os.path.join(new, last))


def _write_file(write: Callable[[Any], Any], path: Any, suffix: str | tuple[str, ...]) -> None:
    """Keras itself refuses a path that is not right."""
    if _is_local(path) and str(path).endswith(suffix) and not os.path.isdir(path):
        folder, name = os.path.split(os.path.realpath(path))
        if os.path.isdir(folder):
            given = os.path.basename(path)  # a link's target may have any name

            def renamed(staged: str) -> None:
                write(staged)
                if name != given:
                    os.rename(staged, os.path.join(os.path.dirname(staged), name))

            return _staged(renamed, folder, given, name)
    write(path)


def _own_variables(layer: Any) -> list[Any]:
    return [*layer._trainable_variables, *layer._non_trainable_variables]


@amends("layers.layer")
def _layer(module: Any) -> None:
    @around(module.Layer, "load_own_variables")
    def load(original: Any, layer: Any, store: Any) -> None:
        theirs = [x for x in _own_variables(layer) if not hasattr(x, "_is_plain")]
        if not len(store.keys()) == len(theirs) < len(_own_variables(layer)):
            return original(layer, store)
        warnings.warn(
            f"The file has no values for the plain tf.Variables of {layer.name!r}, which keep theirs. "
            "Keras on TensorFlow does not save those.",
            stacklevel=2,
        )
        for at, variable in enumerate(theirs):
            variable.assign(store[str(at)])


@amends("layers")
def _subclasses(module: Any) -> None:
    """These save their own weights by name, and would drop any that a subclass adds."""
    for cls in module.Dense, module.EinsumDense, module.Embedding, module.Conv2D.__base__:
        for name in "save_own_variables", "load_own_variables":

            @around(cls, name)
            def with_added(original: Any, layer: Any, store: Any, name: str = name) -> None:
                is_plain = layer.built and layer.quantization_mode is None and not layer.lora_enabled
                is_inherited = is_of_keras(getattr(type(layer), name)) and not is_of_keras(type(layer))
                (getattr(module.Layer, name) if is_plain and is_inherited else original)(layer, store)


def _saveable(optimizer: Optimizer) -> Any:
    """One of ours, as Keras saves an optimizer. It is kept, since Keras tells objects apart by their `id`."""
    theirs = loaded["optimizers.base_optimizer"].BaseOptimizer

    class Saveable(loaded["saving.keras_saveable"].KerasSaveable):  # type: ignore[misc,name-defined]
        name, variables = optimizer.name, optimizer.variables
        save_own_variables, load_own_variables = theirs.save_own_variables, theirs.load_own_variables

        def _obj_type(self) -> str:
            return "Optimizer"

    return Saveable()


def _stored_path(file: Any, path: str, layer: Any) -> str:
    """Format 1 puts a layer under an attribute that holds it too, which a model from a config lacks."""
    if path in file or not hasattr(layer, "weights"):
        return path
    above = path.rpartition("/")[0].removesuffix("layers")
    groups = file.get(above or "/") or {}
    # The lookups follow no link, since one may lead to another file.
    named = [x for x in groups if _is_in(groups, x) and _is_in(groups[x], "vars")]
    return next((above + x for x in named if groups[x]["vars"].attrs.get("name") == layer.name), path)


def _is_in(group: Any, name: str) -> bool:
    return hasattr(group, "keys") and type(group.get(name, getlink=True)).__name__ == "HardLink"


def from_bytes(data: bytes, custom_objects: Any, sources: Any = ()) -> Any:
    """The object in the content of a `.keras` file. Pickles name this."""
    pkgutil.resolve_name("tfbind.keras")  # a pickle may come before any use of Keras
    made = loaded["saving.saving_lib"]._load_model_from_fileobj(io.BytesIO(data), custom_objects, True, False)
    for weight, source in zip(getattr(made, "weights", ()), sources):  # for an optimizer that was copied too
        unwrapped(weight)._source = source
    return made


def _slots(saveable: Any) -> dict[str, Any] | None:
    """An optimizer's state, for `optimizers._resume`."""
    arrived, values = vars(saveable).get("_copied", ((), ()))
    numbers = [serial.number for serial in arrived]
    if hasattr(saveable, "apply_gradients") and saveable.built:
        numbers = [unwrapped(x)._serial for x in saveable._trainable_variables]
        values = [x.numpy() for x in saveable.variables]
    return {"_copied": ([*map(Serial.of, numbers)], values)} if numbers else None


@amends("saving.keras_saveable")
def _pickles(module: Any) -> None:
    """Keras's own pickle names the class, which would be looked up in another copy of Keras."""

    @around(module.KerasSaveable, "__reduce__")
    def reduce(original: Any, saveable: Any) -> Any:
        parts = saveable._flatten_layers() if hasattr(saveable, "_flatten_layers") else [saveable]
        users = {
            type(x).__name__: type(x)
            for x in parts
            if not is_of_keras(type(x)) and "<" not in type(x).__qualname__
        }
        sources = [worldwide(unwrapped(weight)._serial) for weight in getattr(saveable, "weights", ())]
        return from_bytes, (original(saveable)[1][0].getvalue(), users, sources), _slots(saveable)


@amends("saving.saving_lib")
def _saving(module: Any) -> None:
    @around(module, "save_model")
    def save_model(original: Any, model: Any, filepath: Any, *args: Any, **kwargs: Any) -> None:
        def write(path: Any) -> None:
            original(model, path, *args, **kwargs)

        if kwargs.get("zipped", True):
            _write_file(write, filepath, ".keras")
        elif _is_local(filepath) and os.path.isfile(os.path.join(filepath, "config.json")):
            _staged(write, os.fspath(filepath), "", "config.json")
        else:
            write(filepath)

    @around(module, "save_weights_only")
    def save_weights(
        original: Any, model: Any, filepath: Any, max_shard_size: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        def write(path: Any) -> None:
            original(model, path, max_shard_size, *args, **kwargs)

        if max_shard_size is None:
            _write_file(write, filepath, ".weights.h5")
        elif _is_local(filepath) and os.path.isfile(index := os.path.splitext(filepath)[0] + ".json"):
            _staged(write, os.path.dirname(index), os.path.basename(filepath), os.path.basename(index))
        else:
            write(filepath)

    @around(module, "_load_state")
    def load_state(
        original: Any, saveable: Any, weights_store: Any, assets_store: Any, inner_path: str, **kwargs: Any
    ) -> None:
        if type(weights_store) is module.H5IOStore and inner_path.startswith("layers/"):
            inner_path = _stored_path(weights_store.h5_file, inner_path, saveable)
        original(saveable, weights_store, assets_store, inner_path, **kwargs)

    @around(module, "get_attr_skipset")
    def alone(original: Any, obj_type: str) -> Any:
        with undistributed():  # it makes variables, and the chief may be the only one that saves
            return original(obj_type)

    @around(module, "_walk_saveable")
    def walk(original: Any, saveable: Any) -> Any:
        for name, child in original(saveable):
            yield name, _saveable(child) if isinstance(child, Optimizer) else child


@amends("legacy.saving.legacy_h5_format")
def _legacy(module: Any) -> None:
    @around(module, "save_model_to_hdf5")
    def save(
        original: Any, model: Any, filepath: Any, overwrite: bool = True, *args: Any, **kwargs: Any
    ) -> None:
        if not overwrite:  # Keras asks first
            return original(model, filepath, overwrite, *args, **kwargs)
        _write_file(
            lambda path: original(model, path, overwrite, *args, **kwargs), filepath, (".h5", ".hdf5")
        )


@amends("saving.saving_api")
def _loading(module: Any) -> None:
    @around(module, "load_weights")
    def load_weights(original: Any, model: Any, *args: Any, **kwargs: Any) -> None:
        variables = [*model.variables, *getattr(getattr(model, "optimizer", None), "variables", ())]
        before = [
            (x, x.read_value()) for x in map(unwrapped, variables) if x is not None and x._graph is None
        ]
        try:
            original(model, *args, **kwargs)
        except BaseException:
            for variable, value in before:
                variable.assign(value)
            raise
