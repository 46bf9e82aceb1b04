"""Diagonals and bands of matrices. Each op only moves elements, so its gradient moves them back."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff.rules._common import of_input
from tfbind.linalg._matrices import guarded_offsets


def _band(op: Record, at: int, grad: Tensor) -> tuple[Any, str]:
    """`k` and `align`, which the older versions of an op leave fixed."""
    k = guarded_offsets(op.inputs[at], grad) if op.type.endswith(("V2", "V3")) else 0
    return k, op.get_attr("align") if op.type.endswith("V3") else "LEFT_LEFT"


@rule("Diag")
def _diag(op: Record, grad: Tensor) -> Any:
    return ops.DiagPart(grad)


@rule("DiagPart")
def _diag_part(op: Record, grad: Tensor) -> Any:
    return ops.Diag(grad)


@rule("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3", inputs=(1,))
def _matrix_diag(op: Record, grad: Tensor) -> Any:
    k, align = _band(op, 1, grad)
    return of_input(op, 0, ops.MatrixDiagPartV3(grad, k, 0, align=align))


@rule("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", inputs=(1,))
def _matrix_diag_part(op: Record, grad: Tensor) -> Any:
    k, align = _band(op, 1, grad)
    shape = op.input_shape(0)
    return of_input(op, 0, ops.MatrixDiagV3(grad, k, shape[-2], shape[-1], 0, align=align))


@rule("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", inputs=(2,))
def _matrix_set_diag(op: Record, grad: Tensor) -> Any:
    k, align = _band(op, 2, grad)
    band = of_input(op, 1, ops.MatrixDiagPartV3(grad, k, 0, align=align))
    return lambda: ops.MatrixSetDiagV3(grad, ops.ZerosLike(band), k, align=align), band


@rule("MatrixBandPart", inputs=(1, 2))
def _band_part(op: Record, grad: Tensor) -> Any:
    return ops.MatrixBandPart(grad, op.inputs[1], op.inputs[2])
