"""clone_model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._values import nest
from tfbind.keras.layers._input import Input, InputLayer
from tfbind.keras.models._model import Model
from tfbind.keras.models._network import is_operator
from tfbind.keras.models._sequential import Sequential
from tfbind.keras.saving._objects import loading, users_classes


def _remade(layer: Any) -> Any:
    with loading(users_classes(layer)):
        return type(layer).from_config(layer.get_config())


def _new_input(tensor: Any) -> Any:
    return Input(batch_shape=tensor.shape, dtype=tensor.dtype, sparse=tensor.sparse, name=tensor.name)


def clone_model(
    model: Any,
    input_tensors: Any = None,
    clone_function: Callable[[Any], Any] | None = None,
    call_function: Callable[..., Any] | None = None,
    recursive: bool = False,
) -> Model:
    """A model of the same structure, with new weights.

    `clone_function(layer)` makes each layer, `call_function(layer, *args, **kwargs)` calls it in a
    functional model, and `recursive` applies both inside nested models too.
    """
    if not isinstance(model, Model):
        raise ValueError(f"`model` must be a Model, but got {model!r}.")
    clones: dict[Any, Any] = {}

    def clone(layer: Any) -> Any:
        if layer not in clones:
            if recursive and (isinstance(layer, Sequential) or getattr(layer, "_network", None)):
                clones[layer] = whole(layer, None)
            else:
                clones[layer] = (_remade if is_operator(layer) else clone_function or _remade)(layer)
        return clones[layer]

    def apply(layer: Any, *args: Any, **kwargs: Any) -> Any:
        if call_function is None or is_operator(layer):
            return clone(layer)(*args, **kwargs)
        return call_function(clone(layer), *args, **kwargs)

    def whole(model: Any, inputs: Any) -> Any:
        if isinstance(model, Sequential):
            if call_function is not None:
                raise ValueError("`call_function` is for functional models, not for a Sequential one.")
            first = list(map(_new_input, model._tensors[:1])) if inputs is None else nest.flatten(inputs)
            layers = [clone(layer) for layer in model.layers if not isinstance(layer, InputLayer)]
            return Sequential([*first, *layers], model.trainable, model.name)
        network = model._network
        if inputs is None:
            inputs = nest.map_structure(_new_input, network.input_structure)
        elif len(nest.flatten(inputs)) != len(network.inputs):
            raise ValueError(f"`input_tensors` must be {len(network.inputs)} tensor(s), but got {inputs!r}.")
        outputs = network.run(nest.flatten(inputs), apply=apply)
        return (type(model) if model._is_made_from_ends() else Model)(inputs, outputs, name=model.name)

    if isinstance(model, Sequential) or model._network is not None:
        return whole(model, input_tensors)
    if input_tensors is not None or clone_function or call_function or recursive:
        raise ValueError("A subclassed model is cloned from its config, so only `model` can be given.")
    return _remade(model)
