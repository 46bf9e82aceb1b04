"""Moving blocks of pixels into the channels, and back."""

from __future__ import annotations

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor


def space_to_depth(input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None) -> Tensor:
    """Each square block of pixels as one pixel with more channels."""
    return ops.SpaceToDepth(input, block_size=block_size, data_format=data_format, name=name)


def depth_to_space(input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None) -> Tensor:
    """The inverse of `space_to_depth`."""
    return ops.DepthToSpace(input, block_size=block_size, data_format=data_format, name=name)
