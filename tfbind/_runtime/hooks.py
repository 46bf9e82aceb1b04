"""Hooks through which a lower layer reaches an upper one that may not be loaded. The package fills them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol


class ControlFlow(Protocol):
    """Loops in graphs. They are in a layer above gradients, but lower layers need them too."""

    def while_loop(
        self,
        cond: Callable[..., Any],
        body: Callable[..., Any],
        loop_vars: Any,
        *,
        maximum_iterations: Any = None,
    ) -> Any:
        """Repeat `loop_vars = body(*loop_vars)` while `cond(*loop_vars)` holds."""

    def adopt_functions(self, imported: list[Any], library: Any) -> None:
        """Give ops that were imported into a function the functions that they name."""


# Loads control flow, which also registers the gradient rules of the ops that hold functions.
control_flow: Callable[[], ControlFlow]
# `stacked_rows(row, count, most)` stacks the tensors of `row(0)`, `row(1)` …, computing `most` at once.
stacked_rows: Callable[[Callable[[Any], list[Any]], Any, int], list[Any]]
# Makes the function for the op of this name, or gives None if the library has no such op.
op_function: Callable[[str], Callable[..., Any] | None]
# Lets the library's functions take ragged tensors.
ragged_functions: Callable[[], object]
# Given a plan, makes a callable that runs the eager op, and switches to XLA once the op has repeated.
compiled_once_repeated: Callable[[Any], Any]
# `tensor[index]`.
getitem: Callable[[Any, Any], Any]
