"""Samples, by implicit reparameterisation: a sample moves with its parameters so that its quantile stays."""

import math
from typing import Any

import numpy as np

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule(
    "RandomGamma",
    "StatelessRandomGammaV2",
    "StatelessRandomGammaV3",
    inputs=True,
    outputs=True,
    broadcasts=True,
)
def _gamma(op: Record, grad: Tensor) -> Any:
    *others, alpha = op.inputs
    return *(None for _ in others), grad * ops.RandomGammaGrad(alpha, op.outputs[0])


@rule("StatelessParameterizedTruncatedNormal", inputs=True, outputs=True, broadcasts=True)
def _truncated_normal(op: Record, grad: Tensor) -> Any:
    mean, stddev, *bounds = op.inputs[2:]
    z, low, high = ((value - mean) / stddev for value in (op.outputs[0], *bounds))
    at_z, at_low, at_high = (ops.Erfc(value * -math.sqrt(0.5)) for value in (z, low, high))
    limits = np.finfo(grad.dtype.as_numpy_dtype)
    quantile = ops.Minimum(ops.Maximum((at_z - at_low) / (at_high - at_low), limits.tiny), 1 - limits.eps)
    by_low = ops.Exp((z * z - low * low) * 0.5 + ops.Log1p(-quantile))
    by_high = ops.Exp((z * z - high * high) * 0.5 + ops.Log(quantile))
    # The bounds stay where they are when the mean or the deviation moves. An infinite one has no effect.
    by_mean = 1 - by_low - by_high
    by_stddev = z - ops.MulNoNan(low, by_low) - ops.MulNoNan(high, by_high)
    return None, None, grad * by_mean, grad * by_stddev, grad * by_low, grad * by_high
