"""RaggedTensorSpec."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from tfbind._array._checks import same
from tfbind._ragged.partition import RowPartition, known, partition_dtype, require
from tfbind._ragged.tensor import RaggedTensor, as_ragged_or_dense, built, parts
from tfbind._ragged.value import RaggedTensorValue, nested_value
from tfbind._values import dtypes, ops
from tfbind._values.shape import TensorShape
from tfbind._values.specs import ShapedSpec, TensorSpec, register, type_spec_from_value
from tfbind._values.tensor import EagerTensor, Tensor


@register("tf.RaggedTensorSpec")
class RaggedTensorSpec(ShapedSpec):
    """The shape, dtypes and number of partitions of a ragged tensor.

    With a `ragged_rank` of 0 it describes dense tensors, which become ragged when they are batched.
    """

    flat_values_spec = None
    _has_flat_components = True  # a list of tensors, which need no further walk

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        ragged_rank: int | None = None,
        row_splits_dtype: Any = dtypes.int64,
        flat_values_spec: Any = None,
    ) -> None:
        if flat_values_spec is not None:
            raise ValueError("`flat_values_spec` is not supported: the flat values are a dense tensor.")
        super().__init__(shape, dtype)
        rank = self._shape.rank
        if ragged_rank is None and rank is None:
            raise ValueError("A RaggedTensorSpec needs a `ragged_rank`, or a shape of known rank.")
        self.ragged_rank = operator.index(rank - 1 if ragged_rank is None else ragged_rank)  # type: ignore[operator]
        if self.ragged_rank < 0 or (rank is not None and self.ragged_rank >= rank):
            raise ValueError(f"`ragged_rank` cannot be {self.ragged_rank} for the shape {self._shape}.")
        self.row_splits_dtype = partition_dtype(row_splits_dtype)

    @property
    def value_type(self) -> Any:
        """RaggedTensor, or Tensor if no axis is ragged."""
        return RaggedTensor if self.ragged_rank else Tensor

    @classmethod
    def from_value(cls, value: Any) -> RaggedTensorSpec:
        """The spec of a ragged tensor."""
        return as_ragged_or_dense(value)._type_spec

    def is_compatible_with(self, spec_or_value: Any) -> bool:
        """Whether some value fits both this spec and the other, or the spec of the given value."""
        is_value = isinstance(spec_or_value, RaggedTensorValue)
        other = self.from_value(spec_or_value) if is_value else type_spec_from_value(spec_or_value)
        if isinstance(other, TensorSpec) and not self.ragged_rank:
            return other.is_compatible_with(TensorSpec(self._shape, self._dtype))
        return (
            isinstance(other, RaggedTensorSpec)
            and self._key()[1:] == other._key()[1:]
            and self._shape.is_compatible_with(other._shape)
        )

    def _serialize(self) -> tuple[Any, ...]:
        return self._shape, self._dtype, self.ragged_rank, self.row_splits_dtype

    def _key(self) -> Any:
        return self._shape._dims, self._dtype, self.ragged_rank, self.row_splits_dtype

    def _widths(self) -> Sequence[int | None]:
        return (self._shape._dims or (None,) * (self.ragged_rank + 1))[1 : self.ragged_rank + 1]

    @property
    def _component_specs(self) -> Any:
        depth, dims = self.ragged_rank, self._shape._dims
        if not depth:
            return [TensorSpec(self._shape, self._dtype)]
        first = None if dims is None or dims[0] is None else dims[0] + 1
        splits = [TensorSpec([size], self.row_splits_dtype) for size in (first, *[None] * (depth - 1))]
        return [TensorSpec(None if dims is None else (None, *dims[depth + 1 :]), self._dtype), *splits]

    def _to_components(self, value: Any) -> Any:
        partitions, flat = parts(as_ragged_or_dense(value, self._dtype))
        if len(partitions) != self.ragged_rank:
            raise ValueError(f"A value with {len(partitions)} ragged axes does not fit {self}.")
        for partition, width in zip(partitions, self._widths()):
            if width is not None and partition.static_uniform_row_length != width:
                flat = require(
                    flat, same(known(partition.row_lengths()), width), f"The rows do not fit {self}."
                )
        return [flat, *(partition._splits for partition in partitions)]

    def _from_components(self, components: Any) -> Any:
        flat, *nested_splits = components
        if not isinstance(flat, Tensor):
            return nested_value(flat, nested_splits)
        if type(flat) is not EagerTensor:
            for part, spec in zip(components, self._component_specs):
                part.set_shape(spec.shape)
        return built([*map(RowPartition._of, nested_splits, self._widths())], flat)

    @property
    def _flat_tensor_specs(self) -> list[TensorSpec]:
        return [TensorSpec(None, dtypes.variant)]

    def _boxed(self, value: Any, by_rows: bool) -> list[Tensor]:
        flat, *splits = self._to_components(value)
        attrs = {} if splits else {"Tsplits": self.row_splits_dtype}
        return [ops.RaggedTensorToVariant(splits, flat, batched_input=by_rows, **attrs)]

    def _to_tensor_list(self, value: Any) -> list[Tensor]:
        return self._boxed(value, False)

    def _to_batched_tensor_list(self, value: Any) -> list[Tensor]:
        if not self.ragged_rank:
            return self._to_components(value)
        [rows] = self._boxed(value, True)
        rows.set_shape([self._shape[0]])
        return [rows]

    def _from_compatible_tensor_list(self, tensor_list: Sequence[Tensor]) -> Any:
        [boxed] = tensor_list
        splits, flat = ops.RaggedTensorFromVariant(
            boxed,
            # With no boxes to look into, the kernel cannot infer it.
            input_ragged_rank=-1 if boxed._dims is None else self.ragged_rank - len(boxed._dims),
            output_ragged_rank=self.ragged_rank,
            Tvalues=self._dtype,
            Tsplits=self.row_splits_dtype,
        )
        inner = (self._shape._dims or ())[self.ragged_rank + 1 :]
        if inner and splits and None not in inner:  # without boxes, the values come as an empty vector
            flat = ops.Reshape(flat, ops.ConcatV2([ops.Shape(flat)[:1], inner], 0))
        return self._from_components([flat, *splits])

    def _batch(self, batch_size: int | None) -> RaggedTensorSpec:
        shape = TensorShape([batch_size]).concatenate(self._shape)
        return RaggedTensorSpec(shape, self._dtype, self.ragged_rank + 1, self.row_splits_dtype)

    def _unbatch(self) -> Any:
        if not self.ragged_rank:
            return TensorSpec(self._shape, self._dtype)._unbatch()
        return RaggedTensorSpec(self._shape[1:], self._dtype, self.ragged_rank - 1, self.row_splits_dtype)
