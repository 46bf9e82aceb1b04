"""The attr by which a node of a GraphDef overrides the gradient of its op type."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from tfbind._graph.control_ops import CALL_OPS

ATTR = "_gradient_op_type"
_NOT_SAVED = "CustomGradient-not-saved"  # never registered, so asking for the gradient raises


def gradient_name(node: Any) -> str | None:
    """The gradient that a NodeDef names, or None. On a call, the attr names only TensorFlow's own cache."""
    return node.attr[ATTR].s.decode() if ATTR in node.attr and node.op not in CALL_OPS else None


def name_gradients(pairs: Iterable[tuple[Any, Any]]) -> None:
    """Set the attr of each NodeDef whose operation has a gradient of its own."""
    for node, op in pairs:
        if op and (name := _NOT_SAVED if op._gradient_rule else op._gradient_type):
            node.attr[ATTR].s = name.encode()
