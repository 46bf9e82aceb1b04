"""What the built-in layers share: keeping their arguments, and giving them back as a config."""

from __future__ import annotations

import numbers
from typing import TYPE_CHECKING, Any

from tfbind._array import cast
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import listed
from tfbind._values.tensor import Tensor
from tfbind.keras import activations, constraints, initializers, regularizers
from tfbind.keras.layers._layer import Layer

# By the last word of an argument's name, the module that has `get` and `serialize` for it.
_KINDS: dict[str, Any] = {
    "activation": activations,
    "constraint": constraints,
    "initializer": initializers,
    "regularizer": regularizers,
}
_OF_LAYER = ("name", "dtype", "activity_regularizer")
_UNSUPPORTED = ("lora_rank", "lora_alpha", "quantization_config", "flash_attention")


class BuiltIn(Layer):
    """A layer whose `__init__` starts with `self._init(locals())`, which makes its arguments attributes."""

    _passes_masks: bool | None = None
    _not_in_config: tuple[str, ...] = ()
    _makes_masks = False

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def _init(self, given: dict[str, Any], **more: Any) -> None:
        arguments = {name: value for name, value in given.items() if name not in ("self", "__class__")}
        kwargs = {name: value for name, value in arguments.pop("kwargs", {}).items() if name not in more}
        saved = tuple(name for name in (*arguments, *more) if name not in ("name", "dtype"))
        kwargs.update((name, arguments.pop(name)) for name in _OF_LAYER if name in arguments)
        for name in _UNSUPPORTED:
            if arguments.get(name):
                raise ValueError(f"{type(self).__name__} does not support `{name}`.")
        super().__init__(**kwargs)
        for name, value in {**arguments, **more}.items():
            kind = _KINDS.get(name.rpartition("_")[2])
            setattr(self, name, kind.get(value) if kind else value)
        self._config_names = tuple(name for name in saved if name not in self._not_in_config)
        self._supports_masking = self._passes_masks

    def _needs_full_call(self) -> bool:
        ours = type(self).compute_mask.__module__.startswith("tfbind.")
        return self._activity_regularizer is not None or self._makes_masks or not ours

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this layer again."""
        config = super().get_config()
        for name in self._config_names:
            value, kind = getattr(self, name), _KINDS.get(name.rpartition("_")[2])
            config[name] = kind.serialize(value) if kind and value is not None else _plain(value)
        return config

    def _weight(self, name: str, shape: Any, prefix: str | None = None, **options: Any) -> Any:
        """A new weight, with the initializer, regularizer and constraint of the arguments named after it."""
        for kind in ("initializer", "regularizer", "constraint"):
            options.setdefault(kind, getattr(self, f"{prefix or name}_{kind}", None))
        return self.add_weight(tuple(shape), name=name, **options)

    def _floats(self, x: Any) -> Tensor:
        """`x` in the layer's dtype."""
        if isinstance(x, Tensor) and x.dtype is self._dtype:
            return x
        x = convert_to_tensor(x, dtype_hint=self._dtype)
        if not x.dtype.is_numeric and not x.dtype.is_bool:
            raise ValueError(f"Expected numbers, but got a {x.dtype.name} tensor.")
        return cast(x, self._dtype)

    def _refuse(self, name: str, expected: str, value: Any) -> ValueError:
        return ValueError(f"`{name}` of {type(self).__name__} must be {expected}, but got {value!r}.")

    def _check_counts(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if not isinstance(value, numbers.Integral) or value < 1:
                raise self._refuse(name, "a positive integer", value)
            setattr(self, name, int(value))

    def _check_rates(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
                raise self._refuse(name, "a number from 0 to 1", value)

    def _check_choice(self, name: str, *choices: Any) -> None:
        value = getattr(self, name)
        value = value.lower() if isinstance(value, str) else value
        if value not in choices:
            raise self._refuse(name, f"one of {choices}", value)
        setattr(self, name, value)

    def _axes(self, axis: Any, shape: Any) -> tuple[int, ...]:
        """One axis or several, counted from the front and in rising order."""
        given = listed(axis)
        if not all(
            isinstance(each, numbers.Integral) and -len(shape) <= int(each) < len(shape) for each in given
        ):
            raise self._refuse("axis", f"among the axes of the input shape {tuple(shape)}", axis)
        return tuple(sorted({int(each) % len(shape) for each in given}))

    def _size(self, shape: Any, axis: int) -> int:
        """A size that the weights depend on."""
        if not -len(shape) <= axis < len(shape) or shape[axis] is None:
            raise ValueError(f"{self.name!r} must know the size of axis {axis}, but got the shape {shape}.")
        return int(shape[axis])


def _plain(value: Any) -> Any:
    if isinstance(value, Layer):
        from tfbind.keras.saving import serialize_keras_object

        return serialize_keras_object(value)
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, Tensor):
        value = value.numpy()
    return value.tolist() if hasattr(value, "tolist") else value


def revived(value: Any, custom_objects: Any = None) -> Any:
    """The layer or function that a part of a config describes."""
    from tfbind.keras.saving import deserialize_keras_object

    return (
        deserialize_keras_object(value, custom_objects=custom_objects) if isinstance(value, dict) else value
    )


def known(sizes: Any) -> tuple[int | None, ...]:
    """The static shape for sizes that are ints or tensors."""
    return tuple(size if type(size) is int else None for size in sizes)


def reshaped(x: Tensor, sizes: Any) -> Tensor:
    """`x` in a shape of ints and scalar tensors, of which the ints stay known."""
    if all(type(size) is int for size in sizes):
        return ops.Reshape(x, tuple(sizes))
    result = ops.Reshape(x, list(sizes))
    result.set_shape([None if size == -1 else size for size in known(sizes)])
    return result


def rank(x: Tensor) -> int:
    """The number of axes, which must be known."""
    if x._dims is None:
        raise ValueError("Expected an input whose number of axes is known. Give it one with set_shape.")
    return len(x._dims)


def as_mask(mask: Any, ndim: int = 0) -> Tensor:
    """`mask` as booleans, with axes of size 1 at the end until it has `ndim`."""
    mask = cast(convert_to_tensor(mask), dtypes.bool)
    for _ in range(ndim and ndim - rank(mask)):
        mask = ops.ExpandDims(mask, -1)
    return mask  # type: ignore[no-any-return]
