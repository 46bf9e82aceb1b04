"""Grayscale morphology."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.nn._windows import require_channels_last


def dilation2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Tensor:
    """Grayscale dilation: the maximum of input plus filter over each window."""
    require_channels_last(data_format)
    return ops.Dilation2D(input, filters, strides=strides, rates=dilations, padding=padding, name=name)


def erosion2d(
    value: Any,
    filters: Any,
    strides: Any,
    padding: str,
    data_format: str,
    dilations: Any,
    name: str | None = None,
) -> Tensor:
    """Grayscale erosion: the minimum of input minus the reflected filter over each window."""
    reflected = ops.ReverseV2(filters, (0, 1))
    return ops.Neg(dilation2d(ops.Neg(value), reflected, strides, padding, data_format, dilations), name=name)
