"""The ragged forms of functions that mostly pass the work on to their dense form, which they get first."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._ragged import indexing, reductions
from tfbind._ragged.broadcasting import aligned
from tfbind._ragged.partition import agreed
from tfbind._ragged.shapes import DynamicRaggedShape
from tfbind._ragged.tensor import RaggedTensor, as_ragged_or_dense, axis_of, built, parts, rank_of
from tfbind._values import dtypes, ops
from tfbind._values.specs import TensorSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor

Dense = Callable[..., Any]


def shape(_: Dense, x: Any, out_type: Any, _name: Any) -> DynamicRaggedShape:
    """`shape`."""
    return DynamicRaggedShape.from_tensor(x, out_type or dtypes.int32)


def of_flat_values(dense: Dense, x: Any, *args: Any) -> Any:
    """A function to which the partitions do not matter."""
    return dense(as_ragged_or_dense(x)._flat, *args)


def rank(dense: Dense, x: Any, name: Any) -> Tensor:
    """`rank`."""
    return of_flat_values(dense, x, name) + x.ragged_rank


def where(dense: Dense, condition: Any, x: Any, y: Any, name: Any) -> Any:
    """`where`."""
    if x is None and y is None:
        return indexing.true_coordinates(as_ragged_or_dense(condition))
    partitions, flats = aligned([as_ragged_or_dense(condition), x, y])
    return built(partitions, dense(*flats, name))


def one_hot(dense: Dense, indices: Any, depth: Any, on: Any, off: Any, axis: Any, *args: Any) -> Any:
    """`one_hot`."""
    partitions, flat = parts(x := as_ragged_or_dense(indices))
    if axis not in (None, -1) and (axis := axis_of(axis, rank_of(x) + 1) - len(partitions)) < 1:
        raise ValueError("The new axis must come after all ragged ones.")
    return built(partitions, dense(flat, depth, on, off, axis, *args))


def bitcast(dense: Dense, x: Any, dtype: Any, name: Any) -> Any:
    """`bitcast`."""
    partitions, flat = parts(as_ragged_or_dense(x))
    if flat.dtype.size < dtypes.as_dtype(dtype).size and rank_of(flat) < 2:
        raise ValueError("A bitcast to a wider dtype uses up the last axis, which must not be ragged.")
    return built(partitions, dense(flat, dtype, name))


def dropout(noise_at: int, dense: Dense, x: Any, *args: Any) -> Any:
    """A `dropout`, whose `noise_shape` is at `noise_at` among the further arguments."""
    if args[noise_at] is not None:
        raise ValueError("A ragged tensor takes no `noise_shape`.")
    partitions, flat = parts(as_ragged_or_dense(x))
    return built(partitions, dense(flat, *args))


def _counted(x: Any, weights: Any, axis: Any) -> tuple[Any, Any]:
    """Values and weights in a form that the counting functions take: flat, or by rows as sparse tensors."""
    x = as_ragged_or_dense(x)
    if weights is not None:
        if not isinstance(weights := as_ragged_or_dense(weights), RaggedTensor):
            raise ValueError("`weights` must be ragged when the values are.")
        problem = "`weights` must have the shape of the values."
        weights = x.with_flat_values(agreed(weights._flat, x._partitions, weights._partitions, problem))
    if axis != -1:
        return x._flat, None if weights is None else weights._flat
    if rank_of(x) != 2:
        raise ValueError(f"Counting by rows needs a matrix, but the shape is {x.shape}.")
    return x.to_sparse(), None if weights is None else weights.to_sparse()


def bincount(dense: Dense, x: Any, weights: Any, *args: Any) -> Any:
    """`math.bincount`."""
    return dense(*_counted(x, weights, args[4]), *args)


def sparse_bincount(dense: Dense, x: Any, weights: Any, *args: Any) -> Any:
    """`sparse.bincount`."""
    return dense(*_counted(x, weights, args[0]), *args)


def embedding_lookup(dense: Dense, params: Any, ids: Any, strategy: str, max_norm: Any, name: Any) -> Any:
    """The lookup behind each `embedding_lookup`."""
    table = params[0] if isinstance(params, list) and len(params) == 1 else params
    if not isinstance(table, RaggedTensor):
        partitions, flat = parts(as_ragged_or_dense(ids))
        return built(partitions, dense(params, flat, strategy, max_norm, name))
    if max_norm is not None:
        raise ValueError("A ragged table takes no `max_norm`.")
    return indexing.gather(table, ids, None, 0, 0)


def with_sparse_ids(dense: Dense, table: Any, ids: Any, weights: Any, *args: Any) -> Tensor:
    """`embedding_lookup_sparse` and its safe form."""
    if weights is not None:
        if not isinstance(weights := as_ragged_or_dense(weights), RaggedTensor):
            raise TypeError("The weights must be ragged when the ids are.")
        ids, problem = as_ragged_or_dense(ids), "The weights must have the shape of the ids."
        weights = ids.with_flat_values(
            agreed(weights._flat, ids._partitions, weights._partitions, problem)
        ).to_sparse()
    return dense(table, as_ragged_or_dense(ids).to_sparse(), weights, *args)


def resize(dense: Dense, images: Any, size: Any, method: Any, keeps_ratio: bool, *args: Any) -> Tensor:
    """`image.resize`, of images of different sizes."""
    from tfbind._tracing.functional import map_fn

    x = as_ragged_or_dense(images)
    if x.shape.rank != 4 or keeps_ratio:
        raise ValueError("Ragged `images` need 4 axes, and take no `preserve_aspect_ratio`.")

    def resized(image: Any) -> Tensor:
        return dense(
            image.to_tensor() if isinstance(image, RaggedTensor) else image, size, method, False, *args
        )

    sizes = static_value(size)
    dtype = x.dtype if method == "nearest" else dtypes.float32
    spec = TensorSpec([*([None] * 2 if sizes is None else sizes.tolist()), x.shape[3]], dtype)
    return map_fn(resized, x, fn_output_signature=spec)


def reduce_join(dense: Dense, x: Any, axis: Any, keepdims: Any, separator: str, name: Any) -> Any:
    """`strings.reduce_join`."""
    return reductions.reduce(
        lambda flat, axis: dense(flat, axis, False, separator, name),
        lambda flat, ids, count: ops.UnsortedSegmentJoin(flat, ids, count, separator=separator),
        x,
        axis,
        keepdims,
    )
