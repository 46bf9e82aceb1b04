"""Write the stubs that tell type checkers the names of `tfbind.keras`, from the installed Keras."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import tfbind as tf

FOLDER = Path(__file__).resolve().parents[1] / "tfbind" / "keras"
_ADDED = {"HalfSquaredError", "half_squared_error", "Constraint", "model_from_json"}


def _imports(source: str, names: list[str]) -> str:
    listed = textwrap.fill(
        ", ".join(f"{x}~as~{x}" for x in names), 110, initial_indent="    ", subsequent_indent="    "
    )
    return f"from {source} import (\n{listed.replace('~', ' ')}\n)\n" * bool(names)


def stubs(module: ModuleType = tf.keras, path: tuple[str, ...] = ()) -> Iterator[tuple[Path, str]]:
    """Each stub's file and text."""
    found = {name: getattr(module, name) for name in dir(module) if name[0] != "_" or name == "__version__"}
    found.pop("src", None)
    inner = sorted(name for name, value in found.items() if isinstance(value, ModuleType))
    rest = sorted(found.keys() - set(inner))
    text = "# Written by tools/generate_keras_stubs.py.\n" + _imports(
        ".".join(("tfbind.keras", *path)), inner
    )
    text += _imports(module.__name__, [name for name in rest if name not in _ADDED])
    if added := [name for name in rest if name in _ADDED]:
        text += "from typing import Any\n" + "".join(f"{name}: Any\n" for name in added)
    yield (
        FOLDER.joinpath(*path, "__init__.pyi") if inner else FOLDER.joinpath(*path).with_suffix(".pyi"),
        text,
    )
    for name in inner:
        yield from stubs(found[name], (*path, name))


if __name__ == "__main__":
    for old in FOLDER.rglob("*.pyi"):
        old.unlink()
    for file, text in stubs():
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
