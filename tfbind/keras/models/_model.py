"""Model: a subclass with its own `call`, or a network between inputs and outputs."""

from __future__ import annotations

import copy
import inspect
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfbind._runtime.state import local
from tfbind._values import nest
from tfbind.keras import saving
from tfbind.keras.layers._input_spec import dims_of
from tfbind.keras.layers._layer import Layer
from tfbind.keras.layers._signatures import parameters_of
from tfbind.keras.layers._symbolic import KerasTensor
from tfbind.keras.models import _network_config
from tfbind.keras.models._loops import Loops
from tfbind.keras.models._network import Network, is_operator, with_mask
from tfbind.keras.saving._objects import loading, users_classes

if TYPE_CHECKING:
    from typing_extensions import Self


def _is_functional(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    return len(args) >= 2 or "outputs" in kwargs or "inputs" in kwargs


def _own(tensors: Any) -> Any:
    return nest.map_structure(lambda tensor: tensor, tensors)


class Model(Loops):
    """A layer that can be trained and saved: `Model(inputs, outputs)`, or a subclass that defines `call`."""

    _network: Any = None
    _first_inputs: Any = None  # KerasTensors like those that it was built for

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(
            Functional if cls is Model and _is_functional(args, kwargs) else cls, *args, **kwargs
        )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if local.distribution is not None:
            self._set_untracked(_strategy=local.distribution.strategy)
        if not _is_functional(args, kwargs):
            if args:
                raise TypeError("A model takes `inputs` and `outputs` by position, and the rest by keyword.")
            super().__init__(**kwargs)
            return
        kwargs.update(zip(("inputs", "outputs", "name"), args))
        network = Network.between(_own(kwargs.pop("inputs", None)), _own(kwargs.pop("outputs", None)))
        trainable = kwargs.pop("trainable", None)
        super().__init__(**{"autocast": False, **kwargs})
        self._set_untracked(_network=network, built=True)
        for layer in network.operations:
            if not is_operator(layer):
                self._tracked.note(layer)
        if trainable is not None:
            self.trainable = trainable

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        """The outputs. A subclass that is not made from inputs and outputs must define it."""
        network = self._network
        if network is None:
            raise NotImplementedError(
                f"{type(self).__name__} must define `call`, or get `inputs` and `outputs`."
            )
        values = network.flat_inputs(inputs, self._name)
        if mask is not None and any(getattr(value, "_keras_mask", None) is None for value in values):
            masks = nest.flatten(mask)
            if not any(getattr(leaf, "_keras_mask", None) is not None for leaf in nest.flatten(inputs)):
                values = list(map(with_mask, values, masks + [None] * (len(values) - len(masks))))
        return network.run(values, training)

    def compute_output_spec(self, *args: Any, **kwargs: Any) -> Any:
        """The outputs, as KerasTensors, for inputs that are such."""
        if type(self).call is not Model.call or self._network is None or len(args) != 1:
            return super().compute_output_spec(*args, **kwargs)
        outputs = self._network.run(
            self._network.flat_inputs(args[0], self._name),
            apply=lambda layer, *args, **kwargs: layer.compute_output_spec(*args, **kwargs),
        )
        return nest.map_structure(copy.copy, outputs)

    def _build_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        like = nest.map_structure(
            lambda x: KerasTensor(dims_of(x), x.dtype, name="inputs") if hasattr(x, "dtype") else None,
            args[:1],
        )
        self._set_untracked(_first_inputs=like[0] if like else None)
        super()._build_for(args, kwargs)

    # Structure

    @property
    def layers(self) -> list[Layer | Any]:
        """The layers directly in this model."""
        return self._tracked.layers[:]

    @layers.setter
    def layers(self, value: Any) -> None:  # noqa: ARG002
        raise AttributeError(
            "`layers` is what a model lists its layers under. Give the attribute another name."
        )

    def get_layer(self, name: str | None = None, index: int | None = None) -> Any:
        """The one of `layers` that has this name, or this index."""
        layers = self.layers
        if (name is None) == (index is None):
            raise ValueError("get_layer needs `name` or `index`, and not both.")
        found = [layer for layer in layers if layer.name == name] if index is None else layers[index:][:1]
        if not found or index is not None and index < -len(layers):
            wanted = f"named {name!r}" if index is None else f"at index {index}"
            raise ValueError(
                f"{self.name!r} has no layer {wanted}. It has {[layer.name for layer in layers]}."
            )
        return found[0]

    def _ends(self) -> tuple[Any, Any]:
        """The KerasTensors that go in and come out, in their structures."""
        if self._network is None:
            raise AttributeError(
                f"The model {self.name!r} was not made from an Input, so it has no such tensors."
            )
        return self._network.input_structure, self._network.output_structure

    def _end(self, at: int) -> Any:
        if self._network is None and type(self)._ends is Model._ends:
            return (Layer.input, Layer.output)[at].fget(self)  # type: ignore[attr-defined]
        end = self._ends()[at]
        return end[0] if isinstance(end, (list, tuple)) and len(end) == 1 else end

    @property
    def input(self) -> Any:
        """The KerasTensor that goes in, or the nest of them."""
        return self._end(0)

    @property
    def output(self) -> Any:
        """The KerasTensor that comes out, or the nest of them."""
        return self._end(1)

    def __getattr__(self, name: str) -> Any:
        # Not properties, since a subclass is free to use these names for attributes of its own.
        if name in ("inputs", "outputs"):
            return nest.flatten(self._ends()[name == "outputs"])
        if name in ("input_shape", "output_shape"):
            shapes = [tensor.shape for tensor in nest.flatten(self._ends()[name == "output_shape"])]
            return shapes[0] if len(shapes) == 1 else shapes
        if name == "output_names":
            return [tensor._keras_history.operation.name for tensor in self.outputs]
        return object.__getattribute__(self, name)

    def summary(
        self,
        line_length: int | None = None,
        positions: Any = None,
        print_fn: Callable[..., Any] | None = None,
        expand_nested: bool = False,
        show_trainable: bool = False,
        layer_range: Any = None,
    ) -> None:
        """Print the layers with their output shapes and numbers of parameters."""
        from tfbind.keras.models._summary import summary

        (print_fn or print)(summary(self, line_length, positions, expand_nested, show_trainable, layer_range))

    # Files

    def save(self, filepath: Any, overwrite: bool = True, zipped: bool | None = None, **kwargs: Any) -> None:
        """Write the structure, the weights and the optimizer to a `.keras` file."""
        saving.save_model(self, filepath, overwrite, zipped, **kwargs)

    def save_weights(self, filepath: Any, overwrite: bool = True, max_shard_size: Any = None) -> None:
        """Write the weights and the optimizer's state to a `.weights.h5` file."""
        saving.save_weights(self, filepath, overwrite, max_shard_size)

    def load_weights(self, filepath: Any, skip_mismatch: bool = False) -> None:
        """Read the weights from a `.weights.h5` or `.keras` file: all of them, or none."""
        saving.load_weights(self, filepath, skip_mismatch)

    def _default_signature(self) -> Any:
        """What `saved_model.save` serves, unless it is told otherwise."""
        from tfbind.keras.saving._export import default_signature

        return default_signature(self)

    def export(
        self,
        filepath: Any,
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        input_signature: Any = None,
    ) -> None:
        """Write a SavedModel for inference, whose function `serve` is also its default signature."""
        from tfbind.keras.saving._export import export

        export(self, filepath, format, verbose, input_signature)

    def to_json(self, **kwargs: Any) -> str:
        """The model without its weights, for `model_from_json`. The keywords go to `json.dumps`."""
        return json.dumps(saving.serialize_keras_object(self), **kwargs)

    def _has_own_config(self) -> bool:
        return type(self).get_config is not Model.get_config

    def _is_made_from_ends(self) -> bool:
        """Whether the class takes `inputs` and `outputs`, as opposed to making them itself."""
        return self._network is not None and _takes_ends(type(self))

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this model again: for a functional one, its connected layers."""
        if not self._is_made_from_ends():
            return super().get_config()
        with saving._objects.sharing():
            return {"name": self.name, "trainable": self.trainable, **_network_config.describe(self._network)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Self:
        """The model for what `get_config` gave."""
        with loading(custom_objects):
            if not ({"layers", "input_layers", "output_layers"} <= set(config) and _takes_ends(cls)):
                return cls(
                    **(
                        saving.deserialize_keras_object(config)
                        if cls.get_config is Model.get_config
                        else config
                    )
                )
            inputs, outputs = _network_config.rebuild(config)
            rest = {
                key: value
                for key, value in config.items()
                if not key.endswith("layers") and key != "trainable"
            }
            model = cls(inputs=inputs, outputs=outputs, **rest)
            model._trainable = config.get("trainable", True)  # each layer has kept its own
            return model

    def __reduce__(self) -> tuple[Any, ...]:
        from tfbind.keras.saving import _archive

        return _archive.from_bytes, (_archive.to_bytes(self), users_classes(self))


def _takes_ends(cls: Any) -> bool:
    names = parameters_of(cls.__init__).names[1:]
    passes_on = not names and cls.__init__.__code__.co_flags & inspect.CO_VARARGS
    return bool(passes_on) or {"inputs", "outputs"} <= set(names)


class Functional(Model):
    """What `Model(inputs, outputs)` makes."""
