"""The dtype and shape of a tensor, read from its key without a native call.

The key of an eager tensor is an int whose top bits number its layout (see csrc/tfbind.h). Any other
key has a `layout` attribute. A key outlives its tensor, so a tape keeps keys and not tensors.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

from tfbind._native.handles import take_error
from tfbind._native.library import ffi, lib
from tfbind._values.dtypes import BY_ENUM, DType
from tfbind._values.shape import TensorShape

SHIFT: int = lib.TFB_LAYOUT_SHIFT
NUMBERED = 1 << SHIFT  # a native result of at least this is a key with a numbered layout
layout_number = SHIFT.__rrshift__  # of an eager key, for `map`; 0 if it has none
MAX_RANK: int = lib.TFB_MAX_RANK


class Layout:
    """A dtype with a static shape. `dims` is None for an unknown rank, and holds None for an unknown size."""

    __slots__ = ("dtype", "dims", "shape", "known")

    def __init__(self, dtype: DType, dims: Any) -> None:
        self.dtype = dtype
        self.dims = dims
        self.shape = TensorShape._of(dims)
        self.known = dims is not None and None not in dims


def _describe(key: int) -> Layout:
    found = ffi.new("int64_t[]", MAX_RANK + 2)
    rank = lib.tfb_describe(key, found)
    return Layout(BY_ENUM[found[0]], tuple(ffi.unpack(found + 1, rank)))


LAYOUTS: dict[int, Layout] = {}  # those that `layout_of` has seen, by number: at most 32,767


class _WideKey(int):
    """The key of a tensor whose layout came after the table was full."""

    layout: Layout


def checked_key(result: int) -> int:
    """The key for a native result, or its error raised."""
    if result >= NUMBERED:
        return result
    if result < 0:
        raise take_error(result)
    key = _WideKey(result)
    key.layout = _describe(result)
    return key


def layout_of(key: Any) -> Layout:
    """The layout of the tensor that has, or had, this key."""
    if type(key) is not int:
        return key.layout
    return LAYOUTS.get(key >> SHIFT) or LAYOUTS.setdefault(key >> SHIFT, _describe(key))


@functools.lru_cache(maxsize=256)
def packer(count: int) -> Callable[..., bytes]:
    """The function that makes a native array of this many keys."""
    return struct.Struct(f"{count}n").pack
