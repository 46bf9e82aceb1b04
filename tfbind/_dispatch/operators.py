"""Fast paths for `+`, `-`, `*` and `[]` of eager tensors, which save a call. `Operand` has the fallback."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._dispatch import opdef, slicing
from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import plan_for
from tfbind._values import dtypes
from tfbind._values.convert import as_operand
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor


def _operator(op_name: str, general: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    plan = plan_for(opdef.get(op_name), {})
    name, has_string_form = general.__name__.strip("_"), op_name == "AddV2"

    def operator(x: EagerTensor, y: Any) -> Any:
        if type(y) is float and (dtype := x.dtype).is_floating:
            y = as_operand(y, dtype)
        elif not isinstance(y, Operand) or (has_string_form and x.dtype is dtypes.string):
            return general(x, y)
        elif type(y) is not EagerTensor:
            y = y._as_operand()
        return execute(plan, (x, y), name)

    operator.__name__ = general.__name__
    return operator


def install() -> None:
    """Give EagerTensor these operators. This is deferred, as importing tfbind reads no op definitions."""
    for method, op_name in {"__add__": "AddV2", "__sub__": "Sub", "__mul__": "Mul"}.items():
        setattr(EagerTensor, method, _operator(op_name, getattr(Operand, method)))
    EagerTensor.__getitem__ = slicing.getitem  # type: ignore[method-assign, assignment]
