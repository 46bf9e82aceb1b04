"""Finding the op that an error of the runtime is about."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

from tfbind._graph.native_function import NativeFunction, functions_in
from tfbind._graph.operation import Operation
from tfbind._native import errors
from tfbind._runtime import origins

# The runtime may put a branch or a body into the outer graph, below the name of its op and such a label.
_LABELS = {"then": "then_branch", "else": "else_branch", "body": "body", "cond": "cond"}
_INLINED = re.compile(r"(?:(then|else|body|cond|branch(\d+))/_\d+/)?(.*)")


def _operations(functions: Iterable[NativeFunction]) -> list[Operation]:
    return [step.op for function in functions for step in function.steps]


def _callees(op: Operation) -> list[NativeFunction]:
    return list(functions_in(op._plan)) if op._plan else []


def _named(node: str, operations: list[Operation]) -> Operation | None:
    """The op for a node's name, among `operations` or in the functions that they call."""
    if found := next((op for op in operations if op.name == node), None):
        return found
    for op in operations:
        if node.startswith(op.name + "/") and (callees := _callees(op)):
            label, number, rest = _INLINED.findall(node[len(op.name) + 1 :])[0]
            one = (
                op.plan.attrs["branches"][int(number)]
                if number
                else op.plan.attrs.get(_LABELS.get(label, ""))
            )
            return _named(rest, _operations([one] if one else callees)) or op
    return None


def blame(error: errors.OpError, op: Any) -> None:
    """Add the op, and the line that made it, to an error that names none yet."""
    if error.op is None:
        error.op, error.node_def = op, op.node_def
        if "The op that failed" not in error.message:
            error.message += origins.describe(op.name, op.type, op._origin)


def blame_named_node(error: errors.OpError, operations: list[Operation]) -> None:
    """`blame` for the node in the message, which is one of `operations` or in a function of theirs."""
    error.message += origins.remembered(error.message)
    node, before = origins.failed_node(error.message), error.message.partition("{{node ")[0]
    named = set(re.findall(r"\{\{function_node (\S+)\}\}", before))
    named |= set(re.findall(r"while converting (\w+_[0-9a-f]{12})", error.message)[:1])  # XLA's way
    callees = [
        x for op in operations for callee in _callees(op) for x in callee.with_callees() if x.name in named
    ]
    rewritten = re.sub(r"\w+Optimizer/[A-Za-z]+_", "", node)  # how the graph optimizer marks an op of its own
    for name in (node, rewritten) if node else ():
        if op := _named(name, _operations(callees[:1])) or _named(name, operations):
            return blame(error, op)
