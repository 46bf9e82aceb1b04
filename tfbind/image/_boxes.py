"""Bounding boxes, each [y1, x1, y2, x2]: suppression, proposals and drawing."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from tfbind._array._casting import cast_tensor as cast
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.image._common import larger, number


def _threshold(value: Any) -> Tensor:
    return convert_to_tensor(value, dtype_hint=dtypes.float32)


def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """The indices of the best boxes, without those that overlap a better one by more than `iou_threshold`."""
    return ops.NonMaxSuppressionV3(
        boxes, scores, max_output_size, _threshold(iou_threshold), _threshold(score_threshold), name=name
    )


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The indices and scores of the best boxes. With `soft_nms_sigma`, overlap lowers a score instead."""
    return tuple(
        ops.NonMaxSuppressionV5(
            boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma, name=name
        )[:2]
    )  # type: ignore[return-value]


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    """`non_max_suppression` by a given square matrix of overlaps."""
    return ops.NonMaxSuppressionWithOverlaps(
        overlaps, scores, max_output_size, overlap_threshold, score_threshold, name=name
    )


class _Detections(NamedTuple):
    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> _Detections:
    """Suppression per image and class: the padded boxes, scores and classes, and how many are valid."""
    return ops.CombinedNonMaxSuppression(
        boxes,
        scores,
        max_output_size_per_class,
        max_total_size,
        iou_threshold,
        score_threshold,
        pad_per_class=pad_per_class,
        clip_boxes=clip_boxes,
        name=name,
    )


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,  # noqa: ARG001
    tile_size: int = 512,  # noqa: ARG001
) -> tuple[Tensor, Tensor]:
    """The indices of the best boxes, for any batch axes and padded with zeros, and how many are valid.

    An overlap of exactly `iou_threshold` suppresses too, and a box without a positive coordinate counts
    as padding. `sorted_input` takes the boxes in their given order. The last two arguments are hints.

    `canonicalized_coordinates` and `tile_size` are ignored hints.
    """
    boxes, scores = cast(boxes, dtypes.float32), convert_to_tensor(scores)
    *batch, count, _ = dims_of(boxes)
    if batch and not pad_to_max_output_size:
        raise ValueError(f"A batch of boxes, of shape {boxes.shape}, needs pad_to_max_output_size=True.")
    rows, size = math.prod(batch), number(max_output_size)
    boxes, scores = ops.Reshape(boxes, (rows, count, 4)), ops.Reshape(scores, (rows, count))
    positions = ops.Range(0, count, 1)
    order = ops.BroadcastTo(positions, (rows, count)) if sorted_input else ops.TopKV2(scores, count).indices
    usable = (ops.Max(boxes, 2) > 0.0) & (
        cast(scores, dtypes.float32) > cast(score_threshold, dtypes.float32)
    )
    # The batched kernel gives scores and no indices, so each box gets a score that tells its place.
    places = ops.SelectV2(ops.GatherV2(usable, order, 1, batch_dims=1), count - positions, 0)
    just_below = ops.ClipByValue(ops.NextAfter(cast(iou_threshold, dtypes.float32), -1.0), 0.0, 1.0)
    _, kept, _, valid = ops.CombinedNonMaxSuppression(
        ops.ExpandDims(ops.GatherV2(boxes, order, 1, batch_dims=1), 2),
        ops.ExpandDims(cast(places, dtypes.float32), 2),
        larger(size, 1),
        larger(size, 1),
        just_below,
        0.5,
        clip_boxes=False,
    )
    # Padding has the score 0, which is the place after the last: index 0 is put there.
    padded_order = ops.Pad(order, [[0, 0], [0, 1]])
    indices = ops.GatherV2(padded_order, count - cast(kept[:, :size], dtypes.int32), 1, batch_dims=1)
    valid = ops.Reshape(ops.Minimum(valid, size), tuple(batch))
    indices = ops.Reshape(indices, (*batch, size), name=name)
    return indices if pad_to_max_output_size else indices[:valid], valid


class _Proposals(NamedTuple):
    rois: Tensor
    roi_probabilities: Tensor


def generate_bounding_box_proposals(
    scores: Any,
    bbox_deltas: Any,
    image_info: Any,
    anchors: Any,
    nms_threshold: Any = 0.7,
    pre_nms_topn: Any = 6000,
    min_size: Any = 16,
    post_nms_topn: int = 300,
    name: str | None = None,
) -> _Proposals:
    """The regions and probabilities of a region proposal network. Its only kernel is for GPUs."""
    return ops.GenerateBoundingBoxProposals(
        scores,
        bbox_deltas,
        image_info,
        anchors,
        nms_threshold,
        pre_nms_topn,
        min_size,
        post_nms_topn=post_nms_topn,
        name=name,
    )


def draw_bounding_boxes(images: Any, boxes: Any, colors: Any, name: str | None = None) -> Tensor:
    """A float batch with the outlines of boxes, whose corners run from 0 to 1, in cycling colours."""
    if colors is None:
        return ops.DrawBoundingBoxes(images, boxes, name=name)
    return ops.DrawBoundingBoxesV2(images, boxes, colors, name=name)
