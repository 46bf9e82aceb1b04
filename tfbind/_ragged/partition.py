"""RowPartition: how a run of values is cut into rows.

A size here is an int where it is known, and else a scalar in the partition's dtype.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import asserted, same
from tfbind._runtime import hooks
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_sizes, convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec
from tfbind._values.static import all_axes, static_value
from tfbind._values.tensor import EagerTensor, Tensor


@functools.cache
def start_dispatch() -> None:
    """Let the library's functions take ragged tensors, now that there is one."""
    hooks.ragged_functions()


def known(x: Tensor) -> Any:
    """An eager tensor as an array, on which a check is quicker, and any other as it is."""
    return x._static_value() if type(x) is EagerTensor else x


def require(x: Tensor, condition: Any, message: str) -> Tensor:
    """`x`, once all of `condition` is true: a bool, an array or a tensor."""
    if isinstance(condition, Tensor):
        return asserted(x, ops.All(condition, all_axes(condition)), message)
    return (
        x
        if condition is True or (condition is not False and condition.all())
        else asserted(x, False, message)
    )


def length(x: Tensor, dtype: DType, axis: int = 0) -> Any:
    """The size of one axis."""
    dims = x._dims
    return dims[axis] if dims and dims[axis] is not None else ops.Shape(x, out_type=dtype)[axis]


def sized(size: Any, dtype: DType) -> Tensor:
    """A size, or a list of them, as an op's input."""
    return cast_tensor(size, dtype) if isinstance(size, Tensor) else as_sizes(size, dtype)


def count_to(size: Any, dtype: DType) -> Tensor:
    """0, 1 … size - 1."""
    return ops.Range(sized(0, dtype), sized(size, dtype), sized(1, dtype))


def partition_dtype(dtype: Any) -> DType:
    """`dtype`, which must be one that partitions can have."""
    dtype = dtypes.as_dtype(dtype)
    if dtype is not dtypes.int64 and dtype is not dtypes.int32:
        raise ValueError(f"A row partition is int32 or int64, not {dtype.name}.")
    return dtype


def _given(value: Any, role: str, rank: int, dtype: Any, hint: Any) -> Tensor:
    if dtype is None and isinstance(value, np.ndarray) and value.dtype == np.int32:
        dtype = dtypes.int32
    x = convert_to_tensor(value, dtype, hint or dtypes.int64)
    if x.dtype is not dtypes.int64 and x.dtype is not dtypes.int32:
        raise ValueError(f"`{role}` must be int32 or int64, but is {x.dtype.name}.")
    if x._dims is None:
        return ops.EnsureShape(x, shape=(None,) * rank)
    if len(x._dims) != rank:
        raise ValueError(f"`{role}` must be a {'vector' if rank else 'scalar'}, but has the shape {x.shape}.")
    return x


def _size(value: Any, role: str, dtype: DType) -> Any:
    x = cast_tensor(_given(value, role, 0, None, dtype), dtype)
    size = static_value(x)
    if size is not None and size < 0:
        raise ValueError(f"`{role}` must not be negative, but is {size}.")
    return require(x, x >= 0, f"`{role}` must not be negative.") if size is None else int(size)


def _kept_when_eager(method: Callable[[Any], Tensor]) -> Callable[[Any], Tensor]:
    """What a graph computes cannot be kept, as it may belong to a branch or a loop."""
    name = f"_{method.__name__}"

    @functools.wraps(method)
    def kept(self: Any) -> Tensor:
        if local.graph is not None:
            return method(self)
        found = vars(self).get(name)
        return vars(self).setdefault(name, method(self)) if found is None else found

    return kept


class RowPartition(CompositeTensor):
    """Cuts values into rows: row `i` runs from `row_splits()[i]` to `row_splits()[i + 1]`."""

    _holds_only_tensors = True
    _splits: Tensor
    _width: Any  # the length of every row of a uniform partition, and None for a ragged one

    def __init__(self, *args: Any, **kwargs: Any) -> None:  # noqa: ARG002
        raise ValueError("Make a RowPartition with one of its factories, such as from_row_lengths.")

    @staticmethod
    def _of(splits: Tensor, width: Any = None) -> RowPartition:
        start_dispatch()
        made = object.__new__(RowPartition)
        made._splits, made._width = splits, width
        return made

    @staticmethod
    def _of_lengths(lengths: Tensor, width: Any = None) -> RowPartition:
        return RowPartition._of(ops.ConcatV2([sized((0,), lengths.dtype), ops.Cumsum(lengths, 0)], 0), width)

    @staticmethod
    def _of_rowids(rowids: Tensor, count: Any) -> RowPartition:
        ends = ops.UnsortedSegmentSum(ops.OnesLike(rowids), rowids + 1, count + 1)
        return RowPartition._of(ops.Cumsum(ends, 0))

    @staticmethod
    def _uniform(count: Any, width: Any, dtype: DType) -> RowPartition:
        splits = count_to(count + 1, dtype) * sized(width, dtype)
        splits.set_shape([count + 1 if type(count) is int else None])
        return RowPartition._of(splits, width)

    def _validated(self, validate: bool, problem: str) -> RowPartition:
        if not isinstance(validate, bool):
            raise TypeError(f"`validate` must be a bool, but is {validate!r}.")
        if validate:
            splits = known(self._splits)
            self._splits = require(self._splits, same(splits[0], 0), problem)
            self._splits = require(self._splits, splits[1:] >= splits[:-1], problem)
        return self

    @classmethod
    def from_row_splits(
        cls, row_splits: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From where each row starts, followed by where the last one ends."""
        splits = _given(row_splits, "row_splits", 1, dtype, dtype_hint)
        if splits._dims == (0,):
            raise ValueError("`row_splits` is empty, but needs at least its first 0.")
        return cls._of(splits)._validated(validate, "`row_splits` must start at 0, and never decrease.")

    @classmethod
    def from_row_lengths(
        cls, row_lengths: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From the length of each row."""
        made = cls._of_lengths(_given(row_lengths, "row_lengths", 1, dtype, dtype_hint))
        return made._validated(validate, "`row_lengths` must not be negative, nor their sum overflow.")

    @classmethod
    def from_row_starts(
        cls, row_starts: Any, nvals: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From where each row starts, and the number of values."""
        starts = _given(row_starts, "row_starts", 1, dtype, dtype_hint)
        splits = ops.ConcatV2([starts, sized([_size(nvals, "nvals", starts.dtype)], starts.dtype)], 0)
        problem = "`row_starts` must start at 0, never decrease, and not exceed the number of values."
        return cls._of(splits)._validated(validate, problem)

    @classmethod
    def from_row_limits(
        cls, row_limits: Any, validate: bool = True, dtype: Any = None, dtype_hint: Any = None
    ) -> RowPartition:
        """From where each row ends."""
        limits = _given(row_limits, "row_limits", 1, dtype, dtype_hint)
        splits = ops.ConcatV2([sized((0,), limits.dtype), limits], 0)
        return cls._of(splits)._validated(validate, "`row_limits` must not be negative, and never decrease.")

    @classmethod
    def from_value_rowids(
        cls,
        value_rowids: Any,
        nrows: Any = None,
        validate: bool = True,
        dtype: Any = None,
        dtype_hint: Any = None,
    ) -> RowPartition:
        """From the row of each value. `nrows` is needed only if the last rows are empty."""
        rowids = _given(value_rowids, "value_rowids", 1, dtype, dtype_hint)
        ids, needed = known(rowids), rows_needed(rowids)
        if validate:
            problem = "`value_rowids` must not be negative, and never decrease."
            rowids = require(require(rowids, ids[:1] >= 0, problem), ids[1:] >= ids[:-1], problem)
        count = needed if nrows is None else _size(nrows, "nrows", rowids.dtype)
        if type(count) is type(needed) is int and count < needed:
            raise ValueError(f"`nrows` is {count}, but `value_rowids` needs {needed} rows.")
        if validate and nrows is not None:
            rowids = require(rowids, count >= needed, "`value_rowids` must be below `nrows`.")
        made = cls._of_rowids(rowids, sized(count, rowids.dtype))
        made._splits.set_shape([count + 1 if type(count) is int else None])
        return made

    @classmethod
    def from_uniform_row_length(
        cls,
        uniform_row_length: Any,
        nvals: Any = None,
        nrows: Any = None,
        validate: bool = True,
        dtype: Any = None,
        dtype_hint: Any = None,
    ) -> RowPartition:
        """Rows of one length, given the number of values or of rows."""
        if nvals is None and nrows is None:
            raise ValueError("A uniform partition needs `nvals` or `nrows`.")
        given = _given(uniform_row_length, "uniform_row_length", 0, dtype, dtype_hint)
        dtype, width = given.dtype, _size(given, "uniform_row_length", given.dtype)
        total: Any = None if nvals is None else _size(nvals, "nvals", dtype)
        if nrows is None:
            count = total // (max(width, 1) if type(width) is int else ops.Maximum(width, 1))
        else:
            count = _size(nrows, "nrows", dtype)
        made, problem = (
            cls._uniform(count, width, dtype),
            "The values do not fill rows of `uniform_row_length`.",
        )
        if total is not None and (fits := same(count * width, total)) is not True:
            if fits is False:
                raise ValueError(f"{total} values do not make {count} rows of {width}.")
            made._splits = require(made._splits, fits, problem) if validate else made._splits
        return made._validated(validate, problem)

    @property
    def dtype(self) -> DType:
        """int32 or int64."""
        return self._splits.dtype

    @property
    def static_nrows(self) -> int | None:
        """The number of rows, if it is known."""
        size = (self._splits._dims or (None,))[0]
        return None if size is None else size - 1

    @property
    def static_nvals(self) -> int | None:
        """The number of values, if it is known."""
        if type(self._splits) is EagerTensor:
            return self._at(-1)
        count, width = self.static_nrows, self.static_uniform_row_length
        return None if count is None or width is None else count * width

    @property
    def static_uniform_row_length(self) -> int | None:
        """The length of every row, if the partition is uniform and that is known."""
        return self._width if type(self._width) is int else None

    @functools.cached_property
    def _known(self) -> Any:
        return known(self._splits)

    def _at(self, index: Any) -> Any:
        """One of the splits, as a size."""
        if type(index) is int and type(self._splits) is EagerTensor:
            return self._known.item(index)
        return self._splits[index]

    def _count(self) -> Any:
        return length(self._splits, self.dtype) - 1

    def _total(self) -> Any:
        total = self.static_nvals
        return self._splits[-1] if total is None else total

    def _is_known_as(self, other: RowPartition) -> bool:
        """Whether the two are the same, as far as that shows without running a graph."""
        if self._splits is other._splits:
            return True
        eager = type(self._splits) is type(other._splits) is EagerTensor and self.dtype is other.dtype
        return eager and self._known.tobytes() == other._known.tobytes()

    def is_uniform(self) -> bool:
        """Whether it was made with one length for all rows."""
        return self._width is not None

    def row_splits(self) -> Tensor:
        """Where each row starts, followed by where the last one ends."""
        return self._splits

    @_kept_when_eager
    def row_starts(self) -> Tensor:
        """Where each row starts."""
        return self._splits[:-1]

    def row_limits(self) -> Tensor:
        """Where each row ends."""
        return self._splits[1:]

    @_kept_when_eager
    def row_lengths(self) -> Tensor:
        """The length of each row."""
        return self._splits[1:] - self._splits[:-1]

    @_kept_when_eager
    def value_rowids(self) -> Tensor:
        """The row of each value, which is the number of rows that have ended before it."""
        limits, total = self._splits[1:], sized(self._total(), self.dtype)
        return ops.Cumsum(ops.UnsortedSegmentSum(ops.OnesLike(limits), limits, total + 1), 0)[:-1]

    @_kept_when_eager
    def offsets_in_rows(self) -> Tensor:
        """The position of each value in its row."""
        lengths = self.row_lengths()
        return ops.RaggedRange(sized(0, self.dtype), lengths, sized(1, self.dtype)).rt_dense_values

    def nrows(self) -> Tensor:
        """The number of rows."""
        return convert_to_tensor(self._count(), self.dtype)

    def nvals(self) -> Tensor:
        """The number of values."""
        return convert_to_tensor(self._total(), self.dtype)

    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, or None unless the partition is uniform."""
        return None if self._width is None else convert_to_tensor(self._width, self.dtype)

    def with_dtype(self, dtype: Any) -> RowPartition:
        """The same partition in int32 or int64."""
        if dtype is self.dtype or (dtype := partition_dtype(dtype)) is self.dtype:
            return self
        width = cast_tensor(self._width, dtype) if isinstance(self._width, Tensor) else self._width
        splits = require(
            self._splits, self._total() <= dtype.max, f"The partition is too large for {dtype.name}."
        )
        return self._of(cast_tensor(splits, dtype), width)

    @property
    def _type_spec(self) -> RowPartitionSpec:
        count, width = self.static_nrows, self.static_uniform_row_length
        return RowPartitionSpec(
            count, None if None in (count, width) else self.static_nvals, width, self.dtype
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return RowPartition._of, (self._splits, self._width)

    def __repr__(self) -> str:
        if self._width is not None:
            return f"tf.RowPartition(nrows={self._count()}, uniform_row_length={self._width})"
        return f"tf.RowPartition(row_splits={self._known})"


class RowPartitionSpec(TypeSpec):
    """The sizes of a RowPartition, each None if it may vary, and its dtype."""

    value_type = RowPartition

    def __init__(
        self, nrows: Any = None, nvals: Any = None, uniform_row_length: Any = None, dtype: Any = dtypes.int64
    ) -> None:
        self.nrows, self.nvals, self.uniform_row_length = nrows, nvals, uniform_row_length
        self.dtype = partition_dtype(dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return *(
            TensorShape([size]) for size in (self.nrows, self.nvals, self.uniform_row_length)
        ), self.dtype

    @classmethod
    def _deserialize(cls, serialization: Any) -> RowPartitionSpec:
        return cls(*(shape.as_list()[0] for shape in serialization[:3]), serialization[3])  # type: ignore[call-arg]

    @property
    def _component_specs(self) -> Any:
        return TensorSpec([None if self.nrows is None else self.nrows + 1], self.dtype)

    def _to_components(self, value: Any) -> Any:
        return value._splits

    def _from_components(self, components: Any) -> RowPartition:
        return RowPartition._of(components, self.uniform_row_length)


def rows_needed(ids: Tensor) -> Any:
    """One more than the largest of some ids, or 0 if there are none."""
    if type(ids) is EagerTensor:
        return int(known(ids).max(initial=-1)) + 1
    return ops.Maximum(ops.Max(ids, all_axes(ids)), -1) + 1


def agreed(x: Tensor, ours: Sequence[RowPartition], theirs: Sequence[RowPartition], message: str) -> Tensor:
    """`x`, once two lists of partitions have been found equal."""
    for first, second in zip(ours, theirs, strict=True):
        if not first._is_known_as(second):
            second = second.with_dtype(first.dtype)
            equal = ops.Equal(first._splits, second._splits, incompatible_shape_error=False)
            x = require(require(x, same(first._count(), second._count()), message), equal, message)
    return x


def outer_ids(partitions: Sequence[RowPartition]) -> Tensor:
    """For each value below nested partitions, its row in the first of them."""
    ids = partitions[-1].value_rowids()
    for partition in reversed(partitions[:-1]):
        ids = ops.GatherV2(partition.value_rowids(), ids, 0)
    return ids


def coordinates(partitions: Sequence[RowPartition]) -> Tensor:
    """For each value below nested partitions, its index on every axis, as the rows of a matrix."""
    columns, ids = [partitions[-1].offsets_in_rows()], partitions[-1].value_rowids()
    for partition in reversed(partitions[:-1]):
        columns.append(ops.GatherV2(partition.offsets_in_rows(), ids, 0))
        ids = ops.GatherV2(partition.value_rowids(), ids, 0)
    return ops.Pack([ids, *reversed(columns)], axis=1)


def merged(partitions: Sequence[RowPartition]) -> RowPartition:
    """The one partition that cuts the innermost values into the outermost rows."""
    splits, width = partitions[0]._splits, partitions[0]._width
    for partition in partitions[1:]:
        splits = ops.GatherV2(partition._splits, splits, 0)
        width = None if width is None or partition._width is None else width * partition._width
    return RowPartition._of(splits, width)
