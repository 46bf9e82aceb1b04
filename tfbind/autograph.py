"""The conversion of Python control flow on tensors, which `function` applies by itself."""

from __future__ import annotations

import ast
import functools
from collections.abc import Callable
from types import FunctionType, SimpleNamespace
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._tracing.autograph import conversion, rewriting
from tfbind.debugging._settings import get_logger

__all__ = ["experimental", "set_verbosity", "to_code", "to_graph"]


def _tree(entity: Any, recursive: bool, features: Any) -> ast.FunctionDef:
    if not recursive or features is not None:
        raise ValueError("`recursive=False` and `experimental_optional_features` are not supported.")
    fn = getattr(entity, "__func__", entity)
    found = rewriting.converted_tree(fn) if isinstance(fn, FunctionType) else None
    if found is None:
        raise ValueError(f"{entity!r} cannot be converted: it is not a Python function with source code.")
    return found[0]


def to_graph(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> Any:
    """A function like `entity`, whose `if`, `while` and `for` on symbolic tensors go into the graph."""
    _tree(entity, recursive, experimental_optional_features)
    return conversion.converted(getattr(entity, "__func__", entity))


def to_code(entity: Any, recursive: bool = True, experimental_optional_features: Any = None) -> str:
    """The text of what `to_graph` makes, for reading."""
    tree = _tree(entity, recursive, experimental_optional_features)
    tree.name = "tf__" + entity.__name__.strip("<>")
    return ast.unparse(tree) + "\n"


def set_verbosity(level: int, alsologtostdout: bool = False) -> None:
    """Above 0, name each function as it is converted: in `get_logger()` at INFO, and if asked on stdout."""
    announce = _log_and_print if alsologtostdout else _log
    conversion.announce = announce if level > 0 else None


def _log(message: str) -> None:
    get_logger().info(message)


def _log_and_print(message: str) -> None:
    _log(message)
    print(message)


def do_not_convert(func: Callable[..., Any] | None = None) -> Any:
    """Decorate a function whose control flow is left to Python, with that of what it calls."""
    if func is None:
        return do_not_convert

    @functools.wraps(func)
    def unconverted(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **kwargs)

    return unconverted


def set_loop_options(
    parallel_iterations: Any = None,
    swap_memory: Any = None,
    maximum_iterations: Any = None,
    shape_invariants: Any = None,
) -> None:
    """As the first statement of a loop, give it the options of `while_loop`.

    `shape_invariants` lists pairs of a variable and a shape. The conversion reads the call and removes it.
    In a loop that Python runs, it does nothing.

    `swap_memory` is an ignored hint.
    """


experimental = SimpleNamespace(do_not_convert=do_not_convert, set_loop_options=set_loop_options)
serve_lazily(__name__)
