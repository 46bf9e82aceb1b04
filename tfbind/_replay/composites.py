"""Fusing a short, memory-bound function, such as a norm, into one compiled op in eager code."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tfbind._dispatch import gate
from tfbind._dispatch.opdef import OpDef
from tfbind._dispatch.plan import Plan
from tfbind._native import protos
from tfbind._replay.keys import key_of
from tfbind._replay.recording import Recording
from tfbind._replay.repeats import Repeats
from tfbind._runtime import context, switches
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, nest
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor

F = TypeVar("F", bound=Callable[..., Any])
_LEAST = 1 << 17  # elements


class FusedPlan(Plan):
    """What a tape records for a compiled call. Its gradient is that of `work`, the unfused function.

    `work` takes the input tensors and returns a list of outputs.
    """

    def __init__(self, work: Callable[[Sequence[Any]], list[Any]], inputs: int, outputs: int) -> None:
        args = [
            [{"name": f"x{at}", "type": dtypes.float32.as_datatype_enum} for at in range(n)]
            for n in (inputs, outputs)
        ]
        super().__init__(OpDef(protos.OpDef(name="Fused", input_arg=args[0], output_arg=args[1])), {})
        self.work = work


def fused(function: F) -> F:
    """Compile `function` where it keeps being called on a large float32 tensor, which is its first argument.

    It must do nothing but run ops on its positional arguments, and return a tensor or a tuple of them.
    """
    repeats = Repeats(function.__name__, room=128, shapes=32)

    @functools.wraps(function)
    def call(x: Any, *rest: Any) -> Any:
        if type(x) is not EagerTensor or math.prod(x._dims) < _LEAST or not _may_fuse():
            return function(x, *rest)
        args = [arg._as_operand() if isinstance(arg, Operand) else arg for arg in (x, *rest)]
        places = [
            at for at, arg in enumerate(args) if type(arg) is EagerTensor and arg.dtype is dtypes.float32
        ]
        tensors = [args[at] for at in places]
        settings = [None if at in places else arg for at, arg in enumerate(args)]
        kinds, key = gate.layouts(tensors), _plain_key(settings)
        if kinds is None or key is None:
            return function(*args)
        entry = repeats.entry(kinds, key, *places)
        if entry.made is None:
            result = function(*args)
            make = functools.partial(_compiled, function, settings, places, tensors, len(nest.listed(result)))
            repeats.count(entry, make, lambda: True)
            return result
        recording, plan = entry.made
        outputs = recording(tensors)
        for recorder in local.recorders:
            recorder._record(plan, tensors, outputs)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    return call  # type: ignore[return-value]


def _may_fuse() -> bool:
    """Whether fusion is on, the thread is eager, and only plain tapes would see the individual ops."""
    is_on = switches.shortcuts and not switches.determinism and not context.is_forked()
    return is_on and local.graph is None and bool(local.logs)


def _plain_key(settings: list[Any]) -> Any:
    return None if any(isinstance(leaf, Operand) for leaf in nest.flatten(settings)) else key_of(settings)


def _compiled(
    function: Callable[..., Any],
    settings: list[Any],
    places: list[int],
    examples: list[Any],
    outputs: int,
    fuse: bool,
) -> tuple[Recording, Plan]:
    settings = copy.deepcopy(settings)  # the caller may later change a list in the settings

    def work(tensors: Sequence[Any]) -> list[Any]:
        given = dict(zip(places, tensors))
        return list(nest.listed(function(*(given.get(at, arg) for at, arg in enumerate(settings)))))

    with recording_to():
        return Recording(function.__name__, work, examples, fuse), FusedPlan(work, len(examples), outputs)
