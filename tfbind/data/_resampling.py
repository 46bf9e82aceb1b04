"""Giving classes other shares by dropping elements at random."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._tracing.autograph.conversion import converted
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.random import uniform

_PRIOR_COUNT, _UPDATE_EVERY = 10, 32  # of the running estimate of the shares


def _shares(value: Any, role: str) -> Tensor:
    tensor = convert_to_tensor(value)
    known = static_value(tensor)
    if tensor.shape.rank not in (1, None) or (known is not None and not ((known >= 0).all() and known.any())):
        raise ValueError(f"`{role}` must be a vector with the share of each class, but is {value}.")
    return ops.Cast(tensor, DstT=dtypes.float32)


def _estimated(classes: Any, count: Tensor) -> Any:
    """For each element, the shares that the classes have had so far."""

    def update(counts: Tensor, batch: Tensor) -> Any:
        counts += ops.UnsortedSegmentSum(ops.OnesLike(ops.Cast(batch, DstT=dtypes.int64)), batch, count)
        shares = ops.Cast(counts / ops.Sum(counts, 0), DstT=dtypes.float32)
        return counts, ops.Tile(shares[None], (_UPDATE_EVERY, 1))

    prior = ops.Fill([count], convert_to_tensor(_PRIOR_COUNT, dtypes.int64))
    return classes.batch(_UPDATE_EVERY).scan(prior, update).unbatch()


def rejection_resample(
    dataset: Any, class_func: Any, target_dist: Any, initial_dist: Any, seed: Any, name: str | None
) -> Any:
    """See Dataset.rejection_resample.

    With r = target / initial, an element comes straight from the dataset with the probability min(r), and
    else from a pass that keeps class i with the probability (r[i] - min(r)) / (max(r) - min(r)).
    """
    target = _shares(target_dist, "target_dist")

    def chances(initial: Tensor) -> tuple[Tensor, Tensor]:
        ratios = target / (initial + np.finfo(np.float32).tiny)
        least = ops.Min(ratios, 0)
        return (ratios - least) / (ops.Max(ratios, 0) - least), ops.Pack([least, 1 - least])

    def is_kept(chance: Any, pair: Any) -> Tensor:
        return uniform((), seed=seed) < ops.GatherV2(chance[0], pair[0], 0)

    pairs = dataset.map(lambda *x: (converted(class_func)(*x), x[0] if len(x) == 1 else x), name=name)
    least = None
    if initial_dist is None:
        steps = _estimated(pairs.map(lambda label, _: label), ops.Size(target)).map(chances)
    else:
        initial = _shares(initial_dist, "initial_dist")
        initial.shape.assert_is_compatible_with(target.shape)
        steps = dataset.from_tensors(chances(initial)).repeat()
        wanted, given = static_value(target_dist), static_value(initial_dist)
        if wanted is not None and given is not None:
            least = np.min(wanted[given > 0] / given[given > 0])
    kept = dataset.zip(steps, pairs).filter(is_kept).map(lambda _, pair: pair).prefetch(3)
    if least in (0, 1):
        return pairs if least else kept
    return dataset.sample_from_datasets([pairs, kept], steps.map(lambda _, weights: weights), seed, True)
