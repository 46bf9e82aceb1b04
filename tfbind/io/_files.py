"""Whole files as string tensors, and graphs as files."""

from __future__ import annotations

from typing import Any

from tfbind._atomic_write import write_whole
from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.io import gfile
from tfbind.io._paths import accessing, op_path


def read_file(filename: Any, name: str | None = None) -> Tensor:
    """The contents of a file, as a scalar string."""
    return ops.ReadFile(op_path(filename), name=name)


def write_file(filename: Any, contents: Any, name: str | None = None) -> Any:
    """Write a scalar string to a file, making its directory if need be."""
    return ops.WriteFile(op_path(filename), contents, name=name)


def matching_files(pattern: Any, name: str | None = None) -> Tensor:
    """The sorted paths that match a pattern, or any of a vector of patterns."""
    patterns = list(map(op_path, pattern)) if isinstance(pattern, (list, tuple)) else op_path(pattern)
    return ops.MatchingFiles(patterns, name=name)


def match_filenames_once(pattern: Any, name: str | None = None) -> Any:
    """A variable that holds `matching_files(pattern)`, so that the search is not repeated."""
    from tfbind._variables.variable import Variable

    return Variable(lambda: matching_files(pattern), trainable=False, name=name or "matching_filenames")


def write_graph(graph_or_graph_def: Any, logdir: Any, name: str, as_text: bool = True) -> str:
    """Write a graph or GraphDef to `logdir/name`, in full or not at all, and return that path."""
    from google.protobuf import text_format

    proto = getattr(graph_or_graph_def, "as_graph_def", lambda: graph_or_graph_def)()
    data = (
        text_format.MessageToString(proto).encode()
        if as_text
        else proto.SerializeToString(deterministic=True)
    )
    gfile.makedirs(logdir)
    path = gfile.join(logdir, name)
    with accessing(path) as local:
        write_whole(local, data)
    return path
