"""`tfbind check`: the TensorFlow names in a script or notebook that tfbind lacks. Nothing in it is run."""

from __future__ import annotations

import ast
import functools
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

import tfbind
from tfbind import _missing
from tfbind._cli import Failure
from tfbind._hosting import modules

_ROOTS = ("tensorflow", "tfbind")
_PYTHON_CELLS = ("%%time", "%%capture", "%%prun", "%%debug")  # other cell magics hold another language
_MAGIC = re.compile(
    r"^([ \t]*)(?:[\w, ]+=[ \t]*)?(?:!|%%?[A-Za-z])(?:.*\\\n)*.*|^\?.*|^[\w.]+\?+[ \t]*$", re.MULTILINE
)


def _parsed(source: str | bytes, place: str) -> ast.AST:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except SyntaxError as error:
        raise Failure(
            f"{place}{error.lineno or 1}: this is not Python that can be read: {error.msg}.", 2
        ) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Failure(f"{place} this is not Python that can be read: {error}.", 2) from None


def _cell(source: str, place: str) -> ast.AST:
    try:
        return _parsed(source, place)
    except Failure:
        return _parsed(_MAGIC.sub(lambda x: f"{x[1] or ''}pass" + "\n" * x[0].count("\n"), source), place)


def _trees(path: str) -> list[tuple[str, ast.AST]]:
    """The script, or each cell of code, after the text that goes before its line numbers."""
    try:
        data = Path(path).read_bytes()
    except OSError as error:
        raise Failure(f"cannot open {path!r}: {error.strerror}.", 2) from None
    if not path.lower().endswith(".ipynb"):
        return [(f"{path}:", _parsed(data, f"{path}:"))]
    try:
        cells = ["".join(x["source"]) if x["cell_type"] == "code" else "" for x in json.loads(data)["cells"]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise Failure(f"{path} is not a notebook of format 4: {error!r}.", 2) from None
    return [
        (place := f"{path}:cell {number}:", _cell(cell, place))
        for number, cell in enumerate(cells, 1)
        if not cell.lstrip().startswith("%%") or cell.lstrip().startswith(_PYTHON_CELLS)
    ]


def _dotted(node: ast.AST, aliases: dict[str, str]) -> str | None:
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts, node = [node.attr, *parts], node.value
    return ".".join([aliases[node.id], *parts]) if isinstance(node, ast.Name) and node.id in aliases else None


def _uses(tree: ast.AST, aliases: dict[str, str]) -> Iterator[tuple[int, str]]:
    """Each line with a dotted name. `aliases` learns what the imports and assignments bind."""
    nodes = sorted((x for x in ast.walk(tree) if hasattr(x, "lineno")), key=lambda x: x.lineno)
    for node in nodes:
        if isinstance(node, (ast.Import, ast.ImportFrom)) and not getattr(node, "level", 0):
            base = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for item in node.names:
                if (root := (name := (base + item.name).removesuffix(".*")).partition(".")[0]) in _ROOTS:
                    aliases |= {item.asname or item.name: name} if base or item.asname else {root: root}
                    yield item.lineno, name
    for node in nodes:
        if isinstance(node, ast.Assign) and (name := _dotted(node.value, aliases) or ""):
            aliases |= {x.id: name for x in node.targets if isinstance(x, ast.Name)}
    for node in nodes:
        if (
            isinstance(node, ast.Attribute)
            and isinstance(node.ctx, ast.Load)
            and (full := _dotted(node, aliases))
        ):
            yield node.lineno, full


@functools.cache
def _problem(name: str) -> str | None:
    """The first part of a name that is missing, and why."""
    parts = name.split(".")[1:]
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
    """Print each missing name with its first place. The status is 1 if there is one."""
    count = 0
    for path in paths:
        aliases: dict[str, str] = {}
        first: dict[str, str] = {}
        for place, tree in _trees(path):
            for line, name in sorted(_uses(tree, aliases)):
                if problem := _problem(name):
                    first.setdefault(problem, f"{place}{line}")
        count += len(first)
        for problem, place in first.items():
            print(f"{place}: {problem}")
    print(f"Missing names: {count}." if count else "tfbind has every TensorFlow name that is used here.")
    return int(count > 0)


def list_all() -> int:
    """Print every public name of TensorFlow that tfbind lacks."""
    print(*(f"tf.{name}" for name in _missing.names()), sep="\n")
    return 0
