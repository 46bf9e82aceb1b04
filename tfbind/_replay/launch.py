"""Running a native function eagerly: the choice among its routes."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tfbind._dispatch import gate
from tfbind._dispatch.plan import Plan
from tfbind._graph.blocking_ops import may_not_end
from tfbind._graph.native_function import NativeFunction
from tfbind._native.library import lib
from tfbind._replay.call_plan import ordinary_call, refuse_out_of_scope
from tfbind._replay.chaining import chained
from tfbind._replay.inline_call import InlineCall, fits_inline, has_room, needs_no_pool
from tfbind._replay.op_by_op import OpByOp, with_threads
from tfbind._replay.repeats import Repeats
from tfbind._replay.sizes import largest_small_input
from tfbind._replay.tuning import gains_outside_xla, tuned
from tfbind._runtime import context, devices, switches
from tfbind._runtime.interrupts import interruptible
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind._values.tensor import EagerTensor, Tensor

Route = Callable[[Sequence[Any]], list[EagerTensor]]


def is_on_one_cpu(function: NativeFunction, bound: Sequence[Tensor]) -> bool:
    """Whether all its ops and variables belong on the device of this thread's ops, and that is a CPU."""
    home = devices.resolved(local.device)
    if not devices.is_cpu(local.device):
        return False
    placed = {step.op.device for callee in function.with_callees() for step in callee.steps} - {""}
    if any(devices.resolved(name) != home for name in placed):
        return False
    given = function.inputs[: len(function.inputs) - len(bound)]
    return len(context.devices) == 1 or (
        all(tensor.dtype is not dtypes.resource for tensor in given)
        and all(tensor.device == home for tensor in bound if tensor.dtype is dtypes.resource)  # type: ignore[attr-defined]
    )


def _tuned_route(
    function: NativeFunction, bound: Sequence[Tensor], like: Sequence[Tensor], fuse: bool
) -> Route | None:
    better = tuned(function, like, fuse)
    if better is function:
        return None
    better.register()
    if fits_inline(better) and not may_not_end(better) and has_room(better):
        return functools.partial(gate.run, InlineCall(better, bound, chained(better)))
    return functools.partial(gate.run, ordinary_call(better, bound, optimized=False))


def _may_fuse_at_once(function: NativeFunction) -> bool:
    """Whether it is one of the first two sets of shapes of the same ops. Others may never repay compiling."""
    shapes = _shapes_fused(hash(tuple(step.op.type for step in function.steps)))
    own = tuple(tensor._dims for tensor in function.inputs)
    if len(shapes) < 2:
        shapes.add(own)
    return own in shapes and not switches.determinism


@functools.lru_cache(1024)
def _shapes_fused(_ops: int) -> set[Any]:
    return set()


def _large_route(function: NativeFunction, bound: Sequence[Tensor]) -> Route:
    """The runtime's way, until calls with the same shapes have come often enough for a tuned copy."""
    ordinary = functools.partial(gate.run, ordinary_call(function, bound))
    is_fixed = function.is_seeded or switches.determinism  # a later change of route would change the numbers
    if function.is_opaque or not (switches.shortcuts and is_on_one_cpu(function, bound)):
        return ordinary
    if function.graph.compiled and (
        is_fixed or largest_small_input(function) == math.inf or not gains_outside_xla(function)
    ):
        return ordinary
    if is_fixed:
        with contextlib.suppress(Exception):  # the ordinary route will raise it in full, if it is an error
            return _tuned_route(function, bound, (), _may_fuse_at_once(function)) or ordinary
        return ordinary
    repeats = Repeats(function.graph.name)

    def route(inputs: Sequence[Any]) -> list[EagerTensor]:
        if (kinds := gate.layouts(inputs)) is None:
            return ordinary(inputs)
        if (entry := repeats.entry(kinds)).made:
            return entry.made(inputs)
        outputs = ordinary(inputs)
        repeats.count(entry, functools.partial(_tuned_route, function, bound, inputs), lambda: True)
        return outputs

    return route


class _Routes(NamedTuple):
    small: Route
    large: Route
    limit: float = math.inf  # on the elements of the inputs whose sizes vary, in a small call


class Launcher:
    """Runs one function on flat eager tensors, unrecorded. Its last inputs are always `bound`.

    A small call runs as written, on the calling thread. A large one gets the runtime's graph optimiser and
    its pools.
    """

    def __init__(self, function: NativeFunction, bound: Sequence[Tensor] = ()) -> None:
        refuse_out_of_scope(function.graph.name, bound)
        self._function, self._bound = function.register(), bound
        self._handles = [(at, x._handle_data) for at, x in enumerate(function.outputs) if x._handle_data]
        self._may_not_end = may_not_end(function)
        given = function.inputs[: len(function.inputs) - len(bound)]
        self._open = [at for at, tensor in enumerate(given) if not tensor._key.layout.known]
        self._generation = switches.generation
        self._by_device: dict[str, _Routes] = {}

    @functools.cached_property
    def plan(self) -> Plan:
        """What a tape records for a call."""
        return ordinary_call(self._function, ())

    def _choose(self) -> _Routes:
        function, bound = self._function, self._bound
        route: Route
        if context.is_forked():
            context.refuse_functions_after_fork("A traced function")
            if function.is_opaque:
                raise context.fork_error("A function with TensorFlow 1's control flow")
            limit, is_inline = math.inf, fits_inline(function) and needs_no_pool(function)
        else:
            is_inline = fits_inline(function) and is_on_one_cpu(function, bound)
            limit = largest_small_input(function) if is_inline else 0
        if not limit or (limit < math.inf and function.is_seeded):  # two routes would repeat its numbers
            route = _large_route(function, bound)
            return _Routes(route, route)
        if not (is_inline and switches.shortcuts):
            route = functools.partial(with_threads, lib.TFB_SERIAL, OpByOp(function, bound))
        elif has_room(function):
            route = functools.partial(gate.run, InlineCall(tuned(function).register(), bound))
        else:
            route = functools.partial(gate.run, ordinary_call(function, bound, optimized=False))
        return _Routes(route, route if limit == math.inf else _large_route(function, bound), limit)

    def _routes(self) -> _Routes:
        if self._generation != switches.generation:
            self._generation, self._by_device = switches.generation, {}
        return self._by_device.get(local.device) or self._by_device.setdefault(local.device, self._choose())

    def _route_for(self, inputs: Sequence[Tensor]) -> Route:
        small, large, limit = self._routes()
        is_large = limit != math.inf and any(math.prod(inputs[at]._dims) > limit for at in self._open)
        route = large if is_large else small
        for observer in switches.observers:
            route = observer.around_call(self._function, self._bound, route)
        return route

    def direct(self, inputs: Sequence[Tensor]) -> Route:
        """What does a call for inputs of these dtypes and shapes, in this device scope and generation."""
        return self if self._may_not_end or self._handles else self._route_for(inputs)

    def __call__(self, inputs: Sequence[Tensor]) -> list[EagerTensor]:
        route = self._route_for(inputs)
        outputs = interruptible(route, inputs) if self._may_not_end else route(inputs)
        for at, behind in self._handles:
            outputs[at]._handle_data = behind
        return outputs
