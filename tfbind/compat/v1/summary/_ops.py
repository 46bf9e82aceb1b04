"""The ops whose value is a serialized `Summary`."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.scopes import executing_eagerly_outside_functions, get_current_name_scope, name_scope
from tfbind._native import protos
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.tensor import Tensor
from tfbind.summary import _kinds
from tfbind.summary._kinds import metadata_for
from tfbind.summary._recording import WRITES
from tfbind.summary._writers import defaults


def _valid(name: str) -> str:
    return re.sub(r"[^\w/.-]", "_", name, flags=re.ASCII).lstrip("/")


def _collected(summary: Tensor, collections: Any) -> Tensor:
    if local.graph is not None:
        local.graph.add_to_collections(collections, summary)
    return summary


def _summary(
    op: Callable[..., Tensor], name: str, family: Any, collections: Any, *inputs: Any, **attrs: Any
) -> Tensor:
    """The tag is the op's own unique name. A family also goes in front, where TensorBoard groups by it."""
    prefix = "" if family is None else _valid(family) + "/"
    with name_scope(prefix + _valid(name)) as scope:
        summary = op(prefix + scope.rstrip("/"), *inputs, name=scope, **attrs)
    return _collected(summary, [GraphKeys.SUMMARIES] if collections is None else collections)


def _has_writer() -> bool:
    """Whether summaries go to a writer of `tfbind.summary`. Their values are then empty."""
    return executing_eagerly_outside_functions() and defaults.writer is not None and defaults.step is not None


def _written(kind: Callable[..., Any], name: str, family: Any, *inputs: Any, **options: Any) -> Tensor:
    scope = get_current_name_scope()
    with name_scope(""):
        kind("/".join(filter(None, (family, scope, family, name))), *inputs, **options)
    return convert_to_tensor(b"")


def scalar(name: str, tensor: Any, collections: Any = None, family: str | None = None) -> Tensor:
    """The summary of one number."""
    if _has_writer():
        return _written(_kinds.scalar, name, family, tensor)
    return _summary(ops.ScalarSummary, name, family, collections, tensor)


def histogram(name: str, values: Any, collections: Any = None, family: str | None = None) -> Tensor:
    """The summary of how `values` are spread. They must be finite."""
    if _has_writer():
        return _written(_kinds.histogram, name, family, values)
    return _summary(ops.HistogramSummary, name, family, collections, values)


def image(
    name: str, tensor: Any, max_outputs: int = 3, collections: Any = None, family: str | None = None
) -> Tensor:
    """The summary of the first images of a batch. Floats are scaled to fill the range."""
    if _has_writer():
        return _written(_kinds.image, name, family, tensor, max_outputs=max_outputs)
    return _summary(ops.ImageSummary, name, family, collections, tensor, max_images=max_outputs)


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Any = None,
    family: str | None = None,
) -> Tensor:
    """The summary of the first clips of a batch."""
    if _has_writer():
        clips = convert_to_tensor(tensor)
        clips = clips[..., None] if clips.shape.rank == 2 else clips
        return _written(_kinds.audio, name, family, clips, sample_rate, max_outputs=max_outputs)
    return _summary(
        ops.AudioSummaryV2, name, family, collections, tensor, sample_rate, max_outputs=max_outputs
    )


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: str | None = None,
    collections: Any = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    """The summary of any tensor, for the plugin that `summary_metadata` names."""
    metadata = protos.SummaryMetadata.FromString(
        b"" if summary_metadata is None else summary_metadata.SerializeToString()
    )
    metadata.MergeFrom(
        protos.SummaryMetadata(summary_description=summary_description, display_name=display_name)
    )
    return _summary(ops.TensorSummaryV2, name, family, collections, tensor, metadata.SerializeToString())


def text(name: str, tensor: Any, collections: Any = None) -> Tensor:
    """The summary of strings, which are shown as Markdown."""
    tensor = convert_to_tensor(tensor)
    if tensor.dtype is not dtypes.string:
        raise ValueError(f"A text summary holds strings, but got {tensor.dtype.name}.")
    if _has_writer():
        return _written(_kinds.text, name, None, tensor)
    return tensor_summary(name, tensor, collections=collections, summary_metadata=metadata_for("text"))


def _graph() -> Any:
    if local.graph is None:
        raise RuntimeError("Summaries are merged only in a graph. When eager, use tfbind.summary.")
    return local.graph


def merge(inputs: Any, collections: Any = None, name: str | None = None) -> Tensor:
    """One summary with the values of all `inputs`, whose tags must differ."""
    _graph()
    with name_scope(_valid(name or "Merge")):
        return _collected(ops.MergeSummary(list(inputs), name=name and _valid(name)), collections or [])


def merge_all(
    key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None
) -> Tensor | None:
    """`merge` of a collection, or None if that is empty."""
    summaries = _graph().get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def all_v2_summary_ops() -> list[Tensor] | None:
    """The ops that `tfbind.summary` has added to the default graph. None when eager."""
    return None if local.graph is None else local.graph.get_collection(WRITES)
