"""Variables as arguments of a traced function: one trace serves all of one dtype and shape.

The function is traced with a stand-in (a proxy), whose handle becomes an input. If the code depends on the
variable's identity, as an optimizer does to find its slots, the trace is valid for that variable alone.
"""

from __future__ import annotations

import dataclasses
import dis
import functools
import gc
import itertools
import types
import weakref
from collections.abc import Hashable, Sequence
from typing import Any

from tfbind._graph.scopes import init_scope
from tfbind._runtime.state import local, recording_to
from tfbind._tracing.trace import Traced
from tfbind._values import ops
from tfbind._variables.variable import Variable

_SHARED = ("_dtype", "_shape", "_trainable", "_enforces_shape")


@dataclasses.dataclass(frozen=True)
class AnyVariable:
    """What the signature of a trace shows in the place of such a variable."""

    shape: Any
    dtype: Any


class _Use:
    """How a trace used one stand-in. This is a separate object, so that it can outlive the stand-in."""

    def __init__(self, variable: Variable) -> None:
        self.variable, self.is_personal, self.has_ended = variable, False, False
        with init_scope(), recording_to():
            self.handle = ops.Identity(variable.handle)  # the same variable, under another key
        self.handle._handle_data = variable.handle._handle_data
        self.handle._variable = weakref.ref(variable)


class _StandIn(Variable):
    """A proxy with a variable's dtype, shape and flags, and its own handle.

    Using any other attribute of the variable ties the trace to it.
    """

    _use: _Use

    def _real(self) -> Any:
        self._use.is_personal = True
        return self._use.variable

    @property
    def handle(self) -> Any:  # type: ignore[override]
        return self._real().handle if local.graph is None or self._use.has_ended else self._use.handle

    @property
    def device(self) -> str:
        return self._real().device

    def ref(self) -> Any:
        return self._real().ref()

    def __getattr__(self, name: str) -> Any:
        # Probing for a missing private name does not tie the trace.
        if name.startswith("_") and not hasattr(self._use.variable, name):
            raise AttributeError(name)
        return getattr(self._real(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._real(), name, value)
        if name in _SHARED:
            vars(self)[name] = value


def kind_of(value: Any, variables: list[Variable], places: dict[int, int]) -> Hashable | None:
    """A plain eager variable's key by dtype, shape and flags, or None. It is added to `variables` once."""
    if type(value) not in (Variable, _StandIn) or value._graph is not None or value._copies is not None:
        return None
    at = places.setdefault(id(value), len(variables))
    if at == len(variables):
        variables.append(value)
    is_fixed = value._enforces_shape and value.handle._handle_data.is_enforced
    return (
        Variable,
        value._dtype.as_datatype_enum,
        value._shape._dims,
        value._trainable,
        is_fixed,
        at,
    )


@functools.lru_cache(maxsize=256)
def _compares_identities(code: types.CodeType) -> bool:
    steps = itertools.pairwise(dis.get_instructions(code))
    return (
        "id" in code.co_names
        or any(step.opname == "IS_OP" and before.opname != "LOAD_CONST" for before, step in steps)
        or any(_compares_identities(inner) for inner in code.co_consts if type(inner) is types.CodeType)
    )


def takes_stand_ins(fn: Any) -> bool:
    """Whether a function's own code avoids `is` and `id`, which a stand-in cannot intercept."""
    code = getattr(fn, "__code__", None)
    return code is None or not _compares_identities(code)


class StandIns:
    """The stand-ins for the variables of one call, while that is traced."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self._uses = [_Use(variable) for variable in variables]
        self._by_id: dict[int, Variable] = {}
        for use in self._uses:
            stand_in = self._by_id[id(use.variable)] = object.__new__(_StandIn)
            vars(stand_in).update({name: getattr(use.variable, name) for name in _SHARED}, _use=use)
        self.are_captured = False  # whether the trace also captures one of the variables directly
        self.read: list[int] = []  # the positions of the variables that a tape around a call must watch

    def replaced(self, value: Any) -> Any:
        """The stand-in for a variable, or else the value itself."""
        return self._by_id.get(id(value), value)

    def end(self, traced: Traced | None) -> bool:
        """Say whether the trace serves other variables too. If so, their handles are its last arguments."""
        watched = {} if traced is None else traced.graph._read
        self.read = [at for at, x in enumerate(self._by_id.values()) if watched.pop(id(x), None) is not None]
        alive = [*map(weakref.ref, self._by_id.values())]
        self._by_id.clear()
        for use in self._uses:
            use.has_ended = True
        if traced is None:
            return False
        graph = traced.graph
        self.are_captured = any(use.variable.handle._key in graph.captures for use in self._uses)
        is_general = not (graph.created_variables or self.are_captured) and not any(
            use.is_personal or use.handle._handle_data != use.variable.handle._handle_data
            for use in self._uses
        )
        # A stand-in is held by a callback, a gradient or a cycle.
        if is_general and any(ref() is not None for ref in alive):
            gc.collect()
            is_general = all(ref() is None for ref in alive)
        for at, use in enumerate(self._uses):
            if is_general:
                traced.arguments.append(graph.input_for(use.handle))
                del graph.captures[use.handle._key]
            elif use.handle._key in graph.captures:
                graph.captures[use.handle._key] = use.variable.handle, graph.captures[use.handle._key][1]
            if at in self.read and not is_general:
                graph._variable_read(use.variable)
        traced.take_captures()
        return is_general
