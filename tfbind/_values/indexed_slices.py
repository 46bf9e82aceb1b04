"""IndexedSlices: the sparse form of a gradient that touches only some rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tfbind._values import dtypes, ops
from tfbind._values.composites import ThroughValues
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec, TypeSpec, register
from tfbind._values.static import static_value, with_known_sizes
from tfbind._values.tensor import Tensor

if TYPE_CHECKING:
    from tfbind._graph.graph import Graph
    from tfbind._graph.operation import Operation


class IndexedSlicesValue(NamedTuple):
    """The arrays of an IndexedSlices, as a session feeds and fetches them."""

    values: Any
    indices: Any
    dense_shape: Any


class _ThroughRows(ThroughValues):
    def replace_gradient_components(self, value: Any, component_grads: Any) -> Any:
        return IndexedSlices(component_grads, value.indices, value.dense_shape)


class IndexedSlices(CompositeTensor):
    """A tensor of `dense_shape` that is zero but for rows `indices`, to which `values` are added."""

    __composite_gradient__ = _ThroughRows()

    def __init__(self, values: Any, indices: Any, dense_shape: Any = None) -> None:
        self.values = values
        self.indices = indices
        self.dense_shape = dense_shape

    @property
    def dtype(self) -> DType:
        """The dtype of the values."""
        return self.values.dtype

    @property
    def shape(self) -> TensorShape:
        """The dense shape, as far as it is known."""
        dims = None if self.dense_shape is None else static_value(self.dense_shape)
        return TensorShape(None if dims is None else dims.tolist())

    @property
    def name(self) -> str:
        """The name of the values, in a graph."""
        return self.values.name

    @property
    def device(self) -> str:
        """The device of the values."""
        return self.values.device

    @property
    def op(self) -> Operation:
        """The operation that makes the values, in a graph."""
        return self.values.op

    @property
    def graph(self) -> Graph:
        """The graph of the values."""
        return self.values.graph

    @property
    def _type_spec(self) -> IndexedSlicesSpec:
        values, indices, *rest = map(convert_to_tensor, self._as_components())
        shape = TensorShape([None]).concatenate(values.shape[1:]).merge_with(self.shape)
        sizes_dtype = rest[0].dtype if rest else None
        return IndexedSlicesSpec(shape, values.dtype, indices.dtype, sizes_dtype, indices.shape)

    def _as_components(self) -> list[Any]:
        return [self.values, self.indices] + ([] if self.dense_shape is None else [self.dense_shape])

    def _with_components(self, components: Any) -> IndexedSlices:
        return IndexedSlices(*components)

    def __tf_tensor__(self, dtype: DType | None = None, name: str | None = None) -> Tensor:
        if self.dense_shape is None:
            raise ValueError("IndexedSlices without a `dense_shape` cannot become a dense tensor.")
        values = convert_to_tensor(self.values, dtype)
        return ops.UnsortedSegmentSum(values, self.indices, self.dense_shape[0], name=name)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __repr__(self) -> str:
        shape = "" if self.dense_shape is None else f", dense_shape={self.dense_shape}"
        return f"IndexedSlices(indices={self.indices}, values={self.values}{shape})"


@register("tf.IndexedSlicesSpec")
class IndexedSlicesSpec(TypeSpec):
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
        self.shape, self.dtype = TensorShape(shape), dtypes.as_dtype(dtype)
        self._indices_dtype = dtypes.as_dtype(indices_dtype)
        self._dense_shape_dtype = None if dense_shape_dtype is None else dtypes.as_dtype(dense_shape_dtype)
        self._indices_shape = TensorShape(indices_shape).with_rank(1)

    def _serialize(self) -> tuple[Any, ...]:
        return self.shape, self.dtype, self._indices_dtype, self._dense_shape_dtype, self._indices_shape

    @property
    def _component_specs(self) -> Any:
        values = TensorSpec(self._indices_shape.concatenate(self.shape[1:]), self.dtype)
        specs = [values, TensorSpec(self._indices_shape, self._indices_dtype)]
        if self._dense_shape_dtype is not None:
            specs.append(TensorSpec([self.shape.rank], self._dense_shape_dtype))
        return specs

    def _to_components(self, value: Any) -> Any:
        return value._as_components()

    def _from_components(self, components: Any) -> IndexedSlices:
        return IndexedSlices(*components[:2], *(with_known_sizes(x, self.shape) for x in components[2:]))
