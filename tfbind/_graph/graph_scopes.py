"""The scopes of a Graph, which set the name, device and control dependencies of each new op."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

from tfbind._dispatch import attrs
from tfbind._graph.operation import Operation
from tfbind._graph.scopes import NAME, using_graph
from tfbind._native.library import lib
from tfbind._runtime.blocks import block
from tfbind._runtime.device_spec import DeviceSpec
from tfbind._values import ops
from tfbind._values.indexed_slices import IndexedSlices
from tfbind._values.tensor import EagerTensor


class _Scopes(threading.local):
    """What one thread has entered in one graph."""

    name = ""  # empty, or ending in a slash
    controls: tuple[Operation, ...] = ()
    devices: tuple[Any, ...] = ()  # DeviceSpecs and functions, outermost first
    device = ""  # the DeviceSpecs among them, merged
    colocations: tuple[Operation, ...] = ()
    overrides: dict[str, str] = {}  # replaced, never changed


class GraphScopes:
    """The scopes of a graph. Each thread has its own."""

    building_function = False

    def __init__(self) -> None:
        self._scopes = _Scopes()
        self._name_counts: dict[str, int] = {}  # in lower case, as names must differ in more than case

    def as_graph_element(self, obj: Any, allow_tensor: bool = True, allow_operation: bool = True) -> Any:
        """The tensor or operation that `obj` stands for."""
        raise NotImplementedError

    @block
    def _scoped(self, result: Any = None, **changes: Any) -> Iterator[Any]:
        outer = {field: getattr(self._scopes, field) for field in changes}
        state = self._scopes.__dict__
        try:
            state.update(changes)
            yield result
        finally:
            state.update(outer)

    def unique_name(self, name: str, mark_as_used: bool = True) -> str:
        """`name` within the current name scope, with a number appended if it has been used before."""
        name = self._scopes.name + name
        counts, folded = self._name_counts, name.lower()
        count = counts.get(folded, 0)
        if count:
            while f"{folded}_{count}" in counts:
                count += 1
            name = f"{name}_{count}"
        elif not NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a valid name: it must match {NAME.pattern}.")
        if mark_as_used:
            counts[folded] = count + 1
            counts.setdefault(name.lower(), 1)
        return name

    def get_name_scope(self) -> str:
        """The enclosing name scopes, joined by slashes."""
        return self._scopes.name[:-1]

    @block
    def name_scope(self, name: str | None) -> Iterator[str]:
        """A scope that prefixes names. A name that ends in "/" is the whole prefix; None and "" clear it."""
        if name and not name.endswith("/"):
            name = self.unique_name(name) + "/"
        elif name and not NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a valid scope name: it must match {NAME.pattern}.")
        with self._scoped(name=name or ""):
            yield name or ""

    def _operation_for(self, value: Any) -> Operation | None:
        """The operation that a scope refers to by `value`; None for one that is outside this function."""
        if isinstance(value, IndexedSlices):
            value = value.values
        if hasattr(value, "_as_graph_element"):
            value = value._as_graph_element()
        if type(value) is EagerTensor:
            return None
        if self.building_function and getattr(value, "graph", self) is not self:
            return None
        element = self.as_graph_element(value)
        return element if isinstance(element, Operation) else element.op

    def _control_for(self, value: Any) -> Operation | None:
        """The operation to wait for, for a control dependency on `value`.

        A control edge cannot enter a function from a session's graph, so the function captures a tensor that
        waits for `value`. Between functions nothing is needed, since their side effects are kept in order
        anyway.

        Between functions nothing is needed, since their side effects are kept in order anyway.
        """
        op, outer = self._operation_for(value), getattr(value, "graph", None)
        if op is not None or outer is None or outer.building_function:
            return op
        with outer.as_default(), outer.control_dependencies([value]):
            token = ops.Identity(0, name="waited")
        with using_graph(self):
            return ops.Identity(token, name="waited").op

    def control_dependencies(self, control_inputs: Any) -> AbstractContextManager[Any]:
        """A scope whose ops run only after `control_inputs`. None clears the enclosing ones."""
        if control_inputs is None:
            return self._scoped(controls=())
        found = filter(None, map(self._control_for, control_inputs))
        return self._scoped(controls=tuple(dict.fromkeys((*self._scopes.controls, *found))))

    def device(self, device_name_or_function: Any) -> AbstractContextManager[Any]:
        """A scope that places ops on a device, or on `function(op)`. None clears the enclosing placement."""
        given, scopes = device_name_or_function, self._scopes
        if given is None:
            return self._scoped(devices=(), device="")
        if callable(given):
            return self._scoped(devices=(*scopes.devices, given))
        given = getattr(given, "name", given)  # a LogicalDevice
        spec = given if isinstance(given, DeviceSpec) else DeviceSpec.from_string(given)
        merged = DeviceSpec.from_string(scopes.device).make_merged_spec(spec)
        return self._scoped(devices=(*scopes.devices, spec), device=merged.to_string())

    def colocate_with(self, op: Any, ignore_existing: bool = False) -> AbstractContextManager[Any]:
        """A scope whose ops run on the device of `op`, whatever device scopes enclose it."""
        if op is None and not ignore_existing:
            raise ValueError("`op` may be None only with ignore_existing=True, to clear the colocation.")
        kept = () if ignore_existing else self._scopes.colocations
        found = None if op is None else self._operation_for(op)
        return self._scoped(colocations=(*kept, found) if found else kept, devices=(), device="")

    def gradient_override_map(self, op_type_map: dict[str, str]) -> AbstractContextManager[Any]:
        """A scope in which ops of the given types get the gradient that is registered under another name."""
        if not isinstance(op_type_map, dict) or not all(
            isinstance(name, str) for pair in op_type_map.items() for name in pair
        ):
            raise TypeError(f"`op_type_map` must be a dict from strings to strings, but got {op_type_map!r}.")
        return self._scoped(overrides={**self._scopes.overrides, **op_type_map})

    def _describe_placement(self, description: Any, status: Any) -> None:
        scopes = self._scopes
        device = "" if any(map(callable, scopes.devices)) else scopes.device
        if scopes.colocations:
            groups = sorted({group for op in scopes.colocations for group in op.colocation_groups()})
            data = attrs.encode("list(string)", groups).SerializeToString()
            lib.TF_SetAttrValueProto(description, b"_class", data, len(data), status)
            device = next(filter(None, (op.device for op in reversed(scopes.colocations))), device)
        if device:
            lib.TF_SetDevice(description, device.encode())

    def _apply_devices(self, op: Operation) -> None:
        """Place a finished op by the scopes, from the inside out. Device functions need to see the op."""
        for entry in reversed(self._scopes.devices):
            op._set_device(
                entry(op) if callable(entry) else entry.make_merged_spec(DeviceSpec.from_string(op.device))
            )
