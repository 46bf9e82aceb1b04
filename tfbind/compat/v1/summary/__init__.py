"""v1's summaries: ops that give serialized messages, and a writer for what a session fetched."""

from tfbind._namespaces import serve_lazily
from tfbind._native.protos import Event, SessionLog, Summary, SummaryDescription, TaggedRunMetadata
from tfbind.compat.v1.summary._events import FileWriter, FileWriterCache
from tfbind.compat.v1.summary._ops import (
    all_v2_summary_ops,
    audio,
    histogram,
    image,
    merge,
    merge_all,
    scalar,
    tensor_summary,
    text,
)

__all__ = [
    "Event",
    "FileWriter",
    "FileWriterCache",
    "SessionLog",
    "Summary",
    "SummaryDescription",
    "TaggedRunMetadata",
    "all_v2_summary_ops",
    "audio",
    "histogram",
    "image",
    "merge",
    "merge_all",
    "scalar",
    "tensor_summary",
    "text",
]
serve_lazily(__name__)
