"""`print`, which also works inside graphs."""

from __future__ import annotations

import pprint
import re
import sys
from typing import Any

from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor, is_tensor
from tfbind._values.operand import Operand
from tfbind._values.tensor import Tensor
from tfbind.strings._joining import format as format_tensors

_LEVELS = {"info": "log(info)", "warn": "log(warning)", "warning": "log(warning)", "error": "log(error)"}
# A tensor's place in the text of a structure. It is as wide as TensorFlow's, so that lines wrap alike.
_MARK = re.compile("\0(.)\0\0", re.DOTALL)


class _Text(str):
    __repr__ = str.__str__


def _stream_name(stream: Any) -> str:
    if stream is sys.stderr or stream is sys.__stderr__:
        return "stderr"
    if stream is sys.stdout or stream is sys.__stdout__:
        return "stdout"
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    if "logging" in getattr(stream, "__module__", "") and getattr(stream, "__name__", "") in _LEVELS:
        return _LEVELS[stream.__name__]
    raise ValueError(
        "`output_stream` is sys.stdout, sys.stderr, a logging function (info, warning, error) or a "
        f"'file://' path, but got {stream!r}."
    )


def _pieces(value: Any) -> list[Any]:
    """The text of one argument as strings, with its tensors between them."""
    if isinstance(value, str):
        return [value]
    tensors: list[Tensor] = []

    def mark(tensor: Any) -> str:
        tensors.append(tensor if hasattr(tensor, "row_splits") else convert_to_tensor(tensor))
        return f"\0{chr(0xE000 + len(tensors) - 1)}\0\0"

    def marked(leaf: Any) -> Any:
        if not is_tensor(leaf):
            return leaf
        if type(leaf).__name__ != "SparseTensor":
            return _Text(mark(leaf))
        indices, values, shape = mark(leaf.indices), mark(leaf.values), mark(leaf.dense_shape)
        return _Text(f"'SparseTensor(indices={indices}, values={values}, shape={shape})'")

    parts = _MARK.split(pprint.pformat(nest.map_structure(marked, value)))
    return [tensors[ord(part) - 0xE000] if at % 2 else part for at, part in enumerate(parts)]


def print(*inputs: Any, **kwargs: Any) -> Any:
    """Write tensors, nests of them and plain values, each time this runs, even in a graph.

    The keywords are `output_stream` (sys.stderr), `summarize` (3 elements at each end of an axis, or -1
    for all), `sep` (a space), `end` (a newline) and `name`. In a graph the result is the op.
    """
    stream = _stream_name(kwargs.pop("output_stream", sys.stderr))
    summarize, sep, end = kwargs.pop("summarize", 3), kwargs.pop("sep", " "), kwargs.pop("end", "\n")
    name = kwargs.pop("name", None)
    if kwargs:
        raise ValueError(f"print has no keyword named {' or '.join(kwargs)}.")
    only = inputs[0] if len(inputs) == 1 else None
    if isinstance(only, Operand) and only.dtype is dtypes.string and only.shape.rank == 0:
        return ops.PrintV2(only, output_stream=stream, end=end, name=name)
    pieces = [piece for value in inputs for piece in (sep, *_pieces(value))][1:]
    text = "".join(piece for piece in pieces if isinstance(piece, str))
    tensors = [piece for piece in pieces if not isinstance(piece, str)]
    if tensors:
        slot = "<\x01>"
        while slot in text:
            slot = slot.replace("<", "<\x01")
        template = "".join(piece if isinstance(piece, str) else slot for piece in pieces)
        text = format_tensors(template, tensors, slot, summarize)  # type: ignore[assignment]
    return ops.PrintV2(text, output_stream=stream, end=end, name=name)
