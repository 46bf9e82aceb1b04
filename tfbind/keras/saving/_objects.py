"""Any nest of Keras objects as JSON values, and back. Only our classes and the user's are ever made."""

from __future__ import annotations

import contextlib
import importlib
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from tfbind import _configs
from tfbind._values import dtypes, nest
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind.keras.utils._registry import CustomObjectScope

__all__ = ["deserialize_keras_object", "serialize_keras_object"]

# Where a name is looked up: in the first of these that is a part of its module, and else in each.
_FAMILIES = (
    "schedules optimizers layers activations initializers regularizers constraints losses metrics".split()
)
_OPERATORS, _FUNCTIONAL = "keras.src.ops.numpy", "keras.src.models.functional"


class _Shared(threading.local):
    written: Any = None  # by id: each layer and its dicts, so that one that occurs twice is marked
    made: Any = None  # by such a mark: the layer


_shared = _Shared()


@contextlib.contextmanager
def sharing() -> Iterator[None]:
    """A scope in which a layer that is described twice is marked as one."""
    outer = _shared.written
    _shared.written = {} if outer is None else outer
    try:
        yield
    finally:
        _shared.written = outer


@contextlib.contextmanager
def loading(custom_objects: Mapping[str, Any] | None) -> Iterator[None]:
    """A scope in which `custom_objects` are known, and a layer that is marked as one is made once."""
    outer = _shared.made
    _shared.made = {} if outer is None else outer
    try:
        with CustomObjectScope(custom_objects):
            yield
    finally:
        _shared.made = outer


def users_classes(layer: Any) -> dict[str, type]:
    """The `custom_objects` with which this layer, and those in it, can be made from their configs."""
    classes = map(type, layer._flatten_layers())
    return {_configs.registered_name(cls): cls for cls in classes if not cls.__module__.startswith("tfbind.")}


def _module_in_keras(obj: Any) -> str | None:
    parts = (getattr(obj, "__module__", None) or "").split(".")
    if parts[0] != "tfbind":
        return None
    special = {"_operators": _OPERATORS, "_model": _FUNCTIONAL, "schedules": "keras.optimizers.schedules"}
    if parts[-1] in special:
        return special[parts[-1]]
    if parts[-1] in ("_policy", "_sequential"):
        return "keras"
    family = next((family for family in _FAMILIES if family in parts), None)
    if family is None and hasattr(_namespace("activations"), obj.__name__):  # such as tf.nn.relu
        family = "activations"
    return family and f"keras.{family}"


def _tagged(tag: str, **config: Any) -> dict[str, Any]:
    return {"class_name": f"__{tag}__", "config": config}


def _describe_function(function: Any) -> dict[str, Any]:
    module = _module_in_keras(function)
    name = function.__name__ if module else _configs.registered_name(function)
    if name == "<lambda>":
        met = _shared.written.setdefault(name, {})
        count = met.setdefault(function, len(met))
        name += f"_{count}" * bool(count)
        warnings.warn(
            f"Code is never saved, so a lambda is saved only by the name {name!r}. Loading needs it "
            "under that name in `custom_objects`, so prefer a named function.",
            stacklevel=3,
        )
    return {"module": module, "class_name": "function", "config": name, "registered_name": name}


def _describe_object(obj: Any) -> dict[str, Any]:
    cls = type(obj)
    module = _module_in_keras(cls)
    named = module is None or module in (_OPERATORS, _FUNCTIONAL)
    entry = {
        "module": module,
        "class_name": cls.__name__,
        "config": serialize_keras_object(obj.get_config()),
        "registered_name": _configs.registered_name(cls) if named else None,
    }
    if module == _OPERATORS:
        entry["module"] = obj._module_in_keras
    for part in ("build", "compile") if module != _OPERATORS else ():
        if hasattr(obj, f"get_{part}_config") and (config := getattr(obj, f"get_{part}_config")()):
            entry[f"{part}_config"] = serialize_keras_object(config)
    if hasattr(obj, "get_build_config"):
        _, entries = _shared.written.setdefault(id(obj), (obj, []))
        entries.append(entry)
        for each in entries if len(entries) > 1 else ():
            each["shared_object_id"] = id(obj)
    return entry


def _is_description(value: Mapping[Any, Any]) -> bool:
    return "class_name" in value and "config" in value


def serialize_keras_object(obj: Any) -> Any:
    """A layer, loss, optimizer or the like, or a nest of such and plain values, as what JSON can hold."""
    if isinstance(obj, np.generic):
        obj = obj.item()
    if obj is None or isinstance(obj, (str, int, float)):
        return obj
    nest.refuse_endless(obj, nest.is_plain_container)
    if isinstance(obj, TensorShape):
        return None if obj.rank is None else obj.as_list()
    if isinstance(obj, dtypes.DType):
        return obj.name
    if isinstance(obj, (np.ndarray, Operand)):
        array = np.asarray(obj)
        return _tagged(
            "tensor" if isinstance(obj, Operand) else "numpy", value=array.tolist(), dtype=array.dtype.name
        )
    if isinstance(obj, bytes):
        return _tagged("bytes", value=obj.decode())
    if isinstance(obj, slice):
        return _tagged("slice", start=obj.start, stop=obj.stop, step=obj.step)
    if obj is ...:
        return _tagged("ellipsis")
    with sharing():
        if isinstance(obj, (list, tuple)):
            return (tuple if isinstance(obj, tuple) else list)(map(serialize_keras_object, obj))
        if isinstance(obj, Mapping):
            items = {key: serialize_keras_object(value) for key, value in obj.items()}
            if isinstance(obj, dict) and _is_description(obj):  # it may yet be marked as shared
                obj.update(items)
                return obj
            return items
        if hasattr(obj, "get_config") and not isinstance(obj, type):
            return _describe_object(obj)
        if callable(obj) and hasattr(obj, "__name__"):
            return _describe_function(obj)
    raise TypeError(f"{obj!r} cannot be saved, since a {type(obj).__name__} has no `get_config`.")


def _namespace(family: str) -> Any:
    return importlib.import_module(
        "tfbind.optimizers.schedules" if family == "schedules" else f"tfbind.keras.{family}"
    )


def _ours(module: str, name: str) -> Any:
    """The public class or function of ours that Keras has under this name."""
    from tfbind.keras.layers._policy import DTypePolicy
    from tfbind.keras.models._model import Functional, Model
    from tfbind.keras.models._sequential import Sequential

    parts = module.split(".")
    if "ops" in parts:
        from tfbind.keras.layers._operators import find

        return find(name)
    classes = {"Functional": Functional, "Model": Model, "Sequential": Sequential}
    if found := {**classes, "DTypePolicy": DTypePolicy, "FloatDTypePolicy": DTypePolicy}.get(name):
        return found
    families = [family for family in _FAMILIES if family in parts][:1] or _FAMILIES
    for namespace in map(_namespace, families + ["losses"] * (families == ["metrics"])):
        if name in namespace.__all__ and name not in ("get", "serialize", "deserialize"):
            return getattr(namespace, name)
    return None


def _find(entry: Mapping[str, Any], name: Any, is_function: bool) -> Any:
    known, module = _configs.custom_objects, entry.get("module") or ""
    names = [each for each in (entry.get("registered_name"), name) if isinstance(each, str)]
    names += [each.rpartition(">")[2] for each in names]
    custom = next((known[each] for each in names if each in known and each != "function"), None)
    of_keras = module.partition(".")[0] in ("keras", "tensorflow")
    is_custom = not of_keras and not is_function and entry.get("registered_name") not in (None, "Functional")
    ours = None if is_custom or not isinstance(name, str) else _ours(module, name)
    found = (ours or custom) if of_keras and "ops" in module else (custom or ours)
    if found is None or not is_function and not hasattr(found, "from_config"):
        raise ValueError(
            f"The {'function' if is_function else 'class'} {name!r} is not known. If it is yours, pass it in "
            "`custom_objects`, or register it with register_keras_serializable."
        )
    return found


def _untagged(tag: str, config: Any) -> Any:
    if tag == "__lambda__":
        raise ValueError("It holds the code of a Python lambda, and code from a file is never run.")
    makers = {
        "__numpy__": lambda: np.array(config["value"], config["dtype"]),
        "__tensor__": lambda: convert_to_tensor(config["value"], config["dtype"]),
        "__bytes__": lambda: config["value"].encode(),
        "__slice__": lambda: slice(*(_rebuilt(config[part]) for part in ("start", "stop", "step"))),
        "__ellipsis__": lambda: ...,
        "__tuple__": lambda: tuple(_rebuilt(config["value"])),
    }
    if tag not in makers:
        raise ValueError(f"A value of the kind {tag!r} is not supported.")
    return makers[tag]()


def _rebuilt(entry: Any) -> Any:
    if isinstance(entry, (list, tuple)):
        return (tuple if isinstance(entry, tuple) else list)(map(_rebuilt, entry))
    if not isinstance(entry, Mapping):
        return entry
    if not _is_description(entry):
        return {key: _rebuilt(value) for key, value in entry.items()}
    name, config = entry["class_name"], entry["config"]
    if str(name).startswith("__"):
        return _untagged(name, config)
    if name == "function":
        return _find(entry, config, True)
    mark = entry.get("shared_object_id")
    if mark in _shared.made:
        return _shared.made[mark]
    made = _find(entry, name, False).from_config(dict(config or {}))
    if entry.get("build_config") and hasattr(made, "build_from_config"):
        made.build_from_config(entry["build_config"])
    if entry.get("compile_config") and hasattr(made, "compile_from_config"):
        made.compile_from_config(entry["compile_config"])
    if mark is not None:
        _shared.made[mark] = made
    return made


def deserialize_keras_object(
    config: Any,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,  # noqa: ARG001
) -> Any:
    """The reverse of `serialize_keras_object`. Whatever `safe_mode` says, no code in `config` is run."""
    nest.refuse_endless(config, nest.is_plain_container)
    with loading(custom_objects):
        return _rebuilt(config)
