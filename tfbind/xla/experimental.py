"""Advice on what to compile."""

from __future__ import annotations

import contextlib
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._runtime.state import local


def jit_scope(compile_ops: Any = True, separate_compiled_gradients: bool = False) -> Any:  # noqa: ARG001
    """A scope whose ops are worth compiling. It is a hint that tfbind ignores: it times what to compile."""
    if local.graph is None:
        raise RuntimeError("`jit_scope` marks the ops of a graph, so use it inside `function`.")
    return contextlib.nullcontext()


__all__ = ["jit_scope"]
serve_lazily(__name__)
