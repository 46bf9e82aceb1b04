"""What goes into a session's run and what comes out: feeds as arrays, and fetches in any structure."""

from __future__ import annotations

from typing import Any

import numpy as np

from tfbind._graph.graph import Graph
from tfbind._graph.operation import Operation, SymbolicTensor
from tfbind._values import dtypes, literals, nest
from tfbind._values.indexed_slices import IndexedSlices, IndexedSlicesValue


def checked_array(tensor: SymbolicTensor, value: Any) -> np.ndarray:
    """`value` in the tensor's dtype, if it has the tensor's shape."""
    layout = tensor._key.layout
    if layout.dtype._numpy is None or isinstance(value, SymbolicTensor):
        raise TypeError(
            f"{tensor!r} cannot be fed {nest.shown(value)}. A feed is an array, a list, a number or a string."
        )
    try:
        array = literals.as_array(value, layout.dtype._numpy)
    except OverflowError:
        raise TypeError(f"{nest.shown(value)} does not fit the dtype of {tensor!r}.") from None
    if layout.dtype is dtypes.string and not all(isinstance(item, (str, bytes)) for item in array.flat):
        raise TypeError(f"{tensor!r} must be fed strings or bytes, but got {nest.shown(value)}.")
    dims = layout.dims
    if dims is not None and dims != array.shape:
        fits = len(dims) == array.ndim
        for size, given in zip(dims, array.shape):
            fits = fits and (size is None or size == given)
        if not fits:
            raise ValueError(
                f"{tensor.name} has the shape {layout.shape}, but was fed a value of {array.shape}."
            )
    return array


def _add_feed(graph: Graph, target: Any, value: Any, feeds: dict[Any, np.ndarray]) -> None:
    if type(target) is not SymbolicTensor or target.graph is not graph:
        if isinstance(target, (nest.CompositeTensor, tuple)):
            parts = target if isinstance(target, tuple) else nest.flatten(target._as_components())
            given = nest.flatten(value._as_components()) if hasattr(value, "_as_components") else value
            values = [part for part in given if part is not None]
            if len(values) != len(parts):
                raise ValueError(f"{target!r} has {len(parts)} parts, but was fed {len(values)}.")
            for part, item in zip(parts, values):
                _add_feed(graph, part, item, feeds)
            return
        try:
            target = graph.as_graph_element(target, allow_operation=False)
        except (KeyError, ValueError, TypeError) as error:
            raise TypeError(
                f"A key of `feed_dict` must be a tensor of the session's graph. {error}"
            ) from None
    if target._key in graph._unfeedable:
        raise ValueError(f"{target.name} cannot be fed, because the graph was built around its value.")
    feeds[target._key] = checked_array(target, value)


def checked_feeds(graph: Graph, feed_dict: Any) -> dict[Any, np.ndarray]:
    """An array of the right dtype and shape for the key of each fed tensor."""
    feeds: dict[Any, np.ndarray] = {}
    for target, value in (feed_dict or {}).items():
        _add_feed(graph, target, value, feeds)
    return feeds


class Fetches:
    """The tensors and operations in a structure, and the way to put their results back into it."""

    def __init__(self, graph: Graph, structure: Any) -> None:
        self._graph, self._structure = graph, structure
        self.keys: dict[Any, None] = {}
        self.targets: dict[Operation, None] = {}
        self._leaves = [self._add(item) for item in nest.flatten(structure)]

    def _add(self, item: Any) -> Any:
        """What stands for `item` until there are results: a key, None, or a composite with its keys."""
        if isinstance(item, nest.CompositeTensor):
            return item, [self._add(part) for part in nest.flatten(item._as_components())]
        try:
            element = self._graph.as_graph_element(item)
        except KeyError as error:
            raise ValueError(f"{item!r} cannot be fetched. {error.args[0]}") from None
        if self._graph._unfetchable and not self._graph.is_fetchable(element):
            raise ValueError(f"{element.name} has been marked as not fetchable.")
        if isinstance(element, Operation):
            self.targets[element] = None
            return None
        self.keys[element._key] = None
        return element._key

    def _result(self, leaf: Any, values: dict[Any, np.ndarray]) -> Any:
        if type(leaf) is not tuple:
            return None if leaf is None else values[leaf] if values[leaf].ndim else values[leaf][()]
        composite, parts = leaf[0], [self._result(part, values) for part in leaf[1]]
        if isinstance(composite, IndexedSlices):
            return IndexedSlicesValue(*(*parts, None)[:3])
        return composite._with_components(nest.pack_sequence_as(composite._as_components(), parts))

    def results(self, values: dict[Any, np.ndarray]) -> Any:
        """The structure, with an array or a scalar for each tensor and None for each operation."""
        return nest.pack_sequence_as(self._structure, [self._result(leaf, values) for leaf in self._leaves])
