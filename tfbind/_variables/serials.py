"""The numbers by which optimizers know variables, and how those pass through pickle and deepcopy.

A copy of a variable gets a new number. So a number travels as a `Serial`, which is one object for the
variable and for all that is copied with it, and arrives as one new number for all of them.
"""

from __future__ import annotations

import itertools
import os
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

new_serial = itertools.count().__next__
_process = [os.urandom(12)]
os.register_at_fork(after_in_child=lambda: _process.append(os.urandom(12)))
_travelling: weakref.WeakValueDictionary[int, Serial] = weakref.WeakValueDictionary()
copies: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()  # variables that have arrived


def worldwide(number: int) -> Hashable:
    """What tells this number from the same one in another process."""
    return _process[-1], number


class Serial:
    """A number, with the `worldwide` one that it is a copy of. A pickler's memo keeps it alive."""

    def __init__(self, source: Hashable = None, number: int | None = None) -> None:
        self.source, self.number = source, new_serial() if number is None else number

    @staticmethod
    def of(number: int) -> Serial:
        """What stands for this number in an object's state."""
        return _travelling.setdefault(number, Serial(None, number))

    def __reduce__(self) -> tuple[Any, ...]:
        return Serial, (worldwide(self.number),)


def in_order_of(arrived: Sequence[Serial], variables: Sequence[Any]) -> list[Any] | None:
    """The variables that these serials stood for, or their copies, in that order. None if there are none."""
    known = {
        key: x for x in variables for key in (x._source, worldwide(x._serial), x._serial) if key is not None
    }
    found = [known.get(serial.number, known.get(serial.source)) for serial in arrived]
    if all(x is None for x in found):
        return None
    if any(x is None for x in found):
        raise ValueError("A copy of this optimizer must first be used with all the variables that it had.")
    return found


class KeyedBySerial:
    """A base for what has tables by serial number. Its copy goes with the copies of the variables.

    If it was copied without them, `_former_key` finds its entries for the originals, or for other copies.
    """

    _sources: dict[Hashable, int] = {}  # in a copy: its keys, by the numbers that they are copies of

    def _rekeyed(self, state: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
        """The tables among these attributes, with `change` applied to each key."""
        raise NotImplementedError

    def _pair_format_1(self) -> None:
        """Mend the tables of a pickle whose keys are plain numbers, which mean nothing here."""
        raise NotImplementedError

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | self._rekeyed(vars(self), Serial.of) | {"_sources": self._sources}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_sources" not in state:
            self._pair_format_1()
            return
        sources = {}

        def arrived(serial: Serial) -> int:
            sources[serial.source] = serial.number
            return serial.number

        vars(self).update(self._rekeyed(state, arrived))
        if None not in sources:  # or it is a shallow copy, which has the same keys
            self._sources = sources

    def _former_key(self, variable: Any) -> int | None:
        """The key that this copy has for a variable with whose number it did not arrive."""
        return self._sources.get(worldwide(variable._serial), self._sources.get(variable._source))
