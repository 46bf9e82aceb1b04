"""Variables that a Python function reads when its graph runs it.

No edge of the graph leads to them, so their gradients would silently be incomplete. They are known only once
the function has run, so a derivative with respect to one of them raises its error then.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from tfbind._runtime.state import local
from tfbind._values.tensor import Tensor

alive: weakref.WeakSet[Closure] = weakref.WeakSet()


class Closure:
    """What one `py_function` of a graph closes over. `in_graph(check)` adds an op that calls `check`."""

    def __init__(self, name: str, in_graph: Callable[[Callable[[], None]], Any]) -> None:
        self._name, self._in_graph = name, in_graph
        self.is_watched = False  # until a derivative may be asked for, the function runs without a tape
        self.untrainable: weakref.WeakValueDictionary[Any, Any] = weakref.WeakValueDictionary()
        self._used: weakref.WeakValueDictionary[Any, Any] = weakref.WeakValueDictionary()
        alive.add(self)

    @property
    def _key(self) -> Closure:
        """The closure itself, so that a tape can track it like a tensor, and the backward pass find it."""
        return self

    def watch(self, variables: Iterable[Any] = ()) -> None:
        """From now on, note the use of trainable variables, and of these."""
        self.is_watched = True
        self.untrainable.update({x.handle._key: x for x in variables if not x.trainable})

    def announce(self) -> None:
        """Tell the thread's recorders that the function is about to run, or is part of their graph."""
        recorder: Any
        for recorder in local.recorders:
            if hasattr(recorder, "_closure_runs"):
                recorder._closure_runs(self)
            elif hasattr(recorder, "watched_variables"):
                recorder._log.watch(self)
                self.watch(recorder.watched_variables())

    def note(self, tape: Any, outputs: Sequence[Tensor]) -> None:
        """Record the variables on which one call's `outputs` depend."""
        variables = tape.watched_variables()
        if not variables or not any(map(tape._watches, outputs)):
            return
        reached = {tensor._key for tensor in outputs}
        for record in reversed(tape._log.records()[0]):
            if not reached.isdisjoint(record.output_keys):
                reached.update(record.input_keys)
        self._used.update({x.handle._key: x for x in variables if x.handle._key in reached})

    def refuse(self, sources: Collection[Any]) -> None:
        """Raise, now or when the graph has run the function, if it uses a variable with one of these keys."""
        eager = [key for key in sources if isinstance(key, int)]  # the function can read only eager variables

        def check() -> None:
            if names := [variable.name for variable in map(self._used.get, eager) if variable is not None]:
                raise ValueError(
                    f"The py_function {self._name} closes over the variables {names}, but in a graph its "
                    "gradient reaches only `inp`. Pass them in `inp`, or, if they are to get no gradient "
                    "from it, put stop_gradient around them inside the function."
                )

        if local.graph is None:
            check()
        elif eager:
            self._in_graph(check)


def refuse_closed_over(tracked: Iterable[Any], sources: Collection[Any]) -> None:
    """`Closure.refuse`, for each closure among a tape's keys."""
    for key in tracked if alive else ():
        if type(key) is Closure:
            key.refuse(sources)
