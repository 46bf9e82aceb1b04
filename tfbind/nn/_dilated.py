"""Dilating any windowed op, by moving the interleaved sub-grids of its input into the batch."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of, static_value
from tfbind._values.tensor import Tensor


def _items(vector: Any) -> list[Any]:
    known = static_value(vector)
    if known is not None:
        if known.ndim != 1:
            raise ValueError(f"A vector of sizes is needed, but got {vector!r}.")
        return known.tolist()
    return list(vector if isinstance(vector, (list, tuple)) else ops.Cast(vector, DstT=dtypes.int32))


def _margins(padding: Any, rates: list[Any], filter_shape: Any, axes: list[int]) -> list[Any]:
    if isinstance(padding, (list, tuple)):
        return [padding[axis] for axis in axes]
    if padding == "VALID":
        return [(0, 0)] * len(rates)
    if padding != "SAME":
        raise ValueError(f'`padding` must be "SAME", "VALID" or pairs of amounts, but is {padding!r}.')
    if filter_shape is None:
        raise ValueError('"SAME" padding needs a `filter_shape`.')
    totals = [(size - 1) * rate for size, rate in zip(_items(filter_shape), rates)]
    return [(total // 2, total - total // 2) for total in totals]


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: Any,
    op: Callable[..., Tensor],
    filter_shape: Any = None,
    spatial_dims: Any = None,
    data_format: str | None = None,
) -> Tensor:
    """`op(input, num_spatial_dims, padding)`, as if its window had gaps of `dilation_rate`."""
    x, rates = convert_to_tensor(input), _items(dilation_rate)
    start = 2 if data_format is not None and data_format.startswith("NC") else 1
    axes = list(range(start, start + len(rates))) if spatial_dims is None else [int(a) for a in spatial_dims]
    if axes != sorted(set(axes)) or len(axes) != len(rates) or axes[0] < 1:
        raise ValueError(f"`spatial_dims` must be {len(rates)} rising, positive axes, but is {axes}.")
    if x._dims is not None and len(x._dims) <= axes[-1]:
        raise ValueError(f"`input` needs a rank above {axes[-1]}, but has shape {x.shape}.")
    if any(type(rate) is int and rate < 1 for rate in rates):
        raise ValueError(f"`dilation_rate` must be positive, but is {rates}.")
    if all(type(rate) is int and rate == 1 for rate in rates):
        return op(x, len(rates), padding)
    sizes = ops.Shape(x) if x._dims is None else dims_of(x)
    blocks: list[Any] = [1] * axes[-1]
    pads, crops = [[0, 0]] * axes[-1], [[0, 0]] * axes[-1]
    for axis, rate, (before, after) in zip(axes, rates, _margins(padding, rates, filter_shape, axes)):
        extra = -(sizes[axis] + before + after) % rate
        blocks[axis - 1], pads[axis - 1], crops[axis - 1] = rate, [before, after + extra], [0, extra]
    result = op(ops.SpaceToBatchND(x, blocks, pads), len(rates), "VALID")
    return ops.BatchToSpaceND(result, blocks, crops)


def refuse_strides_with_dilations(strides: Any, dilations: Any) -> None:
    """Raise unless the strides are all 1: a strided window would leave its sub-grid."""
    if any(stride != 1 for stride in strides):
        raise ValueError(f"`strides` {list(strides)} and `dilations` {list(dilations)} cannot both exceed 1.")
