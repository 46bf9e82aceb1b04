"""Connectionist temporal classification: the loss, its decoders, and helpers for labels."""

from __future__ import annotations

import math
from typing import Any

from tfbind._array._checks import as_int32
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import dims_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.nn._axes import cast, widened

_IMPOSSIBLE = -math.log(1e-307)  # finite, so that one bad example does not end a training run


def _within(lengths: Any, size: Any) -> Tensor:
    """[batch, size]: whether each place is before the end of its sequence."""
    return ops.Range(0, size, 1) < ops.ExpandDims(cast(lengths, dtypes.int32), 1)


def _matrix(labels: Any) -> Tensor:
    labels = convert_to_tensor(labels)
    labels.set_shape([None, None])
    return labels


def _sparse_loss(labels: SparseTensor, scores: Tensor, frames: Tensor, blank: int) -> Tensor:
    values = as_int32(labels.values)
    if blank != -1:  # the kernel's blank is the last class
        at = blank + dims_of(scores)[2] if blank < 0 else blank
        scores = ops.ConcatV2([scores[:, :, :at], scores[:, :, at + 1 :], scores[:, :, at : at + 1]], 2)
        values = values - cast(values >= at, dtypes.int32)
    return ops.CTCLoss(scores, labels.indices, values, frames)[0]


def _dense_loss(labels: Tensor, scores: Tensor, lengths: Tensor, frames: Tensor, blank: int) -> Tensor:
    """The kernel gets a copy of the blank as its last class, so that any class can be a label.

    That divides each frame's probabilities by 1 + p(blank), which is undone afterwards. Labels that the
    kernel would refuse, being empty or too long for their frames, get a stand-in and a loss of their own.
    """
    labels = ops.Pad(cast(labels, dtypes.int64), [[0, 0], [0, 1]])
    width, (steps, _, classes) = dims_of(labels)[1], dims_of(scores)
    repeats = ops.Equal(labels[:, 1:], labels[:, :-1]) & _within(lengths - 1, width - 1)
    possible = lengths + ops.Sum(cast(repeats, dtypes.int32), 1) <= frames  # a repeat needs a blank between
    possible &= lengths < width  # or the column of padding would count as a label
    lengths = ops.SelectV2(possible, lengths, 0)
    indices = ops.Where(_within(ops.Maximum(lengths, 1), width))
    values = ops.GatherNd(ops.SelectV2(_within(lengths, width), labels, 0), indices)
    values = ops.GatherV2(ops.Range(0, classes, 1), values, 0)  # raises for a label that is no class
    log_p = ops.LogSoftmax(scores)
    log_blank = log_p[:, :, blank]
    extended = ops.ConcatV2([log_p, ops.ExpandDims(log_blank, 2)], 2)
    loss = ops.CTCLoss(extended, indices, values, frames, ignore_longer_outputs_than_inputs=True)[0]
    counted = ops.Transpose(_within(frames, steps), (1, 0))
    excess = ops.Sum(ops.SelectV2(counted, ops.Log1p(ops.Exp(log_blank)), 0), 0)
    silence = ops.Sum(ops.SelectV2(counted, -log_blank, 0), 0)
    return ops.SelectV2(possible, ops.SelectV2(lengths > 0, loss - excess, silence), _IMPOSSIBLE)


def ctc_loss(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: int | None = None,
    name: str | None = None,
) -> Tensor:
    """The negative log-probability of each sequence of labels, over all its alignments with the frames.

    Dense labels are cut to `label_length`, and their blank is 0 by default. Sparse ones need a `blank_index`.

    `unique` is an ignored hint.
    """
    del unique  # a hint about speed
    logits = convert_to_tensor(logits)
    logits.set_shape([None] * 3)
    scores = widened(logits if logits_time_major else ops.Transpose(logits, (1, 0, 2)))
    frames = cast(logit_length, dtypes.int32)
    if not isinstance(labels, SparseTensor):
        loss = _dense_loss(
            _matrix(labels), scores, cast(label_length, dtypes.int32), frames, blank_index or 0
        )
    elif blank_index is None:
        raise ValueError("Sparse `labels` need a `blank_index`.")
    else:
        loss = _sparse_loss(labels, scores, frames, blank_index)
    return ops.Identity(cast(loss, logits.dtype), name=name)


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True, blank_index: int | None = None
) -> tuple[list[SparseTensor], Tensor]:
    """The best class of each frame, without blanks, as a list of one SparseTensor; and the negated scores."""
    *parts, scores = ops.CTCGreedyDecoder(
        inputs, sequence_length, merge_repeated=merge_repeated, blank_index=blank_index
    )
    return [SparseTensor(*parts)], scores


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """The `top_paths` best labellings as SparseTensors, and their log-probabilities. The blank is last."""
    *parts, scores = ops.CTCBeamSearchDecoder(
        inputs, sequence_length, beam_width=beam_width, top_paths=top_paths, merge_repeated=False
    )
    return [SparseTensor(*path) for path in zip(*parts)], scores


def _packed_left(values: Tensor, kept: Tensor, width: Any, name: str | None) -> Tensor:
    """The kept values of each row, followed by zeros up to `width`."""
    places = _within(ops.Sum(cast(kept, dtypes.int32), 1), width)
    shape = cast(shape_of(places), dtypes.int64)
    return ops.ScatterNd(ops.Where(places), ops.GatherNd(values, ops.Where(kept)), shape, name=name)


def collapse_repeated(labels: Any, seq_length: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Each row with runs of one label merged, padded with zeros; and the new lengths."""
    labels, lengths = _matrix(labels), convert_to_tensor(seq_length)
    starts = ops.PadV2(ops.NotEqual(labels[:, 1:], labels[:, :-1]), [[0, 0], [1, 0]], True)
    kept = starts & _within(lengths, dims_of(labels)[1])
    counts = ops.Sum(cast(kept, dtypes.int32), 1)
    return _packed_left(labels, kept, ops.Max(counts, 0), name), cast(counts, lengths.dtype)


def ctc_unique_labels(labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """The distinct labels of each row, padded with zeros; and the place of each label among them."""
    labels = cast(_matrix(labels), dtypes.int64)
    width = dims_of(labels)[1]
    equal = cast(ops.Equal(ops.ExpandDims(labels, 2), ops.ExpandDims(labels, 1)), dtypes.int32)
    first = ops.ArgMax(equal * ops.Range(width, 0, -1), 2, output_type=dtypes.int32)
    new = ops.Equal(first, ops.Range(0, width, 1))
    places = ops.Cumsum(cast(new, dtypes.int32), 1, exclusive=True)
    return _packed_left(labels, new, width, name), ops.GatherV2(places, first, 1, batch_dims=1)
