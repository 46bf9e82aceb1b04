"""Compiling a part of a program."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._runtime.state import local
from tfbind._tracing.function import function
from tfbind._values import nest
from tfbind._values.convert import convert_to_tensor


def jit_scope(compile_ops: Any = True, separate_compiled_gradients: bool = False) -> Any:  # noqa: ARG001
    """A scope whose ops are worth compiling. It is a hint that tfbind ignores: it times what to compile."""
    if local.graph is None:
        raise RuntimeError("`jit_scope` marks the ops of a graph, so use it inside `function`.")
    return contextlib.nullcontext()


def compile(computation: Callable[..., Any], inputs: Sequence[Any] | None = None) -> Any:
    """`computation(*inputs)`, compiled. A single tensor comes back in a list, and None as an empty one."""
    arguments = nest.map_structure(convert_to_tensor, list(inputs or ()))
    found = function(computation, jit_compile=True)(*arguments)
    if found is None:
        return []
    return found if any(map(nest.is_nested, nest.listed(found))) else nest.listed(found)


__all__ = ["compile", "jit_scope"]
serve_lazily(__name__)
