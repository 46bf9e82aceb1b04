"""The values of symbolic tensors that follow from constants and static shapes alone."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tfbind._graph.tensor_protos import make_ndarray
from tfbind._values import dtypes
from tfbind._values.convert import is_tensor
from tfbind._values.operand import VariableWrapper
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import EagerTensor, Tensor

_MAX_DEPTH = 32
_MAX_ELEMENTS = 1 << 16  # of a computed value
# By key, the least depth at which a tensor had no value. For one question only: `set_shape` may change it.
_Failed = dict[Any, int]

_FROM_VALUES: dict[str, Callable[..., Any]] = {
    "Identity": lambda _, x: x,
    "StopGradient": lambda _, x: x,
    "Cast": lambda _, x: None if np.iscomplexobj(x) else x,
    "Pack": lambda out, *parts: np.stack(parts, out.op.get_attr("axis")),
    "Unpack": lambda out, x: np.take(x, out.value_index, out.op.get_attr("axis")),
    "ConcatV2": lambda _, *parts: np.concatenate(parts[:-1], int(parts[-1])),
    "Fill": lambda _, dims, value: np.full(dims, value),
    "Reshape": lambda out, x, _: x.reshape(out._dims),
    "ExpandDims": lambda out, x, _: x.reshape(out._dims),
    "Equal": lambda _, x, y: x == y,
    "NotEqual": lambda _, x, y: x != y,
    "Greater": lambda _, x, y: x > y,
    "GreaterEqual": lambda _, x, y: x >= y,
    "Less": lambda _, x, y: x < y,
    "LessEqual": lambda _, x, y: x <= y,
}
# Only for int32 and int64, the types of shapes, where NumPy's results are exactly the kernels'.
_FROM_INTEGERS: dict[str, Callable[..., Any]] = {
    "Range": lambda _, *bounds: np.arange(*bounds),
    "AddV2": lambda _, x, y: x + y,
    "Sub": lambda _, x, y: x - y,
    "Mul": lambda _, x, y: x * y,
    "Maximum": lambda _, x, y: np.maximum(x, y),
    "Minimum": lambda _, x, y: np.minimum(x, y),
    "FloorDiv": lambda _, x, y: x // y if y.all() else None,
    "FloorMod": lambda _, x, y: x % y if y.all() else None,
}


def _sizes(tensor: Any, depth: int, failed: _Failed) -> list[Any] | None:
    """The elements of a vector, with None for those that are not known."""
    op, dims = tensor.op, tensor._dims
    if op.type == "Shape" and op.inputs[0]._dims is not None:
        return list(op.inputs[0]._dims)
    if dims is None or len(dims) != 1:
        return None
    if op.type == "Pack":
        parts = [_fold(part, depth, failed) for part in op.inputs]
        return [None if part is None else part[()] for part in parts]
    value = _fold(tensor, depth, failed)
    return None if value is None else list(value)


def _sliced(op: Any, depth: int, failed: _Failed) -> Any:
    sizes = _sizes(op.inputs[0], depth, failed)
    if sizes is None or op.get_attr("ellipsis_mask") or op.get_attr("new_axis_mask"):
        return None
    bounds: Any = [_fold(bound, depth, failed) for bound in op.inputs[1:]]
    if any(bound is None or bound.shape != (1,) for bound in bounds):
        return None
    begin, end, step = (int(bound[0]) for bound in bounds)
    if op.get_attr("shrink_axis_mask"):
        return sizes[begin]
    part = sizes[
        None if op.get_attr("begin_mask") else begin : None if op.get_attr("end_mask") else end : step
    ]
    return None if any(size is None for size in part) else part


def _compute(tensor: Any, depth: int, failed: _Failed) -> Any:
    op, layout = tensor.op, tensor._key.layout
    if op.type == "Const":
        return make_ndarray(op.get_attr("value")) if op._constant is None else op._constant._static_value()
    if not layout.known or math.prod(layout.dims) > _MAX_ELEMENTS:
        return None
    if op.type in ("Shape", "Size", "Rank"):
        of = op.inputs[0]._key.layout
        if op.type == "Rank":
            return None if of.dims is None else len(of.dims)
        return None if not of.known else of.dims if op.type == "Shape" else math.prod(of.dims)
    if op.type == "StridedSlice":
        return _sliced(op, depth, failed)
    function = _FROM_VALUES.get(op.type)
    if function is None and layout.dtype in (dtypes.int32, dtypes.int64):
        function = _FROM_INTEGERS.get(op.type)
    if function is None:
        return None
    values = []
    for source in op.inputs:
        values.append(_fold(source, depth, failed))
        if values[-1] is None:
            return None
    try:
        with np.errstate(all="ignore"):
            return function(tensor, *values)
    except ValueError:  # such as an Equal that tolerates shapes which do not broadcast
        return None


def _fold(tensor: Any, depth: int, failed: _Failed) -> np.ndarray | None:
    key = tensor._key
    tensor, element = key.tensor, key.layout.dtype._numpy
    if tensor._folded is None and element is not None and depth < failed.get(key, _MAX_DEPTH):
        value = _compute(tensor, depth + 1, failed)
        if value is None:
            failed[key] = depth
        else:
            with np.errstate(all="ignore"):
                tensor._folded = np.asarray(value).astype(element, copy=False)
            tensor._folded.flags.writeable = False
            tensor.graph.prevent_feeding(tensor)
    return tensor._folded


def fold(tensor: Any) -> np.ndarray | None:
    """The value, read-only, or None. A tensor whose value has been used in this way cannot be fed."""
    return _fold(tensor, 0, {})


def get_static_value(tensor: Any, partial: bool = False) -> Any:
    """The value of a tensor if it is known without running a graph, else None. Other values pass through.

    With `partial`, a vector of which only some elements are known has None for the others.
    """
    if not isinstance(tensor, Tensor):
        return None if isinstance(tensor, VariableWrapper) or is_tensor(tensor) else tensor
    if type(tensor) is EagerTensor:
        return None if tensor.dtype._numpy is None else tensor.numpy()
    value = fold(tensor)
    if value is None and partial and (sizes := _sizes(tensor, 0, {})) is not None:
        return np.array(sizes, object)
    return None if value is None else value.copy()


def constant_value_as_shape(tensor: Any) -> TensorShape:
    """The shape that a vector holds, as far as it is known."""
    known = get_static_value(tensor, partial=True)
    if known is None:
        return TensorShape([None] * tensor.shape[0] if tensor.shape.rank and tensor.shape[0] else None)
    return TensorShape([None if x is None or x < 0 else x for x in known] if known.ndim else None)
