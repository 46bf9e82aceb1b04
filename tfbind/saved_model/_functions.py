"""The functions of a loaded model. A trace stays a proto until it is first called."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Sequence
from typing import Any

from tfbind._tracing.arguments import Parameters, fitted, split, substitute
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._tracing.function import Function
from tfbind._tracing.library import FunctionLibrary
from tfbind._tracing.trace_table import Trace
from tfbind._values import nest
from tfbind._values.specs import TensorSpec, type_spec_from_value
from tfbind._variables.variable import Variable
from tfbind.saved_model import _structures
from tfbind.saved_model._library import building
from tfbind.train._checkpoint_files import eagerly


def parameters_of(signature: inspect.Signature) -> Parameters:
    """The Parameters of a function that has this signature."""
    holder: Any = lambda: None  # noqa: E731
    holder.__signature__ = signature
    return Parameters(holder)


class SavedTrace:
    """One saved concrete function, with the variables and tensors that are bound to its last inputs."""

    def __init__(
        self, library: FunctionLibrary, name: str, saved: Any, bound: Sequence[Any], origin: str
    ) -> None:
        self._library, self._name, self._saved, self._bound, self._origin = (
            library,
            name,
            saved,
            bound,
            origin,
        )
        self._concrete: ConcreteFunction | None = None

    @functools.cached_property
    def signature(self) -> Any:
        """`(args, kwargs)`, with specs in the places of tensors."""
        args, kwargs = _structures.decode(self._saved.canonicalized_input_signature)
        return tuple(args), kwargs

    def build(self, signature: Any, parameters: Parameters | None) -> ConcreteFunction:
        """A new ConcreteFunction, which keeps its variables alive."""
        variables = [value for value in self._bound if isinstance(value, Variable)]
        captured = [value.handle if isinstance(value, Variable) else value for value in self._bound]

        try:
            with building, eagerly():
                structure = _structures.decode(self._saved.output_signature)
                traced = self._library.traced(self._name, captured, structure, variables)
        except (LookupError, StopIteration, ValueError, AttributeError) as error:
            raise ValueError(
                f"The function {self._name} of {self._origin} cannot be loaded: {error}"
            ) from error
        traced.graph.kept.extend(variables)
        return ConcreteFunction(traced, signature, parameters)

    def concrete(self, parameters: Parameters) -> ConcreteFunction:
        """The ConcreteFunction for a function with these parameters."""
        if self._concrete is None:
            self._concrete = self.build(parameters.bind(*self.signature), parameters)
        return self._concrete

    def bare(self, saved: Any) -> ConcreteFunction:
        """The ConcreteFunction that a SavedBareConcreteFunction describes."""
        args, kwargs = self.signature
        if saved.HasField("function_spec") and (args or not all(map(_is_tensor, kwargs.values()))):
            return self.concrete(parameters_of(_structures.decode_parameters(saved.function_spec)))
        specs: list[Any] = []
        split((args, kwargs), specs)
        if len(specs) == len(saved.argument_keywords) and all(map(_is_tensor, specs)):
            specs = [TensorSpec.from_spec(spec, name) for spec, name in zip(specs, saved.argument_keywords)]
        return self.build(substitute((args, kwargs), iter(specs).__next__, lambda other: other), None)


def _is_tensor(spec: Any) -> bool:
    return type(spec) is TensorSpec


class _Choice:
    """Calls the saved trace that some arguments fit, if need be after converting them."""

    def __init__(self, name: str, spec: Any, traces: Sequence[SavedTrace]) -> None:
        self.__name__, self._spec, self._traces = name, spec, traces

    @functools.cached_property
    def parameters(self) -> Parameters:
        return parameters_of(_structures.decode_parameters(self._spec))

    @functools.cached_property
    def usable(self) -> tuple[list[tuple[Any, SavedTrace]], list[str]]:
        """Each trace with its bound arguments, narrowest first, and why any others are left out."""
        found, reasons = [], []
        for trace in self._traces:
            try:
                found.append((self.parameters.bind(*trace.signature), trace))
            except _structures.Unsupported as error:
                reasons.append(f"one that cannot be used, because {error}")
        return sorted(found, key=lambda pair: _vagueness(pair[0])), reasons

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        given = self.parameters.bind(args, kwargs)
        traces, reasons = self.usable
        for expected, trace in traces:
            try:
                arguments = fitted(expected, given, "")
            except TypeError:
                continue
            parts: list[Any] = []
            split(arguments, parts)
            return trace.concrete(self.parameters)._call_parts(parts)
        options = "".join(f"\n  {option}" for option in [*(expected for expected, _ in traces), *reasons])
        raise ValueError(
            f"No saved trace of {self.__name__} takes the positional and keyword arguments\n"
            f"  {nest.shown(given)}\n"
            f"It was saved with: {options or 'no trace, since it had never been called.'}"
        )


def _vagueness(signature: Any) -> float:
    shapes = [spec.shape._dims for spec in nest.flatten(signature) if _is_tensor(spec)]
    return sum(1000 if dims is None else dims.count(None) for dims in shapes)


class LoadedFunction(Function):
    """A `function` that has only the traces with which it was saved."""

    def __init__(self, name: str, spec: Any, traces: Sequence[SavedTrace]) -> None:
        try:
            signature = _structures.decode(spec.input_signature)
        except _structures.Unsupported:
            signature = None
        options = {"autograph": False, "jit_compile": None, "reduce_retracing": False}
        self._choice = _Choice(name, spec, traces)
        super().__init__(self._choice, input_signature=signature and tuple(signature), **options)

    @property
    def _parameters(self) -> Parameters:  # type: ignore[override]
        return self._choice.parameters

    def __get__(self, instance: Any, owner: Any = None) -> Function:
        return self

    def _find(self, call: Any, exact: bool) -> Any:
        """A saved trace that fits as it is needs no trace around it."""
        given = [type_spec_from_value(part) for part in call.parts]
        for (saved_args, saved_kwargs), trace in self._choice.usable[0]:
            specs: list[Any] = []
            skeleton = split((saved_args, saved_kwargs) if saved_kwargs else (saved_args,), specs)
            if skeleton == call.skeleton[0] and all(x.is_subtype_of(other) for x, other in zip(given, specs)):
                entry = Trace(trace.concrete(self._parameters))
                return call, entry, entry
        return super()._find(call, exact)

    def _concrete_functions(self) -> list[ConcreteFunction]:
        return [trace.concrete(self._parameters) for _, trace in self._choice.usable[0]]

    @property
    def concrete_functions(self) -> list[ConcreteFunction]:
        """The saved traces."""
        return self._concrete_functions()
