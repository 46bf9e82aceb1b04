"""Datasets under a strategy: a worker's part of each batch, and keeping step when the data runs out."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from tfbind._tracing.branches import cond
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.sparse_tensor import SparseTensor, SparseTensorSpec
from tfbind._values.specs import TensorSpec
from tfbind._values.tensor import Tensor
from tfbind.data._base import checked_dataset
from tfbind.data._dataset import Dataset
from tfbind.data._elements import Holder, HolderSpec
from tfbind.data._iterator import Iterator, Optional
from tfbind.data._options import AutoShardPolicy
from tfbind.distribute import _server
from tfbind.distribute._collectives import Group


def bounds(rows: Any, rank: Any, size: int) -> tuple[Any, Any]:
    """Where a worker's part of a batch starts and stops. Parts differ by at most one row."""
    return (rows * rank + size - 1) // size, (rows * (rank + 1) + size - 1) // size


def rows_of(leaf: Any, start: Any, stop: Any) -> Any:
    """Some rows of a dense or sparse tensor."""
    if not isinstance(leaf, SparseTensor):
        return None if leaf is None else leaf[start:stop]
    rest = leaf.dense_shape[1:]
    first, count = (ops.Reshape(ops.Cast(x, DstT=dtypes.int64), (1,)) for x in (start, stop - start))
    corner, sizes = ops.ConcatV2([first, ops.ZerosLike(rest)], 0), ops.ConcatV2([count, rest], 0)
    part = SparseTensor(*ops.SparseSlice(leaf.indices, leaf.values, leaf.dense_shape, corner, sizes))
    part.set_shape([None, *leaf.shape[1:]])
    return part


def _part(rank: Any, size: int, element: Any) -> Any:
    def part(leaf: Any) -> Any:
        if leaf is None:
            return None
        sparse = isinstance(leaf, SparseTensor)
        rows = leaf.dense_shape[0] if sparse else leaf.shape[0] or ops.Shape(leaf, out_type=dtypes.int64)[0]
        return rows_of(leaf, *bounds(rows, rank, size))

    return nest.map_structure(part, element)


def _is_batched(spec: Any) -> bool:
    leaves = [leaf for leaf in nest.flatten(spec) if leaf.value_type is not type(None)]
    return all(isinstance(leaf, (TensorSpec, SparseTensorSpec)) and leaf.shape.rank != 0 for leaf in leaves)


def _of_whole(dataset: Any, function: Any) -> Any:
    """What `map` takes, for a function that takes the element as one argument, whatever its form."""
    is_spread = type(dataset.element_spec) is tuple
    return lambda *parts: function(parts if is_spread else parts[0])


def split(group: Group | None, dataset: Any) -> Any:
    """This worker's part of each batch."""
    checked_dataset(dataset, "dataset")
    if group is None:
        return dataset
    if not _is_batched(dataset.element_spec):
        raise ValueError(
            f"Only batches can be split among workers, but the elements are {dataset.element_spec}. "
            "Call `batch` first."
        )
    policy, size = dataset.options().experimental_distribute.auto_shard_policy, group.size
    if policy is AutoShardPolicy.FILE:
        raise ValueError(
            "The `auto_shard_policy` FILE is not supported. Use `distribute_datasets_from_function`, "
            "and `shard` the files there."
        )
    if policy is AutoShardPolicy.OFF:  # each worker goes through all the parts of its own batches

        def all_parts(whole: Any) -> Any:
            return Dataset.range(size).map(lambda rank: _part(rank, size, whole))

        return in_step(group, dataset.flat_map(_of_whole(dataset, all_parts)))
    parts = dataset.map(_of_whole(dataset, functools.partial(_part, group.rank, size)))
    parts._whole = dataset  # `fit` needs the size of the whole batch
    return parts


def _blank(spec: Any) -> Any:
    """A batch of no rows, or any value where the element is no batch."""
    if spec.value_type is type(None):
        return None
    dims = [size or 0 for size in spec.shape._dims] if spec.shape.rank is not None else [0]
    dims[:1] = [0] * bool(dims)
    empty = np.full(dims, b"") if spec.dtype is dtypes.string else np.zeros(dims, spec.dtype._numpy)
    if isinstance(spec, SparseTensorSpec):
        return SparseTensor(np.zeros((0, len(dims)), np.int64), empty.ravel()[:0], dims)
    return convert_to_tensor(empty, spec.dtype)


def in_step(group: Group | None, dataset: Any) -> Any:
    """A worker's own dataset, made to end in the same step as those of the others."""
    checked_dataset(dataset, "the result of dataset_fn")
    if group is None:
        return dataset
    blank = Dataset.from_tensors((0, nest.map_structure(_blank, dataset.element_spec)))
    flagged = dataset.map(_of_whole(dataset, lambda element: (1, element))).concatenate(blank.repeat())
    return DistributedDataset._around(flagged._handle, flagged.element_spec[1])


_FLAG = TensorSpec((), dtypes.int32)


class DistributedIterator(Holder):
    """Each step asks the other workers whether they have data. Its handle gives (flag, element) for ever."""

    dtype = dtypes.resource

    def _step(self) -> tuple[Tensor, Any]:
        """Whether to go on, and the element. Batches go on while any worker has some, single values all."""
        flag, element = Iterator._around(self._handle, (_FLAG, self._spec)).get_next()
        group = _server.current_group()
        return group.sum(flag) >= (1 if _is_batched(self._spec) else group.size), element

    def get_next(self) -> Any:
        """The next element. When the workers have run out this raises OutOfRangeError."""
        more, element = self._step()
        if not (getattr(more, "graph", None) is None and more):
            iter(Dataset.range(ops.Cast(more, DstT=dtypes.int64))).get_next()  # raises, in a function too
        return element

    def get_next_as_optional(self) -> Optional:
        """The next element as an Optional, which is empty when the workers have run out."""
        more, element = self._step()
        handle = cond(more, lambda: Optional.from_value(element)._handle, ops.OptionalNone)
        return Optional._around(handle, self._spec)

    def __iter__(self) -> DistributedIterator:
        return self

    _traced_steps = Iterator._traced_steps
    _count_traced_step: Any = Iterator._count_traced_step
    _traced_for: Any = Iterator._traced_for
    __next__: Any = Iterator.__next__

    @property
    def _type_spec(self) -> HolderSpec:
        return _IteratorSpec(self._spec)


class DistributedDataset(Holder):
    """A worker's own batches, followed by empty ones until every worker has run out."""

    dtype = dtypes.variant

    def __iter__(self) -> DistributedIterator:
        inner = iter(Dataset._around(self._handle, (_FLAG, self._spec)))
        return DistributedIterator._around(inner._handle, self._spec)

    @property
    def cardinality(self) -> Tensor:
        """-2, for unknown: it depends on the other workers."""
        return convert_to_tensor(-2, dtypes.int64)

    def _traced_for(self, loop: Any) -> None:
        iter(self)._traced_for(loop)

    @property
    def _type_spec(self) -> HolderSpec:
        return _DatasetSpec(self._spec)


class _IteratorSpec(HolderSpec):
    value_type = DistributedIterator
    _dtype = dtypes.resource


class _DatasetSpec(HolderSpec):
    value_type = DistributedDataset
