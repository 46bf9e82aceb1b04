"""`make_template` and `wrap_function`: v1 code that makes its variables once, however often it is called."""

from __future__ import annotations

import contextvars
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.scopes import executing_eagerly_outside_functions
from tfbind._runtime.state import local
from tfbind.compat.v1._graphs import get_collection
from tfbind.compat.v1._scope_store import VariableScope, keeping_variables
from tfbind.compat.v1._variable_scope import variable_scope

if TYPE_CHECKING:
    from tfbind.compat.v1._wrapped import WrappedFunction

_calling: contextvars.ContextVar[Template | None] = contextvars.ContextVar("template", default=None)


class Template:
    """A function whose `get_variable` calls make variables in its first call, and find them after that."""

    def __init__(
        self, name: str, func: Callable[..., Any], now: bool, unique_name: str | None, custom_getter: Any
    ) -> None:
        self.name, self.func = name, func
        self.variable_scope: VariableScope | None = None
        self._new_scope = functools.partial(variable_scope, unique_name, name, custom_getter=custom_getter)
        self._called = False
        self._inner: dict[str, Template] = {}  # the templates that it calls, by their scopes
        # Eager variables are in no graph, so the template is what keeps them.
        self._kept: dict[str, Any] | None = {} if executing_eagerly_outside_functions() else None
        if now:
            with self._new_scope(auxiliary_name_scope=False) as self.variable_scope:
                pass

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        known = self.variable_scope
        with self._new_scope() if known is None else variable_scope(known, reuse=self._called) as scope:
            self.variable_scope = known or scope
            before = len(get_collection(GraphKeys.TRAINABLE_VARIABLES))
            if (outer := _calling.get()) is not None and outer is not self:
                outer._inner[self.variable_scope.name] = self
            entered = _calling.set(self)
            try:
                with keeping_variables(self._kept):
                    result = self.func(*args, **kwargs)
            finally:
                _calling.reset(entered)
        if self._called and local.graph and len(get_collection(GraphKeys.TRAINABLE_VARIABLES)) > before:
            raise ValueError(
                f"The template {self.name} made a trainable variable after its first call. Use "
                "`get_variable`, so that it is shared."
            )
        self._called = True
        return result

    @property
    def variable_scope_name(self) -> str | None:
        """The name of the scope with a slash, once there is a scope."""
        return self.variable_scope and self.variable_scope.name + "/"  # type: ignore[return-value]

    def _checkpoint_edges(self) -> dict[str, Any]:
        scope = self.variable_scope_name or ""
        inner = {name: x for name, x in self._inner.items() if name.startswith(scope)}
        theirs = tuple(f"{name}/" for name in inner)
        own = {x.name.removesuffix(":0"): x for x in self.variables if not x.name.startswith(theirs)}
        return {name.removeprefix(scope): x for name, x in (own | inner).items()}

    def _collected(self, key: str) -> list[Any]:
        return get_collection(key, self.variable_scope_name) if self._called else []

    @property
    def global_variables(self) -> list[Any]:
        """The global variables that the template has made."""
        if self._kept is None:
            return self._collected(GraphKeys.GLOBAL_VARIABLES)
        return [self._kept[name] for name in sorted(self._kept)]

    @property
    def local_variables(self) -> list[Any]:
        """The local variables that the template has made."""
        return self._collected(GraphKeys.LOCAL_VARIABLES) if self._kept is None else []

    @property
    def variables(self) -> list[Any]:
        """All variables that the template has made."""
        return self.global_variables + self.local_variables

    @property
    def trainable_variables(self) -> list[Any]:
        """The trainable ones among `variables`."""
        return [variable for variable in self.variables if variable.trainable]

    @property
    def non_trainable_variables(self) -> list[Any]:
        """The others among `variables`."""
        return [variable for variable in self.variables if not variable.trainable]

    weights, trainable_weights = variables, trainable_variables
    non_trainable_weights = non_trainable_variables


def make_template(
    name_: str,
    func_: Callable[..., Any],
    create_scope_now_: bool = False,
    unique_name_: str | None = None,
    custom_getter_: Any = None,
    **kwargs: Any,
) -> Template:
    """`func_` with `kwargs` bound, such that all calls share the variables that it gets by `get_variable`."""
    if name_ is None:
        raise ValueError("A template needs a name, for its variable scope.")
    if unique_name_ is not None and executing_eagerly_outside_functions():
        raise ValueError("`unique_name_` shares variables through a graph, so it cannot be used eagerly.")
    func = functools.partial(func_, **kwargs) if kwargs else func_
    return Template(name_, func, create_scope_now_, unique_name_, custom_getter_)


def wrap_function(fn: Callable[..., Any], signature: Any, name: str | None = None) -> WrappedFunction:
    """Trace the v1 code `fn` once, on `signature`: specs and plain values. The result keeps its variables."""
    from tfbind.compat.v1._wrapped import wrap  # late: programs with sessions never load tracing

    return wrap(fn, signature, name or "wrapped_function")


__all__ = ["make_template", "wrap_function"]
