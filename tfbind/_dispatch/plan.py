"""A plan: all that follows from an op, its attrs and the lengths of its list inputs, prepared once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from tfbind._dispatch import attrs as attr_values
from tfbind._dispatch import kernel_cache
from tfbind._dispatch.costs import LEAST_WORK, cost_of
from tfbind._dispatch.opdef import Arg, OpDef
from tfbind._native import errors
from tfbind._native.handles import address_of
from tfbind._native.library import ffi, lib
from tfbind._runtime import origins
from tfbind._runtime.state import local
from tfbind._values import nest
from tfbind._values.dtypes import DType

_DEEPEST_ATTR = 4  # the attrs, a name and its value, a list, a shape
_PLANS_PER_OP = 512
_KERNELS_PER_FUNCTION = 10  # a guess
_MAX_OUTPUTS = 1 << 24
_ADDING_AXES = {"ExpandDims": 1, "Pack": 1, "OneHot": 1, "StridedSlice": 0}  # these abort past the last rank
VARIABLE_OPS = (
    "ReadVariableOp",
    "Assign",
    "ResourceApply",
    "ResourceSparse",
    "ResourceScatter",
    "ResourceGather",
)
# The library crashes on an empty list from which it must infer a dtype, so these never get theirs as lists.
MAY_LACK_A_LIST = ("RaggedTensorToVariant",)


def _refuse(message: str) -> errors.OpError:
    return errors.InvalidArgumentError(None, None, message)


class Plan:
    """`attrs` holds the given attrs in normal form, and `encoded` the same as serialized AttrValues."""

    __slots__ = (
        "op",
        "type",
        "attrs",
        "encoded",
        "lengths",
        "args",
        "peers",
        "output_lengths",
        "outputs",
        "is_single",
        "cost",
        "stream",
        "choices",
        "native",
        "address",
    )

    def __init__(self, op: OpDef, attrs: dict[str, Any], lengths: tuple[int, ...] = ()) -> None:
        self.op = op
        self.type = op.name
        self.attrs: dict[str, Any] = {}
        self.encoded: dict[str, bytes] = {}
        self.stream: Any = None  # of a random op in a function: how its seeds came about
        for name, value in attrs.items():
            self._set_attr(name, value)
        self.lengths = lengths or (-1,) * len(op.inputs)  # per input; -1 for a single tensor
        # Per flat input: its argument, and the inputs that must have its dtype.
        self.args: list[Arg] = []
        self.peers: list[Sequence[int]] = []
        self._flatten_inputs()
        self.output_lengths = [self._output_length(arg) for arg in op.outputs]
        self.outputs = sum(map(abs, self.output_lengths))
        self.is_single = self.output_lengths == [-1]
        self.cost = op.cost or cost_of(self.type, self.attrs)
        self.native = self._prepare()
        self.address = address_of(self.native)
        self.choices: dict[Any, Any] = {}  # of kernels, by the inputs' layouts
        if self.is_seeded and type(attrs.get("seed2")) is not kernel_cache.SingleUse:
            kernel_cache.note_stream(self.type)

    @property
    def is_seeded(self) -> bool:
        """Whether the kernel keeps a random stream that must give the same numbers in every run."""
        return self.op.is_stateful and bool(self.attrs.get("seed") or self.attrs.get("seed2"))

    def _set_attr(self, name: str, value: Any) -> None:
        if name in self.op.attrs:
            kind = self.op.attrs[name].type
            if value is not None or (kind == "shape" and not self.op.attrs[name].HasField("default_value")):
                self.attrs[name] = attr_values.normalize(self.type, name, kind, value)
                self.encoded[name] = attr_values.encode(kind, self.attrs[name]).SerializeToString()
        elif name == "_stream":
            self.stream = value
        elif name.startswith("_") and isinstance(value, bytes):  # for the runtime: a serialized AttrValue
            self.encoded[name] = value
        else:
            raise TypeError(f"{self.type} has no attr named {name!r}.")

    def _flatten_inputs(self) -> None:
        groups: dict[str, list[int]] = {}
        counts: dict[str, int] = {}
        for arg, length in zip(self.op.inputs, self.lengths):
            if arg.number_attr and counts.setdefault(arg.number_attr, length) != length:
                raise _refuse(
                    f"`{arg.name}` of {self.type} needs {counts[arg.number_attr]} tensors, like the list "
                    f"before it, but has {length}."
                )
            if length == 0 and arg.number_attr and arg.type_attr and self.type not in MAY_LACK_A_LIST:
                raise _refuse(f"`{arg.name}` of {self.type} needs at least one tensor, but is empty.")
            group = groups.setdefault(arg.type_attr, []) if arg.type_attr else []
            if arg.type_attr:
                group.extend(range(len(self.args), len(self.args) + abs(length)))
            self.args += [arg] * abs(length)
            self.peers += [group] * abs(length)

    def _output_length(self, output: Arg) -> int:
        name = output.number_attr or output.type_list_attr
        if not name:
            return -1
        for arg, length in zip(self.op.inputs, self.lengths):
            if name in (arg.number_attr, arg.type_list_attr):
                return length
        length = self.attr(name) if output.number_attr else len(self.attr(name))
        if not 0 <= length <= _MAX_OUTPUTS:
            raise _refuse(f"`{name}` of {self.type} must be between 0 and {_MAX_OUTPUTS}, but is {length}.")
        return length

    def _prepare(self) -> Any:
        # An op that runs again gets a second kernel, which would restart a seeded random stream.
        reusable = self.op.reusable or self.type.startswith(VARIABLE_OPS)
        # Inputs that come one by one, and not as lists, keep the runtime from inferring attrs.
        explicit = self.op.takes_lists and self.op.inferred_attrs <= self.attrs.keys()
        lengths = () if explicit or self.type in MAY_LACK_A_LIST else self.lengths
        several = lib.TFB_STRUCTURE if self.output_lengths else lib.TFB_NOTHING
        result = lib.TFB_ONE_TENSOR if self.is_single else several
        made = lib.tfb_new_plan(
            self.type.encode(),
            lengths,
            len(lengths),
            self.outputs,
            result,
            reusable,
            self.op.needs_no_pool,
            [self.cost],
        )
        native = ffi.gc(made, lib.tfb_delete_plan)
        for name, data in self.encoded.items():
            lib.tfb_plan_attr(native, name.encode(), data, len(data))
        if self.type in LEAST_WORK:
            lib.tfb_plan_has_choice(native, LEAST_WORK[self.type])
        if self.type in _ADDING_AXES:
            lib.tfb_plan_adds_axes(
                native, self.attrs.get("new_axis_mask", _ADDING_AXES[self.type]).bit_count()
            )
        return native

    def changed(self, attrs: dict[str, Any], lengths: tuple[int, ...] = (), op: OpDef | None = None) -> Plan:
        """A new plan with some other attrs, of the same op or of an `op` that has the same signature."""
        hidden = {name: data for name, data in self.encoded.items() if name[0] == "_"}
        return Plan(op or self.op, hidden | self.attrs | attrs, lengths or self.lengths)

    def explained(self, error: errors.OpError, inputs: Sequence[Any]) -> errors.OpError:  # noqa: ARG002
        """The error of a run, with whatever the runtime has left out of it."""
        error.message += origins.remembered(error.message)
        return error

    def attr(self, name: str, input_dtypes: Sequence[DType] = ()) -> Any:
        """An attr's value: as given, as the inputs imply, or its default."""
        if name in self.attrs:
            return self.attrs[name]
        at = 0
        for arg, length in zip(self.op.inputs, self.lengths):
            if name == arg.number_attr:
                return length
            if name == arg.type_list_attr:
                return [dtype.base_dtype for dtype in input_dtypes[at : at + length]]
            if name == arg.type_attr and length:
                return input_dtypes[at].base_dtype
            at += abs(length)
        definition = self.op.attrs.get(name)
        if definition is None:
            raise ValueError(f"{self.type} has no attr named {name!r}.")
        if not definition.HasField("default_value"):
            raise TypeError(f"{self.type} needs a value for `{name}`.")
        return attr_values.decode(definition.default_value)

    def structure(self, outputs: Sequence[Any]) -> Any:
        """Flat outputs in the form that the op's definition gives them."""
        if len(outputs) > 1 and self.op.gives_tensors:
            return tuple.__new__(self.op.result_type, outputs)
        parts, at = [], 0
        for length in self.output_lengths:
            parts.append(outputs[at] if length < 0 else list(outputs[at : at + length]))
            at += abs(length)
        return parts[0] if len(parts) == 1 else self.op.result_type._make(parts)


def _frozen(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, (list, tuple)):
        return value
    if depth == _DEEPEST_ATTR:
        nest.refuse_endless(value, nest.is_plain_container)
    return tuple([_frozen(item, depth + 1) for item in value])


def _retire(op: OpDef, kernels: int) -> None:
    if local.graph is None:
        kernel_cache.note_unused(op.name, kernels)
        kernel_cache.make_room(op.name, _PLANS_PER_OP - 1)


def plan_for(op: OpDef, attrs: dict[str, Any], lengths: tuple[int, ...] = ()) -> Plan:
    """The plan, from the op's bounded cache where the attrs can be a key."""
    key = (*attrs.items(), *lengths)
    try:
        plan = op.plans.get(key)
    except TypeError:
        key = (*_frozen(tuple(attrs.items())), *lengths)
        try:
            plan = op.plans.get(key)
        except TypeError:
            _retire(op, 1)
            return Plan(op, attrs, lengths)
    if plan is None and (zeros := [repr(x) for x in attrs.values() if isinstance(x, float) and not x]):
        key += (*zeros,)  # -0.0 equals 0.0
        plan = op.plans.get(key)
    if plan is None:
        plan = Plan(op, attrs, lengths)
        # A cached plan would keep a function alive, and with it all that the function captured.
        if not op.function_attrs.isdisjoint(plan.attrs):
            _retire(op, _KERNELS_PER_FUNCTION)
        else:
            if len(op.plans) >= _PLANS_PER_OP:
                op.plans.clear()
                _retire(op, _PLANS_PER_OP)
            op.plans[key] = plan
    return plan
