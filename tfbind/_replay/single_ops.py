"""Large eager ops that XLA does faster, such as a broadcast, compiled once they have repeated."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.kernels import Run
from tfbind._dispatch.plan import Plan
from tfbind._replay.fusion import compiled_op, has_xla
from tfbind._replay.repeats import Entry, Repeats

_repeats = Repeats("single ops", shapes=16)


class CompiledLater:
    """Runs one plan on one set of shapes: with its own kernel at first, and with XLA once it has repeated."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._entry = plan, Entry(patience=4)  # compiling one op saves less, so wait longer

    def __call__(self, run: Run, inputs: Sequence[Any]) -> list[Any]:
        if self._entry.made:
            return list(run(self._entry.made, inputs))
        outputs = list(run(self._plan, inputs))
        _repeats.count(self._entry, functools.partial(self._compiled, inputs), lambda: True, self._plan.type)
        return outputs

    def _compiled(self, like: Sequence[Any], fuse: bool) -> Plan | None:
        return compiled_op(self._plan, like) if fuse and has_xla() else None
