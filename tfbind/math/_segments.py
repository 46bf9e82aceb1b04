"""Reductions over the rows that share a segment id."""

from typing import Any

from tfbind._values import ops
from tfbind._values.arithmetic import truediv
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.math._operands import along_rows


def segment_sum(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The sum of each segment, or 0 for an empty one. The ids must be sorted."""
    return ops.SegmentSum(data, segment_ids, name=name)


def segment_mean(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The mean of each segment, or 0 for an empty one. The ids must be sorted."""
    return ops.SegmentMean(data, segment_ids, name=name)


def segment_prod(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The product of each segment, or 1 for an empty one. The ids must be sorted."""
    return ops.SegmentProd(data, segment_ids, name=name)


def segment_max(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The maximum of each segment, or 0 for an empty one. The ids must be sorted."""
    return ops.SegmentMax(data, segment_ids, name=name)


def segment_min(data: Any, segment_ids: Any, name: str | None = None) -> Tensor:
    """The minimum of each segment, or 0 for an empty one. The ids must be sorted."""
    return ops.SegmentMin(data, segment_ids, name=name)


def unsorted_segment_sum(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The sum of each segment, or 0 for an empty one. Rows with a negative id are left out."""
    return ops.UnsortedSegmentSum(data, segment_ids, num_segments, name=name)


def unsorted_segment_prod(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The product of each segment, or 1 for an empty one. Rows with a negative id are left out."""
    return ops.UnsortedSegmentProd(data, segment_ids, num_segments, name=name)


def unsorted_segment_max(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The maximum of each segment, or the dtype's lowest value for an empty one."""
    return ops.UnsortedSegmentMax(data, segment_ids, num_segments, name=name)


def unsorted_segment_min(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The minimum of each segment, or the dtype's highest value for an empty one."""
    return ops.UnsortedSegmentMin(data, segment_ids, num_segments, name=name)


def _sums_and_sizes(data: Any, segment_ids: Any, num_segments: Any) -> tuple[Tensor, Tensor]:
    """The sizes are at least 1, and broadcast against the sums."""
    ids = convert_to_tensor(segment_ids)
    sums = ops.UnsortedSegmentSum(convert_to_tensor(data), ids, num_segments)
    ones = ops.Fill(shape_of(ids), convert_to_tensor(1, sums.dtype))
    sizes = ops.Maximum(ops.UnsortedSegmentSum(ones, ids, num_segments), 1)
    return sums, along_rows(sizes, sums)


def unsorted_segment_mean(data: Any, segment_ids: Any, num_segments: Any, name: str | None = None) -> Tensor:
    """The mean of each segment, or 0 for an empty one. Rows with a negative id are left out."""
    return truediv(*_sums_and_sizes(data, segment_ids, num_segments), name)


def unsorted_segment_sqrt_n(
    data: Any, segment_ids: Any, num_segments: Any, name: str | None = None
) -> Tensor:
    """The sum of each segment over the square root of its size."""
    sums, sizes = _sums_and_sizes(data, segment_ids, num_segments)
    return truediv(sums, ops.Sqrt(sizes), name)
