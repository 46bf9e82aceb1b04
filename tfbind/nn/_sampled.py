"""Losses over many classes, which score only the true ones and a sample of the rest."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import shape_of
from tfbind._values.tensor import Tensor
from tfbind.nn._axes import cast
from tfbind.nn._embedding import lookup
from tfbind.nn._losses import sigmoid_cross_entropy_with_logits, softmax_cross_entropy_with_logits
from tfbind.random._samplers import log_uniform_candidate_sampler
from tfbind.random._seeds import seed_attrs


class _Hits(NamedTuple):
    indices: Tensor
    ids: Tensor
    weights: Tensor


def compute_accidental_hits(
    true_classes: Any,
    sampled_candidates: Any,
    num_true: int,
    seed: int | None = None,
    name: str | None = None,
) -> _Hits:
    """Where a sampled class is a true one: the rows, the places in the sample, and -FLT_MAX for each."""
    seed_attrs(seed)  # nothing here is random, but the op takes its turn among the seeds
    return ops.ComputeAccidentalHits(true_classes, sampled_candidates, num_true=num_true, name=name)


def sampled_logits(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int,
    sampled_values: Any,
    remove_accidental_hits: bool,
    seed: int | None = None,
    strategy: str = "div",
) -> tuple[Tensor, Tensor]:
    """The targets and the logits, [batch, num_true + num_sampled], corrected for how likely each class is."""
    x, labels = convert_to_tensor(inputs), cast(labels, dtypes.int64)
    if sampled_values is None:
        sampled_values = log_uniform_candidate_sampler(labels, num_true, num_sampled, True, num_classes, seed)
    sampled, true_counts, sampled_counts = (ops.StopGradient(part) for part in sampled_values)
    sampled, true = cast(sampled, dtypes.int64), ops.Reshape(labels, (-1,))
    ids, end = ops.ConcatV2([true, sampled], 0), ops.Size(true)
    w, b = (cast(lookup(table, ids, strategy), x.dtype) for table in (weights, biases))
    true_w = ops.Reshape(w[:end], [-1, num_true, ops.Shape(w)[1]])
    hits = ops.Sum(ops.ExpandDims(x, 1) * true_w, 2) + ops.Reshape(b[:end], (-1, num_true))
    others = ops.MatMul(x, w[end:], transpose_b=True) + b[end:]
    if remove_accidental_hits:
        rows, columns, penalties = compute_accidental_hits(labels, sampled, num_true)
        places = ops.Pack([rows, cast(columns, dtypes.int32)], axis=1)
        others += cast(
            ops.SparseToDense(places, shape_of(others), penalties, 0.0, validate_indices=False), x.dtype
        )
    hits, others = hits - ops.Log(cast(true_counts, x.dtype)), others - ops.Log(cast(sampled_counts, x.dtype))
    targets = ops.ConcatV2([ops.OnesLike(hits) / num_true, ops.ZerosLike(others)], 1)
    return targets, ops.ConcatV2([hits, others], 1)


def sampled_softmax_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = True,
    seed: int | None = None,
    name: str | None = "sampled_softmax_loss",
) -> Tensor:
    """An estimate of the softmax cross entropy of `inputs @ weights.T + biases`, for each example."""
    targets, logits = sampled_logits(
        weights,
        biases,
        labels,
        inputs,
        num_sampled,
        num_classes,
        num_true,
        sampled_values,
        remove_accidental_hits,
        seed,
    )
    return softmax_cross_entropy_with_logits(targets, logits, name=name)


def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    name: str | None = "nce_loss",
) -> Tensor:
    """The noise-contrastive loss of each example: that of telling true classes from sampled ones."""
    targets, logits = sampled_logits(
        weights,
        biases,
        labels,
        inputs,
        num_sampled,
        num_classes,
        num_true,
        sampled_values,
        remove_accidental_hits,
    )
    return ops.Sum(sigmoid_cross_entropy_with_logits(targets, logits), 1, name=name)
