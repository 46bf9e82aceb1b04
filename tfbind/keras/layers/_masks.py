"""How the masks on tensors get into a layer's `call`, and onto its outputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._values import nest, ops
from tfbind._values.operand import Operand
from tfbind._values.tensor import Tensor
from tfbind.keras.layers._signatures import Parameters


def masks_of(value: Any) -> Any:
    """The masks of a nest of tensors, or None if none of them has one."""
    if isinstance(value, Tensor):
        return getattr(value, "_keras_mask", None)
    masks = [getattr(leaf, "_keras_mask", None) for leaf in nest.flatten(value)]
    return None if all(mask is None for mask in masks) else nest.pack_sequence_as(value, masks)


def fill_in_masks(parameters: Parameters, args: tuple[Any, ...], kwargs: dict[str, Any], mask: Any) -> Any:
    """Add the masks that `call` asks for to `kwargs`. Gives the caller's `mask`, or else this one."""
    named = {**dict(zip(parameters.positional, args)), **kwargs}
    # As in Keras, a plain `mask` is filled in only when there is just one tensor argument.
    alone = sum(any(isinstance(x, Operand) for x in nest.flatten(v)) for v in named.values()) == 1
    for name in parameters.masks:
        if name == "mask" and not alone:
            continue
        if named.get(name) is None and name not in parameters.positional[: len(args)]:
            found = mask if name == "mask" else masks_of(named.get(name[:-5]))
            if found is not None:
                kwargs[name] = found
    return mask if named.get("mask") is None else named["mask"]


def with_masks(compute_mask: Callable[[Any, Any], Any], inputs: Any, outputs: Any, mask: Any) -> Any:
    """The outputs, where each that has no mask yet gets its part of `compute_mask(inputs, mask)`."""
    leaves = nest.flatten(outputs)
    if all(getattr(leaf, "_keras_mask", None) is not None for leaf in leaves):
        return outputs
    given = nest.flatten(inputs)
    for at, (leaf, new) in enumerate(zip(leaves, nest.flatten(compute_mask(inputs, mask)))):
        if new is not None and isinstance(leaf, Tensor) and getattr(leaf, "_keras_mask", None) is None:
            if any(leaf is other for other in given):  # the caller's tensor stays unmasked
                leaf = leaves[at] = ops.Identity(leaf)
            leaf._keras_mask = new
    return nest.pack_sequence_as(outputs, leaves)
