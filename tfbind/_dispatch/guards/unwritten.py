"""Ops whose kernels can leave a result, or a part of one, holding whatever was in that memory before."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor

_MOST_SLICED_AXES = 8


def _may_be_empty(tensor: Tensor, first_axis: int = 0) -> bool:
    dims = tensor._dims
    return dims is None or None in dims[first_axis:] or 0 in dims[first_axis:]


def _zeroed_if_empty(tensor: Tensor, result: Tensor) -> Tensor:
    return ops.SelectV2(ops.Equal(ops.Size(tensor, out_type=dtypes.int64), 0), 0, result)


def zeroed_if_empty(at: int, plan: Plan, inputs: Sequence[Tensor], name: str | None, shared: int = 0) -> Any:
    """Execute an op whose kernel leaves its result unwritten if input `at` is empty. Zeros are right then.

    The axes of that input before `shared` are the result's too.
    """
    result = execute(plan, inputs, name)
    return _zeroed_if_empty(inputs[at], result) if _may_be_empty(inputs[at], shared) else result


def _cholesky(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """A decomposition that fails fills only the lower triangle, with NaN."""
    return ops.MatrixBandPart(execute(plan, inputs, None), -1, 0, name=name)


def _values_only(attr: str, plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """A decomposition that is asked for no vectors still has outputs for them."""
    values, *vectors = results = execute(plan, inputs, name)
    return results if plan.attr(attr) else plan.structure([values, *map(ops.ZerosLike, vectors)])


def _empty(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    return execute(plan_for(plan.op, {**plan.attrs, "init": True}), inputs, name)


def _batch_norm(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """The two reserve spaces are written only in training, on a batch with elements."""
    results, training = execute(plan, inputs, name), plan.attr("is_training")
    if training and not _may_be_empty(inputs[0]):
        return results
    clean = partial(_zeroed_if_empty, inputs[0]) if training else ops.ZerosLike
    return plan.structure([*results[:3], *map(clean, results[3:5]), *results[5:]])


def _block_lstm(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """After `seq_len_max` steps, the kernel fills the states with zeros but not the gates."""
    results, (steps, x) = execute(plan, inputs, name), inputs[:2]
    known = steps._static_value()
    if known is not None and x._dims and known.size == 1 and known.item() == x._dims[0]:
        return results
    times = ops.Cast(ops.Range(0, ops.Shape(x)[0], 1), DstT=dtypes.int64)
    written = ops.Reshape(times, (-1, 1, 1)) < steps
    return results._replace(
        **{gate: ops.SelectV2(written, getattr(results, gate), 0) for gate in ("i", "f", "o", "ci", "co")}
    )


def _slice_gradient(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """The kernel writes nothing if there are too many axes, so the slice of all positions is scattered."""
    dims = inputs[0]._dims
    if dims and dims[0] is not None and dims[0] <= _MOST_SLICED_AXES:
        return execute(plan, inputs, name)
    shape, *bounds, grad = inputs
    shape = ops.Cast(shape, DstT=dtypes.int64)
    size = ops.Prod(shape, 0)
    places = ops.StridedSlice(ops.Reshape(ops.Range(0, size, 1), shape), *bounds, **plan.attrs)
    values = ops.Reshape(ops.BroadcastTo(grad, ops.Shape(places)), (-1,))
    return ops.Reshape(ops.ScatterNd(ops.Reshape(places, (-1, 1)), values, [size]), shape, name=name)


STAND_INS: dict[str, Any] = {
    "BlockLSTM": _block_lstm,
    "BlockLSTMV2": _block_lstm,
    "Cholesky": _cholesky,
    "DepthwiseConv2dNativeBackpropFilter": partial(zeroed_if_empty, 2),
    "DepthwiseConv2dNativeBackpropInput": partial(zeroed_if_empty, 2, shared=1),
    "Eig": partial(_values_only, "compute_v"),
    "Empty": _empty,
    "FusedBatchNorm": _batch_norm,
    "FusedBatchNormV2": _batch_norm,
    "FusedBatchNormV3": _batch_norm,
    "IRFFT": partial(zeroed_if_empty, 0, shared=-1),
    "IRFFT2D": partial(zeroed_if_empty, 0, shared=-2),
    "IRFFT3D": partial(zeroed_if_empty, 0, shared=-3),
    "MatrixSolveLs": partial(zeroed_if_empty, 0),
    "MaxPoolGrad": partial(zeroed_if_empty, 2, shared=1),
    "MaxPoolGradV2": partial(zeroed_if_empty, 2, shared=1),
    "RFFT": partial(zeroed_if_empty, 0, shared=-1),
    "RFFT2D": partial(zeroed_if_empty, 0, shared=-2),
    "RFFT3D": partial(zeroed_if_empty, 0, shared=-3),
    "SelfAdjointEigV2": partial(_values_only, "compute_v"),
    "SparseSegmentMeanGrad": partial(zeroed_if_empty, 1),
    "SparseSegmentSqrtNGrad": partial(zeroed_if_empty, 1),
    "SparseSegmentSumGrad": partial(zeroed_if_empty, 1),
    "StridedSliceGrad": _slice_gradient,
    "Svd": partial(_values_only, "compute_uv"),
}
