"""Profiling a part of a program. See `start`."""

from __future__ import annotations

import gzip
import os
import threading
import time
from typing import Any, NamedTuple

from tfbind._atomic_write import write_whole
from tfbind._namespaces import serve_lazily
from tfbind._native import errors
from tfbind.profiler import _report
from tfbind.profiler._recorder import Recorder

_lock = threading.Lock()
_running: list[tuple[Recorder, str]] = []


class ProfilerOptions(NamedTuple):
    """The levels are hints, which tfbind ignores. `delay_ms` must be None."""

    host_tracer_level: int = 2
    python_tracer_level: int = 0
    device_tracer_level: int = 1
    delay_ms: int | None = None


def _begin(logdir: str) -> None:
    with _lock:
        if _running and _running[-1][0].process == os.getpid():
            raise errors.AlreadyExistsError(None, None, "Another profiler is running. Stop it first.")
        _running.append((Recorder(), logdir))


def _end() -> tuple[Recorder, str]:
    with _lock:
        if not _running:
            raise errors.UnavailableError(None, None, "No profiler is running.")
        _running[-1][0].stop()
        return _running.pop()


def start(logdir: str | os.PathLike[str], options: ProfilerOptions | None = None) -> None:
    """Record the time of each op and line until `stop`, which writes below `logdir`."""
    if options is not None and options.delay_ms:
        raise ValueError("`delay_ms` is for profiling several machines, which is not supported.")
    if "://" in (logdir := os.fspath(logdir)):
        raise ValueError(f"`logdir` must be a local folder, but got {logdir!r}.")
    _begin(logdir and os.path.abspath(logdir))


def stop(save: bool = True) -> None:
    """End the profile. With `save`, write `report.txt` and `trace.json.gz` to `plugins/profile/TIME/`."""
    recorder, logdir = _end()
    if save and recorder.process == os.getpid():
        stamp = time.strftime("%Y_%m_%d_%H_%M_%S") + f"_{time.time_ns() // 1000 % 10**6:06}"
        os.makedirs(folder := os.path.join(logdir, "plugins", "profile", stamp), exist_ok=True)
        write_whole(os.path.join(folder, "report.txt"), f"{_report.text(recorder)}\n".encode())
        write_whole(os.path.join(folder, "trace.json.gz"), gzip.compress(_report.timeline(recorder), 3))


class Profile:
    """A scope between `start` and `stop`."""

    def __init__(self, logdir: str | os.PathLike[str], options: ProfilerOptions | None = None) -> None:
        self._arguments = logdir, options

    def __enter__(self) -> None:
        start(*self._arguments)

    def __exit__(self, *_: object) -> None:
        stop()


class Trace:
    """A scope that has a name in the timeline, with `kwargs` as its details. It is idle without a profile."""

    def __init__(self, name: str, **kwargs: Any) -> None:
        self._name, self._details, self._start = name, kwargs, time.monotonic_ns()

    def set_metadata(self, **kwargs: Any) -> None:
        """Add details."""
        self._details.update(kwargs)

    def __enter__(self) -> Trace:
        self._start = time.monotonic_ns()
        return self

    def __exit__(self, *_: object) -> None:
        for recorder, _logdir in _running:
            start = max(self._start, recorder.start)
            recorder.note("scope", str(self._name), start, time.monotonic_ns(), self._details)


def _after_fork() -> None:
    """A child has no sampling thread, and the profile is its parent's."""
    global _lock
    _lock = threading.Lock()
    for recorder, _ in _running:
        recorder.stop()


os.register_at_fork(after_in_child=_after_fork)

__all__ = ["Profile", "ProfilerOptions", "Trace", "start", "stop"]
serve_lazily(__name__)
