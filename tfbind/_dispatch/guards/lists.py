"""Checks of ops on tensor lists."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards.call import refusal
from tfbind._dispatch.guards.checks import Check, fits, one_element, within
from tfbind._dispatch.plan import Plan
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import Tensor


def scatter(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute TensorListScatterIntoExistingList if the rows have the shape that stacking will rely on."""
    handle, tensor, indices = inputs
    if local.graph is None:
        with recording_to():
            sizes = ops.TensorListElementShape(handle, shape_type=dtypes.int64).numpy()
        element = TensorShape([None if size < 0 else size for size in sizes.tolist()] if sizes.ndim else None)
    else:
        element = TensorShape(None) if handle._handle_data is None else handle._handle_data.shape
    if element.is_fully_defined() and tensor._dims != ():
        if not element.is_compatible_with(tensor.shape[1:]):
            raise refusal(plan, f"the rows of `tensor` must have the shape {element}, not {tensor.shape[1:]}")
        if not tensor.shape[1:].is_fully_defined():
            tensor = ops.EnsureShape(tensor, shape=(None, *element))
    # Where the kernel makes the list longer, it fills the gaps with float32 tensors that pass for elements.
    with recording_to():
        end = ops.Max(ops.Reshape(indices, (-1,)), 0) + 1
        length = ops.Maximum(ops.TensorListLength(handle), end)
    longer = ops.TensorListResize(handle, length)
    longer._handle_data = handle._handle_data
    return execute(plan, (longer, tensor, indices), name)


CHECKS: dict[str, list[Check]] = {
    # A list takes 32 bytes for each element, set or not, and 128 while it is being copied.
    "TensorListReserve TensorListScatterV2": [fits(lambda num_elements: 128.0 * num_elements)],
    "TensorListResize TensorArrayV2 TensorArrayV3": [fits(lambda size: 128.0 * size)],
    "TensorListSetItem": [
        fits(lambda index, resize_if_index_out_of_bounds: 128.0 * index * resize_if_index_out_of_bounds)
    ],
    "TensorListGetItem TensorListSetItem": [one_element("index")],
    "TensorListScatter*": [fits(lambda indices: 128.0 * indices.max())],
    "TensorListSplit": [within("lengths", 0, 2**62)],
}
