"""Ops that move blocks or windows of spatial axes into the batch or the depth."""

from typing import Any

from tfbind._array._common import joined, product
from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule

_PAIRS = {"SpaceToBatch": "BatchToSpace", "SpaceToBatchND": "BatchToSpaceND", "SpaceToDepth": "DepthToSpace"}
_INVERSE = {**_PAIRS, **{second: first for first, second in _PAIRS.items()}}


def _settings(op: Record) -> dict[str, Any]:
    """The attrs that do not follow from the inputs."""
    return op.attrs(*(name for name in op.plan.op.attrs if name not in op.plan.op.inferred_attrs))


@rule(*_INVERSE, inputs=(1, 2))
def _move_blocks(op: Record, grad: Tensor) -> Any:
    return getattr(ops, _INVERSE[op.type])(grad, *op.inputs[1:], **_settings(op))


@rule("ExtractImagePatches", "ExtractVolumePatches")
def _extract_patches(op: Record, grad: Tensor) -> Any:
    # The same op on an image of pixel numbers tells where each element came from. Padding reads as 0.
    shape = op.input_shape(0)
    batch, pixels, depth = shape[0], product(shape[1:-1]), shape[-1]
    numbers = ops.Reshape(ops.Range(1, pixels + 1, 1), joined((1,), shape[1:-1], (1,)))
    origins = ops.Reshape(getattr(ops, op.type)(numbers, **_settings(op)), (-1,)) - 1
    elements = ops.Transpose(ops.Reshape(grad, (batch, ops.Size(origins), depth)), (1, 0, 2))
    return ops.Reshape(ops.Transpose(ops.UnsortedSegmentSum(elements, origins, pixels), (1, 0, 2)), shape)
