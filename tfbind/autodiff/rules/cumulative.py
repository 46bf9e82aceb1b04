"""Running totals. An element's gradient gathers from the totals that include it, so from the other end."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import conj


def _backward(op: Record) -> dict[str, bool]:
    return {"exclusive": op.get_attr("exclusive"), "reverse": not op.get_attr("reverse")}


@rule("Cumsum", inputs=(1,))
def _cumsum(op: Record, grad: Tensor) -> Any:
    return ops.Cumsum(grad, op.inputs[1], **_backward(op))


@rule("Cumprod", inputs=True, outputs=True)
def _cumprod(op: Record, grad: Tensor) -> Any:
    x, axis = conj(op.inputs[0]), op.inputs[1]
    backward = _backward(op)
    divided = ops.DivNoNan(ops.Cumsum(conj(op.outputs[0]) * grad, axis, **backward), x)
    # A zero cannot be divided out. Only the first one matters, and its products are taken again without it.
    is_zero = ops.Equal(x, 0)
    zeros_so_far = ops.Cumsum(ops.Cast(is_zero, DstT=dtypes.int32), axis, reverse=op.get_attr("reverse"))
    is_first = is_zero & ops.Equal(zeros_so_far, 1)
    patched = ops.SelectV2(is_zero, ops.Cast(is_first, DstT=grad.dtype), x)
    products = ops.Cumprod(patched, axis, **op.attrs("exclusive", "reverse"))
    return ops.SelectV2(is_first, ops.Cumsum(products * grad, axis, **backward), divided)


@rule("CumulativeLogsumexp", inputs=True, outputs=True)
def _cumulative_logsumexp(op: Record, grad: Tensor) -> Any:
    x, axis = op.inputs

    def through(weights: Tensor) -> Tensor:
        """The sum of weight * exp(x - total) over the positive weights, taken in logarithms."""
        logs = ops.SelectV2(weights > 0, ops.Log(weights), grad.dtype.min)
        return ops.Exp(ops.CumulativeLogsumexp(logs - op.outputs[0], axis, **_backward(op)) + x)

    return through(grad) - through(-grad)
