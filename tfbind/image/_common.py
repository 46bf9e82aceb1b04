"""What functions of images share: checks of rank and size, and arithmetic on sizes that may be unknown."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor


def one_or_batch(image: Any) -> Tensor:
    """One image or a batch of them, none empty. A tensor of unknown rank is taken for one image."""
    image = convert_to_tensor(image)
    dims = image._dims
    if dims is None:
        return ops.EnsureShape(image, shape=(None, None, None))
    if len(dims) not in (3, 4) or 0 in dims[-3:]:
        raise ValueError(
            f"An image is [height, width, channels], none of them zero, after an optional batch axis; but "
            f"got shape {image.shape}."
        )
    return image


def size_of(image: Tensor) -> tuple[Any, Any]:
    """The height and the width, each an int or else an int32 scalar."""
    height, width = (image._dims or (None,) * 3)[-3:-1]
    if height is None or width is None:
        shape = ops.Shape(image)
        return shape[-3] if height is None else height, shape[-2] if width is None else width
    return height, width


def number(value: Any) -> Any:
    """A scalar argument as a Python number where its value is known, and otherwise as a tensor."""
    if not isinstance(value, Operand):
        return value.item() if isinstance(value, (np.generic, np.ndarray)) else value
    value = convert_to_tensor(value)
    known = static_value(value)
    return value if known is None else known.item()


def at_least(value: Any, lowest: int, what: str) -> Any:
    """`number(value)`, refused if it is known to be below `lowest`. An unknown one is left to the kernel."""
    value = number(value)
    if not isinstance(value, Tensor) and value < lowest:
        raise ValueError(f"`{what}` must be at least {lowest}, but is {value}.")
    return value


def as_float(size: Any) -> Any:
    """A size in float32, whose rounding decides the sizes that follow from it."""
    return ops.Cast(size, DstT=dtypes.float32) if isinstance(size, Tensor) else np.float32(size)


def as_int(size: Any) -> Any:
    """A size without its fraction."""
    return ops.Cast(size, DstT=dtypes.int32) if isinstance(size, Tensor) else int(size)


def larger(a: Any, b: Any) -> Any:
    """The larger of two numbers or scalar tensors."""
    return ops.Maximum(a, b) if isinstance(a, Tensor) or isinstance(b, Tensor) else max(a, b)


def smaller(a: Any, b: Any) -> Any:
    """The smaller of two numbers or scalar tensors."""
    return ops.Minimum(a, b) if isinstance(a, Tensor) or isinstance(b, Tensor) else min(a, b)
