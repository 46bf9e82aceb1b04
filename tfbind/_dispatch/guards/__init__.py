"""Checks for the ops whose kernels end or hang the process on a bad input, instead of setting a status.

A guard stands in for `execute`, so the ops that need none pay nothing. It sees what is known when the op
is called: everything when eager, and static shapes and constants in a graph, where it adds assertions for
the rest. To guard an op, give it a line in the `CHECKS` of its family; `python -m tools.fuzz` finds the ops
that need one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards import (
    arrays,
    images,
    inference,
    lists,
    networks,
    resources,
    sampling,
    sparse,
    unwritten,
    variables,
)
from tfbind._dispatch.guards.call import Call
from tfbind._dispatch.guards.checks import Check
from tfbind._dispatch.opdef import OpDef
from tfbind._dispatch.plan import Plan
from tfbind._values.tensor import Tensor

Guard = Callable[[Plan, Sequence[Tensor], "str | None"], Any]
FAMILIES = (arrays, images, lists, networks, resources, sampling, sparse, variables)
_STAND_INS: dict[str, Guard] = {
    **unwritten.STAND_INS,
    "AssignVariableOp": variables.assign,
    "ConjugateTranspose": arrays.conjugate_transpose,
    "Conv2DBackpropFilter": networks.convolution_gradient,
    "Conv3DBackpropFilterV2": networks.convolution_gradient,
    "Conv3DBackpropInputV2": networks.convolution_gradient,
    "GatherV2": arrays.gather,
    "LookupTableExport": resources.export,
    "LookupTableExportV2": resources.export,
    "ResourceGather": variables.gather,
    "SplitV": arrays.split,
    "TensorListScatterIntoExistingList": lists.scatter,
    "TridiagonalSolve": arrays.tridiagonal_solve,
    "VarHandleOp": variables.new_handle,
}
# For binary ops that are so common that they keep their quicker conversion of inputs.
LIGHT_GUARDS: dict[str, Guard] = {"Transpose": arrays.transpose}


def is_named(op_name: str, name: str) -> bool:
    """Whether a name in a key of `CHECKS` means this op. One that ends in * stands for all that start so."""
    return op_name.startswith(name[:-1]) if name[-1] == "*" else name == op_name


def _checks_for(op_name: str) -> list[Check]:
    return [
        check
        for family in FAMILIES
        for key, checks in family.CHECKS.items()
        if any(is_named(op_name, name) for name in key.split())
        for check in checks
    ]


def _stand_in(op: OpDef) -> Guard | None:
    if op.name in _STAND_INS:
        return _STAND_INS[op.name]
    if op.name.startswith(variables.TRUSTING_OPS):
        return variables.with_right_dtype
    if op.name.startswith("ResourceScatter"):
        return variables.scatter
    if "HashTable" in op.name and "value_dtype" in op.attrs:
        return resources.new_table
    return inference.with_explicit_attrs if inference.is_misinferred(op) else None


def guard_for(op: OpDef) -> Guard | None:
    """The guard of an op, if it needs one."""
    checks, stand_in = _checks_for(op.name), _stand_in(op)
    if not checks:
        return stand_in
    proceed = stand_in or execute

    def guard(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
        call = Call(plan, inputs)
        for check in checks:
            check.run(call)
        return call.proceed(proceed, name)

    return guard
