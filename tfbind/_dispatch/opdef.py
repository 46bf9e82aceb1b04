"""The definitions of ops, read from the loaded library one at a time."""

from __future__ import annotations

import functools
import keyword
from collections import namedtuple
from typing import Any

from tfbind._dispatch import costs
from tfbind._native import errors, protos
from tfbind._native.handles import buffer_bytes, call_for_bytes, own
from tfbind._native.library import lib
from tfbind._values.dtypes import BY_ENUM, DType


class Arg:
    """An input or output of an op."""

    def __init__(self, proto: Any, attrs: dict[str, Any]) -> None:
        self.name: str = proto.name
        self.dtype: DType | None = BY_ENUM[proto.type] if proto.type else None  # None if an attr sets it
        self.type_attr: str = proto.type_attr
        self.number_attr: str = proto.number_attr
        self.type_list_attr: str = proto.type_list_attr
        self.is_list = bool(proto.number_attr or proto.type_list_attr)
        self.is_ref: bool = proto.is_ref
        attr = attrs.get(proto.type_attr)
        self.default: DType | None = BY_ENUM.get(attr.default_value.type) if attr else None
        self.allowed: list[int] = list(attr.allowed_values.list.type) if attr else []


class OpDef:
    """An op, or the signature of a function, with the plans that have been prepared for it."""

    def __init__(self, proto: Any) -> None:
        self.proto = proto
        self.name: str = proto.name
        self.is_stateful: bool = proto.is_stateful
        self.attrs: dict[str, Any] = {attr.name: attr for attr in proto.attr}
        self.inputs = [Arg(arg, self.attrs) for arg in proto.input_arg]
        self.outputs = [Arg(arg, self.attrs) for arg in proto.output_arg]
        self.function_attrs = frozenset(attr.name for attr in proto.attr if "func" in attr.type)
        self.takes_lists = any(arg.is_list for arg in self.inputs)
        self.gives_tensors = not any(arg.is_list for arg in self.outputs)
        # Defaults. The code that makes a plan for calling a function may override these three.
        self.reusable = not proto.is_stateful
        self.needs_no_pool = not self.function_attrs and not costs.waits(self.name)
        self.cost: costs.Cost | None = None
        self.plans: dict[Any, Any] = {}

    @functools.cached_property
    def inferred_attrs(self) -> set[str]:
        """The attrs that follow from the inputs."""
        names = {name for arg in self.inputs for name in (arg.type_attr, arg.number_attr, arg.type_list_attr)}
        return names - {""}

    @functools.cached_property
    def result_type(self) -> Any:
        """The named tuple for several outputs."""
        fields = [arg.name + "_" * keyword.iskeyword(arg.name) for arg in self.outputs]
        return namedtuple(self.name.replace(">", "_"), fields, rename=True)


_known: dict[str, OpDef] = {}


def find(name: str) -> OpDef | None:
    """The op of this name, if the library has one."""
    if name not in _known:
        if not name.isprintable():
            return None
        graph = own(lib.TF_NewGraph(), lib.TF_DeleteGraph)
        try:
            data = call_for_bytes(lib.TF_GraphGetOpDef, graph, name.encode())
        except errors.NotFoundError:
            return None
        _known.setdefault(name, OpDef(protos.OpDef.FromString(data)))
    return _known[name]


def get(name: str) -> OpDef:
    """The op of this name."""
    definition = _known.get(name) or find(name)
    if definition is None:
        raise errors.NotFoundError(None, None, f"The TensorFlow library in use has no op named {name!r}.")
    return definition


def all_definitions() -> Any:
    """The OpDef protos of every registered op."""
    return protos.OpList.FromString(buffer_bytes(own(lib.TF_GetAllOpList(), lib.TF_DeleteBuffer))).op
