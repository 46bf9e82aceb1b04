"""What is known of an operator without looking at its numbers. Each hint is True, False or None."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

NAMES = ("is_non_singular", "is_self_adjoint", "is_positive_definite", "is_square")
Hints = dict[str, Any]


def of(operator: Any) -> Hints:
    """All the hints of an operator."""
    return {name: getattr(operator, name) for name in NAMES}


def settled(given: Hints, implied: Hints, kind: str) -> Hints:
    """The hints that a caller gave, with those that follow from the operator's structure."""
    found = {name: given.get(name) for name in NAMES}
    for name, value in implied.items():
        if value is not None:
            if found[name] not in (None, value):
                raise ValueError(f"`{name}` is always {value} for this {kind}, but got {found[name]}.")
            found[name] = value
    return found


def completed(found: Hints) -> Hints:
    """The hints, with those that follow from the others."""
    for cause, effect in (
        ("is_positive_definite", "is_non_singular"),
        ("is_non_singular", "is_square"),
        ("is_self_adjoint", "is_square"),
    ):
        if found[cause]:
            if found[effect] is False:
                raise ValueError(f"`{effect}` cannot be False for an operator with `{cause}`.")
            found[effect] = True
    return found


def shared(operators: Sequence[Any], names: Iterable[str] = NAMES) -> Hints:
    """True for each hint that all the operators have."""
    return {name: all(getattr(x, name) for x in operators) or None for name in names}


def of_product(left: Any, right: Any, commute: bool = False) -> Hints:
    """The hints of `left @ right`."""
    found = shared([left, right], ["is_non_singular", "is_square"])
    if found["is_square"] and False in (left.is_non_singular, right.is_non_singular):
        found["is_non_singular"] = False
    if commute and left.is_self_adjoint and right.is_self_adjoint:
        found |= shared([left, right], ["is_self_adjoint", "is_positive_definite"])
    return found


CHOLESKY: Hints = {"is_non_singular": True, "is_square": True}
