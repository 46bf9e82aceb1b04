"""Assertions on ranks and shapes. What is known without running raises ValueError at once."""

from __future__ import annotations

import functools
from typing import Any

from tfbind._array._checks import same
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import CompositeTensor
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.debugging._values import Assert


def with_message(message: Any, text: str) -> str:
    """Our explanation, after the caller's own message if there is one."""
    return text if message is None else f"{message}: {text}"


class _Extent:
    """The rank and sizes of a dense or sparse tensor: ints where they are known, and else int32 scalars."""

    def __init__(self, x: Any) -> None:
        self._x: Any = x if isinstance(x, CompositeTensor) else convert_to_tensor(x)
        self.shape = self._x.shape  # type: ignore[union-attr]

    @functools.cached_property
    def vector(self) -> Tensor:
        if isinstance(self._x, Tensor):
            return ops.Shape(self._x)
        return ops.Cast(self._x.dense_shape, DstT=dtypes.int32)

    def rank(self) -> Any:
        return ops.Size(self.vector) if self.shape.rank is None else self.shape.rank

    def size(self, axis: int) -> Any:
        known = None if self.shape.rank is None else self.shape[axis]
        return self.vector[axis] if known is None else known


def _given_rank(rank: Any) -> Any:
    if type(rank) is int:
        return rank
    rank = convert_to_tensor(rank)
    if rank.dtype is not dtypes.int32:
        raise TypeError(f"A rank is an int32, but got a {rank.dtype.name}.")
    if rank._dims:
        raise ValueError(f"A rank is a scalar, but got shape {rank.shape}.")
    known = static_value(rank)
    return rank if known is None else int(known)


def _check_rank(extent: _Extent, held: Any, wanted: str, message: Any, name: str | None) -> Any:
    if isinstance(held, Tensor):
        return Assert(
            held,
            [with_message(message, f"The rank must be {wanted}, but the shape is"), extent.vector],
            name=name,
        )
    if not held:
        raise ValueError(
            with_message(message, f"The rank must be {wanted}, but the shape is {extent.shape}.")
        )
    return ops.NoOp(name=name)


def assert_rank(x: Any, rank: Any, message: Any = None, name: str | None = None) -> Any:
    """Check that `x` has `rank` axes."""
    extent, rank = _Extent(x), _given_rank(rank)
    return _check_rank(extent, same(extent.rank(), rank), str(rank), message, name)


def assert_rank_at_least(x: Any, rank: Any, message: Any = None, name: str | None = None) -> Any:
    """Check that `x` has `rank` axes or more."""
    extent, rank = _Extent(x), _given_rank(rank)
    return _check_rank(extent, extent.rank() >= rank, f"at least {rank}", message, name)


def assert_rank_in(x: Any, ranks: Any, message: Any = None, name: str | None = None) -> Any:
    """Check that the number of axes of `x` is one of `ranks`."""
    extent, ranks = _Extent(x), [_given_rank(rank) for rank in ranks]
    actual, held = extent.rank(), False
    for rank in ranks:
        held = same(actual, rank) | held
    return _check_rank(extent, held, f"one of {ranks}", message, name)


def assert_scalar(tensor: Any, message: Any = None, name: str | None = None) -> None:
    """Raise ValueError unless `tensor` is known to have rank 0."""
    shape = convert_to_tensor(tensor, name=name).shape
    if shape.rank != 0:
        raise ValueError(with_message(message, f"A scalar is needed, but the shape is {shape}."))


def _pattern(sizes: Any) -> tuple[bool, list[Any]]:
    """Whether any leading axes are allowed, and then each size: None for any, a number, or a name."""
    if isinstance(sizes, Tensor) and static_value(sizes) is not None:
        sizes = static_value(sizes)
    try:
        items = list(sizes)
    except TypeError:
        raise ValueError(f"A shape to check against is a sequence, but got {sizes!r}.") from None
    wild = [item is ... or (isinstance(item, str) and item == "*") for item in items]
    if any(wild[1:]):
        raise ValueError(f"`...` and '*' may only come first in a shape, but got {sizes!r}.")
    parsed: list[Any] = []
    for item in items[any(wild) :]:
        if isinstance(item, str):
            parsed.append(int(item) if item.isdigit() else None if item == "." else item)
        elif isinstance(item, Tensor) and static_value(item) is None:
            parsed.append(ops.Cast(item, DstT=dtypes.int32))
        else:
            parsed.append(int(item) if hasattr(item, "__index__") else item)
    return any(wild), parsed


def assert_shapes(
    shapes: Any, data: Any = None, summarize: int | None = None, message: Any = None, name: str | None = None
) -> Any:
    """Check pairs of a tensor and its shape, such as `[(x, ("N", 3)), (y, (..., "N"))]`.

    A name stands for one size throughout, None or "." for any size, and a first `...` or "*" for any
    leading axes. A scalar and a vector of one element count as the same shape.
    """
    named: dict[Any, Any] = {}
    pending: list[Tensor] = []
    report: list[Any] = [with_message(message, "The shapes do not fit what was specified.")]

    def require(held: Any, extent: _Extent, sizes: Any, why: str) -> None:
        if isinstance(held, Tensor):
            pending.append(held)
            report.extend([f"wanted {sizes!r}, got", extent.vector])
        elif not held:
            raise ValueError(
                with_message(message, f"The shape {extent.shape} does not fit {sizes!r}: {why}.")
            )

    for x, sizes in shapes.items() if isinstance(shapes, dict) else shapes:
        if sizes is None:
            continue
        extent, (open_ended, pattern) = _Extent(x), _pattern(sizes)
        rank, count = extent.rank(), len(pattern)
        if open_ended:
            fits = rank >= count if count > 1 else True
        else:
            fits = same(rank, count) if count > 1 else rank <= 1
        require(fits, extent, sizes, "the rank differs")
        for axis, wanted in enumerate(pattern or ([] if open_ended else [1]), -max(count, 1)):
            if wanted is None:
                continue
            if isinstance(rank, Tensor):  # padded, so that too low a rank reaches the assertion
                actual = ops.ConcatV2([(1,) * max(count, 1), extent.vector], 0)[axis]
            else:
                actual = extent.size(axis) if rank else 1
            expected = wanted if isinstance(wanted, (int, Tensor)) else named.setdefault(wanted, actual)
            if expected is not actual:
                require(same(actual, expected), extent, sizes, f"axis {axis} must have size {expected}")
    if not pending:
        return ops.NoOp(name=name)
    return Assert(ops.Pack(pending), report if data is None else data, summarize, name)
