"""Sequential."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tfbind._values import dtypes
from tfbind.keras.layers._input import InputLayer
from tfbind.keras.layers._layer import Layer
from tfbind.keras.layers._symbolic import KerasTensor, is_shape
from tfbind.keras.layers._weights import scope_of
from tfbind.keras.models._model import Model
from tfbind.keras.models._network import fitted, with_mask
from tfbind.keras.saving._objects import deserialize_keras_object, loading, serialize_keras_object, sharing

if TYPE_CHECKING:
    from typing_extensions import Self


class Sequential(Model):
    """A model that applies its layers one after the other. With an Input first, it is built at once."""

    _chain: tuple[Any, ...] = ()
    _tensors: Any = ()  # the Input, if there is one, and then what each layer makes of it
    _rank = -1
    _input_type: Any = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super(Model, cls).__new__(cls, *args, **kwargs)

    def __init__(
        self, layers: Iterable[Any] | None = None, trainable: bool = True, name: str | None = None
    ) -> None:
        super().__init__(trainable=trainable, name=name, autocast=False)
        if isinstance(layers, (Layer, KerasTensor)):
            raise TypeError(f"`layers` must be a list, but got {layers!r}.")
        for layer in layers or ():
            self.add(layer)

    @property
    def layers(self) -> list[Layer | Any]:
        """The layers, without the Input."""
        return list(self._chain)

    @layers.setter
    def layers(self, value: Any) -> None:  # noqa: ARG002
        raise AttributeError("The `layers` of a Sequential model change only by `add` and `pop`.")

    def add(self, layer: Any, rebuild: bool = True) -> None:  # noqa: ARG002  (only the new layer is built)
        """Append a layer. The first may be an Input."""
        if type(layer) is KerasTensor and isinstance(layer._keras_history.operation, InputLayer):
            layer = layer._keras_history.operation
        if not isinstance(layer, Layer):
            raise ValueError(f"A Sequential model takes only layers, but got {layer!r}.")
        if any(other.name == layer.name and other is not layer for other in self._chain):
            raise ValueError(
                f"The layers of a model need names that differ, but two are named {layer.name!r}."
            )
        if isinstance(layer, InputLayer):
            if self._tensors or self._chain:
                raise ValueError(f"An Input can only come first in {self.name!r}, and only once.")
            self._connect(layer.output)
            return
        if not self._chain and not self._tensors:
            if layer._input_shape_arg is not None:
                self._connect(InputLayer(layer._input_shape_arg, dtype=layer.dtype).output)
            elif isinstance(layer, Model) and len(inputs := getattr(layer, "inputs", [])) == 1:
                self._connect(InputLayer(batch_shape=inputs[0].shape, dtype=inputs[0].dtype).output)
        if self._tensors:
            with scope_of(self):
                self._set_untracked(_tensors=(*self._tensors, layer(self._tensors[-1])))
        self._set_untracked(_chain=(*self._chain, layer), built=bool(self._tensors), _accepted=frozenset())
        self._tracked.note(layer)
        self._forget_functions()

    def pop(self, rebuild: bool = True) -> Layer:  # noqa: ARG002
        """Remove the last layer, and return it."""
        if not self._chain:
            raise IndexError(f"{self.name!r} has no layer to remove.")
        *rest, layer = self._chain
        self._set_untracked(_chain=tuple(rest), _tensors=self._tensors[:-1])
        if not any(layer is other for other in rest):
            self._tracked.forget(layer)
        self._forget_functions()
        return layer

    def _connect(self, first: KerasTensor) -> None:
        tensors = [first]
        for layer in self._chain:
            tensors.append(layer(tensors[-1]))
        self._set_untracked(
            _tensors=tuple(tensors), _rank=first.ndim, _input_type=dtypes.as_dtype(first.dtype)
        )
        self._set_untracked(_build_shapes={"input_shape": first.shape})

    def build(self, input_shape: Any = None) -> None:
        """Make the weights for inputs of this shape, which includes the batch axis."""
        if not self._chain:
            raise ValueError(f"{self.name!r} has no layers. Give it some with `add`.")
        if self._tensors:
            known = self._tensors[0].shape
            if input_shape is not None and tuple(input_shape)[1:] != known[1:]:
                raise ValueError(
                    f"{self.name!r} takes the shape {known}, so it cannot be built for {input_shape}."
                )
        elif input_shape is None:
            raise ValueError(f"{self.name!r} has no Input, so `build` needs an `input_shape`.")
        elif is_shape(input_shape):
            text = getattr(self._first_inputs, "dtype", None) == "string"
            shape = (
                (None, *input_shape[1:])
                if self._first_inputs is not None and not self._is_stateful()
                else input_shape
            )
            layer = InputLayer(batch_shape=shape, dtype="string" if text else self._chain[0].dtype)
            try:
                self._connect(layer.output)
            except Exception:
                if self._first_inputs is None:
                    raise
                # The call that is under way builds the layers, or else fails for the real reason.

    def _is_stateful(self) -> bool:
        return any(getattr(layer, "stateful", False) for layer in self._flatten_layers())

    def _build_for(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if args and getattr(args[0], "shape", None) is not None and getattr(args[0], "_dims", ()) is None:
            self.built = True  # with an unknown rank, there is no Input to make
        else:
            super()._build_for(args, kwargs)

    def call(self, inputs: Any, training: bool | None = None, mask: Any = None) -> Any:
        """The output of the last layer."""
        x = inputs
        if len(getattr(x, "_dims", None) or ()) != self._rank or x.dtype is not self._input_type:
            x = self._fitted(x)
        if mask is not None and not isinstance(x, (list, tuple, dict)):
            x = with_mask(x, mask)
        if training is None:
            for layer in self._chain:
                x = layer(x)
        else:
            for layer in self._chain:
                x = layer(x, training=training)
        return x

    def _fitted(self, x: Any) -> Any:
        if not self._tensors:
            return x
        if isinstance(x, (list, tuple, dict)) and len(x) == 1:
            [x] = x.values() if isinstance(x, dict) else x
        return fitted(x, self._tensors[0], self._name, False)

    def _ends(self) -> tuple[Any, Any]:
        if not self._tensors:
            raise AttributeError(
                f"{self.name!r} has no inputs or outputs until it has an Input or is called."
            )
        return self._tensors[0], self._tensors[-1]

    def get_config(self) -> dict[str, Any]:
        """The name and the layers."""
        first = [tensor._keras_history.operation for tensor in self._tensors[:1]]
        with sharing():
            return {**Layer.get_config(self), "layers": serialize_keras_object([*first, *self._chain])}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Self:
        """The model for what `get_config` gave."""
        model = cls(name=config.get("name"))
        model._trainable = config.get("trainable", True)
        with loading(custom_objects):
            for entry in config["layers"]:
                model.add(deserialize_keras_object(entry))
        if not model.built and config.get("build_input_shape"):
            model.build(tuple(config["build_input_shape"]))
        return model
