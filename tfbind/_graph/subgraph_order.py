"""Program order in a function: the control edges that make side effects happen as they were written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.plan import Plan
from tfbind._graph.operation import Operation
from tfbind._values import dtypes
from tfbind._values.tensor import Tensor

READS = {"ReadVariableOp", "ResourceGather", "ResourceGatherNd", "VariableShape", "VarIsInitializedOp"}
WRITES = ("Assign", "ResourceApply", "ResourceSparseApply", "ResourceScatter", "ResourceStridedSliceAssign")
# Each random op has a stream of its own, so their order does not matter, and an unused one need not run.
RANDOM = ("Random", "TruncatedNormal", "ParameterizedTruncatedNormal", "Multinomial")


class ProgramOrder:
    """Ops on one variable are ordered among themselves. Any other stateful op is ordered with all."""

    def __init__(self) -> None:
        self.distinct: set[Any] = set()  # the keys of handles that no other handle here is an alias of
        self._barrier: list[Operation] = []
        self._writes: dict[Any, Operation] = {}
        self._reads: dict[Any, list[Operation]] = {}

    def _variables(self, op_type: str, inputs: Sequence[Tensor]) -> list[Any] | None:
        """The keys of the variables that an op touches, or None if it may touch anything else."""
        if op_type.startswith(RANDOM):
            return []
        if op_type not in READS and not op_type.startswith(WRITES):
            return None
        keys = [tensor._key for tensor in inputs if tensor.dtype is dtypes.resource]
        return keys if keys and self.distinct.issuperset(keys) else None

    def before(self, plan: Plan, inputs: Sequence[Tensor]) -> list[Operation]:
        """What a new stateful op must wait for."""
        keys = self._variables(plan.type, inputs)
        if keys == []:
            return []
        found = list(self._barrier)
        for key in {**self._writes, **self._reads} if keys is None else keys:
            if key in self._writes:
                found.append(self._writes[key])
            if keys is None or plan.type not in READS:
                found += self._reads.get(key, ())
        return list(dict.fromkeys(found))

    def note(self, op: Operation) -> None:
        """Record a new stateful op, so that later ones can wait for it."""
        keys = self._variables(op.type, op.inputs)
        if keys is None:
            self._barrier, self._writes, self._reads = [op], {}, {}
        for key in keys or ():
            if op.type in READS:
                self._reads.setdefault(key, []).append(op)
            else:
                self._writes[key] = op
                self._reads.pop(key, None)

    def effects(self) -> list[Operation]:
        """The ops that, once run, mean that every side effect has happened."""
        return list(dict.fromkeys([*self._barrier, *self._writes.values()]))
