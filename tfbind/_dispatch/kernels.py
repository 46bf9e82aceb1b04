"""The choice among Eigen's kernel, oneDNN's and XLA's, by op, dtype and size, for eager ops and functions.

oneDNN's kernels have private names and check less, so one is chosen only for float32 on a CPU, and for plain
cases that are checked here to be valid. Eigen's kernel is the fallback, and reports any errors.
"""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch import opdef
from tfbind._dispatch.costs import LEAST_WORK
from tfbind._dispatch.plan import Plan, plan_for
from tfbind._native import errors, protos
from tfbind._native.handles import buffer_bytes, call, own
from tfbind._native.library import lib
from tfbind._native.probes import probe
from tfbind._runtime import context, devices, hooks, switches
from tfbind._runtime.state import local
from tfbind._values import dtypes
from tfbind._values.convert import to_tensor

Run = Callable[[Plan, Sequence[Any]], Sequence[Any]]  # runs or builds one op, and gives its flat outputs
Choice = Callable[[Run, Sequence[Any]], list[Any]]
_CHOSEN_AT_ONCE, _CHOICES_PER_PLAN = 64, 2048
_NEW, _SEEN_ONCE = object(), object()
_LABEL = b"MklNameChangeOp"  # the `_kernel` attr that selects oneDNN's kernel for a node


def _windows(plan: Plan, image: Any, window: Any) -> tuple[int, ...]:
    """The sizes of the result's spatial axes, or (0,) unless the op's window is a plain one."""
    strides, padding = plan.attr("strides"), plan.attr("padding")
    is_plain = (
        len(image) == len(strides) == len(window) + 2 == len(plan.attr("data_format"))
        and plan.attr("data_format").endswith(b"C")
        and strides[0] == strides[-1] == 1 == min(strides)
        and padding in (b"SAME", b"VALID")
        and list(plan.attrs.get("dilations", [1] * len(image))) == [1] * len(image)
        and not plan.attrs.get("explicit_paddings")
        and all(0 < reach <= size for reach, size in zip(window, image[1:]))
    )
    spans = (size if padding == b"SAME" else size - reach + 1 for size, reach in zip(image[1:], window))
    return tuple(-(-span // step) for span, step in zip(spans, strides[1:])) if is_plain else (0,)


def _convolution(plan: Plan, image: Any, kernel: Any, result: Any = None) -> int:
    sizes = _windows(plan, image, kernel[:-2])
    if not all(sizes) or image[-1] != kernel[-2] or min(*image, *kernel) < 1:
        return 0
    is_depthwise = plan.type.startswith("Depthwise")
    if is_depthwise and len(set(plan.attr("strides")[1:3])) > 1:
        return 0
    channels = kernel[-1] * (kernel[-2] if is_depthwise else 1)
    return image[0] * math.prod(sizes) * math.prod(kernel) * (result in (None, (image[0], *sizes, channels)))


def _pool(plan: Plan, image: Any, *results: Any) -> int:
    window = plan.attr("ksize")
    sizes = _windows(plan, image, window[1:-1])
    fits = (
        all(sizes)
        and window[0] == window[-1] == 1
        and all(x == (image[0], *sizes, image[-1]) for x in results)
    )
    return math.prod(image) * fits


def _product(plan: Plan, a: Any, b: Any) -> int:
    flips = ("transpose_a", "transpose_b") if plan.type == "MatMul" else ("adj_x", "adj_y")
    if len(a) != len(b) or a[:-2] != b[:-2] or (len(a) == 2) != (plan.type == "MatMul") or len(a) < 2:
        return 0
    (rows, inner), (other, columns) = (
        x[-2:][:: -1 if plan.attr(flip) else 1] for x, flip in zip((a, b), flips)
    )
    return math.prod(a) * columns * (inner == other and min(rows, inner, columns) >= 16)


# By op: a function from its input shapes to its work, or to 0 if oneDNN's kernel is not to be used. For an
# input that holds sizes, the function gets the values in place of the shape.
_WORK: dict[str, Callable[..., int]] = {
    **{name: _convolution for name in LEAST_WORK if "Conv" in name},
    **{name: _pool for name in LEAST_WORK if "Pool" in name},
    **{name: _product for name in LEAST_WORK if "MatMul" in name},
}


def _onednn_name(op_type: str) -> str:
    return ("_MklNative" if "Conv" in op_type or "Pool" in op_type else "_Mkl") + op_type


def _onednn_plan(op_type: str, like: Plan, **more: Any) -> Plan:
    op = copy.copy(opdef.get(_onednn_name(op_type)))
    op.cost = like.cost
    label = protos.AttrValue(s=_LABEL).SerializeToString()
    return Plan(
        op, {name: x for name, x in like.attrs.items() if name in op.attrs} | more | {"_kernel": label}
    )


def _op(run: Run, op_type: str, *inputs: Any) -> Any:
    return run(plan_for(opdef.get(op_type), {}), inputs)[0]


def transposed(run: Run, matrix: Any) -> Any:
    """The transpose, made with `run`."""
    return _op(run, "Transpose", matrix, to_tensor([1, 0]))


def transposes_much(plan: Plan, a: Any, b: Any) -> bool:
    """Whether a product would spend most of its time transposing its right operand."""
    is_flipped = plan.type == "MatMul" and plan.attr("transpose_b") and not plan.attr("transpose_a")
    return is_flipped and a[0] * 8 <= min(b)


def _with_onednn(plan: Plan, shapes: list[Any]) -> Choice:
    if plan.type == "MatMul" and transposes_much(plan, *shapes):
        twin = _onednn_plan(plan.type, plan)
        return lambda run, inputs: [transposed(run, run(twin, inputs[::-1])[0])]
    if not plan.type.startswith("MaxPool"):
        twin = _onednn_plan(plan.type, plan)
        return lambda run, inputs: list(run(twin, inputs))
    # oneDNN's gradient needs the positions of the maxima, which are the second output of its forward op.
    forward = _onednn_plan("MaxPool", plan, workspace_enabled=True)
    if plan.type == "MaxPool":
        return lambda run, inputs: list(run(forward, inputs))[:1]
    backward = _onednn_plan(plan.type, plan, workspace_enabled=True)
    return lambda run, x: _redone_at_extremes(run, plan, x, run(backward, [*x, run(forward, x[:1])[1]])[0])


def _redone_at_extremes(run: Run, plan: Plan, inputs: Sequence[Any], result: Any) -> list[Any]:
    """oneDNN's max pool gradient, redone by Eigen for images with NaN or the lowest float: they differ."""
    op = functools.partial(_op, run)
    squared_sums = op("Square", op("Sum", inputs[0], to_tensor([1, 2, 3])))
    images = op("Where", op("LogicalNot", op("IsFinite", squared_sums)))
    if images._dims[0] == 0:
        return [result]
    [redone] = run(_without_choice(plan), [op("GatherNd", tensor, images) for tensor in inputs])
    return [op("TensorScatterUpdate", result, images, redone)]


def _without_choice(plan: Plan) -> Plan:
    if None not in plan.choices:
        plan.choices[None] = twin = plan.changed({})
        lib.tfb_plan_has_choice(twin.native, 0)
    return plan.choices[None]


def _shape_of(tensor: Any, gives_sizes: bool) -> tuple[int, ...] | None:
    if not gives_sizes:
        return tensor._dims if tensor.dtype is dtypes.float32 and tensor.shape.is_fully_defined() else None
    value = tensor._static_value() if tensor.dtype is dtypes.int32 and tensor.ndim == 1 else None
    return None if value is None else tuple(value.tolist())


def plain_work(plan: Plan, inputs: Sequence[Any]) -> int:
    """The work of a convolution, pool or matrix product that every kernel supports. 0 for any other op."""
    shapes = _shapes(plan, inputs) if plan.type in _WORK else [None]
    return 0 if None in shapes else _WORK[plan.type](plan, *shapes)


def _shapes(plan: Plan, inputs: Sequence[Any]) -> list[Any]:
    return [_shape_of(tensor, at == plan.cost.sizes_at) for at, tensor in enumerate(inputs)]


def choose(plan: Plan, inputs: Sequence[Any]) -> Choice | None:
    """A faster way to run the op on a CPU than its default kernel, for inputs like these, or None."""
    if plan.type not in _WORK or not switches.shortcuts or context.is_forked():
        return None
    if plain_work(plan, inputs) < LEAST_WORK[plan.type] or not _has_kernel(plan.type):
        return None
    return _with_onednn(plan, _shapes(plan, inputs))


def _eager_choice(plan: Plan, inputs: Sequence[Any]) -> Choice | None:
    if plan.type in _WORK:
        return choose(plan, inputs)
    sizes = sorted(math.prod(tensor._dims) for tensor in inputs)
    is_slow = plan.type == "Softmax" or 1 < sizes[0] < sizes[-1]  # Eigen broadcasts at half its speed
    return hooks.compiled_once_repeated(_without_choice(plan)) if is_slow else None


def run_chosen(run: Run, plan: Plan, inputs: Sequence[Any], layouts: Any) -> list[Any]:
    """Run an eager op that is large enough for another kernel to be faster. The choice is cached by shape."""
    sizes_at, choices = plan.cost.sizes_at, plan.choices
    key = (
        layouts,
        local.device,
        switches.generation,
        sizes_at >= 0 and inputs[sizes_at]._static_value().tobytes(),
    )
    choice = choices.get(key, _NEW) if layouts else None
    if choice is _NEW or choice is _SEEN_ONCE:
        if len(choices) > _CHOICES_PER_PLAN:
            plan.choices = choices = {}
        # oneDNN compiles for each shape, in about a millisecond. So once a plan has seen many shapes, a new
        # one gets oneDNN only when it comes a second time.
        if choice is _NEW and len(choices) > _CHOSEN_AT_ONCE and not switches.determinism:
            choice, choices[key] = None, _SEEN_ONCE
        else:
            choice = choices[key] = _eager_choice(plan, inputs) if devices.is_cpu(local.device) else None
    try:
        if choice:
            return choice(run, inputs)
    except errors.OpError:  # fall back to the public op, so that any error has its name
        choices[key] = None
    return list(run(_without_choice(plan), inputs))


@functools.cache
def _has_kernel(op_type: str) -> bool:
    found = own(call(lib.TF_GetRegisteredKernelsForOp, _onednn_name(op_type).encode()), lib.TF_DeleteBuffer)
    return _LABEL in buffer_bytes(found)


probe("oneDNN kernels")(lambda: all(map(_has_kernel, _WORK)))
