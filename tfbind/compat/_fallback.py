"""How a v1 namespace gets most of its names: from v2, as they are, by an alias, or with another signature."""

from __future__ import annotations

import ast
import functools
import inspect
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import tfbind
from tfbind._namespaces import lazy_attributes, lazy_listing, load
from tfbind._values import dtypes

_REQUIRED = inspect.Parameter.empty


def resolve(dotted: str) -> Any:
    """The object of this name below `tfbind`."""
    return functools.reduce(getattr, dotted.split("."), tfbind)


def _public(module: Any) -> list[str]:
    return dir(module) if "__dir__" in vars(module) else module.__all__


def fall_back(
    module: str,
    current: str,
    aliases: Mapping[str, str] | None = None,
    sources: Sequence[str] = (),
    unlike: Collection[str] = (),
) -> None:
    """Give `module` a `__getattr__` that tries submodules and `sources`, then `aliases`, then `current`.

    The names in `unlike` mean something else in `current`, so they are never taken from there. Type checkers
    do not see the `__getattr__`, and learn the names from `_stubs`, which is generated from its `origins`.
    """
    own, defined = lazy_attributes(module, sources), set(vars(sys.modules[module]))

    def find(name: str) -> Any:
        try:
            return own(name)
        except AttributeError as missing:
            if name.startswith("_") or name in unlike:
                raise
            try:
                alias = (aliases or {}).get(name)
                found = resolve(alias) if alias else getattr(load(current), name)
            except (AttributeError, ModuleNotFoundError):
                raise missing from None
        setattr(sys.modules[module], name, found)
        return found

    def origins() -> dict[str, str]:
        other = load(current)
        found = {name: f"{current}.{name}" for name in _public(other)}
        found |= {name: f"tfbind.{alias}" for name, alias in (aliases or {}).items()}
        taken = {*defined, *unlike, *lazy_listing(module, sources)()}
        return {name: origin for name, origin in found.items() if name not in taken and name[0] != "_"}

    vars(find)["origins"] = origins
    vars(sys.modules[module])["__getattr__"] = find


def _default(text: str) -> Any:
    return (
        getattr(dtypes, text) if text in ("int32", "int64", "float32", "string") else ast.literal_eval(text)
    )


def adapt(target: str, parameters: str) -> Callable[..., Any]:
    """The function `target` with v1's `parameters`, which are separated by spaces.

    Each is `name` or `name=default`. `old>new` is passed on under another name, `hint>` cannot change the
    result and is dropped, and `name>!` is refused. None, where it is the default, is not passed on.
    """
    renames, defaults = {}, {}
    for entry in parameters.split():
        names, _, default = entry.partition("=")
        old, arrow, new = names.partition(">")
        renames[old], defaults[old] = new if arrow else old, _default(default) if default else _REQUIRED
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature(
        [inspect.Parameter(name, kind, default=value) for name, value in defaults.items()]
    )
    short = target.rpartition(".")[2]

    def function(*args: Any, **kwargs: Any) -> Any:
        given, passed = signature.bind(*args, **kwargs).arguments, {}
        for old, new in renames.items():
            value = given.get(old, defaults[old])
            if not new or (value is None and (defaults[old] is None or new != old)):
                continue
            if new == "!":
                if value is not defaults[old] and (defaults[old] is None or value != defaults[old]):
                    raise ValueError(
                        f"`{old}` of {short} is supported only at its default, {defaults[old]!r}."
                    )
            elif new in passed:
                raise ValueError(f"`{old}` is another name for `{new}` of {short}, so give only one of them.")
            else:
                passed[new] = value
        return resolve(target)(**passed)

    function.__name__ = function.__qualname__ = short
    hints = "".join(f" `{old}` is an ignored hint." for old, new in renames.items() if not new)
    function.__doc__ = f"`{target}`, with the parameters that it had in TensorFlow 1.{hints}"
    function.__signature__ = signature  # type: ignore[attr-defined]
    function._target = target  # type: ignore[attr-defined]
    return function


def either(**named: Any) -> Any:
    """The value of whichever of several names for one parameter was given, or None."""
    given = [value for value in named.values() if value is not None]
    if len(given) > 1:
        raise ValueError(
            f"{' and '.join(f'`{name}`' for name in named)} are one parameter, so give only one."
        )
    return given[0] if given else None
