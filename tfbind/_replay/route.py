"""One way to run a native function eagerly: an op's plan, and the inputs that are the same in every call."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence

from tfbind._dispatch import gate
from tfbind._dispatch.plan import Plan
from tfbind._native import errors
from tfbind._native.library import lib
from tfbind._values.layout import NUMBERED, packer
from tfbind._values.tensor import EagerTensor, Tensor

_run = lib.tfb_run


class Route:
    """Runs `plan`, unrecorded, on the inputs of a call and then on `last`."""

    def __init__(self, plan: Plan, last: Sequence[Tensor]) -> None:
        self._plan, self._count = plan, len(plan.args)
        self._pack = packer(self._count - len(last))
        self._last, self._packed_last = last, gate.pack_keys(plan, last)

    def run(self, keys: Iterable[int], given: Sequence[Tensor] = ()) -> list[EagerTensor]:
        """The outputs for the keys of live tensors. An error describes `given`, the tensors themselves."""
        plan = self._plan
        try:
            packed = self._pack(*keys) + self._packed_last
            if plan.outputs != 1:
                return gate.run_packed(plan, packed, given)
            key = _run(plan.address, packed, self._count, 0)
            if key < NUMBERED:
                return [gate.unusual_output(key, plan, given)]
        except struct.error:
            raise gate.out_of_scope(plan.type, given) from None
        except errors.OpError as error:
            self._explain(error, given)
            raise
        out = EagerTensor()
        out._key = key
        return [out]

    def _explain(self, error: errors.OpError, given: Sequence[Tensor]) -> None:
        """Add to an error what the runtime has left out."""
