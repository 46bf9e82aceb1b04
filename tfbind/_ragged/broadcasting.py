"""Broadcasting ragged tensors. A uniform axis of size 1 stretches; a ragged one never does."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._array._casting import cast_tensor
from tfbind._array._checks import same
from tfbind._ragged.indexing import expand_dims
from tfbind._ragged.partition import RowPartition, known, require
from tfbind._ragged.tensor import (
    Partitions,
    RaggedTensor,
    as_ragged_or_dense,
    built,
    deepened,
    rank_of,
    row_count,
    splits_dtype,
)
from tfbind._values import ops
from tfbind._values.dtypes import DType
from tfbind._values.tensor import Tensor

_SCALARS = {bool, int, float, complex, str, bytes, type(None)}
_PROBLEM = "The shapes of the ragged operands do not broadcast together."


def _fitting(first: RaggedTensor, x: Any) -> Any:
    """What an op can take for `x` beside the flat values of `first`, or None if it must be broadcast."""
    inner = first._flat._dims
    if not isinstance(x, RaggedTensor):
        return x if x._dims is not None and len(x._dims) < len(inner or (1,)) else None
    ours, theirs, dims = first._partitions, x._partitions, x._flat._dims
    alike = ours is theirs or (len(ours) == len(theirs) and all(map(RowPartition._is_known_as, ours, theirs)))
    return x._flat if alike and len(dims or ()) == len(inner or ()) else None


def aligned(operands: Sequence[Any]) -> tuple[Partitions, list[Any]]:
    """The partitions that ragged and dense operands broadcast to, and their values for a dense op."""
    hint = next((x.dtype for x in reversed(operands) if isinstance(x, (RaggedTensor, Tensor))), None)
    operands = [x if type(x) in _SCALARS else as_ragged_or_dense(x, hint) for x in operands]
    first = next(x for x in operands if isinstance(x, RaggedTensor))
    flats = []
    for x in operands:
        flat = x if type(x) in _SCALARS else _fitting(first, x)
        if flat is None and x is not None:
            return _broadcast(operands)
        flats.append(flat)
    return first._partitions, flats


def operate(function: Callable[[Any, Any], Any], x: Any, y: Any) -> Any:
    """An operator of dense tensors, for two operands of which at least one is ragged."""
    if type(y) in _SCALARS:
        return built(x._partitions, function(x._flat, y))
    if type(x) in _SCALARS:
        return built(y._partitions, function(x, y._flat))
    partitions, flats = aligned((x, y))
    return built(partitions, function(*flats))


def _pick(values: Tensor, index: Tensor | None) -> Tensor:
    return values if index is None else ops.GatherV2(values, index, 0)


def _either(first: Any, second: Any) -> Any:
    return second if first is False else first if first is True or second is False else first | second


class _Operand:
    """An operand on the way down its axes. `index` has its slice for each of the result's, unless equal."""

    def __init__(self, x: Any, rank: int, depth: int, dtype: DType) -> None:
        for _ in range(rank - rank_of(x)):
            x = expand_dims(x, 0)
        partitions, self.flat = deepened(x, depth, dtype)
        self.axes = [RowPartition._uniform(1, row_count(x, dtype), dtype), *partitions]
        self.index: Tensor | None = None

    def stretches(self, axis: int) -> Any:
        width = self.axes[axis]._width
        return width is not None and same(width, 1)

    def descend(self, axis: int, result: RowPartition) -> None:
        stretches = result.static_uniform_row_length != 1 and self.stretches(axis)
        if self.index is None and stretches is False:
            return
        index = ops.GatherV2(_pick(self.axes[axis].row_starts(), self.index), result.value_rowids(), 0)
        if stretches is not True:
            offsets = result.offsets_in_rows()
            index += offsets if stretches is False else offsets * cast_tensor(~stretches, result.dtype)
        self.index = index


def _axis(operands: list[_Operand], axis: int, count: Any, dtype: DType) -> RowPartition:
    """The result's partition of one axis, which has `count` rows."""
    lead = next((x for x in operands if x.axes[axis]._width is None), None)
    if lead is None:
        width: Any = 1
        for x in operands:
            own, stretches = x.axes[axis]._width, x.stretches(axis)
            if stretches is not True and (type(width) is not int or width == 1):
                width = (
                    own if stretches is False or type(width) is int else ops.SelectV2(stretches, width, own)
                )
        fits = [_either(x.stretches(axis), same(x.axes[axis]._width, width)) for x in operands]
        result = RowPartition._uniform(count, width, dtype)
    else:
        lengths = _pick(lead.axes[axis].row_lengths(), lead.index)
        result = lead.axes[axis] if lead.index is None else RowPartition._of_lengths(lengths)
        others = [x for x in operands if x is not lead and x.stretches(axis) is not True]
        fits = [
            _either(
                x.stretches(axis), same(known(_pick(x.axes[axis].row_lengths(), x.index)), known(lengths))
            )
            for x in others
        ]
    for condition in fits:
        operands[0].flat = require(operands[0].flat, condition, _PROBLEM)
    return result


def _broadcast(given: list[Any]) -> tuple[Partitions, list[Any]]:
    ranks = [0 if type(x) in _SCALARS else rank_of(x) for x in given]
    rank, dtype = max(ranks), splits_dtype(*given)
    depth = max(rank - own + x.ragged_rank for x, own in zip(given, ranks) if isinstance(x, RaggedTensor))
    # The others reach only into the dense axes, where the op broadcasts them.
    operands = {
        at: _Operand(x, rank, depth, dtype) for at, x in enumerate(given) if ranks[at] >= rank - depth
    }
    partitions: list[RowPartition] = []
    for axis in range(depth + 1):
        partitions.append(_axis([*operands.values()], axis, partitions[-1]._total() if axis else 1, dtype))
        for x in operands.values():
            x.descend(axis, partitions[-1])
    flats = [
        _pick(operands[at].flat, operands[at].index) if at in operands else x for at, x in enumerate(given)
    ]
    return tuple(partitions[1:]), flats
