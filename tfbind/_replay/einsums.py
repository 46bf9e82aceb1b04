"""Rewriting a large einsum as transposes and a matrix product, which has faster kernels and can be fused."""

from __future__ import annotations

import math
from typing import Any

from tfbind._dispatch.costs import LEAST_WORK
from tfbind._graph.native_function import Step
from tfbind._replay.copying import Copy
from tfbind._values import dtypes


def _sizes(labels: list[str], operands: list[Any]) -> dict[str, int] | None:
    """Each label's size, or None unless the einsum is a plain float32 product of known shapes.

    A plain product has no ellipsis, diagonal, broadcast, or sum over one operand alone.
    """
    if not all(x.dtype is dtypes.float32 and x.shape.is_fully_defined() for x in operands):
        return None
    every = "".join(labels)
    if "." in every or any(len(set(x)) < len(x) for x in labels) or any(every.count(x) < 2 for x in every):
        return None
    pairs = {pair for own, tensor in zip(labels, operands) for pair in zip(own, tensor._dims)}
    return dict(pairs) if len(pairs) == len(set(every)) else None


def lowered(copy: Copy, step: Step) -> bool:
    """If the step is a large, plain einsum, add it to the copy as a matrix product and return True."""
    if step.op.type != "Einsum" or len(step.inputs) != 2:
        return False
    labels = step.plan.attr("equation").decode().replace("->", ",").split(",")
    sizes = _sizes(labels, [copy.values[tensor._key] for tensor in step.inputs])
    if sizes is None or not labels[2] or math.prod(sizes.values()) < LEAST_WORK["MatMul"]:
        return False
    left, right, result = labels
    batch = [x for x in result if x in left and x in right]
    summed = [x for x in left if x not in result]
    rows, columns = ([x for x in result if x in own and x not in batch] for own in (left, right))

    def arranged(tensor: Any, now: Any, wanted: Any) -> Any:
        order = [now.index(x) for x in wanted]
        return tensor if order == sorted(order) else copy.op("Transpose", tensor, order)

    def matrices(tensor: Any, own: str, first: list[str], second: list[str]) -> tuple[Any, bool]:
        """An operand reshaped to matrices, and whether the product must transpose them.

        The last axis stays last, which keeps the Transpose op cheap.
        """
        is_flipped = own[-1:] in first
        groups = [batch] * bool(batch) + ([second, first] if is_flipped else [first, second])
        shape = [math.prod(sizes[x] for x in group) for group in groups]
        return copy.op(
            "Reshape", arranged(tensor, own, [x for group in groups for x in group]), shape
        ), is_flipped

    def make(_: Any, inputs: list[Any]) -> list[Any]:
        sides = [(inputs[0], left, rows), (inputs[1], right, columns)]
        (a, of_a, first), (b, of_b, second) = sides[::-1] if result[-1:] in rows else sides
        (a, flips_a), (b, flips_b) = matrices(a, of_a, first, summed), matrices(b, of_b, summed, second)
        if batch:
            product = copy.op("BatchMatMulV2", a, b, adj_x=flips_a, adj_y=flips_b)
        else:
            product = copy.op("MatMul", a, b, transpose_a=flips_a, transpose_b=flips_b)
        made = batch + first + second
        return [arranged(copy.op("Reshape", product, [sizes[x] for x in made]), made, result)]

    copy.replace([step], step.inputs, step.outputs, make)
    return True
