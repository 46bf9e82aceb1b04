"""`hessians`: second derivatives in a graph."""

from __future__ import annotations

from typing import Any

from tfbind._array._common import product
from tfbind._values import ops
from tfbind._values.convert import as_operand
from tfbind._values.nest import listed
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind._vectorize.mapping import stacked_rows
from tfbind.autodiff._ancestry import Originals, ancestors
from tfbind.autodiff._gradients import gradients
from tfbind.autodiff._jacobian import rows_at_once


def _hessian(grad: Any, x: Any, options: dict[str, Any]) -> Tensor:
    if grad is None:
        raise ValueError(f"`ys` does not depend on {x!r}, so there is no Hessian for it.")
    flat = ops.Reshape(grad, (-1,))
    size, dtype = product(shape_of(flat)), flat.dtype

    def row(at: Tensor) -> list[Tensor]:
        unit = ops.OneHot(at, size, as_operand(1, dtype), as_operand(0, dtype))
        return [ops.Reshape(gradients(flat, x, unit, unconnected_gradients="zero", **options)[0], (-1,))]

    path = ancestors([flat], Originals(), lambda _: False)
    [rows] = stacked_rows(row, size, rows_at_once(y._key for step in path for y in step.outputs))
    shape = shape_of(x._as_tensor())
    result = ops.Reshape(rows, ops.ConcatV2([shape, shape], 0))
    result.set_shape(x.shape.concatenate(x.shape))
    return result


def hessians(
    ys: Any, xs: Any, gate_gradients: bool = False, aggregation_method: Any = None, name: str = "hessians"
) -> list[Tensor]:
    """For each of `xs`, the second derivatives of the sum of `ys`, in the shape `x.shape + x.shape`.

    `aggregation_method` is an ignored hint.
    """
    xs = listed(xs)
    options = dict(name=name, gate_gradients=gate_gradients, aggregation_method=aggregation_method)
    return [_hessian(grad, x, options) for grad, x in zip(gradients(ys, xs, **options), xs)]
