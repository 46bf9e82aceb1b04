"""The elementary functions of one input."""

from collections.abc import Callable
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import conj

Formula = Callable[[Tensor, Tensor], Tensor]

# Each formula takes the upstream gradient and the conjugate of the input.
_FROM_INPUT: dict[str, Formula] = {
    "Abs": lambda grad, x: ops.Mul(grad, ops.Sign(x)),
    "Square": lambda grad, x: ops.Mul(grad, ops.AddV2(x, x)),
    "Log": lambda grad, x: ops.RealDiv(grad, x),
    "Log1p": lambda grad, x: ops.RealDiv(grad, x + 1),
    "Expm1": lambda grad, x: ops.Mul(grad, ops.Exp(x)),
    "Sin": lambda grad, x: ops.Mul(grad, ops.Cos(x)),
    "Cos": lambda grad, x: ops.Neg(ops.Mul(grad, ops.Sin(x))),
    "Tan": lambda grad, x: ops.RealDiv(grad, ops.Square(ops.Cos(x))),
    "Asin": lambda grad, x: ops.RealDiv(grad, ops.Sqrt(1 - ops.Square(x))),
    "Acos": lambda grad, x: ops.RealDiv(-grad, ops.Sqrt(1 - ops.Square(x))),
    "Atan": lambda grad, x: ops.RealDiv(grad, 1 + ops.Square(x)),
    "Sinh": lambda grad, x: ops.Mul(grad, ops.Cosh(x)),
    "Cosh": lambda grad, x: ops.Mul(grad, ops.Sinh(x)),
    "Atanh": lambda grad, x: ops.RealDiv(grad, 1 - ops.Square(x)),
}

# Each takes the upstream gradient and the conjugate of the output.
_FROM_OUTPUT: dict[str, Formula] = {
    "Exp": lambda grad, y: ops.Mul(grad, y),
    "Tanh": lambda grad, y: ops.TanhGrad(y, grad),
    "Sigmoid": lambda grad, y: ops.SigmoidGrad(y, grad),
    "Asinh": lambda grad, y: ops.RealDiv(grad, ops.Cosh(y)),
    "Acosh": lambda grad, y: ops.RealDiv(grad, ops.Sinh(y)),
}

for _type, _formula in _FROM_INPUT.items():
    rule(_type, inputs=True)(lambda op, grad, formula=_formula: formula(grad, conj(op.inputs[0])))
for _type, _formula in _FROM_OUTPUT.items():
    rule(_type, outputs=True)(lambda op, grad, formula=_formula: formula(grad, conj(op.outputs[0])))


@rule("Neg")
def _neg(op: Record, grad: Tensor) -> Any:
    return ops.Neg(grad)


@rule("Sign")
def _sign(op: Record, grad: Tensor) -> Any:
    return ops.ZerosLike(grad)


@rule("Floor", "Ceil", "Round", "Rint")
def _step(op: Record, grad: Tensor) -> Any:
    return None


# The kernels SqrtGrad, RsqrtGrad and ReciprocalGrad conjugate by themselves.


@rule("Sqrt", outputs=True)
def _sqrt(op: Record, grad: Tensor) -> Any:
    return ops.SqrtGrad(op.outputs[0], grad)


@rule("Rsqrt", outputs=True)
def _rsqrt(op: Record, grad: Tensor) -> Any:
    return ops.RsqrtGrad(op.outputs[0], grad)


@rule("Reciprocal", "Inv", outputs=True)
def _reciprocal(op: Record, grad: Tensor) -> Any:
    return ops.ReciprocalGrad(op.outputs[0], grad)


@rule("SqrtGrad", inputs=(0,), outputs=True)
def _sqrt_grad(op: Record, grad: Tensor) -> Any:
    scaled = grad / op.inputs[0]
    return lambda: -conj(scaled) * op.outputs[0], lambda: scaled * 0.5


@rule("RsqrtGrad", inputs=True)
def _rsqrt_grad(op: Record, grad: Tensor) -> Any:
    y, dy = op.inputs
    return lambda: conj(grad) * -1.5 * dy * ops.Square(conj(y)), lambda: ops.RsqrtGrad(conj(y), grad)


@rule("ReciprocalGrad", "InvGrad", inputs=True)
def _reciprocal_grad(op: Record, grad: Tensor) -> Any:
    y, dy = op.inputs
    return lambda: conj(grad) * -2 * dy * conj(y), lambda: ops.ReciprocalGrad(conj(y), grad)


@rule("TanhGrad", inputs=True)
def _tanh_grad(op: Record, grad: Tensor) -> Any:
    y, dy = map(conj, op.inputs)
    return lambda: grad * -2 * dy * y, lambda: ops.TanhGrad(y, grad)


@rule("SigmoidGrad", inputs=True)
def _sigmoid_grad(op: Record, grad: Tensor) -> Any:
    y, dy = map(conj, op.inputs)
    return lambda: grad * dy * (1 - y * 2), lambda: ops.SigmoidGrad(y, grad)
