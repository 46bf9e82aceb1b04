"""The library of a loaded model, whose ops may have custom gradients that were saved as functions."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tfbind._dispatch import opdef
from tfbind._graph.gradient_names import gradient_name
from tfbind._graph.native_function import NativeFunction
from tfbind._tracing.library import FunctionLibrary, _rebuilt
from tfbind._tracing.rules import is_unchanged
from tfbind._tracing.trace import Traced
from tfbind._values import nest
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff._registry import Rule
from tfbind.saved_model import _structures
from tfbind.saved_model._gradients import ForwardTensor

building = threading.RLock()  # a library builds one function at a time


class SavedGradient(NamedTuple):
    """A function from the gradients of an op's outputs, and `bound`, to those of its inputs."""

    name: str
    output_signature: Any
    bound: list[Any]  # variables, tensors and ForwardTensors


class _Frame:
    """One function as it was built, inside the one that calls it."""

    def __init__(self, name: str, caller: _Frame | None) -> None:
        self.name, self.caller = name, caller
        self.tensors: dict[str, Tensor] = {}  # by name
        self.passed: dict[Any, Tensor] = {}  # by the key of a caller's tensor, the input that always has it

    def find(self, wanted: ForwardTensor) -> Tensor | None:
        """The tensor, or what stands for it here if it is a caller's."""
        if wanted.function == self.name:
            # The name of an argument is that of its placeholder, in a plainer alphabet.
            return self.tensors.get(wanted.name, self.tensors.get(wanted.name.lower().replace("/", "_")))
        outer = self.caller.find(wanted) if self.caller else None
        return None if outer is None else self.passed.get(outer._key, outer)


class SavedLibrary(FunctionLibrary):
    """`gradients` has each custom gradient by the name that its nodes give."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.gradients: dict[str, SavedGradient] = {}
        self._frame: _Frame | None = None  # of the function that is being built

    def native(self, name: str, like: Sequence[Tensor] = (), keep_shapes: bool = True) -> NativeFunction:
        with self._entered(name) as frame:
            function = super().native(name, like, keep_shapes)
        for at, (outer, inner) in enumerate(zip(like, function.inputs)):
            # Only the functions of a loop do not keep shapes.
            if keep_shapes or (at < len(function.outputs) and is_unchanged(function, at)):
                frame.passed[outer._key] = inner
        return function

    def traced(self, name: str, *args: Any, **kwargs: Any) -> Traced:
        with self._entered(name):
            return super().traced(name, *args, **kwargs)

    @contextlib.contextmanager
    def _entered(self, name: str) -> Iterator[_Frame]:
        frame = self._frame = _Frame(name, self._frame)
        try:
            yield frame
        finally:
            self._frame = frame.caller

    def _build(self, definition: Any, inputs: Sequence[Tensor]) -> list[Tensor]:
        if self._frame:
            self._frame.tensors = {f"{x.name}:0": y for x, y in zip(definition.signature.input_arg, inputs)}
        return super()._build(definition, inputs)

    def _add(self, node: Any, inputs: list[Tensor]) -> dict[str, Tensor]:
        outputs: dict[str, Any] = super()._add(node, inputs)
        if self.gradients and self._frame and outputs:
            self._frame.tensors.update({f"{node.name}:{at}": x for at, x in enumerate(outputs.values())})
            name = gradient_name(node)
            # TensorFlow also traces the gradient of a built-in op, but for the dtype of one node alone.
            if name in self.gradients and opdef.find(name) is None:
                next(iter(outputs.values())).op._gradient_rule = self._rule(name, self._frame)
        return outputs

    def _rule(self, name: str, frame: _Frame) -> Rule:
        saved = self.gradients[name]

        def bound(value: Any) -> Tensor:
            if type(value) is not ForwardTensor:
                return value.handle if isinstance(value, Variable) else value
            found = frame.find(value)
            if found is None and name in map(gradient_name, self._definitions[value.function].node_def):
                found = frame.find(value._replace(function=frame.name))  # this is a copy of that function
            if found is None:
                raise LookupError(
                    f"The saved gradient {saved.name} needs {value.name}, which is out of reach."
                )
            return found

        def gradient(_: Any, *grads: Tensor) -> Any:
            with building:
                flat = iter(self._call(saved.name, [*grads, *map(bound, saved.bound)]))
            return [_rebuilt(spec, flat) for spec in nest.flatten(_structures.decode(saved.output_signature))]

        return Rule(gradient, outputs=True)
