"""Jacobians: one backward pass over a tape's records for each element of the target."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._core import ops
from tfbind._core.convert import convert_to_tensor
from tfbind._core.static import shape_of
from tfbind._core.tensor import Tensor
from tfbind.autodiff._engine import backward, downstream
from tfbind.autodiff._record import Record
from tfbind.autodiff._values import filled_like

Pullback = Callable[[Tensor], list[Any]]


def pullback(records: Sequence[Record], tracked: set[Any], target: Tensor, sources: list[Tensor]) -> Pullback:
    """The function from a gradient of `target` to the dense gradients of `sources`, to be called many times."""
    keys = {source._key for source in sources}
    needed = downstream(records, keys & tracked) & tracked
    reached, path = {target._key}, []
    for record in reversed(records):
        if not reached.isdisjoint(record.output_keys):
            reached.update(key for key in record.input_keys if key in needed)
            path.append(record)

    def pull(seed: Tensor) -> list[Any]:
        grads = {target._key: seed} if target.dtype._differentiable else {}
        backward(path, grads, keys, needed)
        return [convert_to_tensor(grads[source._key]) if source._key in grads else None for source in sources]

    return pull


def _joined(*shapes: Any) -> Any:
    known = all(type(shape) is tuple for shape in shapes)
    return (
        sum(shapes, ()) if known else ops.ConcatV2([convert_to_tensor(shape, "int32") for shape in shapes], 0)
    )


def _stacked_rows(pull: Pullback, target: Tensor, batch_dims: int) -> list[Any]:
    """Per source, the gradients of the target's elements along a new axis `batch_dims`, or None."""
    dims = None if target._dims is None else target._dims[batch_dims:]
    if dims is None or None in dims:
        raise ValueError(
            f"A Jacobian needs the size of its target, but its shape is {target.shape}. Give it one with set_shape."
        )
    count = math.prod(dims)
    if not count or not target.dtype._differentiable:
        rows = pull(filled_like(target, 0))
        none = (slice(None),) * batch_dims + (slice(0),)
        return [None if row is None else ops.ExpandDims(row, batch_dims)[none] for row in rows]
    one, zero = (convert_to_tensor(value, target.dtype.base_dtype) for value in (1, 0))
    rows = []
    for at in range(count):
        seed = ops.Reshape(ops.OneHot(at, count, one, zero), dims)
        rows.append(pull(ops.BroadcastTo(seed, shape_of(target)) if batch_dims else seed))
    return [None if found[0] is None else ops.Pack(list(found), axis=batch_dims) for found in zip(*rows)]


def _zeros(source: Tensor, shape: Callable[[Any], Any]) -> Tensor:
    like = filled_like(source, 0)
    return ops.Fill(shape(shape_of(like)), convert_to_tensor(0, like.dtype))


def jacobians(pull: Pullback, target: Tensor, sources: list[Tensor], zeros: bool) -> list[Any]:
    """Per source, a tensor of shape `target.shape + source.shape`. Unconnected ones are `zeros` or None."""
    results = []
    for source, rows in zip(sources, _stacked_rows(pull, target, 0)):
        if rows is not None:
            results.append(ops.Reshape(rows, _joined(shape_of(target), shape_of(rows)[1:])))
        else:
            results.append(_zeros(source, lambda shape: _joined(shape_of(target), shape)) if zeros else None)
    return results


def batch_jacobian(pull: Pullback, target: Tensor, source: Tensor) -> Tensor:
    """A tensor of shape `target.shape + source.shape[1:]`, which is zeros if they are unconnected."""
    [rows] = _stacked_rows(pull, target, 1)
    if rows is None:
        return _zeros(source, lambda shape: _joined(shape_of(target), shape[1:]))
    return ops.Reshape(rows, _joined(shape_of(target), shape_of(rows)[2:]))
