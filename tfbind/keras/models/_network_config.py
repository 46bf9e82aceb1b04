"""A network as the dict that Keras writes for a functional model, and back."""

from __future__ import annotations

from typing import Any

from tfbind._values import nest
from tfbind.keras.layers._input import InputLayer
from tfbind.keras.layers._symbolic import KerasTensor
from tfbind.keras.models._network import Network, is_operator, node_of
from tfbind.keras.saving._objects import deserialize_keras_object, serialize_keras_object


def _offset(layer: Any) -> int:
    """Among a model's outputs, Keras numbers the calls of a nested functional model from 1."""
    return int(getattr(layer, "_network", None) is not None)


def describe(network: Network) -> dict[str, Any]:
    """The entries `layers`, `input_layers` and `output_layers`."""
    used = set(map(id, network.nodes))
    calls = {
        layer: [node for node in layer._inbound_nodes if id(node) in used] for layer in network.operations
    }
    names = {layer: layer.name for layer in network.operations if not is_operator(layer)}
    for layer in filter(is_operator, network.operations):
        names[layer] = layer.name
        while list(names.values()).count(names[layer]) > 1:
            names[layer] += "_"

    def place(tensor: KerasTensor, offset: bool = True) -> list[Any]:
        layer, _, at = tensor._keras_history
        index = calls[layer].index(node_of(tensor)) if calls[layer] else 0
        return [names[layer], index + offset * _offset(layer), at]

    def argument(value: Any) -> Any:
        if type(value) is not KerasTensor:
            return serialize_keras_object(value)
        config = {"shape": value.shape, "dtype": value.dtype, "keras_history": place(value, False)}
        return {"class_name": "__keras_tensor__", "config": config}

    entries = []
    for layer in network.operations:
        nodes = [
            nest.map_structure(argument, {"args": node.args, "kwargs": node.kwargs}) for node in calls[layer]
        ]
        entry = serialize_keras_object(layer)
        entry.update(name=names[layer], inbound_nodes=nodes)
        entries.append(entry)
    return {
        "layers": entries,
        "input_layers": nest.map_structure(place, network.input_structure),
        "output_layers": nest.map_structure(place, network.output_structure),
    }


class _NotYet(Exception):
    """A call needs the result of one that has not been made."""


def rebuild(config: dict[str, Any]) -> tuple[Any, Any]:
    """The inputs and outputs of new layers that are connected as `describe` says."""
    layers = {entry["name"]: deserialize_keras_object(entry) for entry in config["layers"]}
    made: dict[str, list[Any]] = {
        name: [[layer.output]] if isinstance(layer, InputLayer) else [] for name, layer in layers.items()
    }

    def argument(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return type(value)(map(argument, value))
        if isinstance(value, dict) and value.get("class_name") == "__keras_tensor__":
            name, index, at = value["config"]["keras_history"]
            if index >= len(made[name]):
                raise _NotYet
            return made[name][index][at]
        if isinstance(value, dict) and "class_name" not in value:
            return {key: argument(item) for key, item in value.items()}
        return deserialize_keras_object(value)

    waiting = {entry["name"]: list(entry["inbound_nodes"]) for entry in config["layers"]}
    while count := sum(map(len, waiting.values())):
        for name, nodes in waiting.items():
            while nodes:
                if not isinstance(nodes[0], dict):
                    raise ValueError(
                        "The model is described in the format of Keras 2, which is not supported."
                    )
                try:
                    args, kwargs = argument(nodes[0]["args"]), argument(nodes[0]["kwargs"])
                except _NotYet:
                    break
                made[name].append(nest.flatten(layers[name](*args, **kwargs)))
                del nodes[0]
        if count == sum(map(len, waiting.values())):
            raise ValueError(
                f"The inputs of these layers are never made: {[n for n in waiting if waiting[n]]}."
            )

    def tensors(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: tensors(item) for key, item in value.items()}
        if len(value) == 3 and isinstance(value[0], str):
            name, index, at = value
            return made[name][max(index - _offset(layers[name]), 0)][at]
        return type(value)(map(tensors, value))

    return tensors(config["input_layers"]), tensors(config["output_layers"])
