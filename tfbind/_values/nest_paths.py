"""Nests, with the path of each part: the key, field or index at each level on the way to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from tfbind._values import nest

flatten_with_tuple_paths = nest.flatten_with_paths


def is_mapping(value: Any) -> bool:
    """Whether it is a dict or the like."""
    return isinstance(value, Mapping)


def _is_namedtuple(value: Any, strict: bool = False) -> bool:  # noqa: ARG001
    return nest._KINDS[type(value)] == nest._NAMEDTUPLE


def _sequence_like(node: Any, children: Any) -> Any:
    return nest._like(node, nest._KINDS[type(node)], list(children))


def _yield_value(node: Any) -> Iterator[Any]:
    return iter(nest._children(node, nest._KINDS[type(node)]))


def _yield_sorted_items(node: Any) -> Iterator[tuple[Any, Any]]:
    return zip(nest._keys(node, nest._KINDS[type(node)]), _yield_value(node))


def yield_flat_paths(structure: Any, expand_composites: bool = False) -> Iterator[tuple[Any, ...]]:
    """The path of each leaf."""
    return (path for path, _ in nest.flatten_with_paths(structure, expand_composites))


def flatten_with_joined_string_paths(structure: Any, separator: str = "/") -> list[tuple[str, Any]]:
    """Each leaf, after its path as text."""
    return [(separator.join(map(str, path)), leaf) for path, leaf in nest.flatten_with_paths(structure)]


def assert_shallow_structure(
    shallow_tree: Any, input_tree: Any, check_types: bool = True, expand_composites: bool = False
) -> None:
    """Raise unless `input_tree` is `shallow_tree` with anything in the places of its leaves."""
    nest.flatten_up_to(shallow_tree, input_tree, check_types, expand_composites)


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **options: Any
) -> Any:
    """`map_structure_up_to`, whose `func` first takes the path."""
    paths = yield_flat_paths(shallow_tree, options.get("expand_composites", False))
    return nest.map_structure_up_to(
        shallow_tree, lambda *parts: func(next(paths), *parts), *inputs, **options
    )


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **options: Any) -> Any:
    """`map_structure`, whose `func` first takes the path."""
    return map_structure_with_tuple_paths_up_to(structure[0], func, *structure, **options)


def get_traverse_shallow_structure(traverse_fn: Callable[[Any], Any], structure: Any) -> Any:
    """A shallow tree of bools. `traverse_fn` says whether to enter a node, or each of its children."""
    enter = traverse_fn(structure)
    if not nest.is_nested(structure) or enter is False:
        return enter
    choices = [True] * len(list(_yield_value(structure))) if enter is True else _yield_value(enter)
    pairs = zip(choices, _yield_value(structure), strict=True)
    return _sequence_like(structure, [x and get_traverse_shallow_structure(traverse_fn, y) for x, y in pairs])
