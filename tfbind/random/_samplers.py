"""Candidate samplers. Each gives its sample, and the expected counts of the true and the sampled classes."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.random._seeds import seed_attrs


class _Candidates(NamedTuple):
    sampled_candidates: Tensor
    true_expected_count: Tensor
    sampled_expected_count: Tensor


def _sample(
    op: Any, true_classes: Any, num_true: int, num_sampled: int, unique: bool, seed: int | None, **attrs: Any
) -> _Candidates:
    return op(
        true_classes, num_true=num_true, num_sampled=num_sampled, unique=unique, **attrs, **seed_attrs(seed)
    )


def uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> _Candidates:
    """Sample classes below `range_max`, all equally likely."""
    return _sample(
        ops.UniformCandidateSampler,
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def log_uniform_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> _Candidates:
    """Sample classes below `range_max` by Zipf's law, for classes that are sorted by falling frequency."""
    return _sample(
        ops.LogUniformCandidateSampler,
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def learned_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    seed: int | None = None,
    name: str | None = None,
) -> _Candidates:
    """Sample classes below `range_max`, as often as they have been true so far."""
    if int(range_max) >= 2**31:
        raise ValueError(f"`range_max` must fit in an int32, but is {range_max}.")
    return _sample(
        ops.LearnedUnigramCandidateSampler,
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        name=name,
    )


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float = 1.0,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Any = (),
    seed: int | None = None,
    name: str | None = None,
) -> _Candidates:
    """Sample classes by the weights in `unigrams` or `vocab_file`, raised to the power `distortion`."""
    return _sample(
        ops.FixedUnigramCandidateSampler,
        true_classes,
        num_true,
        num_sampled,
        unique,
        seed,
        range_max=range_max,
        vocab_file=vocab_file,
        distortion=distortion,
        num_reserved_ids=num_reserved_ids,
        num_shards=num_shards,
        shard=shard,
        unigrams=unigrams,
        name=name,
    )


def all_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    seed: int | None = None,
    name: str | None = None,
) -> _Candidates:
    """Every class below `num_sampled`, in order."""
    return _sample(ops.AllCandidateSampler, true_classes, num_true, num_sampled, unique, seed, name=name)
