"""Elementwise ops of two inputs, which broadcast."""

from typing import Any

from tfbind._core import ops
from tfbind._core.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import conj


@rule("Add", "AddV2", broadcasts=True)
def _add(op: Record, grad: Tensor) -> Any:
    return grad, grad


@rule("Sub", broadcasts=True)
def _sub(op: Record, grad: Tensor) -> Any:
    return grad, lambda: -grad


@rule("Mul", inputs=True, broadcasts=True)
def _mul(op: Record, grad: Tensor) -> Any:
    x, y = op.inputs
    return lambda: ops.Mul(grad, conj(y)), lambda: ops.Mul(conj(x), grad)
