"""Ops on ragged tensors, whose inputs are row partitions and flat values. Only values have gradients."""

from typing import Any

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff._values import element, sum_to_shape


def _sizes(op: Record, at: int) -> Tensor:
    return as_operand(op.input_shape(at), dtypes.int32)


@rule("RaggedGather", inputs=True, zeros=False)
def _gather(op: Record, *grads: Any) -> Any:
    *splits, values, indices = op.inputs
    sizes = _sizes(op, len(splits))
    # Gathering the positions themselves tells where each value came from.
    rank = op.get_attr("OUTPUT_RAGGED_RANK")
    sources = ops.RaggedGather(splits, ops.Range(0, sizes[0], 1), indices, OUTPUT_RAGGED_RANK=rank)[1]
    return *[None] * len(splits), IndexedSlices(grads[-1], sources, sizes)


@rule("RaggedTensorToSparse", zeros=False)
def _to_sparse(op: Record, _: Any, grad: Tensor, __: Any) -> Any:
    last = len(op.input_keys) - 1
    return *[None] * last, ops.Reshape(grad, op.input_shape(last))


@rule("RaggedTensorToTensor", inputs=True)
def _to_tensor(op: Record, grad: Tensor) -> Any:
    shape, values, default, *partitions = op.inputs
    kinds = tuple(op.get_attr("row_partition_types"))
    outer = 1 + sum(kind not in ("FIRST_DIM_SIZE", b"FIRST_DIM_SIZE") for kind in kinds)
    sizes, padded = _sizes(op, 1), ops.Shape(grad)

    def of_values() -> Tensor:
        sources = ops.RaggedTensorToTensor(
            padded[:outer], ops.Range(0, sizes[0], 1), -1, partitions, row_partition_types=kinds
        )
        return ops.UnsortedSegmentSum(grad, sources, sizes[0])

    def of_default() -> Tensor:
        ones = ops.RaggedTensorToTensor(
            shape, ops.ZerosLike(values), element(1, grad.dtype), partitions, row_partition_types=kinds
        )
        return sum_to_shape(grad * ones, ops.Shape(default))

    return None, of_values, of_default


@rule("RaggedTensorToVariant", inputs=True)
def _to_variant(op: Record, grad: Tensor) -> Any:
    *splits, values = op.inputs
    rows = splits[0] if splits else 0
    for inner in splits[1:]:
        rows = ops.GatherV2(inner, rows, 0)
    found = ops.RaggedTensorToVariantGradient(grad, rows, _sizes(op, len(splits)), Tvalues=values.dtype)
    return *[None] * len(splits), found


@rule("RaggedTensorFromVariant", inputs=True, outputs=True, zeros=False)
def _from_variant(op: Record, *grads: Any) -> Any:
    splits, rank = list(op.outputs[:-1]), op.inputs[0].ndim
    if rank is not None and rank > 1:
        raise ValueError("Only a scalar or a vector of boxed ragged tensors has a gradient.")
    if rank is None and splits:  # whether the boxes were a batch shows only when the graph runs
        rows, whole = (ops.RaggedTensorToVariant(splits, grads[-1], batched_input=x) for x in (True, False))
        both = ops.ConcatV2([ops.Reshape(whole, (1,)), rows], 0)
        start = ops.Minimum(ops.Rank(op.inputs[0]), 1)
        return ops.Reshape(both[start : start + ops.Size(op.inputs[0])], ops.Shape(op.inputs[0]))
    attrs = {} if splits else {"Tsplits": op.get_attr("Tsplits")}
    return ops.RaggedTensorToVariant(splits, grads[-1], batched_input=bool(rank), **attrs)
