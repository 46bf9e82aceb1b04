"""`tfbind check`: the TensorFlow names in a script or notebook that tfbind lacks. Nothing in it is run."""

from __future__ import annotations

import ast
import functools
import importlib.util
import json
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import tfbind
from tfbind import _missing
from tfbind._cli import Failure
from tfbind._hosting import modules

_ROOTS = ("tensorflow", "tfbind", "tf_keras", "tensorflow_probability")
_UNHOSTED = re.compile(r"tf_keras\b|tensorflow_probability\.layers\b")
_OTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture|prun|debug|writefile.*\.py\s)")
_TIMED = re.compile(r"^([ \t]*(?:\w+ *= *)?)%time(?:it)?(?: +-\w+(?: +\d+)?)* +", re.MULTILINE)
_MAGIC = re.compile(r"^([ \t]*)(?:[\w, ]+=[ \t]*)?[!%](?:.*\\\n)*.*|^\?.*|^[\w.]+\?+[ \t]*$", re.MULTILINE)
_UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def _parsed(source: str) -> ast.AST:
    """Python, which may have a notebook's commands in it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(source)
        except SyntaxError:
            source = _TIMED.sub(r"\1", textwrap.dedent(source))
            return ast.parse(_MAGIC.sub(lambda x: f"{x[1] or ''}pass" + "\n" * x[0].count("\n"), source))


def _sources(path: str) -> list[tuple[str, str]]:
    """The script, or each cell of Python, after the text that goes before its line numbers."""
    try:
        data = Path(path).read_bytes()
        if not path.lower().endswith(".ipynb"):
            return [(f"{path}:", importlib.util.decode_source(data))]
        cells = ["".join(x["source"]) if x["cell_type"] == "code" else "" for x in json.loads(data)["cells"]]
    except OSError as error:
        raise Failure(f"cannot open {path!r}: {error.strerror}.", 2) from None
    except (*_UNREADABLE, KeyError, TypeError) as error:
        raise Failure(
            f"{path} is not Python in UTF-8, and not a notebook of format 4: {error!r}.", 2
        ) from None
    return [
        (f"{path}:cell {at}:", cell) for at, cell in enumerate(cells, 1) if not _OTHER_LANGUAGE.match(cell)
    ]


def _dotted(node: ast.AST, aliases: dict[str, str]) -> str | None:
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts, node = [node.attr, *parts], node.value
    return ".".join([aliases[node.id], *parts]) if isinstance(node, ast.Name) and node.id in aliases else None


def _in_order(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes of one scope, with an assignment's value before its targets."""
    pending = list(ast.iter_child_nodes(scope))[::-1]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.Assign):
            pending += [*node.targets, node.value]
        elif not isinstance(node, _SCOPES):
            pending += list(ast.iter_child_nodes(node))[::-1]


def _uses(scope: ast.AST, aliases: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Each line with a dotted name. `aliases` follows what the imports and assignments bind."""
    inner = []
    assigned: dict[ast.AST, str | None] = {}
    for node in _in_order(scope):
        if isinstance(node, (ast.Import, ast.ImportFrom)) and not getattr(node, "level", 0):
            base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for item in node.names:
                if (root := (name := (base + item.name).removesuffix(".*")).partition(".")[0]) in _ROOTS:
                    aliases |= {item.asname or item.name: name} if base or item.asname else {root: root}
                    yield item.lineno, name
        elif isinstance(node, ast.Assign):
            assigned |= dict.fromkeys(node.targets, _dotted(node.value, aliases))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            aliases.pop(node.id, None)
            aliases |= {node.id: target} if (target := assigned.get(node)) else {}
        elif isinstance(node, ast.arg):
            aliases.pop(node.arg, None)
        elif isinstance(node, _SCOPES):
            inner.append(node)
        elif (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Load)
            and (full := _dotted(node, aliases))
        ):
            yield node.lineno, full
    for function in inner:
        yield from _uses(function, dict(aliases))


@functools.cache
def _problem(name: str) -> str | None:
    """The first part of a name that is missing, and why."""
    root, *parts = name.split(".")
    if unhosted := _UNHOSTED.match(name):
        return f"{unhosted[0]}: It needs Keras 2, which is left out on purpose. Use tf.keras."
    if root == "tensorflow_probability":
        return None
    if parts[-3:] == ["keras", "optimizers", "legacy"]:
        return f"tf.keras.optimizers.legacy: {_missing.explanation('tfbind.optimizers', 'legacy')}"
    found: object = tfbind
    for at, part in enumerate(parts):
        if not isinstance(found, (ModuleType, type)):
            break
        owner, so_far = found, ".".join(["tf", *parts[: at + 1]])
        found = getattr(owner, part, owner)
        if found is owner and not hasattr(owner, part):
            if (found := modules.module_for(so_far)) is None:
                if isinstance(owner, type) or "keras" in parts[:at]:
                    return f"{so_far}: {parts[at - 1]} has no {part!r}."
                why = _missing.explanation(".".join(["tfbind", *parts[:at]]), part)
                return f"{so_far}: {why.partition(' `tfbind check`')[0]}"
    return None


def check(paths: Sequence[str]) -> int:
    """Print each missing name with its first place. The status is 1 for any, or 2 for unread code."""
    count = unread = 0
    for path in paths:
        aliases: dict[str, str] = {}
        first: dict[str, str] = {}
        for place, source in _sources(path):
            try:
                uses = sorted(_uses(_parsed(source), aliases))
            except _UNREADABLE as error:
                unread += 1
                line, reason = getattr(error, "lineno", 0) or 1, getattr(error, "msg", error)
                print(f"{place}{line}: this is not Python that can be read, so it was not checked: {reason}.")
                continue
            for line, name in uses:
                if problem := _problem(name):
                    first.setdefault(problem, f"{place}{line}")
        count += len(first)
        for problem, place in first.items():
            print(f"{place}: {problem}")
    if count or not unread:
        print(f"Missing names: {count}." if count else "tfbind has every TensorFlow name that is used here.")
    return 1 if count else 2 if unread else 0


def list_all() -> int:
    """Print every public name of TensorFlow that tfbind lacks."""
    print(*(f"tf.{name}" for name in _missing.names()), sep="\n")
    return 0
