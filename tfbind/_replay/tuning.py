"""Tuning: copying a function for a CPU, with faster kernels and with its large ops fused.

The results differ by rounding at most.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import kernels, opdef
from tfbind._dispatch.costs import LEAST_WORK
from tfbind._dispatch.plan import plan_for
from tfbind._graph.control_ops import CALLS, IF_OPS, WHILE_OPS
from tfbind._graph.native_function import NativeFunction, Step, functions_in
from tfbind._replay.copying import Copy, in_program_order, size_of
from tfbind._replay.einsums import lowered
from tfbind._replay.fusion import Cluster, clustered, is_fusible
from tfbind._replay.products import Products

# Ops that behave the same inside and outside XLA, and that cannot fail on any input value.
_ALIKE = set(
    """AssignAddVariableOp AssignSubVariableOp AssignVariableOp Const ExpandDims Identity Pack
    RandomStandardNormal RandomUniform ReadVariableOp Reshape Squeeze Transpose Unpack""".split()
)


def _simplified(function: NativeFunction, like: Sequence[Any]) -> tuple[NativeFunction, bool]:
    """A copy for inputs like these, and whether it merged any matrix products or rewrote an einsum."""
    copy, steps = Copy(function, like), in_program_order(function)
    products = Products(copy, steps, function.outputs)
    has_lowered = False
    for step in steps:
        if lowered(copy, step):
            has_lowered = True
        elif not products.takes(step):
            copy.add(step)
    return copy.finish(), products.has_merged or has_lowered


def _flipped_matrix(step: Step) -> Any:
    """The key of a MatMul's right operand, if only that operand is transposed. Otherwise None."""
    is_one = step.op.type == "MatMul" and step.plan.attr("transpose_b") and not step.plan.attr("transpose_a")
    return step.inputs[1]._key if is_one else None


def _transposing_once(run: kernels.Run, inputs: Sequence[Any]) -> list[Any]:
    """A MatMul with an explicit Transpose, for a matrix that many products transpose.

    A recurrent layer's gradient has such a matrix. Identical Transpose ops are merged, so only one runs.
    """
    plan, given = plan_for(opdef.get("MatMul"), {}), [inputs[0], kernels.transposed(run, inputs[1])]
    choice = kernels.choose(plan, given)
    return choice(run, given) if choice else list(run(plan, given))


def _choice(step: Step, fuse: bool) -> kernels.Choice | None:
    """A faster way to run a step, or None: another kernel, or tuned copies of the functions that it calls."""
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


def gains_outside_xla(function: NativeFunction) -> bool:
    """Whether a compiled function has work that XLA does slowly: convolutions, or many `a @ b.T`."""
    flips = sum(_flipped_matrix(step) is not None for step in function.steps)
    return flips >= 32 or any("Conv" in x.op.type and x.op.type in LEAST_WORK for x in function.steps)


def _kept_in_xla(parts: Sequence[Step | Cluster]) -> list[Step | Cluster]:
    """The parts into which a `jit_compile` function can be split, or an empty list if it must stay whole.

    Some ops behave differently outside XLA, where a bad index is an error. Each of those is compiled alone.
    """
    kept: list[Step | Cluster] = []
    for part in parts:
        if isinstance(part, Cluster) or is_fusible(part) or kernels.plain_work(part.plan, part.inputs):
            kept.append(part)
        elif part.op.type in _ALIKE or part.op.type.startswith("ResourceApply"):
            kept.append(part)
        elif part.plan.op.is_stateful or part.plan.op.function_attrs:
            return []
        elif math.inf in map(size_of, (*part.inputs, *part.outputs)) or not Cluster.of(part).compiled():
            return []
        else:
            kept.append(Cluster.of(part))
    return kept


def tuned(function: NativeFunction, like: Sequence[Any] = (), fuse: bool = False) -> NativeFunction:
    """The copy for inputs with the shapes of `like`, or `function` itself if nothing would be gained.

    Without `fuse`, its results match those of the same ops run eagerly, bit for bit.
    """
    simple, is_better = _simplified(function, like) if fuse else (function, False)
    steps = in_program_order(simple)
    parts = clustered(steps, simple.outputs) if fuse else [*steps]
    if function.graph.compiled and not (parts := _kept_in_xla(parts)):
        return function
    singles = [part for part in parts if not isinstance(part, Cluster)]
    flips = Counter(filter(None, map(_flipped_matrix, singles)) if fuse else ())
    choices = {
        step.op: _transposing_once if flips[_flipped_matrix(step)] > 2 else _choice(step, fuse)
        for step in singles
    }
    if not (is_better or any(choices.values()) or len(singles) < len(parts)):
        return function
    copy = Copy(simple)
    for part in parts:
        if isinstance(part, Cluster):
            copy.replace(part.steps, part.inputs, part.outputs, part.call)
        elif choice := choices[part.op]:
            copy.replace([part], part.inputs, part.outputs, choice)
        else:
            copy.add(part)
    return copy.finish()
