"""The arguments of ops that slide a window: data formats, sizes per axis, paddings and batch axes."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfbind._values import ops
from tfbind._values.static import dims_of
from tfbind._values.tensor import Tensor

LAST = {1: "NWC", 2: "NHWC", 3: "NDHWC"}
FIRST = {1: "NCW", 2: "NCHW", 3: "NCDHW"}


def channels_first(data_format: str | None, spatial: int) -> bool:
    """Whether the channels come before the `spatial` axes. Ops of one axis take the names for two too."""
    if data_format is None or data_format == LAST[spatial] or (spatial == 1 and data_format == "NHWC"):
        return False
    if data_format == FIRST[spatial] or (spatial == 1 and data_format == "NCHW"):
        return True
    raise ValueError(
        f"`data_format` must be {LAST[spatial]!r} or {FIRST[spatial]!r}, but is {data_format!r}."
    )


def leads_with_channels(data_format: str | None) -> bool:
    """`channels_first` for functions that take the name of a format of any rank."""
    if data_format is None or data_format.startswith("NC"):
        return data_format is not None
    if data_format == "channels_last" or (data_format[:1] + data_format[-1:]).upper() == "NC":
        return False
    raise ValueError(f'`data_format` must look like "N...C" or "NC...", but is {data_format!r}.')


def per_axis(value: Any, spatial: int, first: bool, what: str) -> tuple[Any, ...]:
    """A size for each axis of the input, from one for all spatial axes, one for each of them, or all."""
    if value is None:
        return (1,) * (spatial + 2)
    if type(value) is int:
        sizes = (value,) * spatial
    else:
        sizes = (
            (value,) if getattr(value, "ndim", None) == 0 or not hasattr(value, "__len__") else tuple(value)
        )
        if len(sizes) == spatial + 2:
            return sizes
        if len(sizes) == 1:
            sizes *= spatial
        elif len(sizes) != spatial:
            raise ValueError(f"`{what}` must have 1, {spatial} or {spatial + 2} items, but has {len(sizes)}.")
    return (1, 1, *sizes) if first else (1, *sizes, 1)


def spatial_part(sizes: Any, first: bool) -> Any:
    """The items for the spatial axes, of those for every axis."""
    return sizes[2:] if first else sizes[1:-1]


def with_height(sizes: Any, first: bool, height: Any = 1) -> tuple[Any, ...]:
    """The items for the axes of a 1-D op, as those of the 2-D op that runs it."""
    return (*sizes[: 1 + first], height, *sizes[1 + first :])


def padding_attrs(padding: Any, rank: int = 4) -> dict[str, Any]:
    """The attrs for "SAME", "VALID", or a pair of amounts for each axis."""
    if not isinstance(padding, (list, tuple)):
        if padding == "EXPLICIT":
            raise ValueError('For explicit `padding`, pass the amounts themselves instead of "EXPLICIT".')
        return {"padding": padding}
    if len(padding) != rank or any(not isinstance(pair, (list, tuple)) or len(pair) != 2 for pair in padding):
        raise ValueError(f"Explicit `padding` must be {rank} pairs of amounts, but is {padding!r}.")
    return {"padding": "EXPLICIT", "explicit_paddings": tuple(amount for pair in padding for amount in pair)}


def over_batch_axes(function: Callable[[Tensor], Tensor], x: Tensor, inner: int) -> Tensor:
    """`function`, which takes one batch axis before `inner` others, on a tensor with several."""
    if x._dims is None or len(x._dims) <= inner + 1:
        return function(x)
    dims = dims_of(x)
    batch = dims[:-inner]
    result = function(ops.Reshape(x, [functools.reduce(lambda a, b: a * b, batch), *dims[-inner:]]))
    return ops.Reshape(result, [*batch, *dims_of(result)[1:]])


def spatial_rank(x: Tensor, data_format: str | None) -> int:
    """The number of spatial axes of a batch, by its rank or else by its format."""
    if x._dims is None and data_format is None:
        raise ValueError("Either the rank of `input` must be known, or `data_format` must be given.")
    spatial = len(data_format if x._dims is None else x._dims) - 2  # type: ignore[arg-type]
    if spatial not in LAST:
        raise ValueError(f"`input` must have rank 3, 4 or 5, but has rank {spatial + 2}.")
    return spatial


def require_channels_last(data_format: str) -> None:
    """Refuse any other format, for the 2-D ops that have only that one."""
    if data_format != "NHWC":
        raise ValueError(f'`data_format` must be "NHWC", but is {data_format!r}.')
