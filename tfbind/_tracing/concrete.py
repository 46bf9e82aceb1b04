"""ConcreteFunction: one trace of a function, for arguments of fixed specs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._replay.keys import Held
from tfbind._runtime.seeds import Salts
from tfbind._runtime.state import local
from tfbind._tracing.arguments import Parameters, fitted, split, substitute
from tfbind._tracing.call import Caller
from tfbind._tracing.function_type import of_trace
from tfbind._tracing.object_keys import Reads
from tfbind._tracing.trace import Traced
from tfbind._values import nest
from tfbind._values.layout import SHIFT
from tfbind._values.specs import TensorSpec, TypeSpec
from tfbind._values.tensor import EagerTensor
from tfbind._variables import deferred
from tfbind._variables.variable import Variable

_MAX_SHORTCUTS = 256


def _signature_of(skeleton: Any, specs: list[TypeSpec]) -> Any:
    return substitute(skeleton, iter(specs).__next__, lambda held: held.get())


class ConcreteFunction:
    """A graph that can be called like the function that it was traced from.

    `signature` is `(args, kwargs)` with a spec for each argument that is fed, in the order of the
    graph's inputs. `parameters` says how calls are bound; without it, by position or by the specs' names.
    """

    def __init__(
        self,
        traced: Traced,
        signature: Any,
        parameters: Parameters | None = None,
        salts: Salts | None = None,
        reads: Reads | None = None,
    ) -> None:
        self._traced, self._pack = traced, traced.pack
        self._parameters = parameters
        self._specs: list[TypeSpec] = []
        self._key = Reads(reads.names if reads else None).key
        self._baked = split(signature, self._specs, self._key)
        self._signature = substitute(signature, iter(self._specs).__next__, Held)
        self._caller = Caller(traced.function, traced.captured_inputs, salts)
        self._only_tensors = all(type(spec) is TensorSpec for spec in self._specs)
        datasets = [x._handle for x in nest.flatten(traced.structured_outputs) if hasattr(x, "flat_map")]
        self._datasets = [at for at, x in enumerate(traced.outputs) if any(x is y for y in datasets)]
        # For calls with tensors alone that were found to fit: from layouts and keywords to the inputs' order.
        self._fitting: dict[Any, list[int]] = {}
        self.graph = traced.graph
        self.inputs = traced.graph.inputs
        self.outputs = traced.outputs
        self.captured_inputs = traced.captured_inputs
        self.structured_outputs = traced.structured_outputs
        # Not through `self`, which the graph must not keep alive.
        self.graph.signature = functools.partial(_signature_of, self._signature, self._specs)

    @property
    def name(self) -> bytes:
        """The name of the native function."""
        return self._traced.function.name.encode()

    @property
    def function_def(self) -> Any:
        """The FunctionDef proto."""
        return self._traced.function.definition

    @property
    def structured_input_signature(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The positional and keyword arguments, with specs in the places of tensors."""
        return _signature_of(self._signature, self._specs)

    function_type = property(of_trace)

    @property
    def output_shapes(self) -> Any:
        """The shapes of `structured_outputs`."""
        return nest.map_structure(lambda value: getattr(value, "shape", None), self.structured_outputs)

    @property
    def output_dtypes(self) -> Any:
        """The dtypes of `structured_outputs`."""
        return nest.map_structure(lambda value: getattr(value, "dtype", None), self.structured_outputs)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that the function uses."""
        return self.graph.variables

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        """The trainable ones among `variables`."""
        return self.graph.trainable_variables

    def _direct(self, parts: Sequence[Any]) -> Callable[[Sequence[Any]], Any] | None:
        """What gives the flat outputs for tensors like these, unrecorded, until `switches.epoch` changes."""
        return self._caller.launcher().direct(parts) if self._only_tensors and not self._datasets else None

    def _call_parts(self, parts: Sequence[Any], handles: Sequence[Any] = ()) -> Any:
        """Call with a value that is known to fit each spec, and the handles of variable arguments."""
        if deferred.waiting:
            deferred.before_call(self)
        if not self._only_tensors:
            parts = self.graph.fed(self._specs, parts)
        if handles:
            parts = [*parts, *handles]
        if local.graph is None and not local.recorders:
            outputs = self._caller.launcher()(parts)
        else:
            outputs = self._caller(parts)
            if not outputs and local.graph is not None and not local.graph.building_function:
                return local.graph._operations[-1]  # for a session to run
        for at in self._datasets:  # it may call the Python functions of those that it was made from
            outputs[at]._kept = [
                self._traced,
                *(x for x in (*parts, *self.captured_inputs) if hasattr(x, "_kept")),
            ]
        return self._pack(outputs)

    def _structured(self, parameters: Parameters, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        expected = self.structured_input_signature
        bound = parameters.signature.bind_partial(*args, **kwargs)
        is_complete = len(bound.arguments) == len(parameters.signature.parameters)
        # What was baked in may be left out.
        for name, value in parameters.signature.bind(*expected[0], **expected[1]).arguments.items():
            specs: list[Any] = []
            split(value, specs)
            if not specs:
                bound.arguments.setdefault(name, value)
        args, kwargs = parameters.fit(expected, *parameters.bind(bound.args, bound.kwargs))
        if len(args) > len(expected[0]) or len(kwargs) > len(expected[1]):
            raise TypeError(f"{self.graph.name} was traced for the arguments {expected}, but got more.")
        parts: list[Any] = []
        skeleton = split((args, kwargs), parts, self._key)
        if is_complete and skeleton[1] != self._baked[1]:
            raise TypeError(
                f"An object among the arguments of {self.graph.name} has changed since it was traced."
            )
        return parts

    def _flat(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        names = [getattr(spec, "name", None) or f"args_{at}" for at, spec in enumerate(self._specs)]
        rest = names[len(args) :]
        if len(args) > len(names) or sorted(kwargs) != sorted(rest):
            raise TypeError(f"{self.graph.name} takes {names}, but got {len(args)} and then {list(kwargs)}.")
        values = [*args, *(kwargs[name] for name in rest)]
        return [fitted(spec, value, f"`{name}`") for spec, value, name in zip(self._specs, values, names)]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run the graph. The tensors may also be given flat, by position or by the names of their specs."""
        given = (*args, *kwargs.values())
        layouts = [type(x) is EagerTensor and x._key >> SHIFT for x in given]
        key = (*layouts, *kwargs)
        order = self._fitting.get(key)
        if order is not None:
            return self._call_parts([given[at] for at in order])
        parts = self._parts(args, kwargs)
        places = {id(x): at for at, x in enumerate(given)}  # a tensor given twice would hide its places
        if all(layouts) and len(places) == len(given) == len(parts) and len(self._fitting) < _MAX_SHORTCUTS:
            if all(id(part) in places for part in parts):
                self._fitting[key] = [places[id(part)] for part in parts]
        return self._call_parts(parts)

    def _parts(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        if self._parameters is None:
            return self._flat(args, kwargs)
        try:
            return self._structured(self._parameters, args, kwargs)
        except TypeError as error:
            try:
                return self._flat(args, kwargs)
            except TypeError:
                raise error from None

    def add_to_graph(self, g: Any = None) -> None:
        """Put the function in the library of a graph for sessions, which a call there would also do."""
        if (g := g or local.graph) is not None and not g.building_function:
            self._traced.function._add_to_graph(g)

    def add_gradient_functions_to_graph(self, g: Any = None) -> None:
        """`add_to_graph`. A gradient is made when it is first needed, from the function itself."""
        self.add_to_graph(g)

    def pretty_printed_signature(self, verbose: bool = True) -> str:
        """The arguments, and with `verbose` the result, as text."""
        args, kwargs = self.structured_input_signature
        listed = ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())])
        return f"{self.graph.name}({listed})" + f" -> {self._traced.output_specs!r}" * verbose

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self.pretty_printed_signature()}>"
