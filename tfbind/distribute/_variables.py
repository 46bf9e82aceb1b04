"""What makes a variable one copy of several: its first value, and how it is read and changed."""

from __future__ import annotations

import zlib
from typing import Any

from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import Variable, VariableAggregation, VariableSynchronization
from tfbind.distribute._collectives import Group

NONE, SUM, MEAN, FIRST = VariableAggregation


def _in_replica() -> bool:
    return local.distribution is not None and local.distribution.in_replica


class Mirrored:
    """The copies are kept equal. The replicas' updates are first combined by `aggregation`."""

    def __init__(self, group: Group) -> None:
        self._group = group

    def _combined(self, variable: Variable, value: Tensor) -> Tensor:
        if variable.aggregation is FIRST:
            return self._group.chiefs(value)
        if variable.aggregation is SUM:
            return self._group.sum(value)
        if not (value.dtype.is_floating or value.dtype.is_complex):
            raise ValueError(f"{variable.name} is {value.dtype.name}, so its `aggregation` cannot be MEAN.")
        return self._group.sum(value) / self._group.size

    def read(self, variable: Variable, value: Tensor) -> Tensor:  # noqa: ARG002
        """What reading gives, when this copy holds `value`."""
        return value

    def written(self, variable: Variable, value: Tensor) -> Tensor:
        """What to assign or add to this copy, for `value`."""
        return (
            self._combined(variable, value) if variable.aggregation is not NONE and _in_replica() else value
        )

    def scattered(self, variable: Variable, kind: str, indices: Any, updates: Tensor) -> tuple[Any, Tensor]:
        """The indices and updates that a scatter applies to this copy."""
        how, group = variable.aggregation, self._group
        if how is NONE or not _in_replica():
            return indices, updates
        if how is not FIRST and kind not in ("Add", "Sub", "NdAdd", "NdSub"):
            raise NotImplementedError(
                f"{variable.name} has the `aggregation` {how.name}, so a scatter must add or subtract."
            )
        indices = convert_to_tensor(indices)
        if how is FIRST and group.rank:
            indices, updates = indices[:0], updates[:0]
        [rows] = group.sum_all([IndexedSlices(updates, indices)])
        return rows.indices, rows.values / group.size if how is MEAN else rows.values


class SyncOnRead(Mirrored):
    """Each replica changes its own copy. Outside a replica, reading combines them by `aggregation`."""

    combined: Tensor | None = None  # set while the copies' sum is at hand already

    def read(self, variable: Variable, value: Tensor) -> Tensor:
        if self.combined is not None:
            return self.combined
        if _in_replica():
            return value
        if variable.aggregation is NONE:
            raise ValueError(
                f"{variable.name} is ON_READ, so reading it outside `run` needs an `aggregation`."
            )
        return self._combined(variable, value)

    def written(self, variable: Variable, value: Tensor) -> Tensor:
        if variable.aggregation is not SUM or _in_replica():
            return value
        return ops.ZerosLike(value) if self._group.rank else value  # so that the copies add up to it

    def scattered(self, variable: Variable, kind: str, indices: Any, updates: Tensor) -> tuple[Any, Tensor]:  # noqa: ARG002
        if not _in_replica():
            raise NotImplementedError(
                f"{variable.name} is synchronized ON_READ: scatter into it inside `run`."
            )
        return indices, updates


def adopt(group: Group, variable: Variable, value: Tensor) -> Tensor:
    """Make a new variable a copy of the chief's, and give its first value."""
    if variable.synchronization is VariableSynchronization.NONE:
        raise ValueError(f"{variable.name} is made under a strategy, so `synchronization` cannot be NONE.")
    described = f"{value.dtype.name}{list(value._dims)}"
    marks = group.stack(convert_to_tensor(zlib.crc32(described.encode()), dtypes.int64)).numpy()
    if marks.min() != marks.max():
        raise ValueError(
            f"{variable.name} is {described} here, but has another dtype or shape on another worker. "
            "Every worker must make the same variables in the same order."
        )
    on_read = variable.synchronization is VariableSynchronization.ON_READ
    variable._copies = (SyncOnRead if on_read else Mirrored)(group)
    return group.chiefs(value)
