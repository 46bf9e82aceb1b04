"""Elementwise ops of several inputs, which broadcast."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import conj, real_part


@rule("Add", "AddV2", broadcasts=True)
def _add(op: Record, grad: Tensor) -> Any:
    return grad, grad


@rule("AddN", "AccumulateNV2", sparse=True)
def _add_n(op: Record, grad: Tensor) -> Any:
    return [grad] * len(op.input_keys)


@rule("Sub", broadcasts=True)
def _sub(op: Record, grad: Tensor) -> Any:
    return grad, lambda: ops.Neg(grad)


@rule("Mul", inputs=True, broadcasts=True)
def _mul(op: Record, grad: Tensor) -> Any:
    x, y = op.inputs
    return lambda: ops.Mul(grad, conj(y)), lambda: ops.Mul(conj(x), grad)


@rule("MulNoNan", inputs=True, broadcasts=True)
def _mul_no_nan(op: Record, grad: Tensor) -> Any:
    x, y = op.inputs
    return lambda: ops.MulNoNan(grad, conj(y)), lambda: ops.MulNoNan(conj(x), grad)


@rule("RealDiv", "Div", inputs=(1,), outputs=True, broadcasts=True)
def _divide(op: Record, grad: Tensor) -> Any:
    scaled = ops.RealDiv(grad, conj(op.inputs[1]))
    return scaled, lambda: ops.Neg(ops.Mul(scaled, conj(op.outputs[0])))


@rule("DivNoNan", inputs=True, broadcasts=True)
def _div_no_nan(op: Record, grad: Tensor) -> Any:
    x, y = map(conj, op.inputs)
    return lambda: ops.DivNoNan(grad, y), lambda: grad * ops.DivNoNan(ops.DivNoNan(-x, y), y)


@rule("FloorDiv", "TruncateDiv")
def _whole_division(op: Record, grad: Tensor) -> Any:
    return None, None


@rule("FloorMod", inputs=True, broadcasts=True)
def _floor_mod(op: Record, grad: Tensor) -> Any:
    return grad, lambda: grad * -ops.FloorDiv(*op.inputs)


@rule("Pow", inputs=True, outputs=True, broadcasts=True)
def _pow(op: Record, grad: Tensor) -> Any:
    x, y = map(conj, op.inputs)

    def by_exponent() -> Tensor:
        # Where the base has no logarithm, the gradient is 0 by convention: log(1) stands in.
        usable = ops.NotEqual(x, 0) if x.dtype.is_complex else ops.Greater(x, 0)
        return grad * conj(op.outputs[0]) * ops.Log(ops.SelectV2(usable, x, 1))

    def by_base() -> Tensor:
        base = x
        if x.dtype.is_complex:  # for which the kernel's 0 ** 0 is NaN
            base = ops.SelectV2(ops.Equal(x, 0) & ops.Equal(y, 1), 1, x)
        # The derivatives of a whole power reach x ** -1, which is infinite at zero. Its factor is 0 then, and
        # MulNoNan keeps the product 0, in its own derivatives too.
        return ops.MulNoNan(ops.Pow(base, ops.Sub(y, 1)), ops.MulNoNan(grad, y))

    return by_base, by_exponent


@rule("SquaredDifference", inputs=True, broadcasts=True)
def _squared_difference(op: Record, grad: Tensor) -> Any:
    half = ops.Mul(real_part(grad), ops.Sub(*op.inputs))
    whole = ops.AddV2(half, half)
    return whole, lambda: ops.Neg(whole)


def _either(first: Tensor, grad: Tensor) -> Any:
    return lambda: ops.SelectV2(first, grad, 0), lambda: ops.SelectV2(first, 0, grad)


@rule("Maximum", inputs=True, broadcasts=True)
def _maximum(op: Record, grad: Tensor) -> Any:
    return _either(ops.GreaterEqual(*op.inputs), grad)


@rule("Minimum", inputs=True, broadcasts=True)
def _minimum(op: Record, grad: Tensor) -> Any:
    return _either(ops.LessEqual(*op.inputs), grad)


@rule("SelectV2", inputs=(0,), broadcasts=True)
def _select_v2(op: Record, grad: Tensor) -> Any:
    return None, *_either(op.inputs[0], grad)


@rule("Select", inputs=(0,))
def _select(op: Record, grad: Tensor) -> Any:
    condition, zeros = op.inputs[0], ops.ZerosLike(grad)
    return None, lambda: ops.Select(condition, grad, zeros), lambda: ops.Select(condition, zeros, grad)


@rule("ClipByValue", inputs=True, broadcasts=True)
def _clip_by_value(op: Record, grad: Tensor) -> Any:
    x, low, high = op.inputs
    below, above = x < low, x > high
    return (
        lambda: ops.SelectV2(below | above, 0, grad),
        lambda: ops.SelectV2(below, grad, 0),
        lambda: ops.SelectV2(above, grad, 0),
    )


@rule("Atan2", inputs=True, broadcasts=True)
def _atan2(op: Record, grad: Tensor) -> Any:
    y, x = op.inputs
    scaled = grad / (ops.Square(y) + ops.Square(x))
    return lambda: x * scaled, lambda: -y * scaled


@rule("Xdivy", inputs=True, broadcasts=True)
def _xdivy(op: Record, grad: Tensor) -> Any:
    x, y = map(conj, op.inputs)
    has_slope = ops.Cast(ops.NotEqual(x, 0) | ops.NotEqual(y, 0), DstT=grad.dtype)
    return lambda: grad * ops.Xdivy(has_slope, y), lambda: grad * ops.Xdivy(-x, ops.Square(y))


@rule("Xlogy", inputs=True, broadcasts=True)
def _xlogy(op: Record, grad: Tensor) -> Any:
    x, y = map(conj, op.inputs)
    return lambda: grad * ops.Log(y), lambda: grad * ops.Xdivy(x, y)


@rule("Xlog1py", inputs=True, broadcasts=True)
def _xlog1py(op: Record, grad: Tensor) -> Any:
    x, y = map(conj, op.inputs)
    return lambda: grad * ops.Log1p(y), lambda: grad * ops.Xdivy(x, y + 1)


@rule("NextAfter", broadcasts=True)
def _next_after(op: Record, grad: Tensor) -> Any:
    return grad, lambda: ops.ZerosLike(grad)
