"""Checks of convolutions, pools, recurrent cells and quantized ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards.checks import (
    INT32_MAX,
    Check,
    holds,
    one_element,
    product,
    shapes,
    within,
)
from tfbind._dispatch.guards.unwritten import zeroed_if_empty
from tfbind._dispatch.plan import Plan
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand
from tfbind._values.layout import MAX_RANK
from tfbind._values.tensor import Tensor

_LSTM_WEIGHTS = "cs_prev[batch,cell] h_prev[batch,cell] w[_,_] wci[_] wcf[_] wco[_] b[_]"
_LSTM_STATES = "i cs f o ci co cs_grad h_grad".split()


def convolution_gradient(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute the op, or give the zeros that it should give when no window fitted, or the window is empty."""
    grad = inputs[2]
    window = inputs[1]._static_value() if plan.type == "Conv3DBackpropFilterV2" else None
    if 0 in (grad._dims or ())[1:] or (window is not None and 0 in window.ravel().tolist()):
        return ops.Fill(inputs[1 if "Filter" in plan.type else 0], as_operand(0, grad.dtype), name=name)
    is_known = grad._dims is not None and None not in grad._dims[1:]
    if is_known or getattr(local.graph, "compiled", False):
        return execute(plan, inputs, name)
    return _without_a_batch_if_empty(plan, inputs, name)


def _without_a_batch_if_empty(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """The same for sizes that are learned late. The kernels are safe on an empty batch."""
    first, second, grad = inputs
    has_windows = ops.Size(grad, out_type=dtypes.int64) > 0

    def batch(sizes: Tensor) -> Tensor:
        return sizes[0] * ops.Cast(has_windows, DstT=sizes.dtype)

    grad = grad[: batch(ops.Shape(grad))]
    if "Filter" in plan.type:
        return zeroed_if_empty(2, plan, (first[: batch(ops.Shape(first))], second, grad), name)
    kept = batch(first)
    result = execute(plan, (ops.ConcatV2([kept[None], first[1:]], 0), second, grad), None)
    result = ops.Pad(result, [[0, first[0] - kept], *[[0, 0]] * 4], name=name)
    result.set_shape(ops.Fill(first, 0).shape)
    return result


CHECKS: dict[str, list[Check]] = {
    "BlockLSTMGrad BlockLSTMGradV2": [
        shapes(
            f"x[time,batch,_] {_LSTM_WEIGHTS} "
            + " ".join(f"{name}[time,batch,cell]" for name in (*_LSTM_STATES, "h"))
        ),
        holds(lambda seq_len_max, x_dims: 0 <= seq_len_max <= x_dims[0], "`seq_len_max` is out of range"),
    ],
    "LSTMBlockCell LSTMBlockCellGrad": [
        shapes(f"x[batch,_] {_LSTM_WEIGHTS} " + " ".join(f"{name}[batch,cell]" for name in _LSTM_STATES))
    ],
    # The gradient of a peephole of another length is left partly unwritten.
    "BlockLSTMGrad* LSTMBlockCellGrad": [shapes("cs_prev[_,cell] wci[cell] wcf[cell] wco[cell]")],
    "Conv": [
        within("batch_dims", 0, MAX_RANK),
        holds(
            lambda input_dims, filter_dims, batch_dims: len(input_dims) - batch_dims == len(filter_dims) - 1,
            "`input` and `filter` must have the same number of spatial axes",
        ),
    ],
    "FusedPadConv2D FusedResizeAndPadConv2D": [shapes("input[_,_,_,_] paddings[4,2] filter[_,_,_,_]")],
    "Conv2DBackpropInput": [shapes("filter[_,_,_,_]")],
    "QuantizedInstanceNorm": [shapes("x[_,_,_,_]")],
    "MaxPoolGrad* MaxPool3DGrad* MaxPoolWithArgmax QuantizedAvgPool QuantizedMaxPool": [
        within("ksize strides", 1, INT32_MAX)
    ],
    "FractionalAvgPoolGrad": [
        shapes(
            "out_backprop[_,_,_,_] orig_input_tensor_shape[4] row_pooling_sequence[_] col_pooling_sequence[_]"
        ),
        holds(
            lambda orig_input_tensor_shape, out_backprop_dims: (
                tuple(orig_input_tensor_shape[::3]) == out_backprop_dims[::3]
            ),
            "`out_backprop` must have the batch size and channels of the input",
        ),
    ],
    "FractionalMaxPoolGrad": [
        shapes(
            "orig_input[batch,_,_,depth] orig_output[batch,rows,columns,depth] "
            "out_backprop[batch,rows,columns,depth] row_pooling_sequence[_] col_pooling_sequence[_]"
        ),
        holds(
            # By value: the static shapes that the library infers for the sequences are one short.
            lambda out_backprop_dims, row_pooling_sequence, col_pooling_sequence: (
                out_backprop_dims[1:3] == (len(row_pooling_sequence) - 1, len(col_pooling_sequence) - 1)
            ),
            "a pooling sequence must be one longer than its axis of `out_backprop`",
        ),
    ],
    "FractionalAvgPoolGrad FractionalMaxPoolGrad": [
        within("row_pooling_sequence col_pooling_sequence", 0, INT32_MAX)
    ],
    "AvgPoolGrad": [
        holds(
            lambda orig_input_shape, grad_dims, data_format: all(
                orig_input_shape[axis] == grad_dims[axis] for axis in (0, data_format.index(b"C"))
            ),
            "`grad` must have the batch size and channels of the input",
        )
    ],
    # The kernel visits every place of a window, also in the padding.
    "AvgPool3D MaxPool3D": [holds(lambda ksize: product(ksize) <= 2**32, "`ksize` is too large")],
    "CTCLoss": [
        holds(
            lambda inputs_dims: inputs_dims[2] > 0,
            "`inputs` must have at least one class",
            lambda inputs: ops.Shape(inputs)[-1:] > 0,
        ),
        within("labels_indices", high=INT32_MAX),
    ],
    "LRNGrad": [shapes("output_image[_,_,_,_]")],
    "RequantizePerChannel": [
        one_element("requested_output_min requested_output_max"),
        holds(
            lambda input_dims, input_min_dims, input_max_dims: (
                min(product(input_min_dims), product(input_max_dims)) >= input_dims[3]
            ),
            "`input_min` and `input_max` must have a value for each channel",
        ),
    ],
}
