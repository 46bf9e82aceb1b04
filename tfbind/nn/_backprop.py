"""The two gradient ops of 2-D and 3-D convolutions, with the cases that their CPU kernels refuse.

A dilated filter is a larger one with zeros in its gaps, and a grouped convolution is one per group.
"""

from __future__ import annotations

import functools
from typing import Any

from tfbind._runtime import context
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor
from tfbind.nn._windows import spatial_part


@functools.cache
def _only_cpus() -> bool:
    return all(kind == "CPU" for _, kind in context.devices_of(context.handle()))


def _first(attrs: dict[str, Any]) -> bool:
    return attrs.get("data_format") in ("NCHW", "NCDHW", b"NCHW", b"NCDHW")


def _take_rates(attrs: dict[str, Any]) -> Any:
    """The spatial dilations, taken out of `attrs`, if the kernel cannot be left to apply them."""
    dilations = attrs.get("dilations")
    if dilations is None or max(dilations) == 1 or min(dilations) < 1:
        return None
    rates = spatial_part(dilations, _first(attrs))
    if sum(dilations) != sum(rates) + 2 or not _only_cpus():  # the kernel reports a dilated batch or channel
        return None
    del attrs["dilations"]
    return rates


def _with_gaps(kernel: Tensor, rates: Any) -> Tensor:
    *window, outputs, inputs = dims_of(kernel)
    spaced, rows = kernel, 1
    for size, rate in zip(window, rates):
        spaced = ops.Pad(ops.Reshape(spaced, [rows * size, 1, -1]), [[0, 0], [0, rate - 1], [0, 0]])
        rows = rows * size * rate
    spaced = ops.Reshape(spaced, [*(size * rate for size, rate in zip(window, rates)), outputs, inputs])
    sizes = [(size - 1) * rate + 1 for size, rate in zip(window, rates)]
    return ops.Slice(spaced, (0,) * (len(window) + 2), [*sizes, outputs, inputs])


def input_gradient(shape: Any, kernel: Any, grad: Any, **attrs: Any) -> Tensor:
    """The transposed convolution of `grad`, in `shape`."""
    rates = _take_rates(attrs)
    if rates:
        kernel = _with_gaps(convert_to_tensor(kernel, dtype_hint=convert_to_tensor(grad).dtype), rates)
    op = ops.Conv3DBackpropInputV2 if len(attrs["strides"]) == 5 else ops.Conv2DBackpropInput
    return op(shape, kernel, grad, **attrs)


def filter_gradient(x: Tensor, shape: Any, grad: Tensor, **attrs: Any) -> Tensor:
    """The gradient of a filter of `shape`."""
    rates = _take_rates(attrs)
    op = ops.Conv3DBackpropFilterV2 if len(attrs["strides"]) == 5 else ops.Conv2DBackpropFilter
    if not rates:
        return op(x, shape, grad, **attrs)
    spaced = [(shape[axis] - 1) * rate + 1 for axis, rate in enumerate(rates)]
    return op(x, [*spaced, shape[-2], shape[-1]], grad, **attrs)[tuple(slice(None, None, r) for r in rates)]


def group_count(input_dims: Any, filter_dims: Any, attrs: dict[str, Any]) -> int:
    """Into how many groups a convolution must be split for its gradients."""
    channels, seen = input_dims and input_dims[1 if _first(attrs) else -1], filter_dims and filter_dims[-2]
    return channels // seen if channels and seen and channels > seen and _only_cpus() else 1


def grouped_input_gradient(groups: int, shape: Any, kernel: Tensor, grad: Tensor, **attrs: Any) -> Tensor:
    """`input_gradient`, one group at a time."""
    axis, sizes = 1 if _first(attrs) else -1, [shape[at] for at in range(len(attrs["strides"]))]
    sizes[axis] //= groups
    pairs = zip(ops.Split(-1, kernel, num_split=groups), ops.Split(axis, grad, num_split=groups))
    return ops.ConcatV2([input_gradient(sizes, *pair, **attrs) for pair in pairs], axis)


def grouped_filter_gradient(groups: int, x: Tensor, shape: Any, grad: Tensor, **attrs: Any) -> Tensor:
    """`filter_gradient`, one group at a time."""
    axis, sizes = 1 if _first(attrs) else -1, [shape[at] for at in range(len(attrs["strides"]))]
    sizes[-1] //= groups
    pairs = zip(ops.Split(axis, x, num_split=groups), ops.Split(axis, grad, num_split=groups))
    return ops.ConcatV2([filter_gradient(part, sizes, upstream, **attrs) for part, upstream in pairs], -1)
