"""Checks of ops on arrays, matrices, signals and strings."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards.call import Call, refusal
from tfbind._dispatch.guards.checks import INT32_MAX, Check, fits, holds, one_element, product, shapes, within
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor

_AXIS = within("axis", -INT32_MAX, INT32_MAX)
_TOO_MANY_PLACES = "the input is empty, and its blocks and paddings make more places than an int32 counts"


def gather(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute GatherV2, which is called too often to be checked when its axis is an int32."""
    if inputs[2].dtype is not dtypes.int64:
        return execute(plan, inputs, name)
    call = Call(plan, inputs)
    _AXIS.run(call)
    return call.proceed(execute, name)


def conjugate_transpose(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute the op, or Transpose for what is no number. The kernel cannot copy that when no axis moves."""
    if inputs[0].dtype.name in ("string", "resource", "variant"):
        return ops.Transpose(*inputs, name=name)
    return execute(plan, inputs, name)


def transpose(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute Transpose. Its kernel aborts on strings of more than 8 axes, so those are gathered."""
    x, order = inputs
    if x.dtype is not dtypes.string or (x.ndim or 0) <= 8:
        return execute(plan, inputs, name)
    places = ops.Reshape(ops.Range(0, ops.Size(x), 1), ops.Shape(x))
    return ops.GatherV2(ops.Reshape(x, (-1,)), ops.Transpose(places, order), 0, name=name)


def split(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute SplitV if its sizes add up without wrapping around. It is common, so this is kept short."""
    dtype = inputs[1].dtype
    if dtype is dtypes.int8 and local.graph is not None:  # which shape inference cannot read
        inputs = inputs[0], ops.Cast(inputs[1], DstT=dtypes.int32), inputs[2]
    sizes = inputs[1]._static_value() if dtype.is_integer else None
    if sizes is not None and sum(max(size, 0) for size in sizes.ravel().tolist()) > dtype.max:
        raise refusal(plan, f"`size_splits` add up to more than an {dtype.name} holds")
    return execute(plan, inputs, name)


def tridiagonal_solve(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute the op, without perturbing when there is nothing to solve for, on which the kernel crashes."""
    if plan.attrs.get("perturb_singular") and 0 in (inputs[1]._dims or ()):
        plan = plan_for(plan.op, {**plan.attrs, "perturb_singular": False})
    return execute(plan, inputs, name)


def _has_logarithm(input: np.ndarray) -> bool:
    # The kernel takes square roots until every eigenvalue is near 1, so it never ends if one is 0.
    return bool(np.isfinite(input).all() and np.linalg.eigvals(input).all())


def _has_few_places(input_dims: tuple[int, ...], block_shape: np.ndarray, paddings: np.ndarray) -> bool:
    # The kernel visits each place. Memory limits their number, unless they are empty.
    return 0 not in input_dims or product(np.maximum(block_shape, paddings.sum(1, dtype=float))) <= INT32_MAX


CHECKS: dict[str, list[Check]] = {
    "Abort": [holds(lambda: False, "all that this op does is end the process")],
    "MatrixLogarithm": [holds(_has_logarithm, "a matrix is singular or not finite")],
    "RFFT RFFT2D RFFT3D RFFTND IRFFT IRFFT2D IRFFT3D IRFFTND": [
        holds(
            lambda input_dims, fft_length: fft_length[-1] != 0 or 0 in input_dims,
            "the last `fft_length` is 0, but the input is not empty",
            lambda input, fft_length: ops.NotEqual(fft_length[-1:], 0) | ops.Equal(ops.Size(input), 0),
        )
    ],
    "SpaceToBatchND": [holds(_has_few_places, _TOO_MANY_PLACES)],
    "SpaceToBatch": [
        holds(
            lambda input_dims, paddings, block_size: _has_few_places(
                input_dims, np.full(2, block_size), paddings
            ),
            _TOO_MANY_PLACES,
        )
    ],
    "AudioSpectrogram": [fits(lambda window_size: 64.0 * window_size)],
    "AsString": [within("precision width", -INT32_MAX, 1 << 20)],
    "CustomAggregator": [within("num_bins", 0, 1 << 24)],
    "ParseSingleSequenceExample": [one_element("debug_name")],
    "ParseExample ParseSingleSequenceExample": [
        shapes(
            "sparse_keys[] dense_keys[] context_sparse_keys[] context_dense_keys[] "
            "feature_list_sparse_keys[] feature_list_dense_keys[]"
        )
    ],
}
