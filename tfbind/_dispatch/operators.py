"""`+`, `-`, `*` and `[]` of eager tensors, one call shorter than `Operand`'s, which does the rest."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._dispatch import opdef, slicing
from tfbind._dispatch.gate import unusual_output
from tfbind._dispatch.plan import plan_for
from tfbind._native.library import lib
from tfbind._runtime.state import local
from tfbind._values.convert import as_operand
from tfbind._values.layout import NUMBERED
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor

_apply2, _ASK = lib.tfb_apply2, lib.TFB_ASK


def _operator(op_name: str, general: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    plan = plan_for(opdef.get(op_name), {})

    def operator(x: EagerTensor, y: Any) -> Any:
        if local.graph is not None:
            return general(x, y)
        if type(y) is not EagerTensor:
            if type(y) is float and (dtype := x.dtype).is_floating:
                y = as_operand(y, dtype)
            elif not isinstance(y, Operand) or type(y := y._as_operand()) is not EagerTensor:
                return general(x, y)
        key = _apply2(plan.address, x._key, y._key, local.logs)
        if key < NUMBERED:
            return general(x, y) if key == _ASK else unusual_output(key, plan, (x, y))
        out = EagerTensor()
        out._key = key
        return out

    operator.__name__ = general.__name__
    return operator


def install() -> None:
    """Give EagerTensor these operators. They need the library's ops, which importing tfbind does not read."""
    for method, op_name in {"__add__": "AddV2", "__sub__": "Sub", "__mul__": "Mul"}.items():
        setattr(EagerTensor, method, _operator(op_name, getattr(Operand, method)))
    EagerTensor.__getitem__ = slicing.getitem  # type: ignore[method-assign, assignment]
