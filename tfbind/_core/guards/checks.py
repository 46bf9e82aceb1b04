"""The kinds of check that the table is written in. Each passes where too little is known to judge."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfbind._core.plan import Plan
from tfbind._core.tensor import Tensor
from tfbind._native import errors

_SURELY_FREE = 1 << 24  # bytes
INT32_MAX = 2**31 - 1


def refusal(plan: Plan, problem: str) -> errors.OpError:
    """The error for an op that must not run."""
    return errors.InvalidArgumentError(None, None, f"{plan.type}: {problem}.")


class Call:
    """The inputs and attrs of one op, by name."""

    def __init__(self, plan: Plan, inputs: Sequence[Tensor]) -> None:
        self.plan, self._inputs = plan, inputs

    def tensors(self, name: str) -> list[Tensor]:
        """The tensors of an input: one, those of a list, or none if this op has no such input."""
        return [tensor for arg, tensor in zip(self.plan.args, self._inputs) if arg.name == name]

    def values(self, name: str) -> list[Any]:
        """An attr, or the known values among the tensors of an input."""
        if name in self.plan.op.attrs:
            return [self.plan.attr(name, [tensor.dtype for tensor in self._inputs])]
        # An input of the wrong dtype is left for the runtime to refuse.
        numeric = [
            x for x in self.tensors(name) if x.dtype.is_integer or x.dtype.is_floating or x.dtype.is_complex
        ]
        return [value for tensor in numeric if (value := tensor._static_value()) is not None]

    def arguments(self, formula: Callable[..., Any]) -> list[Any] | None:
        """What a formula's parameters name, or None if any of it is unknown.

        A parameter is an attr or the value of an input, or with `_dims` or `_rank` its shape or rank.
        """
        found = []
        for name in _parameters(formula):
            stem, _, part = name.rpartition("_")
            if part in ("dims", "rank") and (tensors := self.tensors(stem)):
                known = [
                    x.ndim if part == "rank" else x._dims if x.shape.is_fully_defined() else None
                    for x in tensors
                ]
            else:
                known = self.values(name)
            if not known or known[0] is None:
                return None
            found.append(known[0])
        return found

    def evaluate(self, formula: Callable[..., Any]) -> Any:
        """A formula's value. It is None for unknown arguments, and for ranks that the kernel will refuse."""
        arguments = self.arguments(formula)
        try:
            return None if arguments is None else formula(*arguments)
        except (IndexError, TypeError, ValueError, ArithmeticError):
            return None


class Check(NamedTuple):
    """`run` raises for a bad call. `names` are the inputs and attrs that it looks at."""

    run: Callable[[Call], None]
    names: Sequence[str]


def _parameters(formula: Callable[..., Any]) -> Sequence[str]:
    return formula.__code__.co_varnames[: formula.__code__.co_argcount]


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

    return Check(check, [name for name, _ in expected])


def _matches(dims: tuple[Any, ...], axes: list[str], sizes: dict[str, int]) -> bool:
    if axes[-1:] == ["..."]:
        axes = axes[:-1]
        dims = dims[: len(axes)]
    return len(dims) == len(axes) and all(
        size is None or axis == "_" or size == (int(axis) if axis.isdigit() else sizes.setdefault(axis, size))
        for axis, size in zip(axes, dims)
    )


def within(names: str, low: float, high: float = 2**63 - 1) -> Check:
    """All elements of these inputs or attrs are from `low` to `high`, and so are not NaN."""

    def check(call: Call) -> None:
        for name in names.split():
            for value in call.values(name):
                array = np.asarray(value)
                if not array.size or array.dtype.kind == "c":
                    continue
                for extreme in (array.min().item(), array.max().item()):
                    if not low <= extreme <= high:
                        bound = f"at least {low}" if extreme < low else f"from {low} to {high}"
                        raise refusal(call.plan, f"`{name}` must be {bound}, but holds {extreme}")

    return Check(check, names.split())


def not_empty(names: str) -> Check:
    """These inputs have elements."""

    def check(call: Call) -> None:
        for name in names.split():
            for tensor in call.tensors(name):
                if 0 in (tensor._dims or ()):
                    raise refusal(call.plan, f"`{name}` must not be empty, but has the shape {tensor.shape}")

    return Check(check, names.split())


def one_element(names: str) -> Check:
    """These inputs are scalars, or have a shape such as (1, 1), which the kernel takes for a scalar."""

    def check(call: Call) -> None:
        for name in names.split():
            for tensor in call.tensors(name):
                if any(size not in (1, None) for size in tensor._dims or ()):
                    raise refusal(call.plan, f"`{name}` must be a scalar, but has the shape {tensor.shape}")

    return Check(check, names.split())


def holds(formula: Callable[..., Any], problem: str) -> Check:
    """The formula is true. See `Call.arguments` for its parameters."""

    def check(call: Call) -> None:
        verdict = call.evaluate(formula)
        if verdict is not None and not verdict:
            raise refusal(call.plan, problem)

    return Check(check, _parameters(formula))


def fits(formula: Callable[..., Any]) -> Check:
    """There is memory for so many bytes, which the kernel takes without asking whether it got them."""

    def check(call: Call) -> None:
        size = call.evaluate(formula)
        if size is not None and size > _SURELY_FREE:
            try:
                np.empty(int(size), np.uint8)  # never touched, so this costs no time
            except (MemoryError, ValueError, OverflowError):
                message = f"{call.plan.type} would need {size:.3g} bytes, which is more memory than there is."
                raise errors.ResourceExhaustedError(None, None, message) from None

    return Check(check, _parameters(formula))


def product(*factors: Any) -> float:
    """The product of all elements, as a float, which does not wrap around."""
    result = 1.0
    for factor in factors:
        for item in np.ravel(factor).tolist():
            result *= item
    return result
