"""Jacobians: one backward pass over a tape's records for each element of the target."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._array._common import joined
from tfbind._runtime import hooks
from tfbind._runtime.state import local
from tfbind._tensor_array import TensorArray
from tfbind._values import ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.static import all_axes, shape_of
from tfbind._values.tensor import Tensor
from tfbind.autodiff._engine import backward, downstream
from tfbind.autodiff._record import Record
from tfbind.autodiff._values import filled_like

Pullback = Callable[[Tensor], list[Any]]
_MOST_UNROLLED = 32  # backward passes in a graph; more are a loop, which keeps the graph small


def pullback(records: Sequence[Record], tracked: set[Any], target: Tensor, sources: list[Tensor]) -> Pullback:
    """The function from a gradient of `target` to the dense gradients of `sources`, for many calls."""
    keys = {source._key for source in sources}
    needed = downstream(records, keys, tracked)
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


def _in_a_loop(row: Callable[[Any], list[Any]], count: Any, samples: list[Any]) -> list[Any]:
    """Per source, `row(0)`, `row(1)` … stacked by a loop of the graph. `samples` is like any one row."""
    arrays = {
        at: TensorArray(sample.dtype, count, element_shape=sample.shape)
        for at, sample in enumerate(samples)
        if sample is not None
    }

    def body(index: Tensor, arrays: dict[int, TensorArray]) -> tuple[Tensor, dict[int, TensorArray]]:
        grads = row(index)
        return index + 1, {at: array.write(index, grads[at]) for at, array in arrays.items()}

    arrays = hooks.control_flow().while_loop(lambda index, _: index < count, body, (0, arrays))[1]
    return [
        ops.TensorListStack(arrays[at].flow, shape_of(sample), element_dtype=sample.dtype)
        if at in arrays
        else None
        for at, sample in enumerate(samples)
    ]


def _stacked_rows(pull: Pullback, target: Tensor, batch_dims: int) -> list[Any]:
    """Per source, the gradients of the target's elements along a new first axis, or None."""
    dims = None if target._dims is None else target._dims[batch_dims:]
    known = dims is not None and None not in dims
    shape: Any = dims if known else ops.Shape(target)[batch_dims:]
    count = math.prod(shape) if known else ops.Prod(shape, 0)
    if not target.dtype._differentiable or (known and not count):
        return [
            None if grad is None else ops.ExpandDims(grad, 0)[:0] for grad in pull(filled_like(target, 0))
        ]
    one, zero = (convert_to_tensor(value, target.dtype.base_dtype) for value in (1, 0))

    def row(index: Any) -> list[Any]:
        seed = ops.Reshape(ops.OneHot(index, count, one, zero), shape)
        seed = ops.BroadcastTo(seed, shape_of(target)) if batch_dims else seed
        seed.set_shape(target.shape)
        return pull(seed)

    if not known or (local.graph is not None and count > _MOST_UNROLLED):
        return _in_a_loop(row, count, pull(filled_like(target, 0)))
    return [None if grads[0] is None else ops.Pack(list(grads)) for grads in zip(*map(row, range(count)))]


def _zeros(source: Tensor, shape: Callable[[Any], Any]) -> Tensor:
    like = filled_like(source, 0)
    return ops.Fill(shape(shape_of(like)), convert_to_tensor(0, like.dtype))


def jacobians(pull: Pullback, target: Tensor, sources: list[Tensor], zeros: bool) -> list[Any]:
    """Per source, a tensor of shape `target.shape + source.shape`. Unconnected ones are `zeros` or None."""
    results = []
    for source, rows in zip(sources, _stacked_rows(pull, target, 0)):
        if rows is not None:
            results.append(ops.Reshape(rows, joined(shape_of(target), shape_of(rows)[1:])))
        else:
            results.append(_zeros(source, lambda shape: joined(shape_of(target), shape)) if zeros else None)
    return results


def batch_jacobian(pull: Pullback, target: Tensor, source: Tensor) -> Tensor:
    """A tensor of shape `target.shape + source.shape[1:]`, which is zeros if they are unconnected."""
    [rows] = _stacked_rows(pull, target, 1)
    if rows is None:
        return _zeros(source, lambda shape: joined(shape_of(target), shape[1:]))
    by_example = ops.Transpose(rows, joined((1, 0), all_axes(rows)[2:]))
    return ops.Reshape(by_example, joined(shape_of(target), shape_of(rows)[2:]))
