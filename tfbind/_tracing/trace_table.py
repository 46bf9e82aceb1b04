"""The traces of one function. None is ever evicted: a trace holds random streams, and is saved."""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from tfbind._replay.keys import Held
from tfbind._tracing.concrete import ConcreteFunction
from tfbind._values import nest
from tfbind._values.specs import TensorSpec, TypeSpec


class Trace(NamedTuple):
    """A trace, and what a call must be like to use it."""

    concrete: ConcreteFunction
    specs: Sequence[TypeSpec] = ()
    behind: frozenset[Any] = frozenset()  # what the handles among the arguments stand for
    captured: frozenset[Any] = frozenset()  # the keys of tensors that no variable among them may have
    read: Sequence[int] = ()  # which of those variables it reads


def _covers(wide: Sequence[TypeSpec], narrow: Sequence[TypeSpec]) -> bool:
    return all(spec.is_subtype_of(other) for spec, other in zip(narrow, wide))


def _shapes(specs: Sequence[Any]) -> Hashable:
    """None for specs that may cover other ones."""
    known = all(type(spec) is TensorSpec and spec.shape.is_fully_defined() for spec in specs)
    return tuple((spec.dtype, spec.shape._dims) for spec in specs) if known else None


class TraceTable:
    """Traces by skeleton and shapes. One goes only when an object among its arguments has died."""

    def __init__(self) -> None:
        self._by_skeleton: dict[Hashable, dict[Hashable, list[Trace]]] = {}
        self._in_order: dict[int, ConcreteFunction] = {}
        self._watchers: dict[int, list[Any]] = {}
        self.by_call: dict[Hashable, Trace] = {}  # its user's cache, which is emptied when outdated

    def find(
        self, skeleton: Hashable, specs: list[TypeSpec], behind: frozenset[Any], exact: bool
    ) -> Trace | None:
        """The narrowest trace that covers these specs, or if `exact` the one for just them."""
        alike, best = self._by_skeleton.get(skeleton, {}), None
        for entry in (x for shapes in {_shapes(specs): 0, None: 0} for x in alike.get(shapes, ())):
            fits = entry.behind <= behind and (entry.specs == specs if exact else _covers(entry.specs, specs))
            if fits and (best is None or _covers(best.specs, entry.specs)):
                best = entry
        return best

    def widened(self, skeleton: Hashable, specs: list[TypeSpec], behind: frozenset[Any]) -> list[TypeSpec]:
        """Specs that also cover those of the earlier traces, where there are such."""
        for entry in itertools.chain(*self._by_skeleton.get(skeleton, {}).values()):
            wider = [spec.most_specific_common_supertype([old]) for spec, old in zip(specs, entry.specs)]
            specs = list(filter(None, wider)) if None not in wider and entry.behind <= behind else specs
        return specs

    def add(self, skeleton: Hashable, entry: Trace) -> None:
        """Keep a trace."""
        if skeleton not in self._by_skeleton:
            table, alike = weakref.ref(self), self._by_skeleton.setdefault(skeleton, {})
            held = (x.get() for x in nest.flatten(skeleton) if type(x) is Held and type(x.get) is weakref.ref)

            def drop(_: Any) -> None:
                if owner := table():
                    owner._drop(skeleton)

            self._watchers[id(alike)] = [weakref.ref(value, drop) for value in held]
        alike = self._by_skeleton[skeleton]
        if None in alike:  # a call that it has served may now have a narrower trace
            self.by_call.clear()
        alike.setdefault(_shapes(entry.specs), []).append(entry)
        self._in_order[id(entry.concrete)] = entry.concrete

    def _drop(self, skeleton: Hashable) -> None:
        alike = self._by_skeleton.pop(skeleton, {})
        self._watchers.pop(id(alike), None)
        for entry in itertools.chain(*alike.values()):
            del self._in_order[id(entry.concrete)]
        self.by_call.clear()

    def concrete_functions(self, most: int | None = None) -> list[ConcreteFunction]:
        """The traces, or so many of the latest, oldest first."""
        return list(itertools.islice(reversed(self._in_order.values()), most))[::-1]
