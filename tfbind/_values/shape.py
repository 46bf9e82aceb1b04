"""`TensorShape`: what is known of a tensor's shape before it is computed."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any, overload

from tfbind._values.dimension import Dimension, checked_size, dimension_value

__all__ = ["Dimension", "TensorShape", "as_shape", "dimension_at_index", "dimension_value", "unknown_shape"]

Dims = tuple[int | None, ...]

_new = object.__new__


def _parse(dims: Any) -> Dims | None:
    kind = type(dims)
    if kind is tuple or kind is list:
        for size in dims:
            if size is not None and (type(size) is not int or size < 0):
                return tuple(map(checked_size, dims))
        return tuple(dims)
    if dims is None:
        return None
    if isinstance(dims, TensorShape):
        return dims._dims
    # Matched by name, so that a message from any descriptor pool will do.
    if kind.__name__ == "TensorShapeProto":
        return None if dims.unknown_rank else _parse([None if d.size == -1 else d.size for d in dims.dim])
    try:
        sizes = iter(dims)
    except TypeError:
        return (checked_size(dims),)
    return tuple(map(checked_size, sizes))


def _compatible(left: Dims | None, right: Dims | None) -> bool:
    if left is None or right is None or left == right:
        return True
    if len(left) != len(right):
        return False
    return all(a is None or b is None or a == b for a, b in zip(left, right, strict=True))


class TensorShape:
    """A static shape. The size of any axis, or the rank itself, may be unknown (None).

    Args:
        dims: A list of sizes and None, another shape, or None for an unknown rank.

    Example:
        >>> tf.TensorShape([None, 3]).is_compatible_with([5, 3])
        True
    """

    __slots__ = ("_dims",)

    def __init__(self, dims: Any) -> None:
        self._dims: Dims | None = _parse(dims)

    @classmethod
    def _of(cls, dims: Dims | None) -> TensorShape:
        """Wrap a tuple that is known to be valid."""
        shape = _new(cls)
        shape._dims = dims
        return shape

    def _known(self, action: str) -> Dims:
        if self._dims is None:
            raise ValueError(f"Cannot {action} a shape whose rank is unknown.")
        return self._dims

    @property
    def rank(self) -> int | None:
        """The number of axes, or None if it is unknown."""
        dims = self._dims
        return None if dims is None else len(dims)

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        """The sizes as `Dimension` objects, or None if the rank is unknown."""
        return None if self._dims is None else [Dimension(size) for size in self._dims]

    def as_list(self) -> list[Any]:
        """The sizes, each an int or None. The rank must be known."""
        return list(self._dims or self._known("list the sizes of"))

    def as_proto(self) -> Any:
        """This shape as a `TensorShapeProto`."""
        from tfbind._native import protos

        if self._dims is None:
            return protos.TensorShapeProto(unknown_rank=True)
        return protos.TensorShapeProto(dim=[{"size": -1 if size is None else size} for size in self._dims])

    experimental_as_proto = as_proto

    @classmethod
    def experimental_from_proto(cls, proto: Any) -> TensorShape:
        """The shape that a `TensorShapeProto` describes."""
        return cls(proto)

    @classmethod
    def experimental_type_proto(cls) -> Any:
        """The class of the message that `as_proto` returns."""
        from tfbind._native import protos

        return protos.TensorShapeProto

    def num_elements(self) -> int | None:
        """The product of the sizes, or None if any is unknown."""
        dims: Any = self._dims
        return None if dims is None or None in dims else math.prod(dims)

    def is_fully_defined(self) -> bool:
        """Whether the rank and every size are known."""
        return self._dims is not None and None not in self._dims

    def is_compatible_with(self, other: Any) -> bool:
        """Whether one tensor could have both shapes."""
        return _compatible(self._dims, _parse(other))

    def is_subtype_of(self, other: Any) -> bool:
        """Whether every tensor of this shape also fits the `TensorShape` `other`."""
        if not isinstance(other, TensorShape):
            return False
        mine, theirs = self._dims, other._dims
        if theirs is None or mine == theirs:
            return True
        if mine is None or len(mine) != len(theirs):
            return False
        return all(b is None or a == b for a, b in zip(mine, theirs, strict=True))

    def assert_is_fully_defined(self) -> None:
        """Raise ValueError if the rank or a size is unknown."""
        if not self.is_fully_defined():
            raise ValueError(f"Every size must be known, but the shape is {self}.")

    def assert_is_compatible_with(self, other: Any) -> None:
        """Raise ValueError unless one tensor could have both shapes."""
        if not self.is_compatible_with(other):
            raise ValueError(f"The shapes {self} and {as_shape(other)} are incompatible.")

    def assert_has_rank(self, rank: int | None) -> None:
        """Raise ValueError if the rank is known and is not `rank`."""
        if self._dims is not None and len(self._dims) != rank:
            raise ValueError(f"Expected rank {rank}, but the shape is {self}.")

    def assert_same_rank(self, other: Any) -> None:
        """Raise ValueError if both ranks are known and differ."""
        theirs = _parse(other)
        if self._dims is not None and theirs is not None and len(self._dims) != len(theirs):
            raise ValueError(f"The shapes {self} and {theirs} differ in rank.")

    def merge_with(self, other: Any) -> TensorShape:
        """Combine what two compatible shapes know."""
        mine, theirs = self._dims, _parse(other)
        if theirs is None or mine == theirs:
            return self
        if mine is None:
            return TensorShape._of(theirs)
        self.assert_is_compatible_with(theirs)
        return TensorShape._of(tuple([b if a is None else a for a, b in zip(mine, theirs, strict=True)]))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        """Keep only what the two shapes agree on."""
        mine, theirs = self._dims, _parse(other)
        if mine is None or theirs is None or len(mine) != len(theirs):
            return TensorShape._of(None)
        return TensorShape._of(tuple([a if a == b else None for a, b in zip(mine, theirs, strict=True)]))

    def most_specific_common_supertype(self, others: Iterable[Any]) -> TensorShape | None:
        """Keep only what all the shapes agree on; None if one of `others` is not a `TensorShape`."""
        common = self
        for other in others:
            if not isinstance(other, TensorShape):
                return None
            common = common.most_specific_compatible_shape(other)
        return common

    def concatenate(self, other: Any) -> TensorShape:
        """This shape's axes followed by those of `other`."""
        mine, theirs = self._dims, _parse(other)
        return TensorShape._of(None if mine is None or theirs is None else mine + theirs)

    def with_rank(self, rank: int | None) -> TensorShape:
        """This shape, given that its rank is `rank`."""
        if self._dims is None:
            return unknown_shape(rank)
        if rank is not None:
            self.assert_has_rank(rank)
        return self

    def with_rank_at_least(self, rank: int) -> TensorShape:
        """This shape; ValueError if it has fewer than `rank` axes."""
        if self._dims is not None and len(self._dims) < rank:
            raise ValueError(f"Expected rank {rank} or more, but the shape is {self}.")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        """This shape; ValueError if it has more than `rank` axes."""
        if self._dims is not None and len(self._dims) > rank:
            raise ValueError(f"Expected rank {rank} or less, but the shape is {self}.")
        return self

    @overload
    def __getitem__(self, key: slice) -> TensorShape: ...
    @overload
    def __getitem__(self, key: Any) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        dims = self._dims
        if type(key) is not slice:
            return None if dims is None else dims[key]
        if dims is not None:
            return TensorShape._of(dims[key])
        if key.step is not None:
            raise ValueError("Cannot slice with a step in a shape whose rank is unknown.")
        start = key.start or 0
        if key.stop is None or key.stop < 0 or start < 0:
            return self
        return unknown_shape(key.stop - start)

    def __len__(self) -> int:
        return len(self._dims or self._known("take the length of"))

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dims or self._known("iterate over"))

    def __bool__(self) -> bool:
        return self._dims is not None

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __eq__(self, other: object) -> bool:
        if type(other) is TensorShape:
            return self._dims == other._dims
        try:
            return self._dims == _parse(other)
        except TypeError:
            return NotImplemented

    def __hash__(self) -> int:
        return hash(self._dims)

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self._dims,)

    def __repr__(self) -> str:
        return f"TensorShape({None if self._dims is None else list(self._dims)})"

    def __str__(self) -> str:
        return "<unknown>" if self._dims is None else str(self._dims)


def as_shape(shape: Any) -> TensorShape:
    """`shape` as a `TensorShape`, without a copy if it is one."""
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def unknown_shape(rank: int | None = None) -> TensorShape:
    """A shape of which at most the rank is known."""
    return TensorShape._of(None if rank is None else (None,) * rank)


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    """The size of one axis as a `Dimension`."""
    return Dimension(shape[index])
