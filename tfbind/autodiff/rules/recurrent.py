"""Fused recurrent ops."""

from typing import Any

from tfbind._values import ops
from tfbind._values.tensor import Tensor
from tfbind.autodiff._record import Record
from tfbind.autodiff._registry import rule


@rule("BlockLSTM", "BlockLSTMV2", inputs=True, outputs=True)
def _block_lstm(op: Record, *grads: Tensor) -> Any:
    """Gradients flow back from the cell states and the outputs. The gates are only kept for this."""
    backward = getattr(ops, op.type.replace("LSTM", "LSTMGrad"))
    return None, *backward(*op.inputs, *op.outputs, grads[1], grads[6], **op.attrs("use_peephole"))
