"""The specs of SparseTensor, IndexedSlices and TensorArray."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._tensor_array import TensorArray
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.specs import SPEC_MAKERS, TensorSpec, TypeSpec
from tfbind._values.tensor import EagerTensor, Tensor


def _with_known_sizes(dense_shape: Tensor, shape: TensorShape) -> Tensor:
    """A symbolic `dense_shape` in which the sizes that `shape` knows are constants."""
    dims = shape._dims
    if type(dense_shape) is EagerTensor or not dims or set(dims) == {None}:
        return dense_shape
    if None not in dims:
        return convert_to_tensor(dims, dense_shape.dtype)
    return ops.Pack([dense_shape[axis] if size is None else size for axis, size in enumerate(dims)])


class _ShapedSpec(TypeSpec):
    def __init__(self, shape: Any = None, dtype: Any = dtypes.float32) -> None:
        self.shape = TensorShape(shape)
        self.dtype = dtypes.as_dtype(dtype)


class SparseTensorSpec(_ShapedSpec):
    """The dense shape and the dtype of a SparseTensor."""

    value_type = SparseTensor

    @classmethod
    def from_value(cls, value: Any) -> SparseTensorSpec:
        """The spec of a SparseTensor."""
        value = SparseTensor.from_value(value) if not isinstance(value, SparseTensor) else value
        return cls(value.shape, value.dtype)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype

    @property
    def _component_specs(self) -> list[TensorSpec]:
        rank = self.shape.rank
        indices, dense_shape = TensorSpec([None, rank], dtypes.int64), TensorSpec([rank], dtypes.int64)
        return [indices, TensorSpec([None], self.dtype), dense_shape]

    def _from_components(self, components: Sequence[Tensor]) -> SparseTensor:
        indices, values, dense_shape = components
        sparse = SparseTensor(indices, values, _with_known_sizes(dense_shape, self.shape))
        sparse.set_shape(self.shape)
        return sparse


class IndexedSlicesSpec(_ShapedSpec):
    """The dense shape and the dtypes of IndexedSlices. `dense_shape_dtype` is None if they have none."""

    value_type = IndexedSlices

    def __init__(
        self,
        shape: Any = None,
        dtype: Any = dtypes.float32,
        indices_dtype: Any = dtypes.int64,
        dense_shape_dtype: Any = None,
        indices_shape: Any = None,
    ) -> None:
        super().__init__(shape, dtype)
        self._indices_dtype = dtypes.as_dtype(indices_dtype)
        self._dense_shape_dtype = None if dense_shape_dtype is None else dtypes.as_dtype(dense_shape_dtype)
        self._indices_shape = TensorShape(indices_shape).with_rank(1)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self._indices_dtype, self._dense_shape_dtype, self._indices_shape

    @property
    def _component_specs(self) -> list[TensorSpec]:
        values = TensorSpec(self._indices_shape.concatenate(self.shape[1:]), self.dtype)
        specs = [values, TensorSpec(self._indices_shape, self._indices_dtype)]
        if self._dense_shape_dtype is not None:
            specs.append(TensorSpec([self.shape.rank], self._dense_shape_dtype))
        return specs

    def _from_components(self, components: Sequence[Tensor]) -> IndexedSlices:
        return IndexedSlices(*components[:2], *(_with_known_sizes(x, self.shape) for x in components[2:]))


class TensorArraySpec(TypeSpec):
    """The elements of a TensorArray, and how it treats them."""

    value_type = TensorArray

    def __init__(
        self,
        element_shape: Any = None,
        dtype: Any = dtypes.float32,
        dynamic_size: bool = False,
        infer_shape: bool = True,
    ) -> None:
        self._arguments = TensorShape(element_shape), dtypes.as_dtype(dtype), dynamic_size, infer_shape

    @classmethod
    def from_value(cls, value: Any) -> TensorArraySpec:
        """The spec of a TensorArray."""
        if not isinstance(value, TensorArray):
            raise TypeError(f"`value` must be a TensorArray, but got a {type(value).__name__}.")
        return cls(value.element_shape, value.dtype, value.dynamic_size, value._infer_shape)

    def _serialize(self) -> tuple[Any, ...]:
        return self._arguments

    @property
    def _component_specs(self) -> list[TensorSpec]:
        return [TensorSpec((), dtypes.variant)]

    def _from_components(self, components: Sequence[Tensor]) -> TensorArray:
        shape, dtype, dynamic, infer = self._arguments
        return TensorArray(dtype, None, dynamic, flow=components[0], infer_shape=infer, element_shape=shape)


def _slices_spec(slices: IndexedSlices) -> IndexedSlicesSpec:
    values, indices, *rest = map(convert_to_tensor, slices._components())
    shape = TensorShape([None]).concatenate(values.shape[1:]).merge_with(slices.shape)
    return IndexedSlicesSpec(
        shape, values.dtype, indices.dtype, rest[0].dtype if rest else None, indices.shape
    )


SPEC_MAKERS.update(
    {
        SparseTensor: SparseTensorSpec.from_value,
        IndexedSlices: _slices_spec,
        TensorArray: TensorArraySpec.from_value,
    }
)
