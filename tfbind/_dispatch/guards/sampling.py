"""Checks of random ops. Most of them draw until a sample is acceptable, which some inputs never allow."""

from __future__ import annotations

import numpy as np

from tfbind._dispatch.guards.checks import Check, fits, holds, within
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor

_OUT_OF_REACH = "a rate is NaN, or too large for `dtype`"


def _is_in_reach(rate: np.ndarray, dtype: dtypes.DType) -> bool:
    return bool(((rate <= float(dtype.max)) | (rate == np.inf)).all())


def _is_in_reach_later(rate: Tensor, dtype: dtypes.DType) -> Tensor:
    wide = ops.Cast(rate, DstT=dtypes.float64)
    return (wide <= float(dtype.max)) | ops.IsInf(wide)


def _has_enough(unigrams: list[float], distortion: float, unique: bool, num_sampled: int) -> bool:
    with np.errstate(all="ignore"):
        weights = np.array(unigrams, np.float32) ** np.float32(distortion)
        shares = weights / weights.sum()
    return not unigrams or not unique or int(np.count_nonzero(shares > 1e-9)) >= num_sampled


CHECKS: dict[str, list[Check]] = {
    "RandomIndexShuffle": [within("rounds", 0, 1 << 16)],
    "RandomPoissonV2": [holds(_is_in_reach, _OUT_OF_REACH, _is_in_reach_later)],
    "StatelessRandomPoisson": [
        holds(
            lambda lam, dtype: _is_in_reach(lam, dtype),
            _OUT_OF_REACH,
            lambda lam, dtype: _is_in_reach_later(lam, dtype),
        )
    ],
    "StatelessRandomBinomial StatefulRandomBinomial": [
        holds(
            lambda counts, probs, dtype: (
                np.isfinite(counts) | (~((probs > 0) & (probs < 1)) & dtype.is_floating)
            ).all(),
            "`counts` must be finite",
            lambda counts, probs, dtype: (
                ops.IsFinite(ops.Cast(counts, DstT=dtypes.float64))
                | (~((probs > 0.0) & (probs < 1.0)) & dtype.is_floating)
            ),
        ),
        holds(
            lambda probs, dtype: dtype.is_floating or not np.isnan(probs).any(),
            "`probs` must not be NaN for an integer result",
            lambda probs, dtype: ops.Equal(probs, probs) | dtype.is_floating,
        ),
    ],
    "StatefulRandomBinomial": [holds(lambda S: S is dtypes.int32, "`shape` must be int32")],
    "LearnedUnigramCandidateSampler ThreadUnsafeUnigramCandidateSampler": [
        within("range_max", 1, 2**30),
        fits(lambda range_max: 16.0 * range_max),
    ],
    "FixedUnigramCandidateSampler": [
        fits(lambda num_reserved_ids: 32.0 * num_reserved_ids),
        holds(_has_enough, "fewer than `num_sampled` of the `unigrams` can be drawn"),
    ],
}
