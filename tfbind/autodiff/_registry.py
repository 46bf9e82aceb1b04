"""The one table of gradient rules, which tapes and graphs share."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """How to differentiate one op.

    `function(op, *grads)` gets a `Record` and one gradient per output, and returns the gradients of the
    flat inputs: one tensor, or a sequence, of which trailing Nones may be left out. An item may be a
    lambda without arguments, which is called only if that gradient is wanted.
    """

    function: Callable[..., Any]
    inputs: bool | Collection[int] = False  # which to keep until the backward pass: all, none, or these
    outputs: bool | Collection[int] = False
    broadcasts: bool = False  # the engine sums each gradient down to the shape of its input
    sparse: bool = False  # it takes IndexedSlices as they are; otherwise they are made dense
    zeros: bool = True  # an output without a gradient gets zeros; otherwise None


NO_GRADIENT = Rule(lambda *_: ())
RULES: dict[str, Rule] = {}


def _add(op_type: str, added: Rule) -> None:
    if op_type in RULES:
        raise KeyError(f"{op_type} already has a gradient rule.")
    RULES[op_type] = added


def rule(*op_types: str, **options: Any) -> Callable[[F], F]:
    """Register the decorated function for these ops. The options are the fields of `Rule`."""

    def register(function: F) -> F:
        for op_type in op_types:
            _add(op_type, Rule(function, **options))
        return function

    return register


def not_differentiable(*op_types: str) -> None:
    """Declare that no gradient flows through these ops, so that they are not even recorded."""
    for op_type in op_types:
        _add(op_type, NO_GRADIENT)


@functools.cache
def load_rules() -> None:
    """Import every module of `rules`, once."""
    package = importlib.import_module("tfbind.autodiff.rules")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")


class RegisterGradient:
    """A decorator that makes `f(op, *grads)` the gradient of an op type that has none."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError(f"`op_type` must be a string, but got {op_type!r}.")
        self._op_type = op_type

    def __call__(self, f: F) -> F:
        def checked(op: Any, *grads: Any) -> Any:
            result = f(op, *grads)
            results = result if isinstance(result, (list, tuple)) else [result]
            if len(results) != len(op.inputs):
                raise ValueError(
                    f"The gradient of {op.type} gave {len(results)} results for {len(op.inputs)} inputs."
                )
            return results

        load_rules()
        _add(self._op_type, Rule(checked, inputs=True, outputs=True, sparse=True))
        return f


def no_gradient(op_type: str) -> None:
    """Declare that no gradient flows through an op type that has no rule."""
    if not isinstance(op_type, str):
        raise TypeError(f"`op_type` must be a string, but got {op_type!r}.")
    load_rules()
    not_differentiable(op_type)


def registered_gradients() -> list[str]:
    """The op types that have a gradient rule, in order."""
    load_rules()
    return sorted(op_type for op_type, found in RULES.items() if found is not NO_GRADIENT)
