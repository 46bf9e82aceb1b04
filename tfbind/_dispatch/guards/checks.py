"""The kinds of check that the tables are written in.

Where a graph knows too little to judge, a check leaves an assertion for the op to wait for, or else passes.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tfbind._dispatch.guards.call import Call, parameters, refusal
from tfbind._native import errors
from tfbind._runtime.capacity import check_threads, has_memory
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor

INT32_MAX = 2**31 - 1
OVERFLOW = "the lowest integer cannot be divided by -1"
_INT64_MAX = 2**63 - 1


class Check(NamedTuple):
    """`run` raises for a bad call. `names` are the inputs and attrs that it looks at."""

    run: Callable[[Call], None]
    names: Sequence[str]


def shapes(signature: str) -> Check:
    """Inputs have these shapes, as in "x[n,k] y[k,2] z[_,...]". A name is one size throughout; `_` is any."""
    expected = [
        (name, axes.split(",") if axes else []) for name, axes in re.findall(r"(\w+)\[(.*?)\]", signature)
    ]

    def check(call: Call) -> None:
        sizes: dict[str, int] = {}
        for name, axes in expected:
            for tensor in call.tensors(name):
                if tensor._dims is not None and not _matches(tensor._dims, axes, sizes):
                    wanted = ", ".join(
                        str(sizes.get(axis, "any" if axis.isidentifier() else axis)) for axis in axes
                    )
                    raise refusal(call.plan, f"`{name}` must have the shape ({wanted}), not {tensor.shape}")
                if tensor._dims is None:
                    _require_rank(call, name, tensor, axes)

    return Check(check, [name for name, _ in expected])


def _require_rank(call: Call, name: str, tensor: Tensor, axes: list[str]) -> None:
    if axes[-1:] == ["..."]:
        call.require(lambda: ops.Rank(tensor) >= len(axes) - 1, f"`{name}` has too few axes", tensor)
    else:
        call.require(
            lambda: ops.Equal(ops.Rank(tensor), len(axes)), f"`{name}` must have {len(axes)} axes", tensor
        )


def _matches(dims: tuple[Any, ...], axes: list[str], sizes: dict[str, int]) -> bool:
    if axes[-1:] == ["..."]:
        axes = axes[:-1]
        dims = dims[: len(axes)]
    return len(dims) == len(axes) and all(
        size is None or axis == "_" or size == (int(axis) if axis.isdigit() else sizes.setdefault(axis, size))
        for axis, size in zip(axes, dims)
    )


def within(names: str, low: float = -(2**63), high: float = _INT64_MAX) -> Check:
    """All elements of these inputs or attrs are from `low` to `high`, and so are not NaN."""
    bounds = (
        f"at least {low}"
        if high == _INT64_MAX
        else f"at most {high}"
        if low == -(2**63)
        else f"from {low} to {high}"
    )

    def is_within(tensor: Tensor) -> Tensor:
        wide = ops.Cast(tensor, DstT=dtypes.float64)
        return (wide >= float(low)) & (wide <= float(high))

    def check(call: Call) -> None:
        for name in names.split():
            for value in call.values(name):
                array = np.asarray(value)
                if not array.size or array.dtype.kind == "c":
                    continue
                for extreme in (array.min().item(), array.max().item()):
                    if not low <= extreme <= high:
                        raise refusal(call.plan, f"`{name}` must be {bounds}, but holds {extreme}")
            for tensor in call.unknown(name):
                call.require(partial(is_within, tensor), f"`{name}` must be {bounds}")

    return Check(check, names.split())


def _has_elements(tensor: Tensor, fewest: int, most: int) -> Tensor:
    count = ops.Size(tensor, out_type=dtypes.int64)
    return (count >= fewest) & (count <= most)


def not_empty(names: str) -> Check:
    """These inputs have elements."""

    def check(call: Call) -> None:
        for name in names.split():
            for tensor in call.tensors(name):
                if 0 in (tensor._dims or ()):
                    raise refusal(call.plan, f"`{name}` must not be empty, but has the shape {tensor.shape}")
                if not tensor.shape.is_fully_defined():
                    call.require(
                        partial(_has_elements, tensor, 1, _INT64_MAX), f"`{name}` must not be empty", tensor
                    )

    return Check(check, names.split())


def one_element(names: str) -> Check:
    """These inputs are scalars, or have a shape such as (1, 1), which the kernel takes for a scalar."""

    def check(call: Call) -> None:
        for name in names.split():
            for tensor in call.tensors(name):
                if any(size not in (1, None) for size in tensor._dims or ()):
                    raise refusal(call.plan, f"`{name}` must be a scalar, but has the shape {tensor.shape}")
                if not tensor.shape.is_fully_defined():
                    call.require(partial(_has_elements, tensor, 1, 1), f"`{name}` must be a scalar", tensor)

    return Check(check, names.split())


def holds(formula: Callable[..., Any], problem: str, in_ops: Callable[..., Tensor] | None = None) -> Check:
    """The formula is true. See `Call.arguments` for its parameters.

    `in_ops` says the same of whole inputs and of attrs, for a graph in which the formula cannot be judged.
    """

    def check(call: Call) -> None:
        verdict = call.evaluate(formula)
        if verdict is not None and not verdict:
            raise refusal(call.plan, problem)
        if in_ops and verdict is None and call.arguments(formula) is None:
            given = [(call.tensors(name) or call.values(name))[0] for name in parameters(in_ops)]
            by_shape = [name[:-5] for name in parameters(formula) if name.endswith(("_dims", "_rank"))]
            shaped = next((tensor for name in by_shape for tensor in call.tensors(name)), None)
            call.require(lambda: in_ops(*given), problem, shaped)

    return Check(check, [*parameters(formula), *(parameters(in_ops) if in_ops else ())])


def computed(formula: Callable[..., Tensor], problem: str, dtypes_at_risk: str = "") -> Check:
    """All of a formula in ops is true. It takes whole inputs, and attrs.

    With `dtypes_at_risk`, it is computed only if its last parameter has one of the dtypes named there.
    """

    def check(call: Call) -> None:
        given = [(call.tensors(name) or call.values(name))[0] for name in parameters(formula)]
        if dtypes_at_risk and given[-1].dtype.name not in dtypes_at_risk.split():
            return
        if local.graph is not None:
            call.require(lambda: formula(*given), problem)
            if not call.plan.op.is_stateful and isinstance(given[-1], Tensor):
                call.keep_from_folding(given[-1])
            return
        with recording_to():
            if not formula(*given).numpy().all():
                raise refusal(call.plan, problem)

    return Check(check, parameters(formula))


def divides(dividend: Tensor, divisor: Tensor) -> Tensor:
    """Where a division of integers does not overflow, which `OVERFLOW` words."""
    return ops.NotEqual(dividend, divisor.dtype.min) | ops.NotEqual(divisor, -1)


def fits(formula: Callable[..., Any]) -> Check:
    """There is memory for so many bytes, which the kernel takes without asking whether it got them."""

    def check(call: Call) -> None:
        size = call.evaluate(formula)
        if size is not None and np.ndim(size) == 0 and not has_memory(size):
            message = f"{call.plan.type} would need {size:.3g} bytes, which is more memory than there is."
            raise errors.ResourceExhaustedError(None, None, message)

    return Check(check, parameters(formula))


def starts(formula: Callable[..., Any]) -> Check:
    """There is room for so many threads."""

    def check(call: Call) -> None:
        count = call.evaluate(formula)
        if count is not None and np.ndim(count) == 0:
            check_threads(int(count), call.plan.type)

    return Check(check, parameters(formula))


def product(*factors: Any) -> float:
    """The product of all elements, as a float, which does not wrap around."""
    result = 1.0
    for factor in factors:
        for item in np.ravel(factor).tolist():
            result *= item
    return result
