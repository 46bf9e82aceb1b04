"""What gradients, branches and loops need to know of composites, beyond what `nest` does."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from tfbind._values import nest
from tfbind._values.nest import CompositeTensor
from tfbind._values.operand import Operand, unwrapped
from tfbind._values.tensor import Tensor


class ThroughValues:
    """The `__composite_gradient__` of a class whose gradients are those of its `values`."""

    def get_gradient_components(self, value: Any) -> Any:
        """The nest through which gradients flow."""
        return value.values

    def replace_gradient_components(self, value: Any, component_grads: Any) -> Any:
        """A value like `value` that holds these gradients."""
        return value.with_values(component_grads)


class ThroughAll:
    def get_gradient_components(self, value: Any) -> Any:
        return value._as_components()

    def replace_gradient_components(self, value: Any, component_grads: Any) -> Any:
        return value._with_components(component_grads)


def _gradient_protocol(leaf: Any, any_composite: bool) -> Any:
    if not isinstance(leaf, CompositeTensor):
        return None
    found = getattr(leaf, "__composite_gradient__", ThroughAll() if any_composite else None)
    if found is None:
        raise ValueError(
            f"A {type(leaf).__name__} cannot be the source or target of a gradient, as its class has no "
            "`__composite_gradient__`."
        )
    return found


def carriers(structure: Any, any_composite: bool = False) -> list[Any]:
    """The leaves of a nest, with each composite replaced by the parts through which its gradient flows."""
    found = []
    for leaf in nest.flatten(structure):
        how = _gradient_protocol(leaf, any_composite)
        found += (
            [unwrapped(leaf)] if how is None else carriers(how.get_gradient_components(leaf), any_composite)
        )
    return found


def with_carriers(structure: Any, given: Iterator[Any], any_composite: bool = False) -> Any:
    """The inverse of `carriers`. A composite all of whose parts are None is None."""

    def replaced(leaf: Any) -> Any:
        how = _gradient_protocol(leaf, any_composite)
        if how is None:
            return next(given)
        parts = with_carriers(how.get_gradient_components(leaf), given, any_composite)
        empty = all(part is None for part in nest.flatten(parts))
        return None if empty else how.replace_gradient_components(leaf, parts)

    return nest.map_structure(replaced, structure)


def gradient_carriers(values: list[Any], grads: list[Any], any_composite: bool = False) -> list[Any]:
    """The gradient for each of `carriers(values)`, from one for each of `values`."""
    found = []
    for value, grad in zip(values, grads, strict=True):
        if not isinstance(value, CompositeTensor):
            found.append(grad)
        elif grad is None:
            found += [None] * len(carriers(value, any_composite))
        else:
            found += carriers(grad, any_composite) if isinstance(grad, CompositeTensor) else [grad]
    return found


def variables_in(value: Any) -> list[Any]:
    """The variables among the components of a composite."""
    if not isinstance(value, CompositeTensor) or hasattr(value, "_holds_only_tensors"):
        return []
    return [x for x in nest.flatten(value, True) if isinstance(x, Operand) and not isinstance(x, Tensor)]


def is_rebuilt_by_spec(value: Any) -> bool:
    """Whether all that is static of a composite is in its spec, so that other values must fit that."""
    return getattr(type(value), "_with_components", None) is CompositeTensor._with_components


def convert_variables_to_tensors(values: Any) -> Any:
    """The structure with its variables read, those in composites too."""
    return nest.map_structure(
        lambda x: x._as_tensor() if isinstance(x, Operand) else x, values, expand_composites=True
    )
