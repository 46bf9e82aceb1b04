"""Kernels that use a variable's memory without asking for its dtype or shape, or that divide it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch.gate import execute
from tfbind._dispatch.guards.call import Call, refusal
from tfbind._dispatch.guards.checks import OVERFLOW, Check, computed, divides, shapes
from tfbind._dispatch.plan import Plan
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import HandleData, Tensor

TRUSTING_OPS = (
    "ResourceApply",
    "ResourceSparseApply",
    "ResourceStridedSliceAssign",
    "ResourceScatterNd",
    "ResourceGatherNd",
    "ResourceCountUpTo",
)


def new_handle(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Tensor:
    """Execute VarHandleOp, and note on the handle what is behind it."""
    handle = execute(plan, inputs, name)
    handle._handle_data = HandleData(plan.attr("dtype"), plan.attr("shape"))
    return handle


def distrust_shape(handle: Tensor) -> None:
    """Have the guards ask for the variable's shape from now on."""
    if handle._handle_data is not None:
        handle._handle_data = handle._handle_data._replace(is_enforced=False)


def assign(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute AssignVariableOp, which takes a value of any shape."""
    handle, value = inputs
    behind = handle._handle_data
    if behind is not None and not (
        plan.attrs.get("validate_shape") or value.shape.is_subtype_of(behind.shape)
    ):
        distrust_shape(handle)
    return execute(plan, inputs, name)


def _is_owned(handle: Tensor) -> bool:
    """Whether a Variable filled it. Any other handle may have been filled with another dtype than it says."""
    return hasattr(handle, "_variable") or hasattr(getattr(handle, "op", None), "_variable")


def with_right_dtype(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute the op if its variables have the dtype that it works in."""
    dtype = plan.attr("T" if "T" in plan.op.attrs else "dtype", [tensor.dtype for tensor in inputs])
    doubtful = []
    for arg, tensor in zip(plan.args, inputs):
        if arg.dtype is dtypes.resource:
            behind = tensor._handle_data
            if behind is not None and behind.dtype is not dtype:
                raise refusal(plan, f"`{arg.name}` is a {behind.dtype.name} variable, not {dtype.name}")
            if behind is None or not _is_owned(tensor):
                doubtful.append(tensor)
    if not doubtful:
        return execute(plan, inputs, name)
    with recording_to():  # A read does check the dtype.
        reads = [ops.ReadVariableOp(handle, dtype=dtype) for handle in doubtful]
    if local.graph is None:
        del reads  # or the kernel would have to copy the variables
        return execute(plan, inputs, name)
    # The optimizer of graphs drops a read that nothing takes as an input.
    with local.graph.control_dependencies([ops.Assert(True, reads)]):
        return execute(plan, inputs, name)


def _has_whole_rows(handle: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    row = ops.Prod(ops.VariableShape(handle, out_type=dtypes.int64)[1:], 0)
    count, rows = ops.Size(updates, out_type=dtypes.int64), ops.Size(indices, out_type=dtypes.int64)
    return ops.Equal(count, rows * row) | ops.Equal(rows, 0) | ops.Equal(ops.Rank(updates), 0)


def scatter(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute a ResourceScatter op if the updates fill their rows, which the kernel does not check."""
    handle, indices, updates = inputs
    behind = handle._handle_data
    dims = behind.shape._dims if behind is not None and behind.is_enforced else None
    places, given = indices._dims, updates._dims
    if given == () or (
        dims and given and places is not None and given[len(places) :] == dims[1:] and None not in dims[1:]
    ):
        return execute(plan, inputs, name)
    problem = "`updates` must hold a whole row of the variable for each index"
    if local.graph is None and not _has_whole_rows(*inputs):
        raise refusal(plan, f"{problem}, but has the shape {updates.shape}")
    call = Call(plan, inputs)
    call.require(lambda: _has_whole_rows(*inputs), problem, updates)
    return call.proceed(execute, name)


def gather(plan: Plan, inputs: Sequence[Tensor], name: str | None) -> Any:
    """Execute ResourceGather if the variable has the batch axes of the indices, and an axis after them."""
    batch_dims = plan.attrs.get("batch_dims")
    if batch_dims:
        handle, indices = inputs
        shape = TensorShape(None) if handle._handle_data is None else handle._handle_data.shape
        if local.graph is None:
            shape = TensorShape(ops.VariableShape(handle, out_type=dtypes.int64).numpy())
        if shape.rank is not None and batch_dims >= shape.rank:
            raise refusal(plan, f"`batch_dims` is {batch_dims}, but the variable has only {shape.rank} axes")
        if batch_dims > 0 and not shape[:batch_dims].is_compatible_with(indices.shape[:batch_dims]):
            raise refusal(plan, f"`indices` of {indices.shape} lack the batch axes of a variable of {shape}")
    return execute(plan, inputs, name)


CHECKS: dict[str, list[Check]] = {
    "ApplyAddSign ApplyPowerSign ResourceApplyAddSign ResourceApplyPowerSign": [
        shapes("lr[] alpha[] logbase[] sign_decay[] beta[]")
    ],
    "ResourceScatterDiv": [
        computed(
            lambda resource, indices, updates: divides(
                ops.ResourceGather(resource, indices, dtype=updates.dtype), updates
            ),
            OVERFLOW,
            "int32 int64",
        )
    ],
    "ScatterDiv": [
        computed(
            lambda indices, updates: ops.NotEqual(updates, 0) | ops.Equal(ops.Size(indices), 0),
            "integers cannot be divided by 0",
            "int8 int16 int32 int64 uint8 uint16 uint32 uint64",
        ),
        computed(
            lambda ref, indices, updates: divides(ops.GatherV2(ref, indices, 0), updates),
            OVERFLOW,
            "int32 int64",
        ),
    ],
}
