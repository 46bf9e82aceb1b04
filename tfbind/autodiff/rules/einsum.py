"""Einsum. An operand's gradient is the einsum of the output's gradient with the other operand."""

import string
from typing import Any

from tfbind._array._common import joined
from tfbind._values import ops
from tfbind._values.convert import as_operand
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff._values import sum_to_shape
from tfbind.autodiff.rules._common import conj
from tfbind.linalg._einsum import DOTS, parse, written
from tfbind.linalg._matrices import eye


def _einsum(operands: list[Tensor], inputs: tuple[str, ...], output: str) -> Tensor:
    return operands[0] if inputs == (output,) else ops.Einsum(operands, equation=written(inputs, output))


def _unbroadcast(x: Tensor, labels: str, shape: Any) -> Tensor:
    """Sum `x`, which has the axes of its ellipsis first, over those that the operand was broadcast along."""
    if DOTS in labels:
        before, after = labels.index(DOTS), len(labels) - labels.index(DOTS) - 1
        middle, last = (shape[before:-after], shape[-after:]) if after else (shape[before:], shape[:0])
        shape = joined(middle, shape[:before], last)
    return x if type(shape) is tuple and x._dims == shape else sum_to_shape(x, shape)


def _of_operand(op: Record, grad: Tensor, at: int) -> Tensor:
    inputs, output = parse(op.get_attr("equation").decode())
    unused = [label for label in string.ascii_letters if label not in "".join(inputs)]
    if DOTS not in output:  # then no ellipsis stands for any axis
        inputs = tuple(labels.replace(DOTS, "") for labels in inputs)
    own, others = inputs[at], inputs[:at] + inputs[at + 1 :]
    operands = [grad] + [conj(x) for index, x in enumerate(op.inputs) if index != at]
    if DOTS not in own and DOTS in output and grad._dims is not None:
        # With names, the axes of the ellipsis are summed within the product.
        named = "".join(unused.pop() for _ in range(len(grad._dims) - len(output) + 1))
        output, others = output.replace(DOTS, named), tuple(labels.replace(DOTS, named) for labels in others)
    given = (output, *others)
    broadcast = DOTS in "".join(others) or (DOTS in output and DOTS not in own)
    target = DOTS + own.replace(DOTS, "") if broadcast else own
    labels = "".join(label for label in dict.fromkeys(target) if label in "".join(given))
    result = _einsum(operands, given, labels)
    if labels == own and not broadcast:
        return result

    # Restore each axis that was summed within this operand alone, or that repeats a label.
    shape = op.input_shape(at)
    distinct = ""
    for place, label in enumerate(own):
        fresh = unused.pop() if label in distinct else label
        distinct += fresh
        if fresh not in labels:
            size = shape[place - len(own) if DOTS in own[:place] else place]
            if fresh == label:
                factor, subscripts = ops.Fill([size], as_operand(1, grad.dtype)), fresh
            else:
                factor, subscripts = eye(size, dtype=grad.dtype), label + fresh
            result = _einsum([result, factor], (labels, subscripts), labels + fresh)
            labels += fresh
    if not broadcast:
        return _einsum([result], (labels,), distinct)
    leading = DOTS + distinct.replace(DOTS, "")
    result = _unbroadcast(_einsum([result], (labels,), leading), distinct, shape)
    return _einsum([result], (leading,), distinct) if DOTS in distinct else result


@rule("Einsum", inputs=True)
def _einsum_rule(op: Record, grad: Tensor) -> Any:
    return [_of_operand(op, grad, at) if wanted else None for at, wanted in enumerate(op.wanted)]
