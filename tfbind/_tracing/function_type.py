"""The `function_type` of a function: its parameters, each annotated with what it accepts."""

from __future__ import annotations

import abc
import inspect
import keyword
from collections.abc import Mapping, Sequence
from typing import Any

from tfbind._values import nest
from tfbind._values.specs import TensorSpec, TypeSpec, type_spec_from_value


class TraceType(abc.ABC):
    """The values for which one trace of a function holds. It has `__eq__` and `__hash__` too."""

    @abc.abstractmethod
    def is_subtype_of(self, other: Any) -> bool:
        """Whether each value of this type is one of `other`."""

    @abc.abstractmethod
    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        """The narrowest type that covers this one and `others`, or None."""


TraceType.register(TypeSpec)


def _described(value: Any) -> str:
    if isinstance(value, TypeSpec):
        return repr(value)
    if isinstance(value, Mapping):
        return f"Dict[{', '.join(f'[{key!r}, {_described(item)}]' for key, item in value.items())}]"
    if isinstance(value, (list, tuple)):
        return f"{'List' if isinstance(value, list) else 'Tuple'}[{', '.join(map(_described, value))}]"
    return f"Literal[{value!r}]"


class _Nest(TraceType):
    """The type of anything but a single tensor: a nest of specs and of values that are baked in."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def _pairs(self, other: Any) -> Any:
        ours, theirs = (nest.flatten_with_paths(getattr(x, "value", x)) for x in (self, other))
        alike = [path for path, _ in ours] == [path for path, _ in theirs]
        return [(a, b) for (_, a), (_, b) in zip(ours, theirs)] if alike else [(0, 1)]

    def is_subtype_of(self, other: Any) -> bool:
        return all(
            a.is_subtype_of(b) if isinstance(a, TypeSpec) else a is b or a == b for a, b in self._pairs(other)
        )

    def most_specific_common_supertype(self, others: Sequence[Any]) -> Any:
        return next((x for x in (self, *others) if all(y.is_subtype_of(x) for y in (self, *others))), None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Nest) and self.is_subtype_of(other) and other.is_subtype_of(self)

    def __hash__(self) -> int:
        return len(nest.flatten(self.value))

    def __repr__(self) -> str:
        return _described(self.value)


def _constraint(value: Any) -> Any:
    def unnamed(leaf: Any) -> Any:
        return TensorSpec(leaf.shape, leaf.dtype) if type(leaf) is TensorSpec else leaf

    return unnamed(value) if isinstance(value, TypeSpec) else _Nest(nest.map_structure(unnamed, value))


def _tensor_specs(constraint: Any) -> list[TensorSpec]:
    leaves = [x for x in nest.flatten(getattr(constraint, "value", constraint)) if isinstance(x, TypeSpec)]
    return [
        part
        for x in leaves
        for part in ([x] if isinstance(x, TensorSpec) else _tensor_specs(x._component_specs))
    ]


class Parameter(inspect.Parameter):
    """A parameter whose annotation is the type that it accepts."""

    @property
    def type_constraint(self) -> Any:
        """That type, or None for any."""
        return None if self.annotation is self.empty else self.annotation

    @property
    def optional(self) -> bool:
        """Whether it has a default."""
        return self.default is not self.empty


class FunctionType(inspect.Signature):
    """A signature with types for annotations. `captures` has those of the tensors that are closed over."""

    captures: Mapping[int, Any] = {}

    @property
    def output(self) -> Any:
        """The type of the result, or None if it is not known."""
        return None if self.return_annotation is self.empty else self.return_annotation

    @property
    def flat_inputs(self) -> list[TensorSpec]:
        """The specs of the tensors among the arguments."""
        return [spec for x in self.parameters.values() for spec in _tensor_specs(x.annotation)]

    @property
    def flat_captures(self) -> list[TensorSpec]:
        """The specs of the tensors that are closed over."""
        return list(self.captures.values())

    @property
    def flat_outputs(self) -> list[TensorSpec]:
        """The specs of the tensors in the result."""
        return _tensor_specs(self.output)

    def __repr__(self) -> str:
        inputs = [f"{x.name} ({x.kind.name}): {x.type_constraint!r}" for x in self.parameters.values()]  # type: ignore[attr-defined]
        captures = [f"{key}: {spec!r}" for key, spec in self.captures.items()] or ["None"]
        parts = {"Input Parameters": inputs, "Output Type": [repr(self.output)], "Captures": captures}
        return "\n".join("\n  ".join([f"{title}:", *lines]) for title, lines in parts.items())


def of_function(signature: inspect.Signature, input_signature: Sequence[Any] | None) -> FunctionType:
    """The type of a `function`. Only an `input_signature` constrains its parameters."""
    specs, found = list(input_signature or ()), []
    for x in signature.parameters.values():
        kind: Any = x.empty
        if specs and x.kind <= x.POSITIONAL_OR_KEYWORD:
            kind = _constraint(specs.pop(0))
        elif input_signature is not None and x.default is not x.empty:
            kind = _constraint(x.default)
        found.append(Parameter(x.name, x.kind, default=x.default, annotation=kind))
    return FunctionType(found)


def of_trace(concrete: Any) -> FunctionType:
    """The type of a concrete function, which has a parameter for each argument that it was traced with."""
    args, kwargs = concrete.structured_input_signature
    declared = concrete._parameters.signature.parameters.values() if concrete._parameters else ()
    names = [x.name for x in declared if x.kind <= x.POSITIONAL_OR_KEYWORD]
    rest = next((x.name for x in declared if x.kind is x.VAR_POSITIONAL), "args")
    kind = Parameter.POSITIONAL_ONLY if len(args) > len(names) else Parameter.POSITIONAL_OR_KEYWORD
    names += [f"{rest}_{at}" for at in range(len(args) - len(names))]
    found = [Parameter(name, kind, annotation=_constraint(x)) for name, x in zip(names, args)]
    for name, x in kwargs.items():  # a saved signature may have names such as "input:0"
        name = "".join(letter if letter.isalnum() else "_" for letter in name)
        name = name if name.isidentifier() and not keyword.iskeyword(name) else f"arg_{name}"
        found.append(Parameter(name, Parameter.KEYWORD_ONLY, annotation=_constraint(x)))
    made = FunctionType(found, return_annotation=_constraint(concrete._traced.output_specs))
    made.captures = {id(x): type_spec_from_value(x) for x in concrete.captured_inputs}
    return made
