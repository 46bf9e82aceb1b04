"""The sessions that each thread has entered."""

from __future__ import annotations

import threading
from typing import Any


class _Sessions(threading.local):
    def __init__(self) -> None:
        self.entered: dict[object, Any] = {}  # by a token, since interactive sessions are closed in any order

    @property
    def default(self) -> Any:
        """The innermost session, or None."""
        return next(reversed(self.entered.values()), None)


sessions = _Sessions()


def session_for(graph: Any, session: Any) -> Any:
    """`session`, or else the default one, checked to be a session of `graph`."""
    if session is None:
        session = sessions.default
    if session is None:
        raise ValueError("There is no default session. Pass `session`, or enter `with session.as_default()`.")
    if session.graph is not graph:
        raise ValueError("The session runs another graph than the one that this belongs to.")
    return session
