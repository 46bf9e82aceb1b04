"""The functions behind `ops`, which find the plan and convert the inputs. One or two inputs are faster."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._dispatch import guards, opdef, operators
from tfbind._dispatch.gate import convert_inputs, execute
from tfbind._dispatch.opdef import OpDef
from tfbind._dispatch.plan import plan_for
from tfbind._values import dtypes
from tfbind._values.convert import as_operand
from tfbind._values.operand import Operand
from tfbind._values.tensor import EagerTensor, only_eager

_LITERALS = {float, int, tuple, list}


def _unary(op: OpDef, **bound: Any) -> Callable[..., Any]:
    default = plan_for(op, bound)

    def call(x: Any, /, name: str | None = None, **attrs: Any) -> Any:
        plan = plan_for(op, bound | attrs) if attrs else default
        return execute(plan, (x,) if type(x) is EagerTensor else convert_inputs(plan, (x,)), name)

    return call


def _binary(op: OpDef) -> Callable[..., Any]:
    default = plan_for(op, {})
    first, second = op.inputs
    proceed = guards.LIGHT_GUARDS.get(op.name, execute)
    same_type = bool(first.type_attr) and first.type_attr == second.type_attr
    # A literal for an int32 input goes to `convert_inputs`, which checks its range.
    literals = () if second.dtype is dtypes.int32 else _LITERALS

    def call(x: Any, y: Any, /, name: str | None = None, **attrs: Any) -> Any:
        plan = plan_for(op, attrs) if attrs else default
        if type(x) is not EagerTensor:
            x, y = convert_inputs(plan, (x, y))
        elif type(y) is EagerTensor:
            pass
        elif type(y) in literals:
            y = as_operand(y, x.dtype) if same_type else as_operand(y, second.dtype, second.default)
        else:
            y = y._as_input(second) if isinstance(y, Operand) else convert_inputs(plan, (x, y))[1]
        return proceed(plan, (x, y), name)

    return call


def _flatten(op: OpDef, values: tuple[Any, ...]) -> tuple[list[Any], tuple[int, ...]]:
    flat: list[Any] = []
    lengths = []
    for arg, value in zip(op.inputs, values):
        if not arg.is_list:
            flat.append(value)
            lengths.append(-1)
            continue
        if type(value) is not list and (isinstance(value, (str, bytes)) or not hasattr(value, "__len__")):
            raise TypeError(f"`{arg.name}` of {op.name} must be a list of tensors, but got {value!r}.")
        flat += list(value)
        lengths.append(len(value))
    return flat, tuple(lengths)


def _general(op: OpDef) -> Callable[..., Any]:
    arity = len(op.inputs)
    guard = guards.guard_for(op)
    plain = not (guard or op.takes_lists)

    def call(*values: Any, name: str | None = None, **attrs: Any) -> Any:
        if plain and len(values) == arity and only_eager(map(type, values)):
            return execute(not attrs and op.plans.get(()) or plan_for(op, attrs), values, name)
        if len(values) == arity + 1 and (values[-1] is None or type(values[-1]) is str):
            values, name = values[:-1], values[-1]  # a positional name, as in `_unary` and `_binary`
        elif len(values) != arity:
            raise TypeError(
                f"{op.name} takes the inputs {[arg.name for arg in op.inputs]}, not {len(values)}."
            )
        flat, lengths = _flatten(op, values) if op.takes_lists else (values, ())
        plan = plan_for(op, attrs, lengths)
        inputs = convert_inputs(plan, flat)
        return guard(plan, inputs, name) if guard else execute(plan, inputs, name)

    return call


def function_for(op: OpDef) -> Callable[..., Any]:
    """The function for an op, as `ops` describes it."""
    simple = len(op.outputs) <= 1 and op.gives_tensors and not (op.takes_lists or guards.guard_for(op))
    make = {1: _unary, 2: _binary}.get(len(op.inputs), _general) if simple else _general
    call = make(op)
    call.__name__ = call.__qualname__ = op.name
    return call


def unguarded(op_name: str) -> Callable[..., Any]:
    """The function for a binary op, for a caller that has made the checks of its guard."""
    return _binary(opdef.get(op_name))


class ByDType(dict[int, Callable[..., Any]]):
    """A unary op's functions by dtype enum, each with `attr` set to that dtype. This saves a plan lookup."""

    def __init__(self, op_name: str, attr: str) -> None:
        self._op_name, self._attr = op_name, attr

    def __missing__(self, enum: int) -> Callable[..., Any]:
        return self.setdefault(enum, _unary(opdef.get(self._op_name), **{self._attr: dtypes.BY_ENUM[enum]}))


operators.install()
