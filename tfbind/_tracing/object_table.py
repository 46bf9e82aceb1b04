"""Keeping a Python object for as long as the runtime holds a tensor that stands for it."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

from tfbind._native.library import lib
from tfbind._values import dtypes, host
from tfbind._values.tensor import Tensor, from_array


class ObjectTable:
    """Objects by ticket. A ticket is an id in a scalar tensor, which ops and lists pass on without a copy."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._kept: dict[int, tuple[Any, Any]] = {}
        self._crowded = 0

    def issue(self, value: Any) -> Tensor:
        """A new ticket for `value`."""
        number = next(self._numbers)
        ticket = from_array(np.array(number, np.int64), dtypes.int64)
        self._kept[number] = host.resolve(ticket._key), value
        return ticket

    def get(self, ticket: Any) -> Any:
        """The object of a ticket, or None."""
        return self._kept.get(int(ticket), (None, None))[1]

    def sweep(self) -> None:
        """Drop the objects whose tickets are gone. To stay linear, it scans only after the table doubles."""
        if len(self._kept) > self._crowded:
            for number, (native, _) in self._kept.copy().items():
                if lib.TF_TensorMaybeMove(native):  # moves nothing; true if no other tensor shares the memory
                    self._kept.pop(number, None)
            self._crowded = 2 * len(self._kept)
