"""Layers that apply another layer to sequences."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._values import nest, ops
from tfbind._values.nest import listed
from tfbind._values.static import dims_of
from tfbind.keras.layers._builtin import BuiltIn, as_mask, reshaped, revived
from tfbind.keras.layers._input_spec import InputSpec
from tfbind.keras.layers._layer import Layer
from tfbind.keras.layers._signatures import parameters_of
from tfbind.keras.layers._steps import run_steps, swap_batch_and_time
from tfbind.keras.utils._registry import CustomObjectScope

if TYPE_CHECKING:
    from typing_extensions import Self


class _Wrapper(BuiltIn):
    _passes_masks = False

    def _check_layer(self, name: str, layer: Any) -> None:
        if not isinstance(layer, Layer):
            raise self._refuse(name, "a layer", layer)

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Self:
        """The layer for what `get_config` gave."""
        inner = {
            name: revived(config[name], custom_objects)
            for name in config.keys() & {"layer", "backward_layer"}
        }
        return cls(**{**config, **inner})


def _copy(layer: Any, prefix: str, **changes: Any) -> Any:
    """A recurrent layer like `layer`, without its weights."""
    config = {**layer.get_config(), "name": prefix + layer.name.removeprefix(prefix), **changes}
    classes = {type(inner).__name__: type(inner) for inner in layer._flatten_layers()}
    with CustomObjectScope(classes):
        copy = type(layer).from_config(config)
    if hasattr(layer, "use_cudnn"):
        copy.use_cudnn = layer.use_cudnn
    return copy


class Bidirectional(_Wrapper):
    """Runs copies of a recurrent layer in both directions.

    `merge_mode` joins their outputs: "concat", "sum", "mul", "ave", or None to return both.
    """

    def __init__(
        self,
        layer: Any,
        merge_mode: str | None = "concat",
        weights: Any = None,
        backward_layer: Any = None,
        **kwargs: Any,
    ) -> None:
        self._init({"merge_mode": merge_mode, "kwargs": kwargs})
        self._check_choice("merge_mode", "concat", "sum", "mul", "ave", None)
        if weights is not None:
            raise self._refuse("weights", "None (use `set_weights` once it is built)", weights)
        for name, given in (("layer", layer), ("backward_layer", backward_layer or layer)):
            self._check_layer(name, given)
            if not hasattr(given, "go_backwards"):
                raise self._refuse(name, "a recurrent layer", given)
        self.forward_layer = _copy(layer, "forward_")
        self.backward_layer = backward_layer or _copy(layer, "backward_", go_backwards=not layer.go_backwards)
        if self.backward_layer.go_backwards == layer.go_backwards:
            raise self._refuse("backward_layer", "of the other `go_backwards` than `layer`", backward_layer)
        for name in ("stateful", "return_sequences", "return_state"):
            setattr(self, name, getattr(layer, name))
            if getattr(self.backward_layer, name) != getattr(layer, name):
                raise self._refuse("backward_layer", f"like `layer` in `{name}`", backward_layer)
        for inner in (self.forward_layer, self.backward_layer):
            inner.zero_output_for_mask = layer.return_sequences
        self.input_spec = InputSpec(min_ndim=3)

    def build(self, sequences_shape: Any, initial_state_shape: Any = None) -> None:  # noqa: ARG002
        """Build both layers."""
        for layer in (self.forward_layer, self.backward_layer):
            if not layer.built:
                layer.build(sequences_shape)

    def call(self, sequences: Any, initial_state: Any = None, mask: Any = None, training: Any = None) -> Any:
        """The joined outputs, and with `return_state` the forward and then the backward states."""
        starts: Any = (None, None)
        if initial_state is not None:
            half = len(listed(initial_state)) // 2
            starts = listed(initial_state)[:half], listed(initial_state)[half:]
        (ahead, *states), (back, *more) = (
            listed(layer(sequences, initial_state=start, mask=mask, training=training))
            for layer, start in zip((self.forward_layer, self.backward_layer), starts)
        )
        if self.return_sequences:
            back = ops.ReverseV2(back, (1,))
        if self.merge_mode is None:
            return (ahead, back, *states, *more)
        if self.merge_mode == "concat":
            output = ops.ConcatV2([ahead, back], -1)
        else:
            output = ahead * back if self.merge_mode == "mul" else ahead + back
            output = output / 2 if self.merge_mode == "ave" else output
        return (output, *states, *more) if self.return_state else output

    def compute_mask(self, _: Any, mask: Any) -> Any:
        """The mask of the steps for each returned sequence."""
        mask = nest.flatten(mask)[0] if self.return_sequences else None
        return (mask, mask) if self.merge_mode is None else mask

    @property
    def states(self) -> Any:
        """The state variables of both layers, if they are stateful."""
        return (
            (*self.forward_layer.states, *self.backward_layer.states) if self.forward_layer.states else None
        )

    def reset_state(self) -> None:
        """Set the states of stateful layers to zero."""
        self.forward_layer.reset_state()
        self.backward_layer.reset_state()

    def reset_states(self) -> None:
        """The same as `reset_state`."""
        self.reset_state()

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again."""
        from tfbind.keras.saving import serialize_keras_object

        return {
            **super().get_config(),
            "layer": serialize_keras_object(self.forward_layer),
            "backward_layer": serialize_keras_object(self.backward_layer),
        }


class TimeDistributed(_Wrapper):
    """Applies one layer to each step of inputs of shape (batch, steps, ...)."""

    def __init__(self, layer: Any, **kwargs: Any) -> None:
        self._check_layer("layer", layer)
        self._init(locals())
        self.input_spec = InputSpec(min_ndim=3)

    def build(self, input_shape: Any) -> None:
        """Build the layer for one step."""
        if not self.layer.built and self.layer._has_own_build():
            self.layer.build((input_shape[0], *input_shape[2:]))

    def _steps_are_independent(self, training: Any) -> bool:
        """Whether the steps can be one large batch: no statistics, seeds or losses depend on the batch."""
        layer = self.layer
        return not (training and len(layer.variables) > len(layer.trainable_variables)) and not any(
            inner.activity_regularizer or getattr(inner, "stateful", False)
            for inner in layer._flatten_layers()
        )

    def call(self, inputs: Any, training: Any = None, mask: Any = None) -> Any:
        """The layer's outputs, as sequences."""
        batch, steps = dims_of(inputs)[:2]
        parts = [inputs]
        if mask is not None and "mask" in parameters_of(self.layer.call).names:
            parts.append(as_mask(mask))
            if not inputs.shape[:2].is_compatible_with(parts[1].shape[:2]):
                raise ValueError(
                    f"Expected a mask whose shape starts with {inputs.shape[:2]}, but got {mask.shape}."
                )

        def step(rows: Any, states: Any) -> Any:
            return self.layer(rows[0], training=training, **dict(zip(["mask"], rows[1:]))), states

        if not self._steps_are_independent(training):
            outputs, _ = run_steps(step, [*map(swap_batch_and_time, parts)], [], keep_all=True, unroll=True)
            return swap_batch_and_time(outputs)
        outputs, _ = step([reshaped(part, [batch * steps, *dims_of(part)[2:]]) for part in parts], None)
        return nest.map_structure(lambda y: reshaped(y, [batch, steps, *dims_of(y)[1:]]), outputs)

    def compute_mask(self, _: Any, mask: Any) -> Any:
        """The mask of the steps."""
        return mask
