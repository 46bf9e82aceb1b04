"""Running a native function eagerly, in one native call."""

from __future__ import annotations

from collections.abc import Sequence

from tfbind._core import context, gate
from tfbind._core.opdef import OpDef
from tfbind._core.plan import Plan
from tfbind._core.tensor import EagerTensor, Tensor
from tfbind._graph.native_function import NativeFunction
from tfbind._native import protos


class Launcher:
    """Runs one function on flat eager tensors, unrecorded."""

    def __init__(self, function: NativeFunction) -> None:
        self._function = function.register()
        signature = function.definition.signature
        signature.attr.add(name="config_proto", type="string")
        settings = protos.ConfigProto.FromString(context.config.SerializeToString())
        attrs = {} if function.graph.compiled else {"config_proto": settings.SerializeToString()}
        self.plan = Plan(OpDef(signature), attrs)
        self._handles = [(at, x._handle_data) for at, x in enumerate(function.outputs) if x._handle_data]

    def __call__(self, inputs: Sequence[Tensor]) -> list[EagerTensor]:
        outputs = gate.run(self.plan, inputs)
        for at, behind in self._handles:
            outputs[at]._handle_data = behind
        return outputs
