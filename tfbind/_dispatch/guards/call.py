"""One call of a guarded op: what is known of its arguments, and a graph's assertions for the rest."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from tfbind._dispatch.plan import Plan
from tfbind._native import errors
from tfbind._runtime.state import local, recording_to
from tfbind._values import dtypes, ops
from tfbind._values.tensor import Tensor

INPUT_CHECK = "input_check"  # the name of an Assert that matters only to the op that waits for it


def parameters(formula: Callable[..., Any]) -> Sequence[str]:
    """The names of a formula's parameters."""
    return formula.__code__.co_varnames[: formula.__code__.co_argcount]


def refusal(plan: Plan, problem: str) -> errors.OpError:
    """The error for an op that must not run."""
    return errors.InvalidArgumentError(None, None, f"{plan.type}: {problem}.")


class Call:
    """The inputs and attrs of one op, by name."""

    def __init__(self, plan: Plan, inputs: Sequence[Tensor]) -> None:
        self.plan, self._inputs = plan, inputs
        self._assertions: list[Any] = []
        self._copies: dict[int, Tensor] = {}

    def require(self, condition: Callable[[], Tensor], problem: str, shaped: Tensor | None = None) -> None:
        """Have a graph assert that all of a condition is true. It may read the shape of `shaped`."""
        if local.graph is None:
            return
        with recording_to():
            verdict = ops.All(ops.Reshape(condition(), (-1,)), 0)
            self._assertions.append(ops.Assert(verdict, [f"{self.plan.type}: {problem}."], name=INPUT_CHECK))
        if shaped is not None:
            # The optimizer of graphs takes the shape that an op needs for the shape that its input has, and
            # would fold the condition to true. It cannot see through this reshape.
            self._replace(
                shaped, lambda x: ops.Reshape(x, ops.Shape(x) * ops.Cast(verdict, DstT=dtypes.int32))
            )

    def keep_from_folding(self, tensor: Tensor) -> None:
        """Make an input no constant: the optimizer of graphs would run the op before its assertions."""
        self._replace(tensor, lambda x: ops.SelectV2(ops.CheckNumerics(1.0, message="") > 0.0, x, x))

    def _replace(self, tensor: Tensor, copy: Callable[[Tensor], Tensor]) -> None:
        with local.graph.control_dependencies(self._assertions):
            self._copies[id(tensor)] = made = copy(self._copies.get(id(tensor), tensor))
        made.set_shape(tensor.shape)

    def proceed(self, execute: Callable[..., Any], name: str | None) -> Any:
        """Execute the op, after its assertions."""
        if not self._assertions:
            return execute(self.plan, self._inputs, name)
        with local.graph.control_dependencies(self._assertions):
            return execute(self.plan, [self._copies.get(id(x), x) for x in self._inputs], name)

    def tensors(self, name: str) -> list[Tensor]:
        """The tensors of an input: one, those of a list, or none if this op has no such input."""
        return [tensor for arg, tensor in zip(self.plan.args, self._inputs) if arg.name == name]

    def values(self, name: str) -> list[Any]:
        """An attr, or the known values among the tensors of an input."""
        if name in self.plan.op.attrs:
            return [self.plan.attr(name, [tensor.dtype for tensor in self._inputs])]
        # An input of the wrong dtype is left for the runtime to refuse.
        numeric = [
            x
            for x in self.tensors(name)
            if x.dtype.is_integer or x.dtype.is_floating or x.dtype.is_complex or x.dtype.is_bool
        ]
        return [value for tensor in numeric if (value := tensor._static_value()) is not None]

    def unknown(self, name: str) -> list[Tensor]:
        """The real tensors of an input whose values are known only when the graph runs."""
        real = [x for x in self.tensors(name) if x.dtype.is_integer or x.dtype.is_floating]
        return [tensor for tensor in real if tensor._static_value() is None]

    def arguments(self, formula: Callable[..., Any]) -> list[Any] | None:
        """What a formula's parameters name, or None if any of it is unknown.

        A parameter is an attr or the value of an input, or with `_dims` or `_rank` its shape or rank.
        """
        found = []
        for name in parameters(formula):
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
