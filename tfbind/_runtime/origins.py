"""The line of the user's program, and the layer, from which an op came."""

from __future__ import annotations

import functools
import itertools
import linecache
import os
import re
import sys
from types import FrameType
from typing import Any, NamedTuple

_OURS = os.path.dirname(os.path.dirname(__file__)) + os.sep
STANDARD_FOLDER = os.path.dirname(functools.__file__) + os.sep
_USER, _LIBRARY, _MACHINERY = range(3)
_FRAMES_TO_A_LAYER = 8  # how far above the user's line the call of its layer may be
_MOST_SCOPES = 4096
_scopes: dict[str, dict[str, tuple[str, Origin | None]]] = {}
_scope_numbers = itertools.count()


class Origin(NamedTuple):
    """A line, and the name of the innermost layer or module that was being called."""

    file: str
    line: int
    layer: str | None = None

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.line}"

    @property
    def text(self) -> str:
        """The source of the line, if Python has it."""
        return linecache.getline(self.file, self.line).strip()


@functools.lru_cache(4096)
def _kind(file: str) -> int:
    if file.startswith(_OURS) or os.path.basename(file) == "tfbind":  # the second is our command
        return _MACHINERY
    if "site-packages" in file or "dist-packages" in file or file == "<string>":  # as for generated code
        return _LIBRARY
    return _MACHINERY if file.startswith((STANDARD_FOLDER, "<frozen ")) else _USER


def of_frame(frame: FrameType | None, with_layer: bool = False) -> Origin | None:
    """The innermost line that is the user's. If the whole program is installed, it is a library's."""
    found, layer, left = None, None, -1
    while frame is not None and left:
        code = frame.f_code
        if (kind := _kind(code.co_filename)) != _MACHINERY:
            if left < 0 and (kind == _USER or found is None):
                found, left = frame, _FRAMES_TO_A_LAYER * with_layer + 1 if kind == _USER else -1
            if (
                with_layer
                and code.co_name == "__call__"
                and hasattr(type(x := frame.f_locals.get("self")), "_held")
            ):
                layer, with_layer, left = getattr(x, "name", None), False, min(left, 1)
        frame, left = frame.f_back, left - 1
    return found and Origin(found.f_code.co_filename, found.f_lineno or 0, layer)


def here(with_layer: bool = False) -> Origin | None:
    """`of_frame` for this thread."""
    return of_frame(sys._getframe(1), with_layer)


def describe(name: str, op_type: str, origin: Origin | None) -> str:
    """Lines for the end of an error's message."""
    text = f"\nThe op that failed is {name!r} ({op_type})"
    if origin is None:
        return text + "."
    layer = f" in the layer {origin.layer!r}" if origin.layer else ""
    return f"{text}{layer}, made at {origin.file}:{origin.line}" + (
        f"\n    {origin.text}" if origin.text else ""
    )


def failed_node(message: str) -> str:
    """The name of the first node in a message of the runtime, or an empty string."""
    found = re.search(r"\{\{node ([^}\s]+)\}\}", message)
    return found[1] if found else ""


def new_scope(label: str) -> str:
    """A name scope for a function that the runtime calls by itself, whose errors name nothing but a node."""
    return f"{label}_f{next(_scope_numbers)}"


def remember(scope: str, operations: list[Any]) -> None:
    """Keep the origins of the ops in such a scope, which may run long after their graph has gone."""
    for oldest in list(itertools.islice(_scopes, max(0, len(_scopes) + 1 - _MOST_SCOPES))):
        _scopes.pop(oldest, None)
    _scopes[scope] = {op.name: (op.type, op._origin) for op in operations}


def remembered(message: str) -> str:
    """`describe` for the node that a message names, if it is in a remembered scope."""
    node = failed_node(message)
    if (scope := re.search(r"\w+_f\d+(?=/)(?!.*_f\d+/)", node)) is None:
        return ""
    name, known = node[scope.start() :], _scopes.get(scope[0], {})
    return describe(name, *known[name]) if name in known else ""
