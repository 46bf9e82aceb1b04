"""SparseTensor: the positions and values of a tensor's entries that are not zero."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tfbind._values import dtypes, ops
from tfbind._values.arithmetic import divisible
from tfbind._values.composites import ThroughValues
from tfbind._values.convert import convert_to_tensor
from tfbind._values.nest import CompositeTensor
from tfbind._values.operand import yielding
from tfbind._values.shape import TensorShape
from tfbind._values.specs import ShapedSpec, TensorSpec, register
from tfbind._values.static import static_value, with_known_sizes
from tfbind._values.tensor import Tensor

if TYPE_CHECKING:
    from tfbind._graph.graph import Graph
    from tfbind._graph.operation import Operation


class SparseTensorValue(NamedTuple):
    """The arrays of a SparseTensor, as a session feeds and fetches them."""

    indices: Any
    values: Any
    dense_shape: Any

    @property
    def _type_spec(self) -> SparseTensorSpec:
        return SparseTensorSpec.from_value(self)


def _check_parts(indices: Tensor, values: Tensor, dense_shape: Tensor) -> None:
    count, rank = indices.shape.with_rank(2).as_list()
    (values_count,), (shape_rank,) = (part.shape.with_rank(1).as_list() for part in (values, dense_shape))
    if None not in (count, values_count) and count != values_count:
        raise ValueError(f"There are {count} rows of `indices` but {values_count} `values`.")
    if None not in (rank, shape_rank) and rank != shape_rank:
        raise ValueError(f"`indices` has {rank} columns, but `dense_shape` has {shape_rank} sizes.")


class SparseTensor(CompositeTensor):
    """A tensor of `dense_shape` that is zero but for `values[i]` at `indices[i]`.

    Most functions expect the indices in row-major order, which `sparse.reorder` gives.

    Args:
        indices: int64 coordinates, of shape `[count, rank]`.
        values: A vector with the element at each.
        dense_shape: The sizes of the whole, as int64.

    Example:
        >>> tf.sparse.to_dense(tf.SparseTensor([[0, 1]], [7], [2, 2])).numpy().tolist()
        [[0, 7], [0, 0]]
    """

    __array_priority__ = 100  # NumPy's `*` yields to ours
    __composite_gradient__ = ThroughValues()
    _holds_only_tensors = True

    def __init__(self, indices: Any, values: Any, dense_shape: Any) -> None:
        if isinstance(indices, Tensor) and indices.dtype.base_dtype is not dtypes.int64:
            raise TypeError(f"`indices` must be int64, but is {indices.dtype.name}.")
        self._indices = convert_to_tensor(indices, dtypes.int64, name="indices")
        self._values = convert_to_tensor(values, name="values")
        self._dense_shape = convert_to_tensor(dense_shape, dtypes.int64, name="dense_shape")
        _check_parts(self._indices, self._values, self._dense_shape)
        sizes = static_value(self._dense_shape)
        if sizes is not None:
            self._shape = TensorShape([None if size == -1 else size for size in sizes.tolist()])
        else:
            rank = (self._dense_shape._dims or (None,))[0]
            self._shape = TensorShape(None if rank is None else [None] * rank)

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        """A SparseTensor with the parts of another, or of a SparseTensorValue."""
        value = sparse_tensor_value
        if not isinstance(value, (SparseTensor, SparseTensorValue)):
            raise TypeError(
                f"A SparseTensor or SparseTensorValue is needed, but got a {type(value).__name__}."
            )
        return SparseTensor(value.indices, value.values, value.dense_shape)

    @property
    def indices(self) -> Tensor:
        """The position of each value, as an int64 matrix `[count, rank]`."""
        return self._indices

    @property
    def values(self) -> Tensor:
        """The vector of the entries."""
        return self._values

    @property
    def dense_shape(self) -> Tensor:
        """The shape, as an int64 vector."""
        return self._dense_shape

    @property
    def dtype(self) -> dtypes.DType:
        """The dtype of the values."""
        return self._values.dtype

    @property
    def shape(self) -> TensorShape:
        """The dense shape, as far as it is known."""
        return self._shape

    @property
    def op(self) -> Operation:
        """The operation that makes the values, in a graph."""
        return self._values.op  # type: ignore[attr-defined]

    @property
    def graph(self) -> Graph:
        """The graph of the parts."""
        return self._indices.graph  # type: ignore[attr-defined]

    def get_shape(self) -> TensorShape:
        """The same as `shape`."""
        return self._shape

    def set_shape(self, shape: Any) -> None:
        """Check the shape against `shape`, and learn from it what was not known."""
        if not self._shape.is_compatible_with(shape):
            raise ValueError(f"A SparseTensor of shape {self._shape} cannot be given the shape {shape}.")
        self._shape = self._shape.merge_with(shape)

    def with_values(self, new_values: Any) -> SparseTensor:
        """A SparseTensor with other values at the same positions."""
        return self._with_components([self._indices, new_values, self._dense_shape])

    def consumers(self) -> list[Operation]:
        """The operations that take any of the parts, in a graph."""
        return list(dict.fromkeys(op for part in self._as_components() for op in part.consumers()))

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        """Run the graph for this tensor, in `session` or else the default one."""
        if session is not None:
            return SparseTensorValue(*session.run(self._as_components(), feed_dict))
        if not hasattr(self._values, "eval"):
            raise NotImplementedError("An eager SparseTensor has no eval(). Call numpy() on its parts.")
        # One run for all three parts, which may come from a random or stateful op.
        return SparseTensorValue(*self.graph._default_session().run(self._as_components(), feed_dict))

    @property
    def _type_spec(self) -> SparseTensorSpec:
        return SparseTensorSpec(self._shape, self.dtype)

    def _as_components(self) -> list[Any]:
        return [self._indices, self._values, self._dense_shape]

    def _with_components(self, components: Any) -> SparseTensor:
        if not all(isinstance(part, Tensor) for part in components[::2]):
            return SparseTensorValue(*components)  # type: ignore[return-value]
        rebuilt = SparseTensor(*components)
        if components[2] is self._dense_shape:
            rebuilt._shape = self._shape
        return rebuilt

    @yielding
    def __mul__(self, dense: Any) -> SparseTensor:
        dense = convert_to_tensor(dense, self.dtype)
        return self.with_values(ops.SparseDenseCwiseMul(*self._as_components(), dense, name="mul"))

    __rmul__ = __mul__

    @yielding
    def __truediv__(self, dense: Any) -> SparseTensor:
        values, dense = divisible(self._values, convert_to_tensor(dense, self.dtype))
        quotient = ops.SparseDenseCwiseDiv(self._indices, values, self._dense_shape, dense, name="truediv")
        return self.with_values(quotient)

    def __repr__(self) -> str:
        return "SparseTensor(indices={!s}, values={!s}, dense_shape={!s})".format(*self._as_components())


@register("tf.SparseTensorSpec")
class SparseTensorSpec(ShapedSpec):
    """The dense shape and the dtype of a SparseTensor."""

    value_type = SparseTensor

    @classmethod
    def from_value(cls, value: Any) -> SparseTensorSpec:
        """The spec of a SparseTensor."""
        return (value if isinstance(value, SparseTensor) else SparseTensor.from_value(value))._type_spec

    @property
    def _component_specs(self) -> Any:
        rank = self.shape.rank
        indices, dense_shape = TensorSpec([None, rank], dtypes.int64), TensorSpec([rank], dtypes.int64)
        return [indices, TensorSpec([None], self.dtype), dense_shape]

    def _to_components(self, value: Any) -> Any:
        return [value.indices, value.values, value.dense_shape]

    def _from_components(self, components: Any) -> Any:
        indices, values, dense_shape = components
        if not isinstance(dense_shape, Tensor):
            return SparseTensorValue(*components)
        sparse = SparseTensor(indices, values, with_known_sizes(dense_shape, self.shape))
        sparse.set_shape(self.shape)
        return sparse

    @property
    def _flat_tensor_specs(self) -> list[TensorSpec]:
        return [TensorSpec(None, dtypes.variant)]

    def _to_tensor_list(self, value: Any) -> list[Tensor]:
        return [ops.SerializeSparse(*self._to_components(value), out_type=dtypes.variant)]

    def _to_batched_tensor_list(self, value: Any) -> list[Tensor]:
        return [ops.SerializeManySparse(*self._to_components(value), out_type=dtypes.variant)]

    def _from_compatible_tensor_list(self, tensor_list: Sequence[Tensor]) -> SparseTensor:
        parts = ops.DeserializeSparse(tensor_list[0], dtype=self.dtype)
        for part, expected in zip(parts, self._component_specs):
            part.set_shape(expected.shape)
        return self._from_components(parts)
