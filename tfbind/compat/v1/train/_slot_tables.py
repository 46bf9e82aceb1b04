"""How the slots of a v1 optimizer stay with their variables through pickle and deepcopy."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._variables import serials
from tfbind._variables.variable import Variable


class SlotTables(serials.KeyedBySerial):
    """The half of Optimizer that knows whose slots it has."""

    _slots: dict[str, dict[int, Variable]]
    _by_name: dict[Any, list[int]] = {}  # from format 1: the keys that wait, by name and shape, oldest first

    def _rekeyed(self, state: dict[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
        slots = {
            name: {change(key): x for key, x in named.items()} for name, named in state["_slots"].items()
        }
        waiting = {name: list(map(change, keys)) for name, keys in state.get("_by_name", {}).items()}
        return {"_slots": slots, "_by_name": waiting}

    def _pair_format_1(self) -> None:
        """That format has only the slots' names and order to tell whose they are."""
        slots = {old: slot for named in self._slots.values() for old, slot in named.items()}
        present = {old: serials.new_serial() for old in slots}
        vars(self).update(self._rekeyed(vars(self), present.get))
        for old, slot in slots.items():
            self._by_name.setdefault((slot.name.rpartition("/")[0], slot.shape._dims), []).append(
                present[old]
            )

    def _take_over(self, variable: Any, in_turn: bool = False) -> None:
        """Find the slots of a variable that was copied apart. `in_turn` says that a step is making slots."""
        if not (self._sources or self._by_name) or any(variable._serial in x for x in self._slots.values()):
            return
        old = self._former_key(variable)
        waiting = self._by_name.get((variable.name.removesuffix(":0"), variable.shape._dims), [])
        if waiting and (in_turn or len(waiting) == 1):
            old = waiting.pop(0)
        for named in self._slots.values() if old is not None and old not in serials.copies else ():
            if old in named:
                named[variable._serial] = named.pop(old)
