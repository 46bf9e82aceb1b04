"""Restores that wait for variables which are not there yet, and the moments at which they look again.

A module says when an attribute is set, but a list does not say when it grows, and a variable does not know
who owns it. So while a restore waits, each use of a variable that it has not restored lets it look.
"""

from __future__ import annotations

from typing import Any

# A variable that has been used this often is in training: no restore looks for it or overwrites it.
MOST_USES = 200

waiting: list[Any] = []  # the restores, oldest first
_epoch = object()  # new with each of them


class Awaitable:
    """The base of Variable. While a restore waits, its `handle` is `_WatchedHandle`."""

    handle: Any


def handle_of(variable: Any) -> Any:
    """The handle, for what is not a use."""
    return vars(variable)["handle"]


def uses_of(variable: Any) -> int:
    """How often a variable has been used, unrestored, since the newest restore began to wait."""
    epoch, uses = vars(variable).get("_uses", (None, 0))
    return uses if epoch is _epoch else 0


def is_awaited(variable: Any) -> bool:
    """Whether a restore may yet give the variable a value."""
    for restore in waiting:
        if restore.awaits(variable):
            return variable._graph is None and uses_of(variable) < MOST_USES
    return False


def look_again(owner: Any = None) -> None:
    """Give their values to the variables that have turned up: anywhere, or only below `owner`."""
    for restore in waiting[:]:
        restore.look_again(owner)


def _use(variables: list[Any]) -> None:
    is_first = not all(map(uses_of, variables))
    for restore in waiting[:]:
        restore.look_again() if is_first else restore.look_where_unannounced()
    for variable in variables:
        vars(variable)["_uses"] = _epoch, uses_of(variable) + 1


def before_call(function: Any) -> None:
    """Use the variables of a concrete function, which has their handles already."""
    epoch, variables = vars(function).get("_awaited", (None, ()))
    if epoch is not _epoch or variables:
        variables = [*filter(is_awaited, variables if epoch is _epoch else function.variables)]
        function._awaited = _epoch, variables
        _use(variables)


class _WatchedHandle:
    def __get__(self, variable: Any, owner: Any = None) -> Any:
        if variable is None:
            return self
        state = variable.__dict__
        if state.get("_settled") is not _epoch:
            epoch = _epoch
            if "handle" not in state:
                raise AttributeError("handle")
            if is_awaited(variable):
                _use([variable])
            else:
                state["_settled"] = epoch
        return state["handle"]

    def __set__(self, variable: Any, handle: Any) -> None:
        vars(variable)["handle"] = handle


def start(restore: Any) -> None:
    """Let a restore wait."""
    global _epoch
    waiting.append(restore)
    _epoch = object()
    Awaitable.handle = _WatchedHandle()


def stop(restore: Any) -> None:
    """End a restore's waiting, if it does wait. With the last, handles are plain attributes again."""
    try:
        waiting.remove(restore)
        if not waiting:
            del Awaitable.handle
    except (ValueError, AttributeError):
        return
    if waiting:  # another thread may have started one meanwhile
        Awaitable.handle = _WatchedHandle()
