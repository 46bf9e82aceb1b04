"""Nested structures: sequences, mappings, named tuples and attrs objects around leaves."""

from __future__ import annotations

import reprlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, MappingView, MutableMapping, Sequence
from typing import Any


class CompositeTensor:
    """A value made of tensors, as its `_type_spec` describes. It is a leaf unless `expand_composites` is set.

    Its components are a nest of tensors, variables and other composites. A class overrides the two methods
    below where it can spare the spec, or knows more of a value than the spec does.
    """

    __slots__ = ()

    @property
    def _type_spec(self) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define _type_spec.")

    def _as_components(self) -> Any:
        return self._type_spec._to_components(self)

    def _with_components(self, components: Any) -> Any:
        """A value like this one around other components."""
        return self._type_spec._from_components(components)


# A node is opened when its kind is above a floor: _LEAF to expand composites, _COMPOSITE to keep them whole.
_LEAF, _COMPOSITE, _SEQUENCE, _NAMEDTUPLE, _MAPPING, _VIEW, _ATTRS, _CUSTOM = range(8)
_MAX_CACHED_TYPES = 1024
_MAX_DEPTH = 254
_MAX_REPEATS = 2**28  # items that a structure has only because it holds a container more than once
# A walk divides its room by the length of each container that it enters, plus one. So it ends soon, or runs
# out and raises Large. Only then is the structure measured, and walked again with room that never shrinks.
ROOM, UNLIMITED = 2**18, -1


class Large(Exception):
    """A walk has run out of room."""


def _classify(cls: type) -> int:
    if getattr(cls, "_with_components", None):  # a composite, or its spec, which opens into specs
        return _COMPOSITE
    if issubclass(cls, Mapping):
        return _MAPPING
    if hasattr(cls, "__attrs_attrs__"):
        return _ATTRS
    if hasattr(cls, "__tf_flatten__") and hasattr(cls, "__tf_unflatten__"):
        return _CUSTOM
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return _NAMEDTUPLE
    if issubclass(cls, MappingView):
        return _VIEW
    return _SEQUENCE if issubclass(cls, Sequence) and not issubclass(cls, (str, bytes)) else _LEAF


class _Kinds(dict[type, int]):
    """The kind of each type seen lately. Checks against abstract classes are too slow to repeat."""

    def __missing__(self, cls: type) -> int:
        if len(self) >= _MAX_CACHED_TYPES:
            self.clear()
        kind = self[cls] = _classify(cls)
        return kind


_KINDS = _Kinds()


def _sorted_keys(mapping: Any) -> list[Any]:
    try:
        return sorted(mapping)
    except TypeError:
        raise TypeError(f"The keys of a nested mapping must be sortable, but got {list(mapping)}.") from None


def _children(node: Any, kind: int) -> Any:
    """The values directly inside a node, in order, as a sized iterable."""
    if kind == _MAPPING:
        children = []
        for key in _sorted_keys(node):
            children.append(node[key])
        return children
    if kind == _COMPOSITE:
        return [node._as_components()]
    if kind == _ATTRS:
        return [getattr(node, field.name) for field in type(node).__attrs_attrs__]
    if kind == _CUSTOM:
        return node.__tf_flatten__()[1]
    return node


def _keys(node: Any, kind: int) -> Any:
    """The name or index of each child."""
    if kind == _MAPPING:
        return _sorted_keys(node)
    if kind == _NAMEDTUPLE:
        return node._fields
    if kind == _ATTRS:
        return [field.name for field in type(node).__attrs_attrs__]
    return range(1 if kind == _COMPOSITE else len(_children(node, kind)))


def _like(node: Any, kind: int, children: list[Any]) -> Any:
    """A node of the same type around other children. A mapping keeps its order of insertion."""
    cls = type(node)
    if cls is list or cls is range or kind == _VIEW:
        return children
    if kind == _SEQUENCE:
        return cls(children)
    if kind == _MAPPING:
        items = dict.fromkeys(node)
        items.update(zip(_sorted_keys(node), children, strict=True))
        if cls is dict:
            return items
        if not isinstance(node, MutableMapping):
            return cls(items)
        mapping = cls(node.default_factory) if isinstance(node, defaultdict) else cls()
        for key, value in items.items():
            mapping[key] = value
        return mapping
    if kind == _COMPOSITE:
        return node._with_components(children[0])
    if kind == _CUSTOM:
        return cls.__tf_unflatten__(node.__tf_flatten__()[0], tuple(children))
    return cls(*children)


def _opens(cls: type) -> bool:
    return _KINDS[cls] > _COMPOSITE and cls is not range


def is_plain_container(cls: type) -> bool:
    """Whether it is a list, a tuple or a dict."""
    return issubclass(cls, (list, tuple, dict))


def refuse_endless(structure: Any, opens: Callable[[type], bool] = _opens) -> None:
    """Raise ValueError unless a walk into the types that it `opens` would finish. Each is looked at once."""
    if opens(type(structure)):
        _measure(structure, opens)


def _measure(structure: Any, opens: Callable[[type], bool]) -> None:
    # By id: the items below a container, its height, and itself, which keeps the id from being used again.
    measured: dict[int, tuple[int, int, Any]] = {}
    stored = 0

    def measure(node: Any, depth: int) -> tuple[int, int, Any]:
        nonlocal stored
        found = measured.get(id(node))
        if depth + (found[1] if found else 1) > _MAX_DEPTH:
            raise ValueError(f"The structure is nested more than {_MAX_DEPTH} deep, or contains itself.")
        if found is None:
            children = node.values() if isinstance(node, Mapping) else _children(node, _KINDS[type(node)])
            count, height = len(children), 0
            stored += count
            if inner := set(filter(opens, set(map(type, children)))):
                for child in children:
                    if type(child) in inner:
                        below = measure(child, depth + 1)
                        count, height = count + below[0], max(height, below[1])
            found = measured[id(node)] = count, height + 1, node
        return found

    if measure(structure, 0)[0] - stored > _MAX_REPEATS:
        raise ValueError("The structure holds the same containers so often that it has too many elements.")


def _collect(node: Any, kind: int, floor: int, leaves: list[Any], room: int) -> None:
    if kind != _SEQUENCE:
        node = _children(node, kind)
    if not (room := room // (len(node) + 1)):
        raise Large
    for child in node:
        if (kind := _KINDS[type(child)]) > floor:
            _collect(child, kind, floor, leaves, room)
        else:
            leaves.append(child)


def _fill(node: Any, kind: int, floor: int, leaves: Iterator[Any], room: int) -> Any:
    old, new = node if kind == _SEQUENCE else _children(node, kind), []
    for child in old:
        if (child_kind := _KINDS[type(child)]) <= floor:
            new.append(next(leaves))
        elif inner := room // (len(old) + 1):
            new.append(_fill(child, child_kind, floor, leaves, inner))
        else:
            raise Large
    cls = type(node)
    return new if cls is list else tuple(new) if cls is tuple else _like(node, kind, new)


def shown(value: Any) -> str:
    """`repr(value)` for an error's message, unless it is a structure that would take too long to print."""
    try:
        _collect([value], _SEQUENCE, _COMPOSITE, [], ROOM)
    except Large:
        return f"a large {type(value).__name__}"
    except TypeError:  # its keys cannot be sorted
        return reprlib.repr(value)
    return repr(value)


def is_nested(seq: Any) -> bool:
    """Whether `seq` is a structure rather than a leaf. Strings, sets, arrays and tensors are leaves."""
    return _KINDS[type(seq)] > _COMPOSITE


def listed(value: Any) -> list[Any]:
    """The items of a list or tuple, or else a list of `value` alone."""
    return list(value) if isinstance(value, (list, tuple)) else [value]


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    """The leaves of `structure`, depth first. Mappings are read in the order of their sorted keys."""
    floor = _LEAF if expand_composites else _COMPOSITE
    kind = _KINDS[type(structure)]
    if kind <= floor:
        return [structure]
    leaves: list[Any] = []
    children = structure if kind == _SEQUENCE else _children(structure, kind)
    try:
        for child in children:  # as in _collect, whose call a small structure is spared
            if _KINDS[type(child)] > floor:
                _collect(child, _KINDS[type(child)], floor, leaves, ROOM // len(children))
            else:
                leaves.append(child)
        return leaves
    except Large:
        leaves.clear()
    refuse_endless(structure)
    _collect(structure, kind, floor, leaves, UNLIMITED)
    return leaves


def pack_sequence_as(structure: Any, flat_sequence: Any, expand_composites: bool = False) -> Any:
    """A structure like `structure` whose leaves come from `flat_sequence`: the inverse of `flatten`."""
    if type(flat_sequence) is not list:
        if not is_nested(flat_sequence):
            raise TypeError(f"flat_sequence must be a sequence, but got {type(flat_sequence).__name__}.")
        flat_sequence = [flat_sequence[index] for index in range(len(flat_sequence))]
    floor = _LEAF if expand_composites else _COMPOSITE
    kind = _KINDS[type(structure)]
    leaves = iter(flat_sequence)
    try:
        try:
            packed = _fill(structure, kind, floor, leaves, ROOM) if kind > floor else next(leaves)
        except Large:
            refuse_endless(structure)
            packed = _fill(structure, kind, floor, leaves := iter(flat_sequence), UNLIMITED)
    except StopIteration:
        pass
    else:
        if next(leaves, leaves) is leaves:
            return packed
    count = len(flatten(structure, expand_composites))
    raise ValueError(f"The structure has {count} leaves, but flat_sequence has {len(flat_sequence)}.")


def _same_type(first: Any, second: Any, kind: int, other_kind: int) -> bool:
    if kind != other_kind:
        return False
    if kind == _NAMEDTUPLE:
        return type(first).__name__ == type(second).__name__ and first._fields == second._fields
    return kind == _MAPPING or (isinstance(first, list) and isinstance(second, list))


def _mismatch(path: tuple[Any, ...], first: str, second: str) -> str:
    place = "at " + "".join(f"[{key!r}]" for key in path) if path else "at the top"
    return f"The structures differ {place}: the first has {first} and the second has {second}."


def _match(
    first: Any,
    second: Any,
    path: tuple[Any, ...],
    floor: int,
    check_types: bool,
    found: list[tuple[tuple[Any, ...], Any]] | None,
    room: int,
) -> None:
    """Walk two structures together.

    With a `found` list, `first` may stop short of `second`, and the list gains the path and the part of
    `second` at each of its leaves.
    """
    kind, other_kind = _KINDS[type(first)], _KINDS[type(second)]
    if kind <= floor and found is not None:
        found.append((path, second))
        return
    if kind <= floor and other_kind <= floor:
        return
    if kind == other_kind == _COMPOSITE:
        ours, theirs = (getattr(node, "_type_spec", node) for node in (first, second))
        if ours.most_specific_common_supertype([theirs]) is None:
            raise ValueError(_mismatch(path, repr(ours), repr(theirs)))
    elif type(first) is not type(second):
        error: type[Exception] | None = None
        if min(kind, other_kind) <= _COMPOSITE:
            error = ValueError if found is None else TypeError
        elif check_types and not _same_type(first, second, kind, other_kind):
            error = TypeError
        if error is not None:
            raise error(_mismatch(path, f"type {type(first).__name__}", f"type {type(second).__name__}"))
    if kind == other_kind == _MAPPING and (check_types or found is not None) and set(first) != set(second):
        raise ValueError(_mismatch(path, f"keys {list(first)}", f"keys {list(second)}"))
    children, other_children = _children(first, kind), _children(second, other_kind)
    if len(children) != len(other_children):
        raise ValueError(_mismatch(path, f"length {len(children)}", f"length {len(other_children)}"))
    if not (room := room // (len(children) + 1)):
        raise Large
    keys = range(len(children)) if kind == _SEQUENCE else _keys(first, kind)
    for key, child, other in zip(keys, children, other_children, strict=True):
        if found is not None or _KINDS[type(child)] > floor or _KINDS[type(other)] > floor:
            _match(child, other, (*path, key), floor, check_types, found, room)


def _compare(first: Any, second: Any, check_types: bool, expand: bool, found: list[Any] | None) -> None:
    floor = _LEAF if expand else _COMPOSITE
    try:
        return _match(first, second, (), floor, check_types, found, ROOM)
    except Large:
        if found:
            found.clear()
    refuse_endless(first)
    _match(first, second, (), floor, check_types, found, UNLIMITED)


def assert_same_structure(
    nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise ValueError if two structures nest differently, or TypeError if their containers differ."""
    _compare(nest1, nest2, check_types, expand_composites, None)


def map_structure(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    """Call `func` on the matching leaves of the structures, and nest the results like the first.

    The keywords `check_types` and `expand_composites` are those of `assert_same_structure`.
    """
    if not callable(func):
        raise TypeError(f"func must be callable, but got {func!r}.")
    if not structure:
        raise ValueError("map_structure needs a structure to map over.")
    check_types, expand = kwargs.pop("check_types", True), kwargs.pop("expand_composites", False)
    if kwargs:
        raise ValueError(f"map_structure does not take the keywords {sorted(kwargs)}.")
    first = structure[0]
    if len(structure) == 1:
        results = [func(leaf) for leaf in flatten(first, expand)]
    else:
        for other in structure[1:]:
            _compare(first, other, check_types, expand, None)
        results = [func(*row) for row in zip(*[flatten(each, expand) for each in structure], strict=True)]
    return pack_sequence_as(first, results, expand)


def flatten_with_paths(structure: Any, expand_composites: bool = False) -> list[tuple[tuple[Any, ...], Any]]:
    """A `(path, leaf)` pair per leaf. A path is a tuple of indices, keys and field names."""
    found: list[tuple[tuple[Any, ...], Any]] = []
    _compare(structure, structure, False, expand_composites, found)
    return found


def flatten_up_to(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> list[Any]:
    """The parts of `input_tree` that stand where `shallow_tree` has its leaves."""
    found: list[tuple[tuple[Any, ...], Any]] = []
    _compare(shallow_tree, input_tree, check_types, expand_composites, found)
    return [part for _, part in found]


def map_structure_up_to(
    shallow_tree: Any,
    func: Callable[..., Any],
    *inputs: Any,
    check_types: bool = True,
    expand_composites: bool = False,
) -> Any:
    """Like `map_structure`, but goes no deeper than `shallow_tree`, and nests the results like it."""
    if not inputs:
        raise ValueError("map_structure_up_to needs a structure to map over.")
    columns = [flatten_up_to(shallow_tree, each, check_types, expand_composites) for each in inputs]
    results = [func(*row) for row in zip(*columns, strict=True)]
    return pack_sequence_as(shallow_tree, results, expand_composites)
