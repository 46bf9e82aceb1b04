"""What a restore returns, to ask how well the checkpoint and the objects matched."""

from __future__ import annotations

import logging
import warnings
import weakref
from collections.abc import Iterable
from typing import Any

from tfbind._graph.default_session import session_for
from tfbind._variables import deferred
from tfbind.train._checkpoint_restore import Restore
from tfbind.train._trackable import ObjectGraph, identity

_COUNTER = "save_counter"


def _some(names: Iterable[str]) -> str:
    listed = [name.partition("/.ATTRIBUTES")[0] for name in names]
    return ", ".join(listed[:8]) + f" and {len(listed) - 8} more" * (len(listed) > 8)


def _report_unused(prefix: str, unused: dict[int, str]) -> None:
    if keys := [key for key in unused.values() if not key.startswith(f"{_COUNTER}/")]:
        logging.getLogger("tensorflow").warning(
            "No variable took these values of the checkpoint %s: %s. If that is intended, call "
            "expect_partial() on the result of the restore.",
            *(prefix, _some(keys)),
        )


class LoadStatus:
    """The state of a restore, which goes on as variables are made. Each assertion returns the status."""

    def __init__(self, restore: Restore | None, root: Any) -> None:
        self._restore, self._root = restore, root
        if restore is None:
            return
        self._prefix = restore.prefix
        self._report = weakref.finalize(restore, _report_unused, self._prefix, restore.unused)
        if restore.is_trivial and ObjectGraph(root).edges[0].keys() - {_COUNTER, "root"} and self._left_out():
            warnings.warn(self._no_match(restore), stacklevel=4)

    def _no_match(self, restore: Restore) -> str:
        return (
            f"Nothing in the checkpoint {self._prefix} matches these objects, so no variable was restored. "
            f"It has {_some(restore.unused.values()) or 'no values'}, and they have "
            f"{_some(self._left_out()) or 'no variables'}."
        )

    def _left_out(self) -> list[str]:
        restored = self._restore.restored if self._restore else ()
        found = ObjectGraph(self._root).variables()
        return [path for path, x in found if identity(x) not in restored and path != _COUNTER]

    def _current(self) -> Restore:
        if self._restore is None:
            raise AssertionError("Nothing was restored, because the path of the checkpoint was None.")
        deferred.look_again()
        return self._restore

    def assert_existing_objects_matched(self) -> LoadStatus:
        """Raise AssertionError unless every variable that exists has got a value."""
        self._current()
        if left_out := self._left_out():
            raise AssertionError(f"The checkpoint {self._prefix} has no values for {_some(left_out)}.")
        return self

    def assert_consumed(self) -> LoadStatus:
        """Raise AssertionError unless every variable has got a value, and every value a variable."""
        if unused := self._current().unused:
            raise AssertionError(
                f"No variable took {_some(unused.values())} of the checkpoint {self._prefix}."
            )
        return self.assert_existing_objects_matched()

    def assert_nontrivial_match(self) -> LoadStatus:
        """Raise AssertionError unless something besides the root has matched."""
        if (restore := self._current()).is_trivial:
            raise AssertionError(self._no_match(restore))
        return self

    def expect_partial(self) -> LoadStatus:
        """Do not log the values that stay unused."""
        if self._restore is not None:
            self._report.detach()
        return self

    def run_restore_ops(self, session: Any = None) -> None:
        """Give the variables of a graph their values in a session. Eager variables have theirs already."""
        for variable, value in self._current().for_sessions:
            variable.load(value.numpy(), session)

    def initialize_or_restore(self, session: Any = None) -> None:
        """`run_restore_ops`, and initialize the variables of a graph that the checkpoint lacks."""
        restored: Any = ()
        if self._restore is not None:
            self.run_restore_ops(session)
            restored = self._restore.restored
        for _, variable in ObjectGraph(self._root).variables():
            if variable._graph is not None and identity(variable) not in restored:
                session_for(variable._graph, session).run(variable.initializer)
