"""Quasi-random points."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor


def sobol_sample(
    dim: Any, num_results: Any, skip: Any = 0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    """`num_results` points of the Sobol sequence in `dim` dimensions, after the first `skip`."""
    return ops.SobolSample(dim, num_results, skip, dtype=dtype, name=name)
