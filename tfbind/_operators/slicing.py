"""Subscripts of an operator's batch."""

from __future__ import annotations

from typing import Any

import tfbind as tf
from tfbind._operators import shapes
from tfbind._values import nest


def _broadcast(operator: Any, batch: Any, slices: tuple[Any, ...]) -> Any:
    """The operator with each parameter broadcast to `batch`, and then sliced."""
    ranks, changed = operator._experimental_parameter_ndims_to_matrix_ndims, {}
    given = operator.parameters

    def part(value: Any, rank: int) -> Any:
        if hasattr(value, "_experimental_parameter_ndims_to_matrix_ndims"):
            return _broadcast(value, batch, slices)
        whole = shapes.with_batch(tf.convert_to_tensor(value), batch, rank)
        return whole[(*slices, *[slice(None)] * rank)]

    for name, rank in ranks.items():
        if given[name] is not None:
            value = getattr(operator, name, given[name])
            parts = map(part, nest.flatten_up_to(rank, value, check_types=False), nest.flatten(rank))
            changed[name] = nest.pack_sequence_as(rank, list(parts))
    if "batch_shape" in given:
        changed["batch_shape"] = shapes.sizes(tf.zeros(shapes.joined(batch, [0]))[(*slices, slice(None))])[
            :-1
        ]
    elif not ranks:
        raise NotImplementedError(f"A {type(operator).__name__} does not say which parameters have a batch.")
    return type(operator)(**(given | changed))


def batch_slice(operator: Any, slices: Any) -> Any:
    """The operator whose dense form is `operator.to_dense()[slices]`, for slices of the batch alone."""
    slices = tuple(slices) if isinstance(slices, (tuple, list)) else (slices,)
    if not any(x is Ellipsis for x in slices):
        slices = (*slices, Ellipsis)
    return _broadcast(operator, operator._batch(), slices)
