"""A model's weights as HDF5, in Keras's layout.

Each layer has a group, whose subgroup `vars` holds its own weights by number. A layer's group is named
after the attribute that holds it, and within a list or dict after its class.
"""

from __future__ import annotations

import collections
import io
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from tfbind import _configs
from tfbind._values import literals
from tfbind.keras.layers._layer import Layer
from tfbind.keras.layers._weights import checked_value
from tfbind.optimizers import Optimizer

_OURS = (
    "_gathered",
    "_made_with",
    "_chain",
    "_compile_config",
)  # they only repeat what other attributes hold


def _attributes(layer: Layer) -> Iterator[tuple[str, Any]]:
    """By name, with the private ones last."""
    from tfbind.keras.models._model import Model

    names = {
        name
        for cls in type(layer).__mro__
        for name, value in vars(cls).items()
        if isinstance(value, property)
    }
    names -= set(dir(Model if isinstance(layer, Model) else Layer)) - {"layers"}
    for name in sorted(names.union(vars(layer)).difference(_OURS), key=lambda name: (name[0] == "_", name)):
        try:
            yield name, getattr(layer, name)
        except Exception:  # a property that cannot be read yet holds no layer
            continue


def _owners(value: Any, path: str, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Each layer and optimizer once, with the path of its weights."""
    if isinstance(value, (Layer, Optimizer)):
        if id(value) not in seen:
            seen.add(id(value))
            yield f"{path}vars", value
            for name, child in _attributes(value) if isinstance(value, Layer) else ():
                yield from _owners(child, f"{path}{name}/", seen)
    elif isinstance(value, (list, tuple, set, dict)):
        counts: collections.Counter[str] = collections.Counter()
        for child in value.values() if isinstance(value, dict) else value:
            nested = isinstance(child, (list, tuple, set, dict))
            if nested or isinstance(child, (Layer, Optimizer)):
                name = "container" if nested else _configs.snake_case(type(child).__name__)
                yield from _owners(child, f"{path}{name}{f'_{counts[name]}' * bool(counts[name])}/", seen)
                counts[name] += 1


def to_bytes(model: Any, include_optimizer: bool = True) -> bytes:
    """The content of a `.weights.h5` file."""
    import h5py

    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for path, owner in _owners(model, "", set()):
            store: dict[str, Any] = {}
            if isinstance(owner, Layer):
                owner.save_own_variables(store)
            elif include_optimizer:
                store.update((str(at), variable) for at, variable in enumerate(owner.variables))
            else:
                continue
            group = file.create_group(path)
            group.attrs["name"] = owner.name
            for key, value in store.items():
                array = literals.as_array(value)
                if array.dtype.name == "bfloat16":
                    group.create_dataset(key, data=array.view("V2")).attrs["dtype"] = "bfloat16"
                else:  # the checksum lets any reader notice damaged values
                    group.create_dataset(key, data=array, fletcher32=array.size > 1 and array.dtype != object)
    return buffer.getvalue()


def _member(group: Any, name: str) -> Any:
    """What a group has under a name, or None. It must be in this file."""
    import h5py

    link = group.get(name, getlink=True) if isinstance(group, h5py.Group) else None
    found = group[name] if isinstance(link, h5py.HardLink) else None
    if link is not None and (
        found is None or isinstance(found, h5py.Dataset) and (found.external or found.is_virtual)
    ):
        raise ValueError(f"Its entry {name!r} refers to data elsewhere.")
    return found


def _stored(file: Any, path: str, limit: int) -> dict[str, Any]:
    """The arrays under a path, of which none may be much larger than the file's `limit` in bytes allows."""
    group = file
    for name in path.split("/"):
        group = _member(group, name)
    arrays = {}
    for key in group or ():
        dataset = _member(group, key)
        if dataset.nbytes > 1100 * limit:  # more than any compression packs into the file
            raise ValueError(
                f"Its entry {dataset.name} claims the shape {dataset.shape}, which it cannot hold."
            )
        arrays[key] = np.asarray(dataset[()])
        if dataset.attrs.get("dtype") == "bfloat16":
            import ml_dtypes

            arrays[key] = arrays[key].view(ml_dtypes.bfloat16)
    return arrays


def _load_optimizer(optimizer: Optimizer, store: dict[str, Any]) -> None:
    variables = optimizer.variables
    if len(store) == len(variables):
        values = [checked_value(variable, store[str(at)]) for at, variable in enumerate(variables)]
        for variable, value in zip(variables, values):
            variable.assign(value)
    elif store and (len(store) > 2 or len(variables) < len(store)):
        warnings.warn(
            f"The optimizer {optimizer.name!r} has {len(variables)} variables and the file has {len(store)}, "
            "so its state is not loaded. To resume training, build the optimizer first or use load_model.",
            stacklevel=5,
        )
    elif store:  # it was saved before it had slots
        for variable, key in zip(variables, sorted(store)):
            variable.assign(checked_value(variable, store[key]))


def _unclaimed(file: Any, owners: list[tuple[str, Any]]) -> list[str]:
    """The paths of the file's weights that belong to no layer of the model."""
    claimed, found = {path for path, _ in owners}, []

    def note(path: str, item: Any) -> None:
        group = path.rpartition("/")[0]
        if (
            hasattr(item, "dtype")
            and group not in claimed
            and "optimizer" not in group
            and "metrics" not in group
        ):
            found.append(group.removesuffix("/vars"))

    file.visititems(note)
    return list(dict.fromkeys(found))


def load(model: Any, data: bytes, skip_mismatch: bool = False) -> None:
    """Assign the weights from the content of such a file. After an error, all are as they were."""
    import h5py

    owners = list(_owners(model, "", set()))
    variables = model.variables + [
        v for _, owner in owners if isinstance(owner, Optimizer) for v in owner.variables
    ]
    before = [variable.read_value() for variable in variables]
    problems = []
    try:
        with h5py.File(io.BytesIO(data), "r") as file:
            if not any(
                name == "vars" or isinstance(item, h5py.Group)
                for name in file
                for item in [_member(file, name)]
            ):
                raise ValueError("It holds no weights of a Keras 3 model.")
            for path, owner in owners:
                store = _stored(file, path, len(data))
                try:
                    if isinstance(owner, Layer):
                        owner.load_own_variables(store)
                    else:
                        _load_optimizer(owner, store)
                except (ValueError, KeyError) as error:
                    problems.append(f"{owner.name!r} ({type(owner).__name__}): {error}")
            unclaimed = _unclaimed(file, owners)
        if problems and not skip_mismatch:
            raise ValueError("It does not fit " + "\nNor does it fit ".join(problems))
    except BaseException:
        for variable, value in zip(variables, before):
            variable.assign(value)
        raise
    if problems:
        warnings.warn("These were skipped:\n" + "\n".join(problems), stacklevel=4)
    if unclaimed:
        warnings.warn(
            f"The file also has weights that no layer of the model takes: {unclaimed}.", stacklevel=4
        )
