"""Calling a traced function: at once, under tapes, or inside another graph."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tfbind._graph.native_function import NativeFunction
from tfbind._graph.subgraph import Subgraph
from tfbind._graph.subgraph_extension import differentiating
from tfbind._replay.launch import Launcher
from tfbind._runtime.state import local
from tfbind._tracing.backward import Backward
from tfbind._tracing.interpreter import interpret
from tfbind._tracing.opaque import interpret_around
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import Rule
from tfbind.autodiff._tape import GradientTape

_KEPT_GRADIENTS = 8


def describe_outputs(outputs: Sequence[Tensor], originals: Sequence[Tensor]) -> None:
    """Tell the outputs of an op what is known of the function outputs that they are."""
    for tensor, original in zip(outputs, originals):
        tensor.set_shape(original.shape)
        if tensor.dtype._numpy is None:
            tensor._handle_data = original._handle_data


def call_op(function: NativeFunction, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Add an op that calls `function` to the current graph."""
    attrs = {name: value.SerializeToString() for name, value in function.attrs.items() if name[0] == "_"}
    make = ops.StatefulPartitionedCall if function.is_stateful else ops.PartitionedCall
    outputs = make(list(inputs), Tout=[tensor.dtype for tensor in function.outputs], f=function, **attrs)
    describe_outputs(outputs, function.outputs)
    return outputs


class Caller:
    """Calls one function on flat tensors, in whatever mode the thread is in. The last are always `bound`."""

    def __init__(self, function: NativeFunction, bound: Sequence[Tensor] = ()) -> None:
        self.function, self._bound = function, bound
        self._taped: dict[tuple[bool, ...], _Taped] = {}

    @functools.cached_property
    def launch(self) -> Launcher:
        """Runs the function now, unrecorded."""
        return Launcher(self.function, self._bound)

    def __call__(self, given: Sequence[Tensor]) -> list[Any]:
        inputs = [*given, *self._bound]
        function, graph, recorders = self.function, local.graph, local.recorders
        if recorders:
            function.graph.announce_reads()  # type: ignore[attr-defined]
        if graph is not None:
            if (
                isinstance(graph, Subgraph)
                and not function.is_opaque
                and (graph.compiled or not function.graph.compiled)
            ):
                with graph.name_scope(function.name[2:].rpartition("_")[0]):
                    return interpret(function, inputs)
            return call_op(function, inputs)
        watching = [recorder for recorder in recorders if any(map(recorder._watches, inputs))]
        if not watching:
            return self.launch(given)
        tape, op_by_op = watching[0], interpret_around if function.is_opaque else interpret
        if len(watching) > 1 or type(tape) is not GradientTape or tape._persistent:
            return op_by_op(function, inputs)  # the gradient may be differentiated, so each op must be seen
        wanted = tuple(map(tape._watches, inputs))
        try:
            taped = self._taped.get(wanted) or self._split(wanted)
        except LookupError:  # a missing rule is an error only if a gradient is asked through it
            return op_by_op(function, inputs)
        return taped(tape, inputs)

    @differentiating.around
    def _split(self, wanted: tuple[bool, ...]) -> _Taped:
        if wanted not in self._taped:  # another thread may have come first
            if len(self._taped) >= _KEPT_GRADIENTS:
                self._taped.clear()
            self._taped[wanted] = _Taped(self.function, wanted)
        return self._taped[wanted]


class _Taped:
    """A function in two halves: one that also returns what the gradient needs, and the gradient."""

    def __init__(self, function: NativeFunction, wanted: tuple[bool, ...]) -> None:
        self._count = len(function.outputs)
        self._backward = backward = Backward(function, [True] * self._count, wanted)
        outputs = function.outputs + backward.saved
        self._forward = Launcher(NativeFunction(function.graph, function.inputs, outputs, function.attrs))
        self._gradient = Caller(backward.function)
        self._keys = [tensor._key for tensor in function.inputs + backward.saved]
        self._needs = {tensor._key for tensor in backward.needs}

    def __call__(self, tape: GradientTape, inputs: Sequence[Tensor]) -> list[Any]:
        results = self._forward(inputs)
        backward, outputs = self._backward, results[: self._count]
        if not backward.seeded:
            return outputs
        known = zip(self._keys, (*inputs, *results[self._count :]))
        values = {key: tensor for key, tensor in known if key in self._needs}

        def gradient(_: Record, *grads: Any) -> Any:
            given = backward.inputs(dict(zip(backward.seeded, grads)), values)  # type: ignore[arg-type]
            return backward.traced.pack(self._gradient(given))

        seeded = [outputs[at] for at in backward.seeded]
        lists = [at for at, tensor in enumerate(seeded) if tensor.dtype is dtypes.variant]
        tape._record(self._forward.plan, inputs, seeded, Rule(gradient, outputs=lists or False))
        tape._log.weigh(values.values())
        return outputs
