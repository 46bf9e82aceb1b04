"""IndexedSlices: the sparse form of a gradient that touches only some rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.dtypes import DType
from tfbind._values.nest import CompositeTensor
from tfbind._values.shape import TensorShape
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor

if TYPE_CHECKING:
    from tfbind._graph.graph import Graph
    from tfbind._graph.operation import Operation


class IndexedSlices(CompositeTensor):
    """A tensor of `dense_shape` that is zero but for rows `indices`, to which `values` are added."""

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

    def _components(self) -> list[Any]:
        return [self.values, self.indices] + ([] if self.dense_shape is None else [self.dense_shape])

    def _rebuild(self, components: Any) -> IndexedSlices:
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
