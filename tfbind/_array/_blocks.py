"""Moving blocks of spatial axes into the batch or the depth."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor


def space_to_batch_nd(input: Any, block_shape: Any, paddings: Any, name: str | None = None) -> Tensor:
    """Pad the axes after the first, and make a batch item of each position within a block."""
    return ops.SpaceToBatchND(input, block_shape, paddings, name=name)


space_to_batch = space_to_batch_nd


def batch_to_space(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    """Undo `space_to_batch`. An int as `block_shape` is a square block on two axes."""
    block = (block_shape, block_shape) if isinstance(block_shape, int) else block_shape
    return ops.BatchToSpaceND(input, block, crops, name=name)


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """`(paddings, crops)`: `base_paddings` grown at the end until blocks fit, and what undoes the growth."""
    sizes, block = (convert_to_tensor(part, dtypes.int32) for part in (input_shape, block_shape))
    block.shape.assert_is_fully_defined()
    block.shape.assert_has_rank(1)
    count = block._dims[0]
    sizes.shape.assert_is_compatible_with([count])
    zeros = ops.Fill((count,), 0)
    before = after = zeros
    if base_paddings is not None and count:
        base = convert_to_tensor(base_paddings, dtypes.int32)
        base.shape.assert_is_compatible_with([count, 2])
        before, after = base[:, 0], base[:, 1]
        known = static_value(base)
    else:
        known = static_value([[0, 0]] * count)
    known_sizes, known_block = static_value(sizes), static_value(block)
    if (
        count
        and known is not None
        and known_sizes is not None
        and known_block is not None
        and known_block.all()
    ):
        # Constants, so that the shapes of what is padded with them stay known in a graph.
        growth = [[0, extra] for extra in (-(known_sizes + known.sum(1)) % known_block).tolist()]
        return convert_to_tensor(known + growth, dtypes.int32, name=name), convert_to_tensor(growth)
    extra = -(sizes + before + after) % block
    return ops.Pack([before, after + extra], axis=1, name=name), ops.Pack([zeros, extra], axis=1)


def extract_volume_patches(
    input: Any, ksizes: Any, strides: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window of a `[batch, planes, rows, columns, depth]` tensor, flattened into the last axis."""
    return ops.ExtractVolumePatches(input, ksizes=ksizes, strides=strides, padding=padding, name=name)
