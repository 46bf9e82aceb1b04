"""Ops that work along axes: reductions, scans and the losses that are one op."""

import math
from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind._vectorize.rules.elementwise import aligned
from tfbind._vectorize.table import Call, Declined, merged, parted, rule


@rule("Sum Mean Prod Max Min All Any EuclideanNorm Cumsum Cumprod CumulativeLogsumexp", 0)
@rule("ArgMax ArgMin", 0, ranks=(1, 6))
@rule("ReverseV2", 0, ranks=(0, 7))
def _along(op: Call, x: Tensor, axes: Tensor) -> Any:
    shifted = op.axis(axes)
    return x if type(shifted) is tuple and not shifted and op.plan.type == "Sum" else op.run(x, shifted)


@rule("BiasAddGrad", ranks=(2, 253))
def _bias_add_grad(op: Call, grad: Tensor) -> Any:
    dims = op.dims()
    if op.attr("data_format") == b"NCHW":
        return ops.Sum(grad, (1, *range(3, len(dims) + 1)))
    if all(size == 1 for size in grad._dims[1:-1]):
        return op.reshaped(grad, (dims[-1],))
    return ops.Sum(op.reshaped(grad, (math.prod(dims[:-1]), dims[-1])), 1)


@rule("L2Loss")
def _l2_loss(op: Call, x: Tensor) -> Any:
    return ops.Sum(ops.Square(x), tuple(range(1, op.rank() + 1))) * 0.5


@rule("SparseSoftmaxCrossEntropyWithLogits InTopKV2 LowerBound UpperBound", 0, 1, stacks=True, ranks=(2, 2))
def _per_example(op: Call, first: Tensor, second: Tensor, *rest: Tensor) -> Any:
    if not op.rank(1):
        raise Declined
    results, batch = op.run(merged(first), merged(second), *rest), op.dims()[0]
    return [parted(x, op.count, batch) for x in (results if isinstance(results, tuple) else [results])]


@rule("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(op: Call, *_: Tensor) -> Any:
    if max(op.rank(0), op.rank(1)) != 2:
        raise Declined
    logits, labels = aligned(op)
    if not logits.shape.is_fully_defined() or logits._dims != labels._dims:
        logits, labels = logits + ops.ZerosLike(labels), labels + ops.ZerosLike(logits)
    batch = logits._dims[1] or ops.Shape(logits)[1]
    return [parted(x, op.count, batch) for x in op.run(merged(logits), merged(labels))]
