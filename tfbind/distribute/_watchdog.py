"""The time limit of collective ops.

The runtime's own limit leaves two threads asleep for its whole length after every op, so a long limit
would exhaust the process. Instead each op notes its start and end in a variable, eagerly and inside
functions alike, and one thread looks at that.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

import numpy as np

from tfbind._graph.scopes import control_dependencies, using_graph
from tfbind._native import errors
from tfbind._native.handles import call, own
from tfbind._native.library import lib
from tfbind._runtime import context, interrupts
from tfbind._runtime.devices import device
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor
from tfbind._variables.variable import ANONYMOUS
from tfbind.distribute._options import TIMEOUT_VARIABLE
from tfbind.distribute._tasks import Task

_LOOK_EVERY = 0.2  # seconds
_ASK_EVERY = 1.0  # during a wait, whether the others are still there
_ANSWER_WITHIN_MS = 500
_NO_LIMIT = 1e12
_ADVICE = f"To wait longer, set `timeout_seconds` in CommunicationOptions, or {TIMEOUT_VARIABLE}."


class Watchdog:
    """Ends the collective ops of this process, with the reason, when one waits too long or in vain."""

    def __init__(self, tasks: list[Task], rank: int) -> None:
        self.tasks, self.rank = tasks, rank
        self.all_started = False
        # The number of starts and ends so far, and the limit in milliseconds of the op that is running.
        with device("CPU:0"):
            self._state = ops.VarHandleOp(dtype=dtypes.int64, shape=(2,), shared_name=ANONYMOUS)
            ops.AssignVariableOp(self._state, np.zeros(2, np.int64))
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="tfbind-cluster", daemon=True)
        self._thread.start()
        interrupts.cancellers.append(self._interrupt)

    def _read(self) -> list[int]:
        with using_graph(None):
            return ops.ReadVariableOp(self._state, dtype=dtypes.int64).numpy().tolist()

    def _interrupt(self) -> None:
        """The runtime's cancellation does not reach an op that waits for its group to form."""
        if self._read()[1]:
            self._abort(lib.TF_CANCELLED, "Ctrl-C ended a wait for the other workers.")

    def within(self, seconds: float | None, collective: Callable[[Tensor], Tensor], value: Tensor) -> Tensor:
        """`collective(value)`, which may take this long once `value` has been computed."""
        limit = max(1, int(1000 * min(seconds or _NO_LIMIT, _NO_LIMIT)))
        with control_dependencies([value]):
            ops.AssignAddVariableOp(self._state, np.array((1, limit), np.int64))
        result = collective(value)
        ops.AssignAddVariableOp(self._state, np.array((1, -limit), np.int64))
        return result

    def stop(self) -> None:
        """End the thread."""
        self._stopped.set()
        self._thread.join()

    def _watch(self) -> None:
        seen, since, asked, suspects = -1, 0.0, 0.0, set[Task]()
        while not self._stopped.wait(_LOOK_EVERY):
            events, limit = self._read()
            now = time.monotonic()
            if events != seen or not limit:
                seen, since, asked, suspects = events, now, now, set()
            elif now - since >= limit / 1000:
                return self._abort(lib.TF_DEADLINE_EXCEEDED, self._why_late(limit / 1000))
            elif self.all_started and now - asked >= _ASK_EVERY:
                gone = self._silent(errors.UnavailableError)
                if suspects.intersection(gone):  # twice in a row
                    return self._abort(lib.TF_UNAVAILABLE, f"Lost {_listed(gone)}: ended or cut off.")
                asked, suspects = now, set(gone)

    def _silent(self, kind: type[errors.OpError]) -> list[Task]:
        """The other tasks for which asking after their health gives this kind of error."""
        found = []
        for task in self.tasks[: self.rank] + self.tasks[self.rank + 1 :]:
            try:
                call(
                    lib.TFE_CollectiveOpsCheckPeerHealth,
                    context.handle(),
                    task.name.encode(),
                    _ANSWER_WITHIN_MS,
                )
            except errors.OpError as error:
                found += [task] * isinstance(error, kind)
        return found

    def _why_late(self, seconds: float) -> str:
        silent = self._silent(errors.OpError)
        if not self.all_started:
            return f"Waited {seconds:g} s for {_listed(silent) or 'the other workers'} to start. {_ADVICE}"
        if silent:
            return f"Waited {seconds:g} s, and there is no answer from {_listed(silent)}. {_ADVICE}"
        return (
            f"Waited {seconds:g} s for the other workers, which are all running. One of them has stalled, or "
            f"does not make the same reductions with the same shapes in the same order. {_ADVICE}"
        )

    def _abort(self, code: int, message: str) -> None:
        status = own(lib.TF_NewStatus(), lib.TF_DeleteStatus)
        lib.TF_SetStatus(status, code, message.encode())
        lib.TFE_AbortCollectiveOps(context.handle(), status)


def _listed(tasks: list[Task]) -> str:
    return " and ".join(map(str, tasks))
