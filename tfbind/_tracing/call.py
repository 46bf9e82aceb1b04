"""Calling a traced function: at once, under tapes, or inside another graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._graph.native_function import NativeFunction
from tfbind._graph.subgraph import Subgraph
from tfbind._graph.subgraph_extension import differentiating
from tfbind._replay.launch import Launcher
from tfbind._runtime import seeds
from tfbind._runtime.state import local
from tfbind._tracing.backward import Backward
from tfbind._tracing.callbacks import STATEFUL_OP
from tfbind._tracing.interpreter import interpret, reseeded
from tfbind._tracing.opaque import interpret_around
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import Rule
from tfbind.autodiff._tape import GradientTape
from tfbind.autodiff._values import zeros_for

_KEPT_GRADIENTS = 8
_MOST_ROUNDS = 4


def describe_outputs(outputs: Sequence[Tensor], originals: Sequence[Tensor]) -> None:
    """Copy the static shapes and handle data of a function's outputs to those of the op that calls it."""
    for tensor, original in zip(outputs, originals):
        tensor.set_shape(original.shape)
        if tensor.dtype._numpy is None:
            tensor._handle_data = original._handle_data


def call_op(function: NativeFunction, inputs: Sequence[Tensor]) -> list[Tensor]:
    """Add an op that calls `function` to the current graph."""
    function = reseeded(function)
    attrs = {name: value.SerializeToString() for name, value in function.attrs.items() if name[0] == "_"}
    make = ops.StatefulPartitionedCall if function.is_stateful else ops.PartitionedCall
    outputs = make(list(inputs), Tout=[tensor.dtype for tensor in function.outputs], f=function, **attrs)
    describe_outputs(outputs, function.outputs)
    return outputs


class _Copy:
    """A function for eager calls, seeded from the current global seed, with random streams of its own."""

    def __init__(self, function: NativeFunction, bound: Sequence[Tensor], salts: seeds.Salts) -> None:
        self._original = self._function = function
        self._bound, self._salts = bound, salts
        self._seeds, self._restarts = (function.graph.first_seed, 0), -1
        self._launcher: Launcher | None = None

    def function(self) -> NativeFunction:
        """The original, or a copy with other seeds."""
        if self._restarts != seeds.restarts and self._original.has_streams:
            differentiating.run(self._reseed)
        return self._function

    def _reseed(self) -> None:
        if self._restarts != seeds.restarts:  # another thread may have come first
            wanted = seeds.global_seed, 0 if seeds.global_seed is None else self._salts.next()
            if wanted != self._seeds:
                self._function, self._launcher = reseeded(self._original, wanted[1]), None
            self._seeds, self._restarts = wanted, seeds.restarts

    def launcher(self) -> Launcher:
        """The launcher for the current seeds. Tapes do not see its calls."""
        function = self.function()
        self._launcher = self._launcher or Launcher(function, self._bound)
        return self._launcher


class Caller:
    """Calls one function on flat tensors, eagerly or in a graph. `bound` is appended to each call's inputs.

    The traces of one Python function share their `salts`.
    """

    def __init__(
        self, function: NativeFunction, bound: Sequence[Tensor] = (), salts: seeds.Salts | None = None
    ) -> None:
        self.function, self._bound, self._salts = function, bound, salts or seeds.Salts()
        self.launcher = _Copy(function, bound, self._salts).launcher
        self._interpreted = _Copy(function, bound, self._salts)
        self._taped: dict[tuple[Any, ...], _Taped | None] = {}

    def __call__(self, given: Sequence[Tensor]) -> list[Any]:
        inputs = [*given, *self._bound]
        function, graph, recorders = self.function, local.graph, local.recorders
        if recorders:
            function.graph.announce_reads()  # type: ignore[attr-defined]
        if graph is not None:
            graph._streams.is_baked |= function.graph._streams.is_baked
            if (
                isinstance(graph, Subgraph)
                and not (function.is_opaque or (function.is_stateful and graph.may_be_pruned))
                and (graph.compiled or not function.graph.compiled)
            ):
                with graph.name_scope(function.name[2:].rpartition("_")[0]):
                    return interpret(function, inputs)
            return call_op(function, inputs)
        tapes: list[Any] = [recorder for recorder in recorders if any(map(recorder._watches, inputs))]
        if not tapes:
            return self.launcher()(given)
        if {GradientTape}.issuperset(map(type, tapes)):
            wanted = tuple(map(any, zip(*(map(tape._watches, inputs) for tape in tapes))))
            key = wanted, len(tapes) > 1 or tapes[0]._persistent
            if taped := self._taped.get(key) or self._split(key):
                return taped(tapes, inputs)
        return (interpret_around if function.is_opaque else interpret)(self._interpreted.function(), inputs)

    @differentiating.around
    def _split(self, key: tuple[Any, ...]) -> _Taped | None:
        if key in self._taped:  # it cannot be split, or another thread has come first
            return self._taped[key]
        if len(self._taped) >= _KEPT_GRADIENTS and not self.function.is_seeded:
            self._taped.clear()
        taped: _Taped | None
        try:
            taped = self._taped[key] = _Taped(self.function, self._salts, *key)
        except LookupError:  # a missing rule is an error only if a gradient is asked through it
            return None
        except _NeedsEachOp:
            taped = self._taped[key] = None
        return taped


class _NeedsEachOp(Exception):
    """Raised if a higher derivative needs the tapes to record each of the function's ops, not one call."""


class _Taped:
    """A function split for tapes: a forward half that also returns intermediates, and the gradient.

    If the gradient may be differentiated `again`, tapes see the intermediates as outputs too. Differentiating
    those outputs may need still more intermediates, so the split is repeated.
    """

    def __init__(
        self, function: NativeFunction, salts: seeds.Salts, wanted: tuple[bool, ...], again: bool
    ) -> None:
        if again and (function.is_opaque or not all(map(_can_be_split_again, function.with_callees()))):
            raise _NeedsEachOp
        self._count = len(function.outputs)
        self._backwards = [Backward(function, [True] * self._count, wanted)]
        forward = _with_saved(function, self._backwards[0])
        for _ in range(_MOST_ROUNDS if again else 0):
            self._backwards[1:] = [Backward(forward, [True] * len(forward.outputs), wanted)]
            before, forward = forward, _with_saved(forward, self._backwards[1])
            if len(forward.outputs) == len(before.outputs):
                break
        else:
            if again:
                raise _NeedsEachOp
        self._forward = _Copy(forward, (), salts)
        self._gradients = [Caller(backward.function) for backward in self._backwards]
        self._keys = [tensor._key for tensor in forward.inputs + forward.outputs]
        self._needs = {tensor._key for backward in self._backwards for tensor in backward.needs}

    def __call__(self, tapes: Sequence[GradientTape], inputs: Sequence[Tensor]) -> list[Any]:
        launcher = self._forward.launcher()
        results, seeded = launcher(inputs), self._backwards[-1].seeded
        values = {key: tensor for key, tensor in zip(self._keys, (*inputs, *results)) if key in self._needs}

        def gradient(record: Record, *grads: Any) -> Any:
            which = -any(at >= self._count and grad is not None for at, grad in zip(seeded, grads))
            backward, given = self._backwards[which], {}
            for place, (at, grad) in enumerate(zip(seeded, grads)):
                if which or at < self._count:
                    like = record.outputs[place] if record.outputs else None
                    given[at] = zeros_for(record.output_keys[place], like) if grad is None else grad
            return backward.traced.pack(self._gradients[which](backward.inputs(given, values)))

        outputs = [results[at] for at in seeded]
        lists = [at for at, tensor in enumerate(outputs) if tensor.dtype is dtypes.variant]
        for tape in tapes if outputs else ():
            tape._record(launcher.plan, inputs, outputs, Rule(gradient, outputs=lists or False, zeros=False))
            tape._log.weigh(values.values())
        return results[: self._count]


def _can_be_split_again(function: NativeFunction) -> bool:
    """Whether the function has no Python callback and no custom gradient, which prevent a second split.

    A callback keeps one tape for one gradient, and a custom gradient sees only its op's outputs.
    """
    return not any(step.op._gradient_rule or step.plan.type == STATEFUL_OP for step in function.steps)


def _with_saved(function: NativeFunction, backward: Backward) -> NativeFunction:
    known = {tensor._key for tensor in function.outputs}
    outputs = function.outputs + [tensor for tensor in backward.saved if tensor._key not in known]
    return NativeFunction(function.graph, function.inputs, outputs, function.attrs)
