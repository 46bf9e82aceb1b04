"""An update that a program repeats runs as one native call."""

from __future__ import annotations

import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from tfbind._replay.keys import AttributeKeys, KeyBuilder
from tfbind._replay.recording import may_replay, note_miss, repeated
from tfbind._replay.repeats import Repeats

_identity = operator.attrgetter("handle._key", "constraint", "_enforces_shape")
_METHODS = ("update_step", "_apply_dense", "_apply_sparse", "_resource_apply_dense", "_resource_apply_sparse")
_updates: weakref.WeakKeyDictionary[Any, _Updates] = weakref.WeakKeyDictionary()


class _Updates:
    """What is known of one optimizer's updates. It is kept apart, so that no copy or pickle has it."""

    def __init__(self, optimizer: Any, builder: type[KeyBuilder]) -> None:
        self.repeats, self.attribute_keys = Repeats("update"), AttributeKeys(builder)
        self.methods = operator.attrgetter("__module__", *filter(dir(optimizer).__contains__, _METHODS))
        self.checked: tuple[Any, ...] = ()  # the latest variables and methods that were found to be plain


def repeated_update(
    optimizer: Any,
    update: Callable[[Sequence[Any]], Any],
    items: Sequence[Any],
    variables: Sequence[Any],
    ignored: frozenset[str],
    package: str = "tfbind.",
    builder: type[KeyBuilder] = KeyBuilder,
) -> None:
    """`update(items)`, whose ops follow from the variables and the optimizer's attributes but `ignored`.

    That is trusted only of the classes and methods of `package`. `builder` makes the attributes' keys.
    """

    def work(items: Sequence[Any]) -> list[Any]:
        update(items)
        return []

    if not (may_replay() and type(optimizer).__module__.startswith(package)):
        note_miss("update", f"{type(optimizer).__name__} is a class of your own")
        update(items)
        return
    known = _updates.get(optimizer) or _updates.setdefault(optimizer, _Updates(optimizer, builder))
    settings = known.attribute_keys(vars(optimizer), ignored)
    methods = known.methods(type(optimizer))[1:]
    try:
        identities = tuple(map(_identity, variables))
    except AttributeError:  # no variables, which the update itself refuses
        identities, settings = (), None
    if (identities, methods) != known.checked:
        # A constraint or a replaced method is the user's Python, and a loose shape is checked each time.
        is_ours = all(getattr(x, "__module__", "").startswith(package) for x in methods)
        if is_ours and all(constraint is None and is_fixed for _, constraint, is_fixed in identities):
            known.checked = identities, methods
        else:
            settings = None
    if settings is None:
        note_miss(
            "update", "it has a constraint, a loose shape, a replaced method or a setting that is a function"
        )
    repeated(known.repeats, work, items, settings and (settings, identities))
