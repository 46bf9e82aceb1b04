"""Whether a function is small enough to run on the calling thread alone, judged by its static shapes."""

from __future__ import annotations

import math
from typing import Any

from tfbind._dispatch import costs
from tfbind._graph.native_function import NativeFunction


def _size(tensor: Any) -> float:
    """The number of elements, where an unknown dimension counts as 1."""
    dims = tensor._dims
    return math.inf if dims is None else math.prod(size or 1 for size in dims)


def _headroom(function: NativeFunction) -> float:
    """How large the unknown sizes of the inputs may be while every op stays small."""
    follows_inputs = {tensor._key for tensor in function.inputs if not tensor._key.layout.known}
    room = min(map(_headroom, function.callees), default=math.inf)
    for step in function.steps:
        work = costs.elements(step.plan, step.inputs, step.outputs)
        unknown = not all(
            tensor._key.layout.known
            for tensor in (*step.inputs, *step.outputs)
            if tensor.dtype._numpy is not None
        )
        if any(tensor._key in follows_inputs for tensor in step.inputs):
            follows_inputs.update(tensor._key for tensor in step.outputs)
        elif unknown and not step.plan.type.startswith("Broadcast"):
            return 0  # the output's size depends on a tensor's value, so it has no bound
        if work > costs.CHEAP:
            return 0
        if unknown:
            room = min(room, costs.CHEAP / max(work, 1))
    return room


def largest_small_input(function: NativeFunction) -> float:
    """The most elements that an input of unknown size may have in a small call. 0 if no call is small."""
    room = _headroom(function)
    open_inputs = [_size(tensor) for tensor in function.inputs if not tensor._key.layout.known]
    if room in (0, math.inf):
        return room
    return room * max(open_inputs) if open_inputs and max(open_inputs) < math.inf else 0
