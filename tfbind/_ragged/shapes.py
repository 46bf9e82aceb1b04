"""DynamicRaggedShape, which `shape` gives for a ragged tensor, and the functions that take one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._ragged.broadcasting import aligned
from tfbind._ragged.partition import (
    RowPartition,
    agreed,
    partition_dtype,
    require,
    sized,
    start_dispatch,
)
from tfbind._ragged.tensor import (
    RaggedTensor,
    as_ragged_or_dense,
    axis_of,
    built,
    deepened,
    parts,
    rank_of,
    splits_dtype,
)
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import EagerTensor, Tensor


class DynamicRaggedShape(CompositeTensor):
    """The shape of a ragged or dense tensor: its partitions, and the shape of its flat values."""

    Spec: Any

    def __init__(
        self,
        row_partitions: Sequence[RowPartition],
        inner_shape: Any,
        dtype: Any = None,
        validate: bool = False,
        static_inner_shape: Any = None,
    ) -> None:
        if not all(isinstance(partition, RowPartition) for partition in row_partitions):
            raise TypeError(f"`row_partitions` must hold RowPartitions, but is {row_partitions!r}.")
        start_dispatch()
        inner = convert_to_tensor(inner_shape, dtype_hint=dtypes.int64)
        self.dtype = partition_dtype(dtype or (row_partitions[0] if row_partitions else inner).dtype)
        self.row_partitions = tuple(partition.with_dtype(self.dtype) for partition in row_partitions)
        self.num_row_partitions, self.inner_rank = len(row_partitions), inner.shape.with_rank(1)[0]
        self.rank: Any = None if self.inner_rank is None else self.inner_rank + len(row_partitions)
        sizes, inner = static_value(inner), cast_tensor(inner, self.dtype)
        unknown = None if self.inner_rank is None else [None] * self.inner_rank
        self._static = TensorShape(unknown if sizes is None else sizes.tolist()).merge_with(
            static_inner_shape
        )
        counts = [partition._count() for partition in self.row_partitions[1:]]
        for at, partition in enumerate(self.row_partitions):
            below = counts[at] if at < len(counts) else self._static[0]
            if validate or type(partition._splits) is EagerTensor:
                fits = same(partition._total(), inner[0] if below is None else below)
                inner = require(inner, fits, "The partitions do not fit each other and `inner_shape`.")
        self.inner_shape = inner

    @classmethod
    def from_tensor(cls, t: Any, dtype: Any = None) -> DynamicRaggedShape:
        """The shape of a ragged or dense tensor."""
        partitions, flat = parts(x := as_ragged_or_dense(t))
        dtype = partition_dtype(dtype or splits_dtype(x))
        return cls(partitions, ops.Shape(flat, out_type=dtype), dtype, static_inner_shape=flat.shape)

    @classmethod
    def from_row_partitions(
        cls, row_partitions: Sequence[RowPartition], dtype: Any = None
    ) -> DynamicRaggedShape:
        """The shape with these partitions, whose flat values are a vector."""
        if not row_partitions:
            raise ValueError("`row_partitions` is empty.")
        return cls(row_partitions, sized([row_partitions[-1]._total()], row_partitions[-1].dtype), dtype)

    @classmethod
    def from_lengths(
        cls, lengths: Sequence[Any], num_row_partitions: int | None = None, dtype: Any = dtypes.int64
    ) -> DynamicRaggedShape:
        """From an int for each uniform axis, and a tuple of the rows' lengths for each ragged one."""
        least = max((at for at, size in enumerate(lengths) if not isinstance(size, int)), default=0)
        depth = least if num_row_partitions is None else num_row_partitions
        if not least <= depth < max(len(lengths), 1) or (lengths and not isinstance(lengths[0], int)):
            raise ValueError(f"The lengths {lengths} cannot make a shape with {depth} partitions.")
        partitions, count = [], list(lengths[:1])
        for size in lengths[1 : depth + 1]:
            if isinstance(size, int):
                partitions.append(RowPartition.from_uniform_row_length(size, nrows=count[0], dtype=dtype))
            elif len(size) == count[0]:
                partitions.append(RowPartition.from_row_lengths(size, dtype=dtype))
            else:
                raise ValueError(f"There are {count[0]} rows, but {len(size)} lengths in {size}.")
            count = [count[0] * size if isinstance(size, int) else sum(size)]
        return cls(partitions, [*count, *lengths[depth + 1 :]], dtype)

    def is_uniform(self, axis: int) -> bool:
        """Whether all slices have one size along `axis`."""
        axis = axis_of(axis, self.rank or axis + 1)
        return not 0 < axis <= self.num_row_partitions or self.row_partitions[axis - 1].is_uniform()

    def static_lengths(self, ragged_lengths: bool = True) -> list[Any]:
        """What `from_lengths` takes, with None for what is unknown."""

        def lengths(partition: RowPartition) -> Any:
            is_known = ragged_lengths and partition._width is None and type(partition._splits) is EagerTensor
            splits = partition._known
            return (
                tuple((splits[1:] - splits[:-1]).tolist())
                if is_known
                else partition.static_uniform_row_length
            )

        inner: list[Any] = [...] if self._static.rank is None else self._static.as_list()
        if not self.row_partitions:
            return inner
        return [
            self.row_partitions[0].static_nrows,
            *map(lengths, self.row_partitions),
            *inner[self._static.rank is not None :],
        ]

    def with_dtype(self, dtype: Any) -> DynamicRaggedShape:
        """The same shape in int32 or int64."""
        return DynamicRaggedShape(self.row_partitions, self.inner_shape, dtype, False, self._static)

    def _size(self, axis: int) -> Any:
        if not self.is_uniform(axis):
            raise ValueError(f"Axis {axis} is ragged, so it has no one size.")
        depth = self.num_row_partitions
        if depth and axis <= depth:
            return self.row_partitions[axis - 1]._width if axis else self.row_partitions[0]._count()
        return self.inner_shape[axis - depth]

    def __getitem__(self, index: Any) -> Any:
        if self.rank is None and (isinstance(index, slice) or index < 0):
            raise ValueError("A shape of unknown rank cannot be sliced, or indexed from its end.")
        if not isinstance(index, slice):
            return convert_to_tensor(
                self._size(index if self.rank is None else range(self.rank)[index]), self.dtype
            )
        axes, depth = range(self.rank)[index], self.num_row_partitions
        if axes.step != 1:
            raise IndexError("A slice of a ragged shape takes no step.")
        if axes.start or len(axes) < 2 or not depth:
            return DynamicRaggedShape((), sized([*map(self._size, axes)], self.dtype))
        if len(axes) <= depth:
            return self.from_row_partitions(self.row_partitions[: len(axes) - 1])
        return DynamicRaggedShape(self.row_partitions, self.inner_shape[: len(axes) - depth])

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        if not self.row_partitions:
            return cast_tensor(self.inner_shape, dtype or self.dtype)
        sizes = sized([*map(self._size, range(self.num_row_partitions + 1))], self.dtype)
        return cast_tensor(ops.ConcatV2([sizes, self.inner_shape[1:]], 0, name=name), dtype or self.dtype)

    @property
    def _type_spec(self) -> DynamicRaggedShapeSpec:
        return DynamicRaggedShapeSpec(
            tuple(x._type_spec for x in self.row_partitions), self._static, self.dtype
        )

    def __repr__(self) -> str:
        lengths = self.static_lengths()
        return f"<DynamicRaggedShape lengths={lengths} num_row_partitions={self.num_row_partitions}>"


class DynamicRaggedShapeSpec(TypeSpec):
    """The spec of a DynamicRaggedShape."""

    value_type = DynamicRaggedShape

    def __init__(self, row_partitions: Any, static_inner_shape: Any, dtype: Any) -> None:
        self._state = tuple(row_partitions), TensorShape(static_inner_shape), dtypes.as_dtype(dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return self._state

    @property
    def _component_specs(self) -> Any:
        return self._state[0], TensorSpec([self._state[1].rank], self._state[2])

    def _to_components(self, value: Any) -> Any:
        return value.row_partitions, value.inner_shape

    def _from_components(self, components: Any) -> DynamicRaggedShape:
        return DynamicRaggedShape(components[0], components[1], static_inner_shape=self._state[1])


DynamicRaggedShape.Spec = DynamicRaggedShapeSpec


def _as_shape(shape: Any) -> DynamicRaggedShape:
    return shape if isinstance(shape, DynamicRaggedShape) else DynamicRaggedShape((), shape)


def filled(dense: Callable[..., Tensor], shape: DynamicRaggedShape, *args: Any) -> Any:
    """`zeros`, `ones` or `fill`."""
    flat = dense(shape.inner_shape, *args)
    flat.set_shape(shape._static)
    return built(shape.row_partitions, flat)


def reshape(tensor: Any, shape: Any, name: str | None = None) -> Any:
    """`reshape`."""
    flat = parts(as_ragged_or_dense(tensor))[1]
    if not isinstance(shape, DynamicRaggedShape):
        return ops.Reshape(flat, shape, name=name)
    return filled(lambda sizes: ops.Reshape(flat, sizes, name=name), shape)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Any:
    """`broadcast_to`."""
    x, shape = as_ragged_or_dense(input), _as_shape(shape)
    target = filled(lambda sizes: ops.Fill(sizes, False), shape)
    if not shape.row_partitions and not isinstance(x, RaggedTensor):
        return ops.BroadcastTo(x, shape.inner_shape, name=name)
    if rank_of(x) > rank_of(target):
        raise ValueError(f"A tensor of shape {x.shape} cannot be broadcast to {shape}.")
    partitions, (flat, _) = aligned([x, target])
    wanted, like = deepened(target, len(partitions), partitions[0].dtype)
    flat = agreed(flat, partitions, wanted, "The tensor cannot be broadcast to the shape.")
    return reshape(ops.BroadcastTo(flat, ops.Shape(like)), shape, name)


def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> DynamicRaggedShape:
    """`broadcast_dynamic_shape`."""
    x, y = (filled(lambda sizes: ops.Fill(sizes, False), _as_shape(shape)) for shape in (shape_x, shape_y))
    return DynamicRaggedShape.from_tensor(x & y)
