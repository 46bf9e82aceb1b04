"""Event files, written and read from Python."""

from __future__ import annotations

import itertools
import os
import socket
import time
import warnings
from collections.abc import Iterator
from typing import Any, ClassVar

from tfbind._graph.default import get_default_graph
from tfbind._native import errors, protos
from tfbind._runtime.state import local
from tfbind.data._record_reader import RecordReader
from tfbind.io import TFRecordWriter, gfile
from tfbind.io._paths import accessing, local_path
from tfbind.summary._recording import serialized_graph


def summary_iterator(path: Any) -> Iterator[Any]:
    """The `Event`s of a file."""
    return map(protos.Event.FromString, RecordReader(path))


def _bytes(message: Any) -> bytes:
    """Messages pass as bytes, so that those of TensorBoard's own classes are accepted too."""
    if isinstance(message, bytes):
        return message
    if not hasattr(message, "SerializeToString"):
        raise TypeError(f"A message or its bytes are needed, such as a session fetches, but got {message!r}.")
    return message.SerializeToString()


def _new_file(folder: str, suffix: str) -> str:
    """Claim a name, which sorts after that of any other file of the same second."""
    stem = os.path.join(folder, f"events.out.tfevents.{int(time.time())}.{socket.gethostname()}")
    for number in itertools.count():
        path = f"{stem}{f'_{number:04}' if number else ''}{suffix}"
        try:
            with accessing(path), open(path, "x"):
                break
        except errors.AlreadyExistsError:
            continue
    return path


class FileWriter:
    """Writes events to a new file in `logdir`, each at once: `max_queue` and `flush_secs` are never met."""

    def __init__(
        self,
        logdir: Any,
        graph: Any = None,
        max_queue: int = 10,  # noqa: ARG002
        flush_secs: float = 120,  # noqa: ARG002
        graph_def: Any = None,
        filename_suffix: str | None = None,
        session: Any = None,
    ) -> None:
        if local.graph is None:
            raise RuntimeError("FileWriter is for graphs. When eager, use tfbind.summary.create_file_writer.")
        if session is not None:
            raise ValueError("`session` is not supported: a FileWriter always has a file of its own.")
        self._logdir, self._suffix = local_path(logdir), filename_suffix or ""
        self._records: TFRecordWriter | None = None
        self._described: set[str] = set()
        self._runs: set[str] = set()
        self.reopen()
        if graph is not None or graph_def is not None:
            self.add_graph(graph, graph_def=graph_def)

    def get_logdir(self) -> str:
        """The folder of the file."""
        return self._logdir

    def _add(self, step: Any, **content: Any) -> None:
        self.add_event(
            protos.Event(wall_time=time.time(), step=None if step is None else int(step), **content)
        )

    def add_event(self, event: Any) -> None:
        """Write an `Event` as it is."""
        if self._records is None:
            warnings.warn("This FileWriter is closed, so the event is dropped. Call reopen().", stacklevel=2)
        else:
            self._records.write(_bytes(event))
            self._records.flush()

    def add_summary(self, summary: Any, global_step: Any = None) -> None:
        """Write a `Summary`, or its bytes. A tag's metadata is stored only the first time."""
        summary = protos.Summary.FromString(_bytes(summary))
        for value in summary.value:
            if value.tag in self._described:
                value.ClearField("metadata")
            elif value.HasField("metadata"):
                self._described.add(value.tag)
        self._add(global_step, summary=summary)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        """Write a Graph or a GraphDef."""
        if graph is not None and graph_def is not None:
            raise ValueError("Give `graph` or `graph_def`, and not both.")
        try:
            data = serialized_graph(graph_def if graph is None else graph)
        except ValueError as error:
            raise TypeError(*error.args) from None
        self._add(global_step, graph_def=data)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        """Write a MetaGraphDef."""
        self._add(global_step, meta_graph_def=_bytes(meta_graph_def))

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        """Write a `SessionLog`."""
        self._add(global_step, session_log=protos.SessionLog.FromString(_bytes(session_log)))

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        """Write the `RunMetadata` of one run, under a tag that no other run has."""
        if tag in self._runs:
            raise ValueError(f"A run has been written under the tag {tag!r} already.")
        self._add(global_step, tagged_run_metadata={"tag": tag, "run_metadata": _bytes(run_metadata)})
        self._runs.add(tag)

    def flush(self) -> None:
        """Make sure that all events are in the file."""
        if self._records is not None:
            self._records.flush()

    def close(self) -> None:
        """Release the file."""
        records, self._records = self._records, None
        if records is not None:
            records.close()

    def reopen(self) -> None:
        """After `close`, go on in a new file."""
        if self._records is None:
            gfile.makedirs(self._logdir)
            self._records = TFRecordWriter(_new_file(self._logdir, self._suffix))
            self._add(None, file_version="brain.Event:2")

    def __enter__(self) -> FileWriter:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class FileWriterCache:
    """One shared writer for each folder."""

    _writers: ClassVar[dict[str, FileWriter]] = {}

    @classmethod
    def get(cls, logdir: Any) -> FileWriter:
        """The writer of `logdir`. A new one starts with the default graph."""
        folder = local_path(logdir)
        if folder not in cls._writers:
            cls._writers[folder] = FileWriter(folder, get_default_graph())
        return cls._writers[folder]

    @classmethod
    def clear(cls) -> None:
        """Close and forget all the writers."""
        while cls._writers:
            cls._writers.popitem()[1].close()
