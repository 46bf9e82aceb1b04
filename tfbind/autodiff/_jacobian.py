"""Jacobians: the backward pass over a tape's records, vectorized over the elements of the target."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tfbind._array._common import joined
from tfbind._runtime import hooks
from tfbind._values import ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.layout import layout_of
from tfbind._values.static import all_axes, shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._engine import backward, downstream
from tfbind.autodiff._record import Record
from tfbind.autodiff._values import filled_like

_MOST_ELEMENTS = 1 << 24  # in one gradient over all rows that run at once, unless the caller sets a count
_UNKNOWN_SIZE = 32  # the size assumed for an unknown dimension


def rows_at_once(keys: Iterable[Any]) -> int:
    """How many backward passes to run together, through the tensors with these keys."""
    shapes = {layout_of(key).dims or () for key in keys}
    largest = max((math.prod(_UNKNOWN_SIZE if n is None else n for n in dims) for dims in shapes), default=1)
    return max(1, _MOST_ELEMENTS // max(1, largest))


class Pullback:
    """The function from a gradient of `target` to the dense gradients of `sources`, for many calls."""

    def __init__(
        self, records: Sequence[Record], tracked: set[Any], target: Tensor, sources: list[Tensor]
    ) -> None:
        self._target, self._sources = target, [source._key for source in sources]
        self._needed = needed = downstream(records, set(self._sources), tracked)
        reached, self._path = {target._key}, []
        for record in reversed(records):
            if not reached.isdisjoint(record.output_keys):
                reached.update(key for key in record.input_keys if key in needed)
                self._path.append(record)
        # Leave out the sources: their gradients are the result, so running fewer rows at once would not
        # shrink them.
        reads = {
            key for record in self._path if record.type == "ReadVariableOp" for key in record.output_keys
        }
        self.most = rows_at_once(reached - reads - set(self._sources))

    def __call__(self, seed: Tensor) -> list[Any]:
        grads = {self._target._key: seed} if self._target.dtype._differentiable else {}
        backward(self._path, grads, set(self._sources), self._needed)
        return [convert_to_tensor(grads[key]) if key in grads else None for key in self._sources]


class Rows:
    """The backward passes of a Jacobian. At most `most` run at once; with None, memory sets that number."""

    def __init__(self, target: Tensor, sources: list[Tensor], batch_dims: int, most: int | None) -> None:
        self._target, self._sources, self.settings = target, sources, (batch_dims, most)

    def of(self, records: Sequence[Record], tracked: set[Any]) -> list[Any]:
        """`_stacked_rows` through these records."""
        (batch_dims, most), pull = self.settings, Pullback(records, tracked, self._target, self._sources)
        pull.most = most or pull.most
        return _stacked_rows(pull, self._target, batch_dims)


def _stacked_rows(pull: Pullback, target: Tensor, batch_dims: int) -> list[Any]:
    """Per source, the gradients of the target's elements along a new first axis, or None."""
    dims = None if target._dims is None else target._dims[batch_dims:]
    known = dims is not None and None not in dims
    shape: Any = dims if known else ops.Shape(target)[batch_dims:]
    count = math.prod(shape) if known else ops.Prod(shape, 0)
    if not target.dtype._differentiable or (known and count < 2):
        grads = pull(filled_like(target, 1))
        return [None if grad is None else ops.ExpandDims(grad, 0)[:count] for grad in grads]
    one, zero = (as_operand(value, target.dtype.base_dtype) for value in (1, 0))

    def row(index: Any) -> list[Any]:
        seed = ops.Reshape(ops.OneHot(index, count, one, zero), shape)
        seed = ops.BroadcastTo(seed, shape_of(target)) if batch_dims else seed
        seed.set_shape(target.shape)
        return pull(seed)

    return hooks.stacked_rows(row, count, pull.most)


def _zeros(source: Tensor, shape: Callable[[Any], Any]) -> Tensor:
    like = filled_like(source, 0)
    return ops.Fill(shape(shape_of(like)), convert_to_tensor(0, like.dtype))


def jacobians(found: list[Any], target: Tensor, sources: list[Tensor], zeros: bool) -> list[Any]:
    """Per source, a tensor of shape `target.shape + source.shape`. Unconnected ones are `zeros` or None."""
    results = []
    for source, rows in zip(sources, found):
        if rows is not None:
            results.append(ops.Reshape(rows, joined(shape_of(target), shape_of(rows)[1:])))
        else:
            results.append(_zeros(source, lambda shape: joined(shape_of(target), shape)) if zeros else None)
    return results


def batch_jacobian(rows: Any, target: Tensor, source: Tensor) -> Tensor:
    """A tensor of shape `target.shape + source.shape[1:]`, which is zeros if they are unconnected."""
    if rows is None:
        return _zeros(source, lambda shape: joined(shape_of(target), shape[1:]))
    by_example = ops.Transpose(rows, joined((1, 0), all_axes(rows)[2:]))
    return ops.Reshape(by_example, joined(shape_of(target), shape_of(rows)[2:]))
