"""Connectionist temporal classification: the loss, its decoders, and helpers for labels."""

from __future__ import annotations

from typing import Any

from tfbind._core import dtypes, ops
from tfbind._core.convert import convert_to_tensor
from tfbind._core.sparse_tensor import SparseTensor
from tfbind._core.static import dims_of, shape_of
from tfbind._core.tensor import Tensor
from tfbind.nn._axes import cast, widened


def _within(lengths: Any, size: Any) -> Tensor:
    """[batch, size]: whether each place is before the end of its sequence."""
    return ops.Range(0, size, 1) < ops.ExpandDims(cast(lengths, dtypes.int32), 1)


def _matrix(labels: Any) -> Tensor:
    labels = convert_to_tensor(labels)
    labels.set_shape([None, None])
    return labels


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
    """
    del unique  # a hint about speed
    logits = convert_to_tensor(logits)
    logits.set_shape([None] * 3)
    scores = widened(logits if logits_time_major else ops.Transpose(logits, (1, 0, 2)))
    if isinstance(labels, SparseTensor):
        if blank_index is None:
            raise ValueError("Sparse `labels` need a `blank_index`.")
        indices, values = labels.indices, labels.values
    else:
        labels = _matrix(labels)
        indices = ops.Where(_within(label_length, dims_of(labels)[1]))
        values = ops.GatherNd(labels, indices)
    blank = blank_index or 0
    if blank != -1:  # the kernel's blank is the last class
        blank = blank + dims_of(scores)[2] if blank < 0 else blank
        scores = ops.ConcatV2(
            [scores[:, :, :blank], scores[:, :, blank + 1 :], scores[:, :, blank : blank + 1]], 2
        )
        values = cast(values, dtypes.int32)
        values = values - cast(values >= blank, dtypes.int32)
    loss = ops.CTCLoss(
        scores, indices, cast(values, dtypes.int32), cast(logit_length, dtypes.int32), name=name
    )[0]
    return cast(loss, logits.dtype)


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
    """The `top_paths` likeliest labellings as SparseTensors, and their log-probabilities. The blank is last."""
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
    places = ops.Cumsum(cast(new, dtypes.int64), 1, exclusive=True)
    return _packed_left(labels, new, width, name), ops.GatherV2(places, first, 1, batch_dims=1)
