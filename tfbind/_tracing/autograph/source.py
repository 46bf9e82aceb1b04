"""Finding the syntax tree of a function in its file."""

from __future__ import annotations

import ast
import cmath
import copy
import functools
import linecache
import os
import time
import warnings
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from tfbind._tracing.autograph import RUNTIME

Definition = ast.FunctionDef | ast.Lambda


@functools.cache
def _process_start() -> float:
    ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")


def _may_be_edited(fn: FunctionType) -> bool:
    """Whether its module's file has been written while this process ran.

    Only then is code compared with its text, and not after an import hook such as pytest's, which changes it.
    """
    path, loader = fn.__code__.co_filename, fn.__globals__.get("__loader__")
    if loader is not None and type(loader) is not SourceFileLoader:
        return False
    try:
        return path == fn.__globals__.get("__file__") and os.stat(path).st_ctime > _process_start()
    except OSError:
        return False


def _placeless(constant: Any) -> Any:
    """Code or one of its constants, equal to the same on another line. A NaN becomes text."""
    if isinstance(constant, CodeType):
        return constant.replace(co_consts=_placeless(constant.co_consts), co_firstlineno=1, co_linetable=b"")
    if isinstance(constant, (tuple, frozenset)):
        return type(constant)(map(_placeless, constant))
    return repr(constant) if isinstance(constant, (float, complex)) and cmath.isnan(constant) else constant


def _within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _within(constant)


@functools.lru_cache(maxsize=16)
def _compiled(text: str) -> list[CodeType]:
    try:
        return list(_within(compile(text, "<edited>", "exec", dont_inherit=True)))
    except (SyntaxError, ValueError):
        return []


def _twin(code: CodeType, text: str) -> CodeType | None:
    """The function in `text` that does the same as `code`, on whatever line."""
    wanted = _placeless(code)
    twins = [x for x in _compiled(text) if x.co_name == code.co_name and _placeless(x) == wanted]
    return min(twins, key=lambda twin: abs(twin.co_firstlineno - code.co_firstlineno), default=None)


def _text(fn: FunctionType) -> str:
    return "".join(linecache.getlines(fn.__code__.co_filename, fn.__globals__))


def _source(fn: FunctionType) -> tuple[str, CodeType] | None:
    """A text of the file that has the function as it runs, and its code with the lines of that text."""
    code, text = fn.__code__, _text(fn)
    if not _may_be_edited(fn):
        return text, code
    if (twin := _twin(code, text)) is None:  # Python may remember the text from before a reload
        linecache.cache.pop(code.co_filename, None)
        twin = _twin(code, text := _text(fn))
    # What is nested in a converted function has no text of its own.
    if twin is None and RUNTIME not in getattr(code, "co_qualname", fn.__qualname__):
        message = (
            f"{fn.__qualname__} has been edited since it was imported, so Python runs its control flow. "
            "Reload the module to have it converted."
        )
        warnings.warn_explicit(message, RuntimeWarning, code.co_filename, code.co_firstlineno)
    return None if twin is None else (text, twin)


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
    if (source := _source(fn)) is None:
        return None
    text, code = source
    try:
        on_line = _definitions(text)
    except SyntaxError:
        return None
    found = [pair for pair in on_line.get(code.co_firstlineno, ()) if _could_be(pair[0], code)]
    if len(found) > 1:  # lambdas on one line; of nested ones, the inner comes later
        found = [pair for pair in found if _spans(pair[0], code)][-1:]
    return (copy.deepcopy(found[0][0]), found[0][1]) if found else None
