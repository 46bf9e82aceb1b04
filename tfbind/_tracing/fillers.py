"""Stand-ins for tensors that a branch or loop must have, although nothing reads them."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.shape import TensorShape
from tfbind._values.static import element_shape
from tfbind._values.tensor import HandleData, Tensor
from tfbind.autodiff._values import element


def filler(like: Any) -> Tensor:
    """Some tensor that fits what is known of `like`."""
    if like.dtype is dtypes.variant:
        behind = like._handle_data or HandleData(dtypes.float32, TensorShape(None))
        return ops.TensorListReserve(element_shape(behind.shape), 0, element_dtype=behind.dtype)
    if like.dtype is dtypes.resource:
        return ops.VarHandleOp(dtype=dtypes.float32, shape=())
    sizes = tuple(size or 0 for size in like.shape._dims or ())
    return ops.Fill(sizes, element(0, like.dtype.base_dtype))
