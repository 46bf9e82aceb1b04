"""Ops between complex numbers and their parts."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("Complex", broadcasts=True)
def _complex(op: Record, grad: Tensor) -> Any:
    dtype = op.input_dtype(0)
    return lambda: ops.Real(grad, Tout=dtype), lambda: ops.Imag(grad, Tout=dtype)


@rule("Real")
def _real(op: Record, grad: Tensor) -> Any:
    return ops.Complex(grad, 0, Tout=op.input_dtype(0))


@rule("Imag")
def _imag(op: Record, grad: Tensor) -> Any:
    return ops.Complex(0, grad, Tout=op.input_dtype(0))


@rule("Conj")
def _conj(op: Record, grad: Tensor) -> Any:
    return ops.Conj(grad)


@rule("ComplexAbs", inputs=True, outputs=True)
def _complex_abs(op: Record, grad: Tensor) -> Any:
    dtype = op.input_dtype(0)
    scaled = ops.Complex(grad, 0, Tout=dtype) * op.inputs[0]
    return ops.DivNoNan(scaled, ops.Complex(op.outputs[0], 0, Tout=dtype))


@rule("Angle", inputs=True)
def _angle(op: Record, grad: Tensor) -> Any:
    return ops.Complex(0, grad, Tout=op.input_dtype(0)) * ops.Reciprocal(ops.Conj(op.inputs[0]))
