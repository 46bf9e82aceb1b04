"""Write the API reference to a folder, as HTML. pdoc makes the pages from the docstrings.

Usage: python tools/build_reference.py FOLDER [NAMESPACE ...]
"""

import inspect
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import pdoc.doc
import pdoc.render

import tfbind

# Keras has its own reference, and the others repeat names or have TensorFlow's thousand raw ops.
_LEFT_OUT = {"keras", "initializers", "losses", "metrics", "raw_ops", "v2", "compat"}


def namespaces(name: str, module: ModuleType) -> Iterator[ModuleType]:
    """For each namespace, a plain module with all its public names. Ours load theirs on first use."""
    names = {*getattr(module, "__all__", ()), *(dir(module) if "__dir__" in vars(module) else ())}
    members = {x: getattr(module, x) for x in sorted(names - _LEFT_OUT) if x[0] != "_"}
    if module is tfbind:
        members["compat"] = tfbind.compat
    page = ModuleType(name, module.__doc__)
    own = {x: value for x, value in members.items() if not inspect.ismodule(value)}
    vars(page).update(own, __all__=list(own))
    yield page
    for child in members.keys() - own.keys():
        if members[child].__name__ == f"{name}.{child}":
            yield from namespaces(f"{name}.{child}", members[child])


def main(folder: str, *only: str) -> None:
    """Write a page for each namespace, or for those that are named, with an index and a search."""
    warnings.simplefilter("ignore")  # about annotations whose names are imported for type checkers only
    found = sorted(namespaces("tfbind", tfbind), key=lambda page: page.__name__)
    pages = {x.__name__: pdoc.doc.Module(x) for x in found if not only or x.__name__ in only}
    pdoc.render.configure(docformat="google", show_source=False)
    files = {"index.html": pdoc.render.html_index(pages), "search.js": pdoc.render.search_index(pages)}
    for name, page in pages.items():
        files[f"{name.replace('.', '/')}.html"] = pdoc.render.html_module(page, pages)
    for name, text in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
    print(f"The reference starts at {Path(folder, 'index.html')}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
