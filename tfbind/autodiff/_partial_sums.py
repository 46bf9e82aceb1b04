"""Adding a mostly zero gradient in a graph, in time proportional to its nonzero parts.

A loop that reads one row per iteration would otherwise add a whole tensor, or list, each time. Such a
gradient is recognized by the op that makes it. That op's result is then unused, so the op never runs.
"""

from __future__ import annotations

from typing import Any

from tfbind._runtime.state import local
from tfbind._values import ops
from tfbind._values.static import shape_of
from tfbind._values.tensor import EagerTensor, Tensor

SUM = "gradient_sum"  # the name of an AddV2 that does not broadcast
ZEROS = "gradient_zeros"  # the name of a Fill with a constant zero, which no tape can watch
_MOST_TERMS = 32


def terms_of(grad: Any) -> list[Any]:
    """Tensors whose sum is `grad`."""
    terms: list[Any] = []
    pending = [grad]
    while pending:
        x = pending.pop()
        is_open = (
            type(x) is not EagerTensor and len(terms) + len(pending) < _MOST_TERMS and not x.op._gradient_rule
        )
        if is_open and (x.op.type in ("Identity", "AddN") or (x.op.type == "AddV2" and SUM in x.op.name)):
            pending += x.op.inputs
        else:
            terms.append(x)
    return terms


def is_zero(term: Any) -> bool:
    """Whether a term is a tensor or list of zeros by the way it is made."""
    kind = None if type(term) is EagerTensor else term.op.type
    return kind == "ZerosLike" or (kind == "Fill" and term.op.name.rpartition("/")[2].startswith(ZEROS))


def is_partial(term: Any) -> bool:
    """Whether `add_part` can add this term. Never under XLA, which is faster with the dense sum."""
    if type(term) is EagerTensor or getattr(local.graph, "compiled", False):
        return False
    if term.op.type == "TensorListSetItem":
        items, _, item = term.op.inputs
        is_plain = item.dtype._numpy is not None and not any(term.op.plan.attrs.values())
        return is_plain and items.op.type == "TensorListReserve"
    if term.op.type == "UnsortedSegmentSum":  # dense IndexedSlices
        return term.op.inputs[1].ndim == 1
    return term.op.type in ("StridedSliceGrad", "ScatterNd") or (
        term.op.type == "Pad" and 0 < (term.ndim or 0) < 8
    )


def add_rows(total: Tensor, rows: Tensor, indices: Tensor) -> Tensor:
    """`total` plus IndexedSlices. TensorScatterAdd always copies on a CPU, but is the op that XLA has."""
    scatter = ops.TensorScatterAdd if getattr(local.graph, "compiled", False) else ops.ScatterNdNonAliasingAdd
    return scatter(total, ops.ExpandDims(indices, -1), rows)


def add_part(total: Tensor, term: Any) -> Tensor:
    """`total + term`, which the runtime computes in place if nothing else needs `total`."""
    kind, inputs, attrs = term.op.type, term.op.inputs, term.op.plan.attrs
    if kind == "TensorListSetItem":
        _, index, item = inputs
        old = ops.TensorListGetItem(total, index, shape_of(item), element_dtype=item.dtype)
        return ops.TensorListSetItem(total, index, old + item)
    if kind == "ScatterNd":
        return ops.ScatterNdNonAliasingAdd(total, *inputs[:2], **attrs)
    if kind == "UnsortedSegmentSum":
        counted = ops.Squeeze(ops.Where(inputs[1] >= 0), squeeze_dims=(1,))
        return add_rows(total, *(ops.GatherV2(x, counted, 0) for x in inputs[:2]))
    if kind == "Pad":
        part, begin = inputs[0], inputs[1][:, 0]
        bounds = [begin, begin + ops.Shape(part, out_type=begin.dtype), ops.OnesLike(begin)]
    else:
        _, *bounds, part = inputs
    return ops.TensorStridedSliceUpdate(
        total, *bounds, ops.StridedSlice(total, *bounds, **attrs) + part, **attrs
    )
