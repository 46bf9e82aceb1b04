"""A compiled function of a few ops. Its gradient does them again, at no cost in a fused backward pass."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._engine import tape_backward
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule
from tfbind.autodiff._tape import GradientTape


@rule("Fused", inputs=True, zeros=False)
def _fused(op: Record, *grads: Tensor | None) -> Any:
    inputs = [ops.Identity(tensor) for tensor in op.inputs]  # one tensor may have been given twice
    sources = [tensor for tensor, is_wanted in zip(inputs, op.wanted) if is_wanted]
    with GradientTape() as tape:
        tape.watch(sources)
        outputs = op.plan.work(inputs)
    found = {tensor._key: grad for tensor, grad in zip(outputs, grads) if grad is not None}
    records, tracked = tape._log.records()
    tape._spend()
    tape_backward(records, found, {tensor._key for tensor in sources}, tracked)
    return [found.get(tensor._key) for tensor in inputs]
