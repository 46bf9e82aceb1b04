"""A lock for work that calls users' code, which may take other such locks in any order."""

from __future__ import annotations

import functools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_deciding = threading.RLock()
_awaited: dict[int, Lock] = {}  # by thread
_by_owner: weakref.WeakValueDictionary[int, Lock] = weakref.WeakValueDictionary()
_locks: weakref.WeakSet[Lock] = weakref.WeakSet()


class Lock:
    """A reentrant lock that cannot deadlock with other locks of this class.

    If the holder is waiting, directly or not, for a lock that this thread holds, this thread enters without
    acquiring. That is safe because the holder stays blocked meanwhile, as if it had made the call itself.
    """

    def __init__(self) -> None:
        self._reset()
        _locks.add(self)

    def _reset(self) -> None:
        self.held = threading.RLock()  # `with lock.held` is faster than `run`, if no other lock is taken
        self._holder: int | None = None

    def _depends_on(self, thread: int) -> bool:
        holder = self._holder
        for _ in range(len(_awaited)):
            if holder is None or holder == thread or (awaited := _awaited.get(holder)) is None:
                break
            holder = awaited._holder
        return holder == thread

    def run(self, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """`work(*args, **kwargs)`, inside the lock."""
        thread = threading.get_ident()
        try:
            with _deciding:
                is_inside = self._depends_on(thread)
                if not is_inside:
                    _awaited[thread] = self
            if is_inside:
                return work(*args, **kwargs)
            with self.held:
                try:
                    _awaited.pop(thread, None)
                    self._holder = thread
                    return work(*args, **kwargs)
                finally:
                    self._holder = None
        finally:
            _awaited.pop(thread, None)

    def around(self, function: Callable[P, T]) -> Callable[P, T]:
        """`function`, each call of which is inside the lock."""

        @functools.wraps(function)
        def locked(*args: P.args, **kwargs: P.kwargs) -> T:
            return self.run(function, *args, **kwargs)

        return locked


def lock_of(owner: object) -> Lock:
    """A lock for an object that cannot store one, because it gets copied and saved. It lives while in use."""
    with _deciding:
        return _by_owner.setdefault(id(owner), Lock())


def build_once(owner: Any, build: Callable[..., object], *args: Any) -> None:
    """`build(*args)`, unless `owner.built` is true once another thread's building has ended."""
    lock_of(owner).run(lambda: owner.built or build(*args))


def _after_fork() -> None:
    global _deciding
    _deciding = threading.RLock()
    _awaited.clear()
    for lock in _locks:
        lock._reset()


os.register_at_fork(after_in_child=_after_fork)
