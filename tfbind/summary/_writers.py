"""Summary writers, and what each thread has made its default."""
# ruff: noqa: ARG002  (a writer that drops everything has no use for a step)

from __future__ import annotations

import abc
import contextlib
import os
import threading
import uuid
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from tfbind._graph.scopes import init_scope, inside_function, using_graph
from tfbind._native import errors
from tfbind._runtime import at_exit
from tfbind._runtime.blocks import block
from tfbind._runtime.devices import device
from tfbind._runtime.state import local, recording_to
from tfbind._values import ops
from tfbind._values.operand import Operand
from tfbind._variables.variable import ANONYMOUS
from tfbind.io._paths import local_path


class _Defaults(threading.local):
    writer: Any = None
    step: Any = None
    condition: Any = True


defaults = _Defaults()
_open: set[_Resource] = set()
_exiting = False


class SummaryWriter(abc.ABC):
    """Where summaries go."""

    _closed = False

    def _check_open(self) -> None:
        if self._closed:
            raise RuntimeError("This summary writer has been closed. Make a new one with create_file_writer.")

    def set_as_default(self, step: Any = None) -> None:
        """Receive this thread's summaries from now on, at `step` where they name none."""
        self._check_open()
        defaults.writer = self
        if step is not None:
            defaults.step = step

    @block
    def as_default(self, step: Any = None) -> Iterator[Any]:
        """`set_as_default` for a scope, at whose end the writer is flushed."""
        outer_writer, outer_step = defaults.writer, defaults.step
        try:
            self.set_as_default(step)
            yield self
        finally:
            defaults.writer = outer_writer
            if step is not None:
                defaults.step = outer_step
            self.flush()

    @abc.abstractmethod
    def init(self) -> Any:
        """The op that opens the file in a session. An eager writer is open already."""

    @abc.abstractmethod
    def flush(self) -> Any:
        """Write what is queued to the file."""

    @abc.abstractmethod
    def close(self) -> Any:
        """Flush, and release the file."""


class _NoopWriter(SummaryWriter):
    def set_as_default(self, step: Any = None) -> None:
        """Leave the default as it is."""

    def as_default(self, step: Any = None) -> AbstractContextManager[Any]:  # type: ignore[override]
        return contextlib.nullcontext()

    def init(self) -> None:
        """There is no file to open."""

    flush = close = init


class _Resource:
    """The native side of an eager writer. It is closed once no writer and no function has its handle."""

    def __init__(self, handle: Any) -> None:
        self._handle, self._process = ops.Identity(handle), os.getpid()
        _open.add(self)
        weakref.finalize(handle, self.close).atexit = False

    def run(self, op: Any) -> None:
        # A forked child would write its parent's queue a second time.
        if self in _open and self._process == os.getpid():
            with using_graph(None), recording_to(), device(None), contextlib.suppress(errors.NotFoundError):
                op(self._handle)

    def close(self) -> None:
        try:
            self.run(ops.CloseSummaryWriter)
        finally:
            _open.discard(self)


class _FileWriter(SummaryWriter):
    def __init__(self, settings: tuple[Any, ...], name: str | None) -> None:
        with init_scope():
            self._eager = local.graph is None
            shared_name = ANONYMOUS if self._eager else name or f"summary_writer_{uuid.uuid4().hex}"
            self._handle = ops.SummaryWriter(shared_name=shared_name)
            self._opening = ops.CreateSummaryFileWriter(self._handle, *settings)
            if self._eager:
                self._resource = _Resource(self._handle)

    def init(self) -> Any:
        self._check_open()
        return self._opening

    def flush(self) -> Any:
        return None if self._closed else ops.FlushSummaryWriter(self._handle)

    def _written(self) -> None:
        if _exiting:  # an exit handler that runs after ours
            self.flush()

    def close(self) -> Any:
        if self._closed:
            return None
        if local.graph is not None:
            with local.graph.control_dependencies([self.flush()]):
                return ops.CloseSummaryWriter(self._handle)
        self.flush()  # which reports a full disk, where closing would not
        self._closed = True
        return self._resource.close()


@at_exit.steps.callback
def _flush_all() -> None:
    global _exiting
    _exiting = True
    with contextlib.ExitStack() as stack:  # one failure does not hold up the others
        for resource in list(_open):
            stack.callback(resource.run, ops.FlushSummaryWriter)


def create_file_writer(
    logdir: Any,
    max_queue: Any = None,
    flush_millis: Any = None,
    filename_suffix: Any = None,
    name: str | None = None,
    experimental_trackable: bool = False,
    experimental_mesh: Any = None,
) -> SummaryWriter:
    """A writer of a new event file in `logdir`, flushed past `max_queue` events (10) or two minutes.

    Args:
        logdir: A local folder, which is made if need be.
        max_queue: How many events may wait in memory.
        flush_millis: How long they may wait.
        filename_suffix: The end of the file's name, by default ".v2".
        experimental_trackable, experimental_mesh: Must stay at their defaults.
        name: A name for the op in a graph.

    Example:
        >>> writer = tf.summary.create_file_writer("run")
        >>> writer.close()
        >>> len(tf.io.gfile.glob("run/events.*"))
        1
    """
    if experimental_trackable or experimental_mesh is not None:
        raise ValueError("`experimental_trackable` and `experimental_mesh` are not supported.")
    if logdir is None:
        raise ValueError("A summary writer needs a `logdir`.")
    settings = (
        logdir if isinstance(logdir, Operand) else os.fsencode(local_path(logdir)),
        10 if max_queue is None else max_queue,
        120_000 if flush_millis is None else flush_millis,
        ".v2" if filename_suffix is None else filename_suffix,
    )
    if inside_function() and any(hasattr(setting, "op") for setting in settings):
        raise ValueError("A writer outlives the function that makes it, so its settings cannot be symbolic.")
    return _FileWriter(settings, name)


def create_noop_writer() -> SummaryWriter:
    """A writer that does nothing, for code that logs only sometimes."""
    return _NoopWriter()


def flush(writer: SummaryWriter | None = None, name: str | None = None) -> Any:  # noqa: ARG001
    """Flush `writer`, or the default one if there is any.

    `name` is an ignored hint.
    """
    writer = defaults.writer if writer is None else writer
    if writer is None:
        return ops.NoOp()
    if not isinstance(writer, SummaryWriter):
        raise ValueError(f"Only a summary writer can be flushed, but got {writer!r}.")
    return writer.flush()
