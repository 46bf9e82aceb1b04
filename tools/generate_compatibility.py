"""Rewrite the table of coverage in docs/compatibility.md, against the installed TensorFlow."""

import inspect
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import tensorflow

import tfbind

PAGE = Path(__file__).parents[1] / "docs/compatibility.md"
MARKER = "<!-- coverage -->"
# Namespaces that are not walked into: they repeat others.
_REPEATS = ("compat.v1.", "compat.v2", "keras", "initializers", "losses", "metrics")


def _is_api(value: Any) -> bool:
    """False for the modules of TensorFlow's implementation, which show up once they have been imported."""
    if not inspect.ismodule(value) or "Lazy" in type(value).__name__:
        return True
    return value.__name__.startswith(("tensorflow._api.", "keras."))


def _walk(path: str, ours: ModuleType, theirs: ModuleType) -> Iterator[tuple[str, int, list[str]]]:
    """Per namespace that both have: its name, how many names TensorFlow has there, and those we lack."""
    names = sorted({name for name in dir(theirs) if not name.startswith(("_", "experimental"))})
    names = [name for name in names if _is_api(getattr(theirs, name, None))]
    yield path, len(names), [name for name in names if not hasattr(ours, name)]
    for name in names:
        inner, inner_path = getattr(ours, name, None), f"{path}.{name}".lstrip(".")
        if inspect.ismodule(inner) and not inner_path.startswith(_REPEATS):
            yield from _walk(inner_path, inner, getattr(theirs, name))


def coverage() -> str:
    """The table, and under it the missing names."""
    version = ".".join(tensorflow.__version__.split(".")[:2])
    table = [
        f"Public names of TensorFlow {version}, apart from `experimental`.",
        "A missing namespace counts as one name.",
        "",
        "| Namespace | In tfbind | In TensorFlow |",
        "| --- | ---: | ---: |",
    ]
    details = []
    for path, count, missing in _walk("", tfbind, tensorflow):
        name = f"tf.{path}".rstrip(".")
        table.append(f"| `{name}` | {count - len(missing)} | {count} |")
        if missing:
            listed = ", ".join(f"`{item}`" for item in missing)
            details.append(
                f"<details><summary>Missing from <code>{name}</code></summary>\n\n{listed}\n\n</details>"
            )
    return "\n".join([*table, "", *details])


def updated(page: str) -> str:
    """The page with a fresh table between its two markers."""
    before, _, after = page.split(MARKER)
    return f"{before}{MARKER}\n{coverage()}\n{MARKER}{after}"


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text()))
