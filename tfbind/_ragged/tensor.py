"""RaggedTensor: a dense tensor of values, cut into rows by one partition for each ragged axis."""
# ruff: noqa: ARG002, ARG003  (`name` is a hint)

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._array._common import joined
from tfbind._native import errors
from tfbind._ragged.partition import (
    RowPartition,
    coordinates,
    count_to,
    known,
    length,
    merged,
    partition_dtype,
    require,
    sized,
)
from tfbind._ragged.value import RaggedTensorValue, cut
from tfbind._values import dtypes, ops
from tfbind._values.composites import ThroughValues
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.nest import CompositeTensor
from tfbind._values.operand import yielding
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import static_value
from tfbind._values.tensor import EagerTensor, Tensor

Partitions = tuple[RowPartition, ...]


def built(partitions: Sequence[RowPartition], values: Any) -> Any:
    """Dense or ragged `values` below partitions that are known to fit them. With none, `values` itself."""
    if not partitions:
        return values
    made = object.__new__(RaggedTensor)
    if isinstance(values, RaggedTensor):
        dtype = partitions[0].dtype
        partitions, values = (*partitions, *(x.with_dtype(dtype) for x in values._partitions)), values._flat
    made._partitions, made._flat = tuple(partitions), values
    return made


def parts(x: Any) -> tuple[Partitions, Tensor]:
    """The partitions and flat values of a ragged or dense tensor."""
    return (x._partitions, x._flat) if isinstance(x, RaggedTensor) else ((), x)


def as_ragged_or_dense(value: Any, hint: DType | None = None) -> Any:
    """A ragged tensor for a ragged value, and else a dense one."""
    if isinstance(value, RaggedTensorValue):
        flat = convert_to_tensor(value.flat_values, dtype_hint=hint)
        return RaggedTensor.from_nested_row_splits(flat, value.nested_row_splits)
    return value if isinstance(value, RaggedTensor) else convert_to_tensor(value, dtype_hint=hint)


def splits_dtype(*values: Any) -> DType:
    """The dtype for partitions that are made from these values."""
    found = {x._partitions[0].dtype for x in values if isinstance(x, RaggedTensor)}
    return found.pop() if len(found) == 1 else dtypes.int64


def rank_of(x: Any) -> int:
    """The rank of a ragged or dense tensor, which must be known."""
    partitions, flat = parts(x)
    if flat._dims is None:
        raise ValueError(f"The rank of {x!r} must be known here.")
    return len(partitions) + len(flat._dims)


def axis_of(axis: Any, rank: int, role: str = "axis") -> int:
    """An axis, which must be known, as a count from the start."""
    if type(axis) is not int:
        if (value := static_value(axis)) is None:
            raise ValueError(f"For a ragged tensor, `{role}` must be known when the graph is built.")
        axis = operator.index(value[()])
    if not -rank <= axis < rank:
        raise ValueError(f"`{role}` must be at least {-rank} and below {rank}, but is {axis}.")
    return axis % rank


def row_count(x: Any, dtype: DType) -> Any:
    """The size of the first axis."""
    return x._partitions[0].with_dtype(dtype)._count() if isinstance(x, RaggedTensor) else length(x, dtype)


def _axes_joined(flat: Tensor, first: int, last: int, dtype: DType) -> Tensor:
    dims = flat._dims
    if dims is None:
        size = ops.Shape(flat)
        return ops.Reshape(
            flat, joined(size[:first], (ops.Prod(size[first : last + 1], 0),), size[last + 1 :])
        )
    sizes = [length(flat, dtype, axis) for axis in range(len(dims))]
    return ops.Reshape(
        flat, sized([*sizes[:first], math.prod(sizes[first : last + 1]), *sizes[last + 1 :]], dtype)
    )


def deepened(x: Any, depth: int, dtype: DType) -> tuple[Partitions, Tensor]:
    """`parts(x)` with at least `depth` partitions of `dtype`. The new ones are uniform, from dense axes."""
    partitions, flat = parts(x)
    if partitions and partitions[0].dtype is not dtype:
        partitions = tuple(partition.with_dtype(dtype) for partition in partitions)
    while len(partitions) < depth:
        if flat._dims is not None and len(flat._dims) < 2:
            raise ValueError(f"A tensor of shape {x.shape} has too few axes for {depth} ragged ones.")
        partitions += (RowPartition._uniform(length(flat, dtype), length(flat, dtype, 1), dtype),)
        flat = _axes_joined(flat, 0, 1, dtype)
    return partitions, flat


def _both_ways(function: Callable[[Any, Any], Any]) -> tuple[Callable[[Any, Any], Any], ...]:
    return (
        yielding(lambda self, other: broadcasting.operate(function, self, other)),
        yielding(lambda self, other: broadcasting.operate(function, other, self)),
    )


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return (
            np.array2string(value, separator=", ", formatter={"all": _text})
            if value.size
            else str(value.tolist())
        )
    return str(value)


class RaggedTensor(CompositeTensor):
    """A tensor whose rows may differ in length. `ragged.constant` and the `from_` methods make one.

    Those methods check their partitions, in a graph when it runs, unless `validate` is False.
    """

    __array_priority__ = 100  # NumPy's operators yield to our reflected ones
    __composite_gradient__ = ThroughValues()
    _holds_only_tensors = True
    _partitions: Partitions
    _flat: Tensor

    def __init__(self, values: Any, row_partition: Any, internal: bool = False) -> None:
        if not internal:
            raise ValueError("Make a RaggedTensor with one of its factories, such as from_row_lengths.")
        self._partitions, self._flat = parts(self._from_row_partition(values, row_partition, False))

    @classmethod
    def _from_row_partition(
        cls, values: Any, row_partition: RowPartition, validate: bool = True
    ) -> RaggedTensor:
        values = as_ragged_or_dense(values)
        if parts(values)[1]._dims == ():
            raise ValueError("The `values` of a ragged tensor need at least one axis, but are a scalar.")
        if validate:
            fits = same(row_partition._total(), row_count(values, row_partition.dtype))
            if fits is not True:
                problem, (inner, flat) = "The rows do not add up to the number of values.", parts(values)
                splits = require(row_partition._splits, fits, problem)
                row_partition = RowPartition._of(splits, row_partition._width)
                values = built(inner, require(flat, fits, problem))
        return built([row_partition], values)

    @classmethod
    def _cut(
        cls, values: Any, validate: bool, factory: Callable[..., RowPartition], *args: Any, **sizes: Any
    ) -> RaggedTensor:
        values = as_ragged_or_dense(values)
        dtype = splits_dtype(values)
        if "nvals" in sizes:
            sizes["nvals"] = row_count(values, dtype) if parts(values)[1]._dims != () else 0
        partition = factory(*args, validate=validate, dtype_hint=dtype, **sizes)
        if isinstance(values, RaggedTensor) and partition.dtype is not dtype:
            raise ValueError(
                f"The partition is {partition.dtype.name}, but those of `values` are {dtype.name}."
            )
        return cls._from_row_partition(values, partition, validate)

    @classmethod
    def from_row_splits(
        cls, values: Any, row_splits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row `i` is `values[row_splits[i]:row_splits[i + 1]]`."""
        return cls._cut(values, validate, RowPartition.from_row_splits, row_splits)

    @classmethod
    def from_row_lengths(
        cls, values: Any, row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row `i` is the next `row_lengths[i]` values."""
        return cls._cut(values, validate, RowPartition.from_row_lengths, row_lengths)

    @classmethod
    def from_row_starts(
        cls, values: Any, row_starts: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row `i` starts at `values[row_starts[i]]`."""
        return cls._cut(values, validate, RowPartition.from_row_starts, row_starts, nvals=None)

    @classmethod
    def from_row_limits(
        cls, values: Any, row_limits: Any, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """Row `i` ends before `values[row_limits[i]]`."""
        return cls._cut(values, validate, RowPartition.from_row_limits, row_limits)

    @classmethod
    def from_value_rowids(
        cls, values: Any, value_rowids: Any, nrows: Any = None, name: str | None = None, validate: bool = True
    ) -> RaggedTensor:
        """`values[i]` is in row `value_rowids[i]`. `nrows` is needed only if the last rows are empty."""
        values = as_ragged_or_dense(values)
        values.shape[:1].assert_is_compatible_with(convert_to_tensor(value_rowids).shape[:1])
        return cls._cut(values, validate, RowPartition.from_value_rowids, value_rowids, nrows)

    @classmethod
    def from_uniform_row_length(
        cls,
        values: Any,
        uniform_row_length: Any,
        nrows: Any = None,
        validate: bool = True,
        name: str | None = None,
    ) -> RaggedTensor:
        """Rows of one length, which gives a uniform axis above ragged ones."""
        return cls._cut(
            values,
            validate,
            RowPartition.from_uniform_row_length,
            uniform_row_length,
            nvals=None,
            nrows=nrows,
        )

    @classmethod
    def _nested(cls, values: Any, factory: Callable[..., Any], validate: bool, *levels: Any) -> Any:
        if not all(isinstance(level, (list, tuple)) for level in levels):
            raise TypeError("Nested partitions are given as a list, with one item for each ragged axis.")
        for level in reversed(list(zip(*levels, strict=True))):
            values = factory(values, *level, validate=validate)
        return values

    @classmethod
    def from_nested_row_splits(
        cls, flat_values: Any, nested_row_splits: Any, name: str | None = None, validate: bool = True
    ) -> Any:
        """`from_row_splits` for each ragged axis, the outermost first."""
        return cls._nested(flat_values, cls.from_row_splits, validate, nested_row_splits)

    @classmethod
    def from_nested_row_lengths(
        cls, flat_values: Any, nested_row_lengths: Any, name: str | None = None, validate: bool = True
    ) -> Any:
        """`from_row_lengths` for each ragged axis, the outermost first."""
        return cls._nested(flat_values, cls.from_row_lengths, validate, nested_row_lengths)

    @classmethod
    def from_nested_value_rowids(
        cls,
        flat_values: Any,
        nested_value_rowids: Any,
        nested_nrows: Any = None,
        name: str | None = None,
        validate: bool = True,
    ) -> Any:
        """`from_value_rowids` for each ragged axis, the outermost first."""
        counts = [None] * len(nested_value_rowids) if nested_nrows is None else nested_nrows
        return cls._nested(flat_values, cls.from_value_rowids, validate, nested_value_rowids, counts)

    @classmethod
    def from_tensor(
        cls,
        tensor: Any,
        lengths: Any = None,
        padding: Any = None,
        ragged_rank: int = 1,
        name: str | None = None,
        row_splits_dtype: Any = dtypes.int64,
    ) -> RaggedTensor:
        """A dense tensor's rows, cut to `lengths` (nested, for several axes) or stripped of `padding`."""
        if lengths is not None and padding is not None:
            raise ValueError("Give `lengths` or `padding`, not both.")
        if operator.index(ragged_rank) < 1:
            raise ValueError(f"`ragged_rank` must be positive, but is {ragged_rank}.")
        x, dtype = convert_to_tensor(tensor), partition_dtype(row_splits_dtype)
        if lengths is None and padding is None:
            return built(*deepened(x, ragged_rank, dtype))
        if isinstance(lengths, (list, tuple)) and lengths and convert_to_tensor(lengths[0])._dims != ():
            if ragged_rank not in (1, len(lengths)):
                raise ValueError(f"`ragged_rank` is {ragged_rank}, but `lengths` has {len(lengths)} levels.")
            nested = [RowPartition.from_row_lengths(level).with_dtype(dtype) for level in lengths]
            values: Any = ops.GatherNd(x, coordinates(nested))
            return functools.reduce(cls._from_row_partition, reversed(nested), values)
        x.shape.with_rank_at_least(ragged_rank + 1)
        outer, rows = deepened(x, ragged_rank - 1, dtype)
        width = length(rows, dtype, 1)
        if padding is not None:
            padding = convert_to_tensor(padding, x.dtype)
            if padding.ndim:
                padding.shape.assert_is_compatible_with(rows.shape[2:])
            filled = ops.Any(ops.NotEqual(rows, padding), ops.Range(2, ops.Rank(rows), 1))
            lengths = ops.Max(cast_tensor(filled, dtype) * (count_to(width, dtype) + 1), 1)
        lengths = cast_tensor(convert_to_tensor(lengths, dtype_hint=dtype), dtype)
        lengths.set_shape(rows.shape[:1] if rows.ndim else [None])
        lengths = require(
            lengths, same(length(lengths, dtype), length(rows, dtype)), "Each row needs one length."
        )
        last = RowPartition._of_lengths(ops.Maximum(ops.Minimum(lengths, width), 0))
        return built((*outer, last), ops.GatherNd(rows, coordinates([last])))

    @classmethod
    def from_sparse(
        cls, st_input: Any, name: str | None = None, row_splits_dtype: Any = dtypes.int64
    ) -> RaggedTensor:
        """The rows of a sparse matrix, whose entries must be in order and at the starts of their rows."""
        x = st_input if isinstance(st_input, SparseTensor) else SparseTensor.from_value(st_input)
        if x.shape.rank not in (2, None):
            raise ValueError(f"`st_input` must be a matrix, but has the shape {x.shape}.")
        rows = RowPartition.from_value_rowids(x.indices[:, 0], x.dense_shape[0])
        fits = ops.Equal(x.indices[:, 1], rows.offsets_in_rows())
        values = require(
            x.values, fits, "The entries of `st_input` must fill the starts of their rows, in order."
        )
        return built([rows.with_dtype(row_splits_dtype)], values)

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self._flat.dtype

    @property
    def shape(self) -> TensorShape:
        """The static shape, with None for each ragged axis."""
        partitions, dims = self._partitions, self._flat._dims
        widths = [partition.static_uniform_row_length for partition in partitions]
        return TensorShape._of(None if dims is None else (partitions[0].static_nrows, *widths, *dims[1:]))

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self.shape

    @property
    def ragged_rank(self) -> int:
        """The number of partitions."""
        return len(self._partitions)

    @property
    def values(self) -> Any:
        """All rows joined, which is ragged if there are further ragged axes."""
        return built(self._partitions[1:], self._flat)

    @property
    def flat_values(self) -> Tensor:
        """The dense values below all partitions."""
        return self._flat

    @property
    def row_splits(self) -> Tensor:
        """Where each row starts in `values`, followed by where the last one ends."""
        return self._partitions[0]._splits

    @property
    def nested_row_splits(self) -> tuple[Tensor, ...]:
        """The `row_splits` of each ragged axis, the outermost first."""
        return tuple([partition._splits for partition in self._partitions])

    @property
    def uniform_row_length(self) -> Tensor | None:
        """The length of every row, or None unless the second axis is uniform."""
        return self._partitions[0].uniform_row_length()

    @property
    def _row_partition(self) -> RowPartition:
        return self._partitions[0]

    def value_rowids(self, name: str | None = None) -> Tensor:
        """The row of each of `values`."""
        return self._partitions[0].value_rowids()

    def nested_value_rowids(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The `value_rowids` of each ragged axis."""
        return tuple(partition.value_rowids() for partition in self._partitions)

    def nrows(self, out_type: Any = None, name: str | None = None) -> Tensor:
        """The number of rows."""
        count = self._partitions[0].nrows()
        return count if out_type is None else cast_tensor(count, dtypes.as_dtype(out_type))

    def row_starts(self, name: str | None = None) -> Tensor:
        """Where each row starts in `values`."""
        return self._partitions[0].row_starts()

    def row_limits(self, name: str | None = None) -> Tensor:
        """Where each row ends in `values`."""
        return self._partitions[0].row_limits()

    def row_lengths(self, axis: int = 1, name: str | None = None) -> Any:
        """The size along `axis` of each slice of the axes before it."""
        if type(axis) is not int or axis != 1:
            if (axis := axis_of(axis, rank_of(self))) == 0:
                return self.nrows()
        depth, dtype = self.ragged_rank, splits_dtype(self)
        if axis <= depth:
            return built(self._partitions[: axis - 1], self._partitions[axis - 1].row_lengths())
        sizes = ops.Shape(self._flat, out_type=dtype)
        return built(self._partitions, ops.Fill(sizes[: axis - depth], sizes[axis - depth]))

    def nested_row_lengths(self, name: str | None = None) -> tuple[Tensor, ...]:
        """The `row_lengths` of each ragged axis."""
        return tuple(partition.row_lengths() for partition in self._partitions)

    def bounding_shape(self, axis: Any = None, name: str | None = None, out_type: Any = None) -> Tensor:
        """The shape of the smallest dense tensor that holds this one, or its sizes at `axis`."""
        dtype = splits_dtype(self)
        widths = [
            ops.Maximum(ops.Max(x.row_lengths(), 0), 0) if x._width is None else x._width
            for x in self._partitions
        ]
        outer = sized([self._partitions[0]._count(), *widths], dtype)
        sizes = ops.ConcatV2([outer, ops.Shape(self._flat, out_type=dtype)[1:]], 0)
        if axis is not None:
            sizes = sizes[axis] if type(axis) is int else ops.GatherV2(sizes, axis, 0)
        return sizes if out_type is None else cast_tensor(sizes, dtypes.as_dtype(out_type))

    def _around(self, partitions: Partitions, values: Any, old: Any) -> RaggedTensor:
        values = as_ragged_or_dense(values)
        values.shape.with_rank_at_least(1)[:1].assert_is_compatible_with(old.shape[:1])
        return built(partitions, values)

    def with_values(self, new_values: Any) -> RaggedTensor:
        """The same rows of other `values`."""
        return self._around(self._partitions[:1], new_values, self.values)

    def with_flat_values(self, new_values: Any) -> RaggedTensor:
        """The same partitions of other `flat_values`."""
        return self._around(self._partitions, new_values, self._flat)

    def with_row_splits_dtype(self, dtype: Any) -> RaggedTensor:
        """The same tensor with partitions of int32 or int64."""
        return built(*deepened(self, 0, partition_dtype(dtype)))

    def merge_dims(self, outer_axis: int, inner_axis: int) -> Any:
        """The axes from `outer_axis` to `inner_axis` joined into one."""
        rank = self.shape.rank or (rank_of(self) if min(outer_axis, inner_axis) < 0 else inner_axis + 1)
        outer, inner = axis_of(outer_axis, rank, "outer_axis"), axis_of(inner_axis, rank, "inner_axis")
        if outer > inner:
            raise ValueError(
                f"`outer_axis` is {outer_axis}, which is after the `inner_axis` of {inner_axis}."
            )
        depth, dtype = self.ragged_rank, splits_dtype(self)
        if outer > depth:
            return built(self._partitions, _axes_joined(self._flat, outer - depth, inner - depth, dtype))
        partitions, flat = deepened(self, inner, dtype)
        above = (*partitions[: outer - 1], merged(partitions[outer - 1 : inner])) if outer else ()
        return built((*above, *partitions[inner:]), flat)

    def to_tensor(self, default_value: Any = None, name: str | None = None, shape: Any = None) -> Tensor:
        """A dense tensor, padded with `default_value` or zeros. `shape` pads or cuts it further."""
        flat, splits = self._flat, list(self.nested_row_splits)
        dtype = flat.dtype
        if default_value is None:
            default = as_operand(
                "" if dtype is dtypes.string else False if dtype is dtypes.bool else 0, dtype
            )
        else:
            default = convert_to_tensor(default_value, dtype)
        shape = shape._dims if isinstance(shape, TensorShape) else shape
        sizes = shape if isinstance(shape, Tensor) else self._dense_sizes(shape)
        dense = ops.RaggedTensorToTensor(
            sizes if isinstance(sizes, Tensor) else as_operand(sizes, dtypes.int64),
            flat,
            default,
            splits,
            row_partition_types=("ROW_SPLITS",) * len(splits),
            name=name,
        )
        if type(dense) is not EagerTensor and not isinstance(sizes, Tensor) and flat._dims:
            pairs = zip(itertools.repeat(-1) if type(sizes) is int else sizes, self.shape)
            dense.set_shape([None if type(x) is not int else ours if x == -1 else x for x, ours in pairs])
        return dense

    def _dense_sizes(self, given: Any) -> Any:
        """A shape for the kernel, with -1 for what it can measure. It cannot do that for uniform axes."""
        dims = self._flat._dims
        if dims is None and given is None:
            return -1
        sizes = [None, *(partition._width for partition in self._partitions)]
        if given is None and all(size is None for size in sizes):
            return -1
        sizes += [None] * (len(given) - len(sizes) if dims is None else len(dims) - 1)
        if given is not None:
            if len(given) != len(sizes):
                raise ValueError(f"`shape` is {given}, but the ragged tensor has {len(sizes)} axes.")
            sizes = [ours if size is None else size for size, ours in zip(given, sizes)]
        return [
            -1 if x is None else sized(x, dtypes.int64) if isinstance(x, Tensor) else int(x) for x in sizes
        ]

    def to_sparse(self, name: str | None = None) -> SparseTensor:
        """A SparseTensor with the same values, in the `bounding_shape`."""
        return SparseTensor(*ops.RaggedTensorToSparse(list(self.nested_row_splits), self._flat, name=name))

    def _arrays(self) -> tuple[Any, list[Any]]:
        if not all(type(part) is EagerTensor for part in self._as_components()):
            raise ValueError("A ragged tensor in a graph has no values yet.")
        return self._flat.numpy(), [known(splits) for splits in reversed(self.nested_row_splits)]

    def numpy(self) -> np.ndarray:
        """An array. Where rows differ in length it holds objects, which are the rows' arrays."""
        values, nested_splits = self._arrays()
        for splits in nested_splits:
            lengths = np.diff(splits)
            if not lengths.size or lengths.min() == lengths.max():
                values = values.reshape(len(lengths), lengths.max(initial=0), *values.shape[1:])
            else:
                values = np.fromiter(cut(values, splits), object, len(lengths))
        return values

    def to_list(self) -> list[Any]:
        """The values as nested lists."""
        values, nested_splits = self._arrays()
        return functools.reduce(cut, nested_splits, values.tolist())

    def consumers(self) -> list[Any]:
        """The operations that take any of the parts, in a graph."""
        return list(dict.fromkeys(op for part in self._as_components() for op in part.consumers()))

    @functools.cached_property
    def _type_spec(self) -> Any:  # type: ignore[override]
        return spec.RaggedTensorSpec(self.shape, self.dtype, len(self._partitions), self._partitions[0].dtype)

    def _shape_invariant_to_type_spec(self, shape: TensorShape) -> Any:
        return spec.RaggedTensorSpec(shape, self.dtype, self.ragged_rank, splits_dtype(self))

    def _as_components(self) -> list[Any]:
        return [self._flat, *self.nested_row_splits]

    def _traced_for(self, loop: Any) -> None:
        def step(index: Tensor) -> Tensor:
            loop.body(self[index])
            return index + 1

        count = self.nrows()
        loop.run(lambda index: index < count, step, convert_to_tensor(0, count.dtype), count)

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> NoReturn:
        raise ValueError(
            "A dense tensor is needed here, but got a RaggedTensor. Its to_tensor() pads the rows."
        )

    def __getitem__(self, key: Any) -> Any:
        return indexing.getitem(self, key)

    def __iter__(self) -> Iterator[Any]:
        count = self._partitions[0].static_nrows
        if count is None:
            raise TypeError("Python cannot loop over a ragged tensor whose number of rows is unknown.")
        return map(self.__getitem__, range(count))

    def __bool__(self) -> NoReturn:
        raise TypeError("A RaggedTensor has no truth value.")

    def __hash__(self) -> int:
        hash(self._flat)  # only in a graph for sessions, where `==` is identity
        return id(self)

    def _compared(self, function: Callable[[Any, Any], Any], other: Any, unlike: bool) -> Any:
        try:
            return hash(self) and (self is other) != unlike
        except TypeError:
            pass
        try:
            partitions, flats = ((), None) if other is None else broadcasting.aligned([self, other])
        except (errors.InvalidArgumentError, ValueError):  # the shapes do not broadcast
            return unlike
        return unlike if flats is None else built(partitions, function(*flats))

    def __eq__(self, other: object) -> Any:
        return self._compared(operator.eq, other, False)

    def __ne__(self, other: object) -> Any:
        return self._compared(operator.ne, other, True)

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __truediv__, __rtruediv__ = _both_ways(operator.truediv)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)
    __pow__, __rpow__ = _both_ways(operator.pow)
    __and__, __rand__ = _both_ways(operator.and_)
    __or__, __ror__ = _both_ways(operator.or_)
    __xor__, __rxor__ = _both_ways(operator.xor)
    __lt__, __gt__ = _both_ways(operator.lt)
    __le__, __ge__ = _both_ways(operator.le)

    def __neg__(self) -> RaggedTensor:
        return built(self._partitions, -self._flat)

    def __abs__(self) -> RaggedTensor:
        return built(self._partitions, abs(self._flat))

    def __invert__(self) -> RaggedTensor:
        return built(self._partitions, ~self._flat)

    def __reduce__(self) -> tuple[Any, ...]:
        return built, (self._partitions, self._flat)

    def __repr__(self) -> str:
        if all(type(part) is EagerTensor for part in self._as_components()):
            return f"<tf.RaggedTensor {_text(self.numpy())}>"
        return f"tf.RaggedTensor(values={self.values}, row_splits={self.row_splits})"


# These need RaggedTensor.
from tfbind._ragged import broadcasting, indexing, spec  # noqa: E402
