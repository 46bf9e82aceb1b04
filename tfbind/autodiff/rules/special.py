"""The gamma, beta, zeta, error and Bessel functions, and named integrals. All take real inputs only."""

import math
from collections.abc import Callable
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule

_ROOT_PI = math.sqrt(math.pi)

# Derivatives in terms of the input.
_FROM_INPUT: dict[str, Callable[[Tensor], Tensor]] = {
    "Lgamma": lambda x: ops.Digamma(x),
    "Digamma": lambda x: ops.Polygamma(1, x),
    "Erf": lambda x: ops.Exp(-ops.Square(x)) * (2 / _ROOT_PI),
    "Erfc": lambda x: ops.Exp(-ops.Square(x)) * (-2 / _ROOT_PI),
    "Expint": lambda x: ops.Exp(x) / x,
    "FresnelCos": lambda x: ops.Cos(ops.Square(x) * (math.pi / 2)),
    "FresnelSin": lambda x: ops.Sin(ops.Square(x) * (math.pi / 2)),
    "Spence": lambda x: ops.SelectV2(ops.Equal(x, 1), -1, ops.Log(x) / (1 - x)),
    "BesselI0": lambda x: ops.BesselI1(x),
    "BesselJ0": lambda x: -ops.BesselJ1(x),
    "BesselK0": lambda x: -ops.BesselK1(x),
    "BesselY0": lambda x: -ops.BesselY1(x),
}


def _half_at_zero(x: Tensor, slope: Callable[[Tensor], Tensor]) -> Tensor:
    """A slope that divides by x, with its limit at 0. It never sees 0, which would spoil the next order."""
    is_zero = ops.Equal(x, 0)
    return ops.SelectV2(is_zero, 0.5, slope(ops.SelectV2(is_zero, 1, x)))


# Derivatives in terms of the input and the output.
_FROM_BOTH: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "Erfinv": lambda _, y: ops.Exp(ops.Square(y)) * (_ROOT_PI / 2),
    "Ndtri": lambda _, y: ops.Exp(ops.Square(y) / 2) * math.sqrt(2 * math.pi),
    "Dawsn": lambda x, y: 1 - 2 * x * y,
    "BesselI0e": lambda x, y: ops.BesselI1e(x) - ops.Sign(x) * y,
    "BesselI1": lambda x, y: _half_at_zero(x, lambda x: ops.BesselI0(x) - y / x),
    "BesselI1e": lambda x, y: _half_at_zero(x, lambda x: ops.BesselI0e(x) - y * (ops.Sign(x) + 1 / x)),
    "BesselJ1": lambda x, y: _half_at_zero(x, lambda x: ops.BesselJ0(x) - y / x),
    "BesselK0e": lambda x, y: y - ops.BesselK1e(x),
    "BesselK1": lambda x, y: -ops.BesselK0(x) - y / x,
    "BesselK1e": lambda x, y: y * (1 - 1 / x) - ops.BesselK0e(x),
    "BesselY1": lambda x, y: ops.BesselY0(x) - y / x,
}

for _type, _slope in _FROM_INPUT.items():
    rule(_type, inputs=True)(lambda op, grad, slope=_slope: grad * slope(*op.inputs))
for _type, _both in _FROM_BOTH.items():
    rule(_type, inputs=True, outputs=True)(
        lambda op, grad, slope=_both: grad * slope(*op.inputs, *op.outputs)
    )


@rule("Igamma", inputs=True, broadcasts=True)
def _igamma(op: Record, grad: Tensor) -> Any:
    a, x = op.inputs

    def by_x() -> Tensor:
        density = ops.Exp(ops.Xlogy(a - 1, x) - x - ops.Lgamma(a))
        return grad * ops.SelectV2(ops.Equal(x, math.inf), 0, density)

    return lambda: grad * ops.IgammaGradA(a, x), by_x


@rule("Igammac", inputs=True, broadcasts=True)
def _igammac(op: Record, grad: Tensor) -> Any:
    return _igamma(op, -grad)


@rule("Betainc", inputs=True, broadcasts=True)
def _betainc(op: Record, grad: Tensor) -> Any:
    a, b, x = op.inputs
    log_beta = ops.Lgamma(a) + ops.Lgamma(b) - ops.Lgamma(a + b)
    return None, None, grad * ops.Exp(ops.Xlog1py(b - 1, -x) + ops.Xlogy(a - 1, x) - log_beta)


@rule("Zeta", inputs=True, broadcasts=True)
def _zeta(op: Record, grad: Tensor) -> Any:
    x, q = op.inputs
    return None, grad * -x * ops.Zeta(x + 1, q)


@rule("Polygamma", inputs=True, broadcasts=True)
def _polygamma(op: Record, grad: Tensor) -> Any:
    order, x = op.inputs
    return None, grad * ops.Polygamma(order + 1, x)
