"""The methods of Variable that change only some of its elements."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.operand import Operand
from tfbind._values.static import shape_of

if TYPE_CHECKING:
    from tfbind._variables.variable import Variable


def _rows(sparse_delta: Any) -> tuple[Any, Any]:
    if not isinstance(sparse_delta, IndexedSlices):
        raise TypeError(f"`sparse_delta` must be an IndexedSlices, but is a {type(sparse_delta).__name__}.")
    return sparse_delta.indices, sparse_delta.values


class ScatterUpdates(Operand):
    """Each method returns the variable as it is after the update."""

    def _scatter(self, kind: str, indices: Any, updates: Any, use_locking: Any, name: str | None) -> Variable:
        """Apply the op Scatter<kind>, or its resource form."""
        raise NotImplementedError

    def scatter_update(
        self, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Variable:
        """Replace the rows that an IndexedSlices names by its values."""
        return self._scatter("Update", *_rows(sparse_delta), use_locking, name)

    def scatter_add(self, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        """Add an IndexedSlices to the rows that it names."""
        return self._scatter("Add", *_rows(sparse_delta), use_locking, name)

    def scatter_sub(self, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        """Subtract an IndexedSlices from the rows that it names."""
        return self._scatter("Sub", *_rows(sparse_delta), use_locking, name)

    def scatter_mul(self, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        """Multiply the rows that an IndexedSlices names by its values."""
        return self._scatter("Mul", *_rows(sparse_delta), use_locking, name)

    def scatter_div(self, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        """Divide the rows that an IndexedSlices names by its values."""
        return self._scatter("Div", *_rows(sparse_delta), use_locking, name)

    def scatter_min(self, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        """Lower the rows that an IndexedSlices names to its values, where those are less."""
        return self._scatter("Min", *_rows(sparse_delta), use_locking, name)

    def scatter_max(self, sparse_delta: Any, use_locking: bool = False, name: str | None = None) -> Variable:
        """Raise the rows that an IndexedSlices names to its values, where those are greater."""
        return self._scatter("Max", *_rows(sparse_delta), use_locking, name)

    def scatter_nd_update(self, indices: Any, updates: Any, name: str | None = None) -> Variable:
        """Replace the slices at `indices`, which are as `gather_nd` takes them."""
        return self._scatter("NdUpdate", indices, updates, True, name)

    def scatter_nd_add(self, indices: Any, updates: Any, name: str | None = None) -> Variable:
        """Add to the slices at `indices`."""
        return self._scatter("NdAdd", indices, updates, True, name)

    def scatter_nd_sub(self, indices: Any, updates: Any, name: str | None = None) -> Variable:
        """Subtract from the slices at `indices`."""
        return self._scatter("NdSub", indices, updates, True, name)

    def scatter_nd_min(self, indices: Any, updates: Any, name: str | None = None) -> Variable:
        """Lower the slices at `indices` to `updates`, where those are less."""
        return self._scatter("NdMin", indices, updates, True, name)

    def scatter_nd_max(self, indices: Any, updates: Any, name: str | None = None) -> Variable:
        """Raise the slices at `indices` to `updates`, where those are greater."""
        return self._scatter("NdMax", indices, updates, True, name)

    def batch_scatter_update(
        self, sparse_delta: Any, use_locking: bool = False, name: str | None = None
    ) -> Variable:
        """`scatter_update` for each position along the axes that come before the last of the indices."""
        indices, updates = _rows(sparse_delta)
        indices, updates = convert_to_tensor(indices), as_operand(updates, self.dtype.base_dtype)
        rank = indices.ndim
        if not rank:
            raise ValueError(
                f"The indices need a known rank of at least 1, but have the shape {indices.shape}."
            )
        indices.shape[:-1].assert_is_compatible_with(self.shape[: rank - 1])
        batches = ops.Where(ops.Fill(shape_of(indices), True))[:, :-1]
        positions = ops.ConcatV2([batches, ops.Reshape(ops.Cast(indices, DstT=dtypes.int64), (-1, 1))], 1)
        slices = ops.Reshape(updates, ops.ConcatV2([[ops.Size(indices)], ops.Shape(updates)[rank:]], 0))
        return self._scatter("NdUpdate", positions, slices, use_locking, name)
