"""The library's functions that take ragged tensors, and how. This is loaded when the first one is made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tfbind._dispatch.overloads import overloads_of
from tfbind._ragged import indexing, joining, reductions, shapes
from tfbind._ragged.broadcasting import aligned
from tfbind._ragged.tensor import RaggedTensor, as_ragged_or_dense, built
from tfbind._ragged.value import RaggedTensorValue
from tfbind._values import ops
from tfbind._values.convert import convert_pair
from tfbind.nn import _embedding
from tfbind.ragged import _elementwise as elementwise
from tfbind.ragged import _handlers as handlers

_RAGGED = (RaggedTensor, RaggedTensorValue)


def _elementwise(dense: Callable[..., Any], places: Sequence[int], gives_values: bool, *given: Any) -> Any:
    args = list(given)
    partitions, flats = aligned([args[at] for at in places])
    flats = flats if gives_values else convert_pair(*flats)  # type: ignore[assignment]
    for at, flat in zip(places, flats):
        args[at] = flat
    return built(partitions, dense(*args)) if gives_values else dense(*args)


def _of_values(dense: Callable[..., Any], x: Any, *args: Any) -> Any:
    x = x if type(x) is RaggedTensor else as_ragged_or_dense(x)
    return built(x._partitions, dense(x._flat, *args))


def _of_list(dense: Callable[..., Any], inputs: Any, *args: Any) -> Any:
    partitions, flats = aligned(list(inputs))
    return built(partitions, dense(flats, *args))


def _plain(handler: Callable[..., Any]) -> Callable[..., Any]:
    """A handler that has no use for the dense function."""
    return lambda _, *args: handler(*args)


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    return lambda dense, x, axis, keep, name: reductions.reduce(
        lambda x, axis: dense(x, axis, False, name), combine, x, axis, keep
    )


def _segments(dense: Callable[..., Any], *args: Any) -> Any:
    return reductions.segments(dense, *args)


# The names of functions; the parameters that may be ragged, by default the first, with * for a list; and what
# is called with the dense function and all arguments.
_TABLE: list[tuple[str, str, Callable[..., Any]]] = [
    (" ".join(elementwise.UNARY), "", _of_values),
    ("add_n strings.join", "*inputs", _of_list),
    *(
        (f"reduce_{name}", "", _reduction(combine))
        for name, combine in {
            "prod": ops.UnsortedSegmentProd,
            "min": ops.UnsortedSegmentMin,
            "max": ops.UnsortedSegmentMax,
            "all": reductions.all_in_segments,
            "any": reductions.any_in_segments,
        }.items()
    ),
    ("reduce_sum", "", _plain(reductions.reduce_sum)),
    ("reduce_logsumexp", "", _plain(reductions.reduce_logsumexp)),
    ("nn.moments", "", _plain(reductions.moments)),
    ("reduce_mean", "", _plain(reductions.reduce_mean)),
    ("math.reduce_variance", "", _plain(reductions.reduce_variance)),
    ("math.reduce_std", "", _plain(reductions.reduce_std)),
    (
        " ".join(f"math.unsorted_segment_{name}" for name in "sum prod min max mean sqrt_n".split()),
        "data segment_ids",
        _segments,
    ),
    ("nn.softmax", "", lambda _, x, axis, _name: reductions.softmax(x, axis, False)),
    ("nn.log_softmax", "", lambda _, x, axis, _name: reductions.softmax(x, axis, True)),
    ("cumsum", "", _plain(reductions.cumsum)),
    ("matmul", "a b", reductions.matmul),
    ("gather", "params indices", _plain(indexing.gather)),
    ("gather_nd", "params indices", _plain(indexing.gather_nd)),
    ("expand_dims", "", _plain(indexing.expand_dims)),
    ("concat", "*values", _plain(joining.concat)),
    ("stack", "*values", _plain(joining.stack)),
    ("tile", "", _plain(joining.tile)),
    ("reverse", "", _plain(joining.reverse)),
    ("split", "", _plain(joining.split)),
    ("squeeze", "", _plain(joining.squeeze)),
    ("dynamic_partition", "data partitions", _plain(joining.dynamic_partition)),
    ("reshape", "tensor shape", _plain(shapes.reshape)),
    ("broadcast_to", "input shape", _plain(shapes.broadcast_to)),
    ("broadcast_dynamic_shape", "shape_x shape_y", _plain(shapes.broadcast_dynamic_shape)),
    ("zeros ones fill", "", shapes.filled),
    ("shape", "", handlers.shape),
    ("size debugging.assert_type", "", handlers.of_flat_values),
    ("rank", "", handlers.rank),
    ("where", "condition x y", handlers.where),
    ("one_hot", "", handlers.one_hot),
    ("bitcast", "", handlers.bitcast),
    ("math.bincount", "", handlers.bincount),
    ("sparse.bincount", "", handlers.sparse_bincount),
    ("nn.dropout", "", partial(handlers.dropout, 1)),
    ("nn.experimental.stateless_dropout", "", partial(handlers.dropout, 3)),
    ("nn.experimental.general_dropout", "", partial(handlers.dropout, 2)),
    ("nn.embedding_lookup_sparse", "sp_ids", handlers.with_sparse_ids),
    ("nn.safe_embedding_lookup_sparse", "sparse_ids", handlers.with_sparse_ids),
    ("image.resize", "", handlers.resize),
    ("strings.reduce_join", "", handlers.reduce_join),
]
_TAKE_SHAPES = "reshape broadcast_to broadcast_dynamic_shape zeros ones fill".split()


def _add(
    function: Any, parameters: str, handler: Callable[..., Any], types: Sequence[type] = _RAGGED
) -> None:
    overloads = overloads_of(function)
    places = [overloads.parameters.index(name.lstrip("*")) for name in parameters.split()] or [0]
    overloads.add(types, places, partial(handler, overloads.plain), "*" in parameters)


def _install() -> None:
    for names, parameters, handler in _TABLE:
        for name in names.split():
            extra = [shapes.DynamicRaggedShape] * (name in _TAKE_SHAPES)
            _add(
                elementwise.find(name),
                parameters,
                handler,
                [*_RAGGED * (handler is not shapes.filled), *extra],
            )
    for listed, count, gives_values in [
        (elementwise.BINARY, 2, True),
        (elementwise.ASSERTS, 2, False),
        (["clip_by_value"], 3, True),
    ]:
        for function in map(elementwise.find, listed):
            overloads, places = overloads_of(function), range(count)
            overloads.add(_RAGGED, places, partial(_elementwise, overloads.plain, places, gives_values))
    _add(_embedding.lookup, "params ids", handlers.embedding_lookup)


_install()
