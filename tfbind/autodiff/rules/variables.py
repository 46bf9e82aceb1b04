"""Reads of variables. The gradient of a handle is that of the value behind it."""

from typing import Any

from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("ReadVariableOp", sparse=True)
def _read(op: Record, grad: Any) -> Any:
    return grad
