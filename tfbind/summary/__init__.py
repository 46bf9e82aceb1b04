"""Logs for TensorBoard: make a writer, make it the default, and write scalars, images and the like."""

from tfbind._namespaces import serve_lazily
from tfbind.summary import experimental
from tfbind.summary._kinds import audio, histogram, image, scalar, text
from tfbind.summary._recording import graph, record_if, should_record_summaries, write
from tfbind.summary._traces import trace_export, trace_off, trace_on
from tfbind.summary._writers import SummaryWriter, create_file_writer, create_noop_writer, flush

__all__ = [
    "SummaryWriter",
    "audio",
    "create_file_writer",
    "create_noop_writer",
    "experimental",
    "flush",
    "graph",
    "histogram",
    "image",
    "record_if",
    "scalar",
    "should_record_summaries",
    "text",
    "trace_export",
    "trace_off",
    "trace_on",
    "write",
]
serve_lazily(__name__)
