"""Finding the syntax tree of a function in its file."""

from __future__ import annotations

import ast
import copy
import functools
import linecache
from types import CodeType, FunctionType

Definition = ast.FunctionDef | ast.Lambda


@functools.lru_cache(maxsize=16)
def _definitions(text: str) -> dict[int, list[tuple[Definition, str]]]:
    """By first line, each function of a file with the name of the class that it is in."""
    found: dict[int, list[tuple[Definition, str]]] = {}
    stack: list[tuple[ast.AST, str]] = [(ast.parse(text), "")]
    while stack:
        node, owner = stack.pop()
        if isinstance(node, (ast.FunctionDef, ast.Lambda)):
            first = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])
            found.setdefault(first, []).append((node, owner))
        owner = node.name if isinstance(node, ast.ClassDef) else owner
        stack += [(child, owner) for child in ast.iter_child_nodes(node)]
    return found


def _could_be(node: Definition, code: CodeType) -> bool:
    names = tuple(arg.arg for arg in node.args.posonlyargs + node.args.args)
    return getattr(node, "name", "<lambda>") == code.co_name and names == code.co_varnames[: code.co_argcount]


def _spans(node: Definition, code: CodeType) -> bool:
    """Whether the body of a lambda holds all the instructions of `code`."""
    body: ast.expr = node.body  # type: ignore[assignment]
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    places = [place for place in getattr(code, "co_positions", tuple)() if None not in place and place[3]]
    return bool(places) and all(
        start <= (top, left) and (bottom, right) <= end for top, bottom, left, right in places
    )


def definition_of(fn: FunctionType) -> tuple[Definition, str] | None:
    """A tree of the function that may be changed, and the name of its class. None if it cannot be told."""
    code = fn.__code__
    try:
        on_line = _definitions("".join(linecache.getlines(code.co_filename, fn.__globals__)))
    except SyntaxError:
        return None
    found = [pair for pair in on_line.get(code.co_firstlineno, ()) if _could_be(pair[0], code)]
    if len(found) > 1:  # lambdas on one line; of nested ones, the inner comes later
        found = [pair for pair in found if _spans(pair[0], code)][-1:]
    return (copy.deepcopy(found[0][0]), found[0][1]) if found else None
