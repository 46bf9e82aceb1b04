"""Operators as composite tensors, which pass in and out of functions, loops and datasets."""

from __future__ import annotations

from typing import Any

import numpy as np

import tfbind as tf
from tfbind._operators import hints
from tfbind._values import nest, specs


def _argument(operator: Any, name: str) -> Any:
    """An argument in the form in which the operator holds it."""
    for attribute in (name, f"_{name}") if name.startswith("is_") else (f"_{name}", name):
        if hasattr(operator, attribute):
            return getattr(operator, attribute)
    return operator.parameters[name]


def _spec_of(value: Any) -> Any:
    if isinstance(value, tf.Variable):
        return specs.VariableSpec.from_value(value)
    return specs.type_spec_from_value(value)


class OperatorSpec(specs.BatchableTypeSpec):
    """The class of an operator, the specs of its tensor arguments and the values of the others."""

    def __init__(self, param_specs: Any, non_tensor_params: Any, prefer_static_fields: Any) -> None:
        self._param_specs, self._non_tensor_params = param_specs, non_tensor_params
        self._prefer_static_fields = tuple(prefer_static_fields)

    @classmethod
    def from_operator(cls, operator: Any) -> OperatorSpec:
        """The spec of an operator."""
        tensors, others = {}, {}
        fields, static = operator._composite_tensor_fields, operator._composite_tensor_prefer_static_fields
        for name in {*fields, *hints.NAMES}:
            value = _argument(operator, name)
            if name in static and value is not None and (known := tf.get_static_value(value)) is not None:
                value = np.asarray(known).tolist()
                value = tf.TensorShape(value) if name == "batch_shape" else value
            parts = nest.flatten(value)
            if parts and all(tf.is_tensor(x) or isinstance(x, nest.CompositeTensor) for x in parts):
                tensors[name] = nest.map_structure(_spec_of, value)
            else:
                others[name] = value
        return cls(tensors, others, static)

    def _serialize(self) -> tuple[Any, ...]:
        return self._param_specs, self._non_tensor_params, self._prefer_static_fields

    @property
    def _component_specs(self) -> Any:
        return self._param_specs

    def _to_components(self, value: Any) -> Any:
        return {name: _argument(value, name) for name in self._param_specs}

    def _from_components(self, components: Any) -> Any:
        return self.value_type(**self._non_tensor_params, **components)

    def _changed(self, change: Any) -> OperatorSpec:
        return type(self)(nest.map_structure(change, self._param_specs), *self._serialize()[1:])

    def _batch(self, batch_size: int | None) -> OperatorSpec:
        return self._changed(lambda spec: spec._batch(batch_size))

    def _unbatch(self) -> OperatorSpec:
        return self._changed(lambda spec: spec._unbatch())


def make_composite_tensor(cls: Any, module_name: str = "tf.linalg") -> Any:
    """A class decorator that gives an operator a spec, which is registered as `MODULE_NAME.<class>Spec`."""
    spec: Any = type(f"{cls.__name__}Spec", (OperatorSpec,), {"value_type": cls})
    specs.register(f"{module_name}.{spec.__name__}")(spec)
    cls._type_spec = property(spec.from_operator)
    return cls
