"""Sums of operators."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import tfbind as tf
from tfbind._operators import hints, shapes
from tfbind._operators.dense import LinearOperatorFullMatrix, LinearOperatorLowerTriangular
from tfbind._operators.diagonal import Diagonal, LinearOperatorDiag, LinearOperatorScaledIdentity


def add_operators(operators: Sequence[Any], operator_name: str | None = None) -> list[Any]:
    """A list with one operator, the sum, of the narrowest class that holds it."""
    for x in operators:
        if not isinstance(x, (Diagonal, LinearOperatorLowerTriangular, LinearOperatorFullMatrix)):
            raise TypeError(f"Only diagonal, triangular and full operators can be added, but got {x!r}.")
    known: Any = hints.shared(operators, ["is_self_adjoint", "is_positive_definite"]) | {
        "name": operator_name
    }
    if all(isinstance(x, Diagonal) for x in operators):
        scales = functools.reduce(tf.add, [x._scales() for x in operators])
        if any(isinstance(x, LinearOperatorDiag) for x in operators):
            return [LinearOperatorDiag(scales, **known)]
        return [LinearOperatorScaledIdentity(shapes.size(operators[0], -1), scales[..., 0], **known)]
    total = functools.reduce(lambda dense, x: x.add_to_tensor(dense), operators[1:], operators[0].to_dense())
    is_full = any(isinstance(x, LinearOperatorFullMatrix) for x in operators)
    return [(LinearOperatorFullMatrix if is_full else LinearOperatorLowerTriangular)(total, **known)]
