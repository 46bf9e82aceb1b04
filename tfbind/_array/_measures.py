"""Fingerprints, distances between sequences, and the time."""

from __future__ import annotations

from typing import Any

from tfbind._array._common import is_sparse
from tfbind._values import ops
from tfbind._values.tensor import Tensor


def fingerprint(data: Any, method: Any = "farmhash64", name: str | None = None) -> Tensor:
    """Eight bytes of hash for each item along the first axis, as uint8."""
    return ops.Fingerprint(data, method, name=name)


def edit_distance(
    hypothesis: Any, truth: Any, normalize: bool = True, name: str | None = "edit_distance"
) -> Tensor:
    """Levenshtein distances along the last axis of two SparseTensors, normalized by `truth`'s length."""
    parts = []
    for label, value in (("hypothesis", hypothesis), ("truth", truth)):
        if not is_sparse(value) and getattr(value, "_fields", ()) != ("indices", "values", "dense_shape"):
            raise TypeError(f"`{label}` must be a SparseTensor, but got {type(value).__name__}.")
        parts += [value.indices, value.values, value.dense_shape]
    return ops.EditDistance(*parts, normalize=normalize, name=name)


def timestamp(name: str | None = None) -> Tensor:
    """The seconds since 1970 at which the op runs, as float64."""
    return ops.Timestamp(name=name)
