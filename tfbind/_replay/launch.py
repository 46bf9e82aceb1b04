"""Running a native function eagerly, in one native call."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence

from tfbind._dispatch import gate
from tfbind._dispatch.opdef import OpDef
from tfbind._dispatch.plan import Plan
from tfbind._graph.blocking_ops import may_not_end
from tfbind._graph.native_function import NativeFunction
from tfbind._replay.costs import largest_small_input
from tfbind._replay.inline_call import InlineCall, can_call_inline
from tfbind._replay.route import Route
from tfbind._runtime import context
from tfbind._runtime.interrupts import interruptible
from tfbind._values.tensor import EagerTensor, Tensor


def _is_unseeded(function: NativeFunction) -> bool:
    """Whether a second set of kernels would behave as the first: no seeded stream lives in them."""
    return not any(step.plan.is_seeded for callee in function.with_callees() for step in callee.steps)


class Launcher:
    """Runs one function on flat eager tensors, unrecorded.

    A small call runs on the calling thread. A large one gets the runtime's graph optimiser and its pools,
    unless it is `as_written`: then it too runs here, an op at a time, and each op may use the pool.
    The function's last inputs are always `bound`, and a call gives only the others.
    """

    def __init__(
        self, function: NativeFunction, bound: Sequence[Tensor] = (), as_written: bool = False
    ) -> None:
        self._function, self._bound = function.register(), bound
        self._handles = [(at, x._handle_data) for at, x in enumerate(function.outputs) if x._handle_data]
        self._unseeded = _is_unseeded(function)
        self._may_not_end = may_not_end(function)
        self._inline: InlineCall | None = None
        self._limit = math.inf  # on the elements of the inputs whose sizes vary, for an inline call
        given = function.inputs[: len(function.inputs) - len(bound)]
        self._open = [at for at, tensor in enumerate(given) if not tensor._key.layout.known]
        if context.is_plain() and can_call_inline(function, self._unseeded):
            limit = largest_small_input(function)
            if limit == math.inf or (limit and self._unseeded):
                self._inline, self._limit = InlineCall(function, bound, True, self._unseeded), limit
            elif as_written:
                self._inline = InlineCall(function, bound, False, self._unseeded)

    @functools.cached_property
    def plan(self) -> Plan:
        """The plan of the ordinary call."""
        signature = self._function.definition.signature
        signature.attr.add(name="config_proto", type="string")
        op = OpDef(signature)
        op.reusable = self._unseeded
        return Plan(
            op, {} if self._function.graph.compiled else {"config_proto": context.config.SerializeToString()}
        )

    @functools.cached_property
    def _ordinary(self) -> Route:
        return Route(self.plan, self._bound)

    @property
    def route(self) -> Route:
        """The route of a small call."""
        return self._inline or self._ordinary

    @property
    def is_plain(self) -> bool:
        """Whether running `route` is all that any call does."""
        return not (self._may_not_end or self._handles or (self._open and self._limit != math.inf))

    def __call__(self, inputs: Sequence[Tensor], is_listening: bool = False) -> list[EagerTensor]:
        if self._may_not_end and not is_listening:  # to Ctrl-C
            return interruptible(self, inputs, True)
        inline = self._inline
        if self._limit != math.inf:
            for at in self._open:
                if math.prod(inputs[at]._dims) > self._limit:
                    inline = None
        outputs = (inline or self._ordinary).run(map(gate.key_of, inputs), inputs)
        for at, behind in self._handles:
            outputs[at]._handle_data = behind
        return outputs
