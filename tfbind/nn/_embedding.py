"""Looking up rows of a table, which may be split into shards."""

from __future__ import annotations

from typing import Any

from tfbind._array import gather
from tfbind._array._common import joined
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.static import rank_of, shape_of
from tfbind._values.tensor import Tensor
from tfbind.math._clipping import clip_by_norm
from tfbind.math._operands import along_rows
from tfbind.nn._axes import cast, widened

_COMBINERS = {"sum": "SparseSegmentSum", "mean": "SparseSegmentMean", "sqrtn": "SparseSegmentSqrtN"}


def _shards(params: Any) -> list[Any]:
    if params is None or (isinstance(params, (list, tuple)) and not params):
        raise ValueError(f"The table must be a tensor or a list of its shards, but is {params!r}.")
    shards = params if isinstance(params, list) else [params]
    return [shard if isinstance(shard, Operand) else convert_to_tensor(shard) for shard in shards]


def _places(shards: list[Any], ids: Tensor, strategy: str) -> tuple[Tensor, Tensor]:
    """The shard of each id, and its row there."""
    count = len(shards)
    if strategy == "mod":
        return ids % count, ids // count
    if strategy != "div":
        raise ValueError(f'`partition_strategy` must be "mod" or "div", but is {strategy!r}.')
    sizes = [shard.shape[0] for shard in shards]
    total = sum(ops.Shape(shard)[0] if size is None else size for shard, size in zip(shards, sizes))
    total = cast(total, ids.dtype)
    rows, longer = total // count, total % count  # the first shards are longer by one row
    which = ops.Maximum(ids // (rows + 1), (ids - longer) // rows)
    return which, ids - which * rows - ops.Minimum(which, longer)


def _from_shards(shards: list[Any], ids: Tensor, strategy: str) -> Tensor:
    which, rows = _places(shards, ops.Reshape(ids, (-1,)), strategy)
    which, order = cast(which, dtypes.int32), ops.Range(0, ops.Size(ids), 1)
    rows, order = (ops.DynamicPartition(part, which, num_partitions=len(shards)) for part in (rows, order))
    found = ops.ParallelDynamicStitch(order, [gather(shard, at) for shard, at in zip(shards, rows)])
    result = ops.Reshape(found, joined(shape_of(ids), ops.Shape(found)[1:]))
    result.set_shape(ids.shape.concatenate(shards[0].shape[1:]))
    return result


def lookup(params: Any, ids: Any, strategy: str, max_norm: Any = None, name: str | None = None) -> Tensor:
    """`embedding_lookup`, where ids go to shards in blocks ("div") or in turn ("mod")."""
    shards, ids = _shards(params), convert_to_tensor(ids)
    rows = gather(shards[0], ids, name=name) if len(shards) == 1 else _from_shards(shards, ids, strategy)
    if max_norm is None:
        return rows
    if ids._dims is None or rows._dims is None:
        return clip_by_norm(rows, max_norm, ops.Range(rank_of(ids), rank_of(rows), 1))
    return clip_by_norm(rows, max_norm, list(range(len(ids._dims), len(rows._dims))))


def embedding_lookup(params: Any, ids: Any, max_norm: Any = None, name: str | None = None) -> Tensor:
    """The rows `ids` of a table, or of a list of its consecutive shards, each clipped to `max_norm`.

    Args:
        params: The table, or a list of its shards.
        ids: Integers in any shape.
        max_norm: The largest Euclidean norm of a row in the result.
        name: A name for the op in a graph.

    Example:
        >>> tf.nn.embedding_lookup(tf.constant([[1, 2], [3, 4]]), [1, 1, 0]).numpy().tolist()
        [[3, 4], [3, 4], [1, 2]]
    """
    return lookup(params, ids, "div", max_norm, name or "embedding_lookup")


def _combined(
    params: Any,
    segments: Tensor,
    ids: Tensor,
    weights: Any,
    combiner: str | None,
    max_norm: Any,
    name: str | None,
) -> Tensor:
    combiner = "mean" if combiner is None else combiner
    if combiner not in _COMBINERS:
        raise ValueError(f"`combiner` must be one of {list(_COMBINERS)}, but is {combiner!r}.")
    distinct, positions = ops.Unique(ids)
    table = lookup(params, distinct, "div", max_norm)
    if weights is None:
        return getattr(ops, _COMBINERS[combiner])(table, positions, segments, name=name)
    rows = widened(ops.GatherV2(table, positions, 0))
    weights = along_rows(cast(weights, rows.dtype), rows)
    result = ops.SegmentSum(rows * weights, segments, name=name)
    if combiner == "mean":
        result = ops.DivNoNan(result, ops.SegmentSum(weights, segments))
    elif combiner == "sqrtn":
        squares = ops.SegmentSum(ops.Square(weights), segments)
        empty = ops.Equal(squares, 0)  # kept from the root, whose slope at 0 would make derivatives NaN
        result = ops.DivNoNan(result, ops.SelectV2(empty, 0, ops.Sqrt(ops.SelectV2(empty, 1, squares))))
    return cast(result, table.dtype)


def _check_sparse(ids: Any, weights: Any) -> None:
    for given in (ids,) if weights is None else (ids, weights):
        if not isinstance(given, SparseTensor):
            raise TypeError(f"Ids and their weights must be SparseTensors, but got a {type(given).__name__}.")
    if weights is not None and not ids.indices.shape.is_compatible_with(weights.indices.shape):
        raise ValueError(
            f"Ids and weights have unlike indices: {ids.indices.shape} and {weights.indices.shape}."
        )


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    combiner: str | None = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """For each row of `sp_ids`, the weighted "sum", "mean" (the default) or "sqrtn" of its embeddings.

    `allow_fast_lookup` is an ignored hint.
    """
    del allow_fast_lookup  # a hint about speed
    _check_sparse(sp_ids, sp_weights)
    weights = None if sp_weights is None else sp_weights.values
    return _combined(params, sp_ids.indices[:, 0], sp_ids.values, weights, combiner, max_norm, name)


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: int | None = None,
    max_norm: Any = None,
    name: str | None = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    """`embedding_lookup_sparse` over the last axis, without negative ids.

    Empty rows get `default_id`, or zeros. Unless the combiner is "sum", only positive weights count.

    `allow_fast_lookup` is an ignored hint.
    """
    del allow_fast_lookup  # a hint about speed
    _check_sparse(sparse_ids, sparse_weights)
    shape, ids = sparse_ids.dense_shape, sparse_ids.values
    indices, flat = ops.SparseReshape(
        sparse_ids.indices, shape, ops.Pack([ops.Prod(shape[:-1], 0), shape[-1]])
    )
    valid, weights = ids >= 0, None
    if sparse_weights is not None and combiner != "sum":
        valid = valid & (sparse_weights.values > 0)
    kept = ops.Where(valid)[:, 0]
    indices = ops.GatherV2(indices, kept, 0)
    filled, ids, empty, _ = ops.SparseFillEmptyRows(
        indices, ops.GatherV2(ids, kept, 0), flat, default_id or 0
    )
    if sparse_weights is not None:
        weights = ops.SparseFillEmptyRows(indices, ops.GatherV2(sparse_weights.values, kept, 0), flat, 1)[1]
    rows = _combined(embedding_weights, filled[:, 0], ids, weights, combiner, max_norm, None)
    if default_id is None:
        rows = ops.SelectV2(along_rows(empty, rows), ops.ZerosLike(rows), rows)
    result = ops.Reshape(rows, joined(cast(shape[:-1], dtypes.int32), ops.Shape(rows)[1:]), name=name)
    result.set_shape(sparse_ids.shape[:-1].concatenate(rows.shape[1:]))
    return result
