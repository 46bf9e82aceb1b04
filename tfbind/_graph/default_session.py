"""The sessions that each thread has entered."""

from __future__ import annotations

import threading
from typing import Any


class _Sessions(threading.local):
    def __init__(self) -> None:
        self.stack: list[Any] = []

    def leave(self, session: Any) -> None:
        """Remove the session's last entry. Interactive sessions are closed in any order."""
        if session in self.stack:
            del self.stack[-1 - self.stack[::-1].index(session)]


sessions = _Sessions()


def session_for(graph: Any, session: Any) -> Any:
    """`session`, or else the default one, checked to be a session of `graph`."""
    if session is None and sessions.stack:
        session = sessions.stack[-1]
    if session is None:
        raise ValueError("There is no default session. Pass `session`, or enter `with session.as_default()`.")
    if session.graph is not graph:
        raise ValueError("The session runs another graph than the one that this belongs to.")
    return session
