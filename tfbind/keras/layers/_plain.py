"""Layers that compute little of their own: Lambda, Identity, Masking and ActivityRegularization."""

from __future__ import annotations

import inspect
from typing import TYPE_CHECKING, Any

from tfbind._values import ops
from tfbind.keras import regularizers
from tfbind.keras.layers._builtin import BuiltIn, revived
from tfbind.keras.layers._symbolic import map_shapes

if TYPE_CHECKING:
    from typing_extensions import Self


class Identity(BuiltIn):
    """Returns its inputs."""

    _passes_masks = True

    def __init__(self, **kwargs: Any) -> None:
        self._init(locals())

    def call(self, inputs: Any) -> Any:
        """The inputs."""
        return inputs


class ActivityRegularization(Identity):
    """Returns its inputs, and adds their L1 and L2 penalties per sample to `losses`."""

    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Any) -> None:
        self._init(locals())
        self.activity_regularizer = regularizers.L1L2(l1, l2)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again."""
        return {name: value for name, value in super().get_config().items() if name != "activity_regularizer"}


class Masking(BuiltIn):
    """Masks and zeroes the steps whose features all equal `mask_value`."""

    _makes_masks = True

    def __init__(self, mask_value: Any = 0.0, **kwargs: Any) -> None:
        self._init(locals())

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:  # noqa: ARG002
        """Where any feature differs from `mask_value`."""
        return ops.Any(ops.NotEqual(self._floats(inputs), self._floats(self.mask_value)), -1)

    def call(self, inputs: Any) -> Any:
        """The inputs, with their mask."""
        mask = self.compute_mask(inputs)
        outputs = ops.SelectV2(ops.ExpandDims(mask, -1), inputs, 0)
        outputs._keras_mask = mask
        return outputs


class Lambda(BuiltIn):
    """`function(inputs, **arguments)` as a layer. It also gets `mask` and `training` if it takes them.

    A file holds only the function's name, so to save the layer, use a named function and register it
    or pass it in `custom_objects`. `output_shape` and `mask` are values, or functions of the inputs'.
    """

    _makes_masks = True
    _FUNCTIONS = ("function", "output_shape", "mask")

    def __init__(
        self, function: Any, output_shape: Any = None, mask: Any = None, arguments: Any = None, **kwargs: Any
    ) -> None:
        arguments = dict(arguments or {})
        self._init(locals())
        if not callable(function):
            raise self._refuse("function", "callable", function)
        self.supports_masking = mask is not None
        try:
            self._takes = tuple({"mask", "training"} & set(inspect.signature(function).parameters))
        except ValueError:  # a built-in without a signature
            self._takes = ()

    def call(self, inputs: Any, mask: Any = None, training: Any = None) -> Any:
        """The function's result."""
        context = {"mask": mask, "training": training}
        return self.function(inputs, **{**self.arguments, **{name: context[name] for name in self._takes}})

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        """What the argument `mask` says."""
        return self.mask(inputs, mask) if callable(self.mask) else self.mask

    def compute_output_shape(self, input_shape: Any) -> Any:
        """What `output_shape` says, or else what running the function shows."""
        if self.output_shape is None:
            return super().compute_output_shape(input_shape)
        if callable(self.output_shape):
            return self.output_shape(input_shape)
        batch = (input_shape[0] if isinstance(input_shape[0], (list, tuple)) else input_shape)[0]
        return map_shapes(lambda shape: (batch, *shape), self.output_shape)

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again. A function without a name stays as it is."""
        from tfbind.keras.saving import serialize_keras_object

        config = super().get_config()
        for name in self._FUNCTIONS:
            if config[name] is None:
                del config[name]
            elif inspect.isfunction(config[name]) and config[name].__name__ != "<lambda>":
                config[name] = serialize_keras_object(config[name])
        return {**config, "arguments": dict(self.arguments)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The layer for what `get_config` gave."""
        described = [
            name
            for name in cls._FUNCTIONS
            if isinstance(config.get(name), dict) and "class_name" in config[name]
        ]
        return cls(**{**config, **{name: revived(config[name], custom_objects) for name in described}})
