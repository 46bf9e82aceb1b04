"""A faster copy of a function for a CPU: with the chosen kernels, and with fused work where it is large.

The results differ by rounding at most.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import kernels
from tfbind._graph.control_ops import CALLS, IF_OPS, WHILE_OPS
from tfbind._graph.native_function import NativeFunction, Step, functions_in
from tfbind._replay.copying import Copy, in_program_order
from tfbind._replay.fusion import Cluster, clustered
from tfbind._replay.products import Products


def _simplified(function: NativeFunction, like: Sequence[Any]) -> tuple[NativeFunction, bool]:
    """A copy for inputs like these, and whether it has fewer products."""
    copy, steps = Copy(function, like), in_program_order(function)
    products = Products(copy, steps, function.outputs)
    for step in steps:
        if not products.takes(step):
            copy.add(step)
    return copy.finish(), products.has_merged


def _choice(step: Step, fuse: bool) -> kernels.Choice | None:
    """What does a step in a better way."""
    plan = step.plan
    if plan.type not in CALLS + WHILE_OPS:
        return kernels.choose(plan, step.inputs)
    like = step.inputs[1:] if plan.type in IF_OPS else ()
    copies = {x: x if x.graph.compiled else tuned(x, like, fuse) for x in functions_in(plan)}
    if all(old is new for old, new in copies.items()):
        return None
    held = {name: plan.attrs[name] for name in plan.op.function_attrs}
    changed = plan.changed(
        {k: [*map(copies.get, x)] if type(x) is list else copies[x] for k, x in held.items()}
    )
    return lambda run, inputs: list(run(changed, inputs))


def tuned(function: NativeFunction, like: Sequence[Any] = (), fuse: bool = False) -> NativeFunction:
    """The copy for inputs with the shapes of `like`, or `function` itself if nothing would be gained.

    Without `fuse` it has the bits of the same ops run eagerly.
    """
    simple, is_better = _simplified(function, like) if fuse else (function, False)
    steps = in_program_order(simple)
    parts = clustered(steps, simple.outputs) if fuse else steps
    choices = {part.op: _choice(part, fuse) for part in parts if not isinstance(part, Cluster)}
    if not (is_better or any(choices.values()) or Cluster in map(type, parts)):
        return function
    copy = Copy(simple)
    for part in parts:
        if isinstance(part, Cluster):
            copy.replace(
                part.steps, part.inputs, part.outputs, lambda run, x, part=part: run(part.compiled(), x)
            )
        elif choice := choices[part.op]:
            copy.replace([part], part.inputs, part.outputs, choice)
        else:
            copy.add(part)
    return copy.finish()
