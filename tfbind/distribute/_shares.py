"""Steps over a batch that the workers split, with the result that one process gets from the whole of it.

A worker's means count by its share of the rows. One that has no rows works on a stand-in row, since many
layers cannot take an empty batch, and nothing that it computes is counted.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import ANONYMOUS, Variable, VariableSynchronization
from tfbind.distribute._context import Place
from tfbind.distribute._input import bounds, rows_of
from tfbind.distribute._variables import FIRST, MEAN, NONE, SyncOnRead


class OwnPart(NamedTuple):
    """A batch that is this worker's part already."""

    batch: Any


def _rows(batch: Any) -> int:
    first = next(leaf for leaf in nest.flatten(batch) if leaf is not None)
    if not first.shape.rank:
        raise ValueError("Only batches can be split among workers, but the data gives scalars.")
    return int(first.shape[0])


def _stand_in(leaf: Any) -> Any:
    """One row of zeros like those of an empty batch."""
    if leaf is None:
        return None
    dims = [1, *(size or 1 for size in leaf.shape[1:])]
    if isinstance(leaf, SparseTensor):
        return SparseTensor(leaf.indices, leaf.values, dims)
    return ops.Fill(dims, b"" if leaf.dtype is dtypes.string else np.zeros((), leaf.dtype._numpy))


def _own_value(variable: Variable) -> Tensor:
    return ops.ReadVariableOp(variable.handle, dtype=variable.dtype)


class Share(Place):
    """Inside the replica, for a worker that has rows."""

    in_fit = True

    def __init__(self, strategy: Any) -> None:
        super().__init__(strategy, True)
        # In a variable, so that one trace serves every share.
        self._handle = ops.VarHandleOp(dtype=dtypes.float64, shape=(), shared_name=ANONYMOUS)
        self._value = -1.0

    def set(self, share: float) -> None:
        """Say what fraction of the batch this worker has."""
        if share != self._value:
            ops.AssignVariableOp(self._handle, np.float64(share))
            self._value = share

    def _share(self, like: Tensor) -> Tensor:
        return ops.Cast(ops.ReadVariableOp(self._handle, dtype=dtypes.float64), DstT=like.dtype)

    def scaled(self, mean: Tensor) -> Tensor:
        return mean * self._share(mean)

    def unscaled(self, part: Tensor) -> Tensor:
        return ops.DivNoNan(part, self._share(part))

    def whole(self, count: Tensor) -> Tensor:
        return self.scaled(self.total(count))

    def step(self, work: Callable[[], Any], state: Callable[[], Sequence[Variable]], results: Any) -> Any:
        """The logs of `work()` over all workers: `results()` where it has the name, and else the mean.

        `state()` gives the variables of the metrics, which `results` reads.
        """
        logs = work()
        if not isinstance(logs, Mapping):
            return logs
        return self._combined(dict(logs), _on_read(state()), results)

    def _combined(self, logs: dict[str, Any], variables: list[Variable], results: Any) -> dict[str, Any]:
        group, named = self.group, results()
        others = {
            name: tensor if tensor.dtype.is_floating else ops.Cast(tensor, DstT=dtypes.float32)
            for name in sorted(logs)
            if name not in named and not isinstance(logs[name], Mapping)
            if (tensor := convert_to_tensor(logs[name]))._dims == () and tensor.dtype is not dtypes.string
        }
        parts = [_own_value(variable) for variable in variables]
        parts = [
            ops.ZerosLike(x) if v.aggregation is FIRST and group.rank else x for v, x in zip(variables, parts)
        ]
        parts += map(self.scaled, others.values())
        sums = group.sum_all(parts, [part.shape for part in parts])
        for variable, total in zip(variables, sums):
            variable._copies = variable._copies or SyncOnRead(group)
            variable._copies.combined = total / group.size if variable.aggregation is MEAN else total
        try:
            overall = results() | dict(zip(others, sums[len(variables) :]))
        finally:
            for variable in variables:
                variable._copies.combined = None
        return {name: overall.get(name, value) for name, value in logs.items()}


def _on_read(variables: Sequence[Variable]) -> list[Variable]:
    kind = VariableSynchronization.ON_READ
    return list(
        {x._serial: x for x in variables if x.synchronization is kind and x.aggregation is not NONE}.values()
    )


class NoShare(Share):
    """Inside the replica, for a worker that has only a stand-in row."""

    def scaled(self, mean: Tensor) -> Tensor:
        return ops.MulNoNan(mean, 0)

    def total(self, part: Tensor) -> Tensor:
        total = super().total(self.scaled(part))
        return ops.StopGradient(total) + self.scaled(total)  # the gradient must still pass, as zeros

    def sum_gradients(self, grads: Sequence[Any], variables: Sequence[Any]) -> list[Any]:
        nothing = [
            IndexedSlices(x.values[:0], x.indices[:0], x.dense_shape)
            if type(x) is IndexedSlices
            else ops.ZerosLike(x)
            for x in grads
        ]
        return super().sum_gradients(nothing, variables)

    def step(self, work: Callable[[], Any], state: Callable[[], Sequence[Variable]], results: Any) -> Any:
        before = {variable._serial: _own_value(variable) for variable in _on_read(state())}

        def uncounted() -> Any:
            logs = work()
            for variable in _on_read(state()):
                old = before.get(variable._serial)
                ops.AssignVariableOp(
                    variable.handle, ops.ZerosLike(_own_value(variable)) if old is None else old
                )
            return logs

        return super().step(uncounted, state, results)


def run_on_share(strategy: Any, step: Callable[[Any], Any], batch: Any) -> Any:
    """`step` for this worker's rows of a batch."""
    group = strategy._group
    if type(batch) is OwnPart:
        batch, count = batch.batch, _rows(batch.batch)
        rows = int(group.sum(convert_to_tensor(count)).numpy())
        part = batch if count else nest.map_structure(_stand_in, batch)
    else:
        rows = _rows(batch)
        start, stop = bounds(rows, group.rank, group.size)
        count, span = stop - start, (start, stop) if stop > start else (0, 1)
        part = nest.map_structure(lambda leaf: rows_of(leaf, *span), batch)
    if strategy._shares is None:
        strategy._shares = NoShare(strategy), Share(strategy)
    place = strategy._shares[count > 0]
    place.set(count / max(rows, 1))
    with place.entered():
        return step(part)
