"""The library of a loaded model, whose ops may have the custom gradients that TensorFlow saved."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

from tfbind._tracing.library import FunctionLibrary, _rebuilt
from tfbind._values import nest
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable
from tfbind.autodiff._registry import Rule
from tfbind.saved_model import _structures

building = threading.RLock()  # a library builds one function at a time


class SavedGradient(NamedTuple):
    """A function from the gradients of an op's outputs, and `bound`, to those of its inputs."""

    name: str
    output_signature: Any
    bound: list[Any]  # variables, tensors, and the names of tensors beside the op


class SavedLibrary(FunctionLibrary):
    """`gradients` has each custom gradient by the `_gradient_op_type` of the nodes that use it."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.gradients: dict[bytes, SavedGradient] = {}
        self._tensors: list[dict[str, Tensor]] = []  # by name, for each function that is being built

    def _build(self, definition: Any, inputs: Sequence[Tensor]) -> list[Tensor]:
        self._tensors.append({f"{arg.name}:0": x for arg, x in zip(definition.signature.input_arg, inputs)})
        try:
            return super()._build(definition, inputs)
        finally:
            self._tensors.pop()

    def _add(self, node: Any, inputs: list[Tensor]) -> dict[str, Tensor]:
        outputs: dict[str, Any] = super()._add(node, inputs)
        if self.gradients:
            self._tensors[-1].update({f"{node.name}:{at}": x for at, x in enumerate(outputs.values())})
            if node.op == "IdentityN" and (saved := self.gradients.get(node.attr["_gradient_op_type"].s)):
                outputs["output:0"].op._gradient_rule = self._rule(saved, self._tensors[-1])
        return outputs

    def _rule(self, saved: SavedGradient, tensors: dict[str, Tensor]) -> Rule:
        def bound(value: Any) -> Tensor:
            if not isinstance(value, str):
                return value.handle if isinstance(value, Variable) else value
            # The name of an argument is that of its placeholder, in a plainer alphabet.
            found = tensors.get(value, tensors.get(value.lower().replace("/", "_")))
            if found is None:
                raise LookupError(f"The saved gradient {saved.name} needs {value}, which is out of reach.")
            return found

        def gradient(_: Any, *grads: Tensor) -> Any:
            with building:
                flat = iter(self._call(saved.name, [*grads, *map(bound, saved.bound)]))
            return [_rebuilt(spec, flat) for spec in nest.flatten(_structures.decode(saved.output_signature))]

        return Rule(gradient)
