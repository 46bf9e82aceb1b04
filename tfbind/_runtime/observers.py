"""What a profiler is told. Nothing is called while `switches.observers` is empty."""
# ruff: noqa: ARG002

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any


class Observer:
    """A subclass overrides what it wants to see."""

    def around_call(self, function: Any, bound: Sequence[Any], route: Callable[..., Any]) -> Any:
        """What does one eager call of a native function, in place of `route(inputs)`."""
        return route

    def around_session(self, graph: Any, fetches: Hashable, run: Callable[..., Any]) -> Any:
        """What does one run of a session, in place of `run(options, metadata)`."""
        return run

    def traced(self, name: str, cause: str | None, start: int) -> None:
        """A function has been traced since `start`, in nanoseconds. It has a cause unless it is the first."""

    def missed(self, work: str, reason: str, times: int) -> None:
        """See `switches.missed`."""
