"""The mathematics of the initializers that scale by the shape of a weight."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor

_TRUNCATED_STDDEV = 0.87962566103423978  # of a standard normal that is cut off at ±2


def check_scaling(scale: float, mode: str, distribution: str) -> None:
    """Refuse what a variance-scaling initializer cannot work with."""
    if scale <= 0:
        raise ValueError(f"`scale` must be positive, but is {scale}.")
    if mode not in ("fan_in", "fan_out", "fan_avg"):
        raise ValueError(f"`mode` must be fan_in, fan_out or fan_avg, but is {mode!r}.")
    if distribution.lower() not in ("normal", "truncated_normal", "untruncated_normal", "uniform"):
        raise ValueError(f"`distribution` cannot be {distribution!r}: it is uniform or (un)truncated_normal.")


def fan(shape: Any, mode: str, axes: Sequence[Sequence[int]] | None = None) -> float:
    """A weight's input units, output units or their mean, at least 1. `axes` lists those of each side."""
    sizes = [int(size) for size in shape] or [1]
    if axes is None:
        window = math.prod(sizes[:-2])
        inputs, outputs = window * sizes[-2:][0], window * sizes[-1]
    else:
        inputs, outputs = (math.prod(sizes[axis] for axis in side) for side in axes)
    return max(1, {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}[mode])


def scaled_sample(
    random: Any, distribution: str, variance: float, shape: Any, dtype: Any, seed: Any
) -> Tensor:
    """Samples of this variance. The module `random` has `uniform`, `normal` and `truncated_normal`."""
    if distribution == "uniform":
        return random.uniform(shape, -math.sqrt(3 * variance), math.sqrt(3 * variance), dtype, seed)
    if distribution == "untruncated_normal":
        return random.normal(shape, 0.0, math.sqrt(variance), dtype, seed)
    return random.truncated_normal(shape, 0.0, math.sqrt(variance) / _TRUNCATED_STDDEV, dtype, seed)


def orthogonal_sample(shape: Any, normal: Callable[[tuple[int, int]], Tensor]) -> Tensor:
    """A tensor that is orthogonal as a matrix with its last axis for columns, from `normal(shape)`."""
    sizes = tuple(int(size) for size in shape)
    if len(sizes) < 2:
        raise ValueError(f"An orthogonal tensor has at least two axes, but the shape is {shape}.")
    rows, columns = math.prod(sizes[:-1]), sizes[-1]
    q, r = ops.Qr(normal((max(rows, columns), min(rows, columns))))
    q = q * ops.Sign(ops.DiagPart(r))  # without this, QR's sign convention would bias the sample
    return ops.Reshape(ops.Transpose(q, (1, 0)) if rows < columns else q, sizes)
