"""Dataset: its transformations, and the ways to get its elements."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from tfbind._runtime.capacity import check_threads
from tfbind._runtime.state import local
from tfbind._tracing.autograph.conversion import converted
from tfbind._values import dtypes, nest, ops
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensorSpec
from tfbind._values.specs import TensorSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.data import _batching
from tfbind.data._arguments import (
    AUTOTUNE,
    INFINITE_CARDINALITY,
    buffer_size_for,
    determinism,
    int64,
    is_huge,
    local_paths,
    reserved,
    seed_inputs,
)
from tfbind.data._base import checked_dataset, keeps_resources
from tfbind.data._depth import check_this_thread
from tfbind.data._elements import (
    HolderSpec,
    batched_spec,
    common_spec,
    from_flat,
    normalized,
    spec_of,
    to_flat,
    type_attrs,
)
from tfbind.data._functions import ElementFunction, arguments_of, with_state
from tfbind.data._iterator import Iterator, NumpyIterator, blocking
from tfbind.data._options import Options
from tfbind.data._sources import Sources

Function = Callable[..., Any]
_MOST_CALLS = 1 << 16


class Dataset(Sources):
    """A sequence of elements that the runtime computes in its own threads. It never changes.

    Args:
        variant_tensor: The output of a dataset op. Programs begin with a method such as `range` or
            `from_tensor_slices` instead.

    Example:
        >>> [x.numpy().tolist() for x in tf.data.Dataset.range(5).map(lambda x: x * x).batch(2)]
        [[0, 1], [4, 9], [16]]
    """

    def __init__(self, variant_tensor: Any) -> None:
        if type(self).element_spec is Dataset.element_spec:
            raise TypeError(
                "Make a Dataset with one of its constructors, such as Dataset.from_tensor_slices."
            )
        self._handle, self._spec, self._kind = variant_tensor, self.element_spec, type(self).__name__

    @property
    def _type_spec(self) -> DatasetSpec:
        return DatasetSpec(self._spec, self._handle.shape if self._handle._dims else ())

    def _traced(self, fn: Function, role: str) -> ElementFunction:
        return ElementFunction(fn, arguments_of(self._spec), role)

    # Getting elements

    def __iter__(self) -> Iterator:
        if not keeps_resources():
            raise RuntimeError(
                "A dataset can be iterated eagerly or inside `function`. In a graph, use "
                "compat.v1.data.make_one_shot_iterator or make_initializable_iterator."
            )
        return Iterator._over(self)

    def _traced_for(self, loop: Any) -> None:
        iter(self)._traced_for(loop)

    def as_numpy_iterator(self) -> NumpyIterator:
        """An iterator over the elements, with arrays in place of tensors."""
        return NumpyIterator(self)

    def cardinality(self) -> Tensor:
        """The number of elements, or else INFINITE_CARDINALITY or UNKNOWN_CARDINALITY."""
        check_this_thread(self._handle)
        return ops.DatasetCardinality(self._handle)

    def __len__(self) -> int:
        if local.graph is not None:
            raise TypeError("A dataset has a len() only in eager mode. Use its cardinality().")
        count = int(self.cardinality().numpy())
        if count < 0:
            reason = "is infinite" if count == INFINITE_CARDINALITY else "has an unknown length"
            raise TypeError(f"The dataset {reason}, so it has no len().")
        return count

    def get_single_element(self, name: str | None = None) -> Any:
        """The element of a dataset that has exactly one."""
        get = functools.partial(ops.DatasetToSingleElement, self._handle, name=name, **type_attrs(self._spec))
        return from_flat(self._spec, blocking(get, self._handle))

    def reduce(self, initial_state: Any, reduce_func: Function, name: str | None = None) -> Any:
        """The state after `state = reduce_func(state, element)` for every element."""
        state = normalized(initial_state)
        step, spec = with_state(reduce_func, spec_of(state), self._spec, "reduce_func", lambda result: result)
        inputs, attrs = (self._handle, to_flat(state), step.captured), type_attrs(spec)
        return from_flat(
            spec,
            blocking(lambda: ops.ReduceDataset(*inputs, f=step.native, name=name, **attrs), self._handle),
        )

    # Functions of elements

    def apply(self, transformation_func: Function) -> Dataset:
        """`transformation_func(self)`, which must be a dataset."""
        return checked_dataset(transformation_func(self), "transformation_func(dataset)")

    def map(
        self,
        map_func: Function,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        synchronous: bool | None = None,
        use_unbounded_threadpool: bool = False,
        name: str | None = None,
    ) -> Dataset:
        """`map_func` of each element. It is traced once, and a tuple is spread over its arguments."""
        if synchronous and num_parallel_calls is not None:
            raise ValueError("A map cannot be `synchronous` and have `num_parallel_calls`.")
        f = self._traced(map_func, "map_func")
        attrs: dict[str, Any] = {"f": f, "preserve_cardinality": True}
        if num_parallel_calls is None:
            return self._make(
                "MapDataset", (self, f), f.spec, name, force_synchronous=synchronous or None, **attrs
            )
        attrs.update(
            deterministic=determinism(deterministic),
            use_unbounded_threadpool=use_unbounded_threadpool or None,
        )
        return self._make(
            "ParallelMapDatasetV2", (self, f, _calls(num_parallel_calls)), f.spec, name, **attrs
        )

    def filter(self, predicate: Function, name: str | None = None) -> Dataset:
        """The elements for which `predicate` holds."""
        test = self._traced(predicate, "predicate").returning_scalar(dtypes.bool)
        return self._then("FilterDataset", test, predicate=test, name=name)

    def take_while(self, predicate: Function, name: str | None = None) -> Dataset:
        """The elements before the first for which `predicate` fails."""
        test = self._traced(predicate, "predicate").returning_scalar(dtypes.bool)
        return self._then("TakeWhileDataset", test, predicate=test, name=name)

    def flat_map(self, map_func: Function, name: str | None = None) -> Dataset:
        """The elements of the datasets that `map_func` makes of each element, one dataset after another."""
        f = self._traced(map_func, "map_func")
        return self._make("FlatMapDataset", (self, f), _inner_spec(f, "map_func"), name, f=f)

    def interleave(
        self,
        map_func: Function,
        cycle_length: Any = None,
        block_length: Any = None,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Like `flat_map`, but takes `block_length` elements in turn from `cycle_length` open datasets."""
        f = self._traced(map_func, "map_func")
        spec = _inner_spec(f, "map_func")
        inputs: list[Any] = [self, f, int64(cycle_length, AUTOTUNE), int64(block_length, 1)]
        if num_parallel_calls is None:
            return self._make("InterleaveDataset", inputs, spec, name, f=f)
        inputs += [int64(AUTOTUNE), int64(AUTOTUNE), _calls(num_parallel_calls)]
        order = determinism(deterministic)
        return self._make("ParallelInterleaveDatasetV4", inputs, spec, name, f=f, deterministic=order)

    def scan(self, initial_state: Any, scan_func: Function, name: str | None = None) -> Dataset:
        """The outputs of `state, output = scan_func(state, element)`."""

        def new_state(result: Any) -> Any:
            if not isinstance(result, tuple) or len(result) != 2:
                raise TypeError(f"`scan_func` must return the new state and an output, but returns {result}.")
            return result[0]

        state = normalized(initial_state)
        f, _ = with_state(scan_func, spec_of(state), self._spec, "scan_func", new_state)
        return self._make(
            "ScanDataset", (self, to_flat(state), f), f.spec[1], name, f=f, preserve_cardinality=True
        )

    # Batches and windows

    def batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        num_parallel_calls: Any = None,
        deterministic: bool | None = None,
        name: str | None = None,
    ) -> Dataset:
        """Runs of `batch_size` elements, stacked. The last is shorter, unless it is dropped."""
        size = int64(batch_size)
        source = self
        if is_huge(size):
            source = self.take(2**63 - 1)  # or a map before it would be fused, and run `size` times
            size = size if drop_remainder is False else buffer_size_for(self, size, "batch_size")
        spec = batched_spec(self._spec, _batching.static_size(size, drop_remainder))
        if num_parallel_calls is None:
            return self._make("BatchDatasetV2", (source, size, drop_remainder), spec, name)
        inputs = (source, size, _calls(num_parallel_calls), drop_remainder)
        return self._make(
            "ParallelBatchDataset", inputs, spec, name, deterministic=determinism(deterministic)
        )

    def padded_batch(
        self,
        batch_size: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """Batches of elements that are padded to `padded_shapes`, where None is the longest in the batch."""
        return _batching.padded_batch(self, batch_size, padded_shapes, padding_values, drop_remainder, name)

    def ragged_batch(
        self,
        batch_size: Any,
        drop_remainder: Any = False,
        row_splits_dtype: Any = dtypes.int64,
        name: str | None = None,
    ) -> Dataset:
        """Like `batch`, but tensors whose sizes are not all known become ragged ones."""
        return _batching.ragged_batch(self, batch_size, drop_remainder, row_splits_dtype, name)

    def sparse_batch(self, batch_size: Any, row_shape: Any, name: str | None = None) -> Dataset:
        """Batches of dense tensors of any size up to `row_shape`, as sparse ones. -1 is the largest."""
        if not isinstance(self._spec, TensorSpec):
            raise TypeError(f"sparse_batch needs elements that are one dense tensor, but got {self._spec}.")
        if isinstance(row_shape, Tensor):
            sizes = static_value(row_shape)
            dims = [None] * row_shape.shape[0] if sizes is None else sizes.tolist()
        else:
            row_shape = dims = [-1 if size is None else size for size in row_shape]
        spec = SparseTensorSpec([None, *(None if size == -1 else size for size in dims)], self._spec.dtype)
        size = buffer_size_for(self, batch_size, "batch_size")
        return self._make("DenseToSparseBatchDataset", (self, size, int64(row_shape)), spec, name)

    def unbatch(self, name: str | None = None) -> Dataset:
        """The slices of each element along its first axis."""
        return _batching.unbatch(self, name)

    def rebatch(self, batch_size: Any, drop_remainder: Any = False, name: str | None = None) -> Dataset:
        """The same rows in batches of another size, or of several sizes in turn."""
        return _batching.rebatch(self, batch_size, drop_remainder, name)

    def window(
        self,
        size: Any,
        shift: Any = None,
        stride: Any = 1,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """Windows of `size` elements, `shift` apart. Each part of an element becomes a small dataset."""
        inputs = (self, int64(size), int64(shift, size), int64(stride), drop_remainder)
        return self._make("WindowDataset", inputs, nest.map_structure(DatasetSpec, self._spec), name)

    def group_by_window(
        self,
        key_func: Function,
        reduce_func: Function,
        window_size: Any = None,
        window_size_func: Function | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The elements of `reduce_func(key, window)` for each window of elements with the same int64 key."""
        if (window_size is None) == (window_size_func is None):
            raise ValueError("Give either `window_size` or `window_size_func`.")
        key = TensorSpec((), dtypes.int64)
        size_of = window_size_func or (lambda _: window_size)
        keys = self._traced(lambda *element: int64(converted(key_func)(*element)), "key_func")
        reducer = ElementFunction(reduce_func, (key, DatasetSpec(self._spec)), "reduce_func")
        sizes = ElementFunction(lambda key: int64(converted(size_of)(key)), (key,), "window_size_func")
        functions: dict[str, Any] = {
            "key_func": keys.returning_scalar(dtypes.int64),
            "reduce_func": reducer,
            "window_size_func": sizes.returning_scalar(dtypes.int64),
        }
        spec = _inner_spec(reducer, "reduce_func")
        return self._make("GroupByWindowDataset", (self, keys, reducer, sizes), spec, name, **functions)

    def bucket_by_sequence_length(
        self,
        element_length_func: Function,
        bucket_boundaries: Any,
        bucket_batch_sizes: Any,
        padded_shapes: Any = None,
        padding_values: Any = None,
        pad_to_bucket_boundary: bool = False,
        no_padding: bool = False,
        drop_remainder: Any = False,
        name: str | None = None,
    ) -> Dataset:
        """Padded batches of elements whose lengths lie between the same two boundaries."""
        buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
        padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
        return _batching.bucket(self, *buckets, *padding, drop_remainder, name)

    # Order and selection

    def shuffle(
        self,
        buffer_size: Any,
        seed: Any = None,
        reshuffle_each_iteration: bool = True,
        name: str | None = None,
    ) -> Dataset:
        """The elements in random order, each drawn from the next `buffer_size`."""
        inputs = (buffer_size_for(self, buffer_size, "buffer_size"), *seed_inputs(seed))
        again = reshuffle_each_iteration is None or bool(reshuffle_each_iteration)
        if not keeps_resources():
            return self._then("ShuffleDataset", *inputs, reshuffle_each_iteration=again, name=name)
        state = ops.DummySeedGenerator()
        return self._then("ShuffleDatasetV3", *inputs, state, reshuffle_each_iteration=again, name=name)

    def repeat(self, count: Any = None, name: str | None = None) -> Dataset:
        """The elements `count` times over, or without end."""
        return self._then("RepeatDataset", int64(count, -1), name=name)

    def take(self, count: Any, name: str | None = None) -> Dataset:
        """The first `count` elements, or all for -1."""
        return self._then("TakeDataset", int64(count), name=name)

    def skip(self, count: Any, name: str | None = None) -> Dataset:
        """All but the first `count` elements."""
        return self._then("SkipDataset", int64(count), name=name)

    def shard(self, num_shards: Any, index: Any, name: str | None = None) -> Dataset:
        """Every `num_shards`-th element, from the one at `index` on."""
        return self._then("ShardDataset", int64(num_shards), int64(index), name=name)

    def enumerate(self, start: Any = 0, name: str | None = None) -> Dataset:
        """Pairs of an int64 position and an element."""
        return self.zip(self.range(start, 2**63 - 1), self, name=name)

    def concatenate(self, dataset: Dataset, name: str | None = None) -> Dataset:
        """These elements, and then those of `dataset`."""
        spec = common_spec(self._spec, checked_dataset(dataset, "dataset")._spec)
        return self._make("ConcatenateDataset", (self, dataset), spec, name)

    def unique(self, name: str | None = None) -> Dataset:
        """The elements without repeats. They must be single int32, int64 or string tensors."""
        if not isinstance(self._spec, TensorSpec) or self._spec.dtype.name not in (
            "int32",
            "int64",
            "string",
        ):
            raise TypeError(f"unique needs single int32, int64 or string tensors, but got {self._spec}.")
        return self._then("UniqueDataset", name=name)

    def ignore_errors(self, log_warning: bool = False, name: str | None = None) -> Dataset:
        """The elements that could be computed without an error."""
        return self._then("IgnoreErrorsDataset", log_warning=log_warning, name=name)

    def rejection_resample(
        self,
        class_func: Function,
        target_dist: Any,
        initial_dist: Any = None,
        seed: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """Pairs of a class and an element, of which so many are dropped that classes have `target_dist`."""
        from tfbind.data._resampling import rejection_resample

        return rejection_resample(self, class_func, target_dist, initial_dist, seed, name)

    # Files

    def save(
        self,
        path: Any,
        compression: str | None = None,
        shard_func: Function | None = None,
        checkpoint_args: Any = None,
    ) -> Any:
        """Write all elements into a folder, for `load`. `shard_func` gives each the number of its file."""
        from tfbind.data import _stored

        return _stored.save(self, path, compression, shard_func, checkpoint_args)

    @classmethod
    def load(
        cls,
        path: Any,
        element_spec: Any = None,
        compression: str | None = None,
        reader_func: Function | None = None,
        wait: bool = False,
    ) -> Dataset:
        """What `save` wrote, with its `compression`. `reader_func` joins a dataset of shards into one."""
        from tfbind.data import _stored

        return _stored.load(cls, path, element_spec, compression, reader_func, wait)

    def snapshot(
        self,
        path: Any,
        compression: str | None = "AUTO",
        reader_func: Function | None = None,
        shard_func: Function | None = None,
        name: str | None = None,
    ) -> Dataset:
        """The same elements. The first full pass saves them, and later runs of this pipeline read those."""
        from tfbind.data import _stored

        return _stored.snapshot(self, path, compression, reader_func, shard_func, name)

    def fingerprint(self) -> Tensor:
        """A uint64 hash of the pipeline."""
        return ops.DatasetFingerprint(self._handle)

    # Performance

    def cache(self, filename: Any = "", name: str | None = None) -> Dataset:
        """The same elements, kept from the first full pass: in memory, or in files under `filename`."""
        path = local_paths(filename, "filename")
        if keeps_resources():
            return self._then("CacheDatasetV2", path, ops.DummyMemoryCache(), name=name)
        return self._then("CacheDataset", path, name=name)

    def prefetch(self, buffer_size: Any, name: str | None = None) -> Dataset:
        """The same elements, computed up to `buffer_size` ahead on another thread."""
        tuned = buffer_size is None or (isinstance(buffer_size, int) and buffer_size == AUTOTUNE)
        return self._then("PrefetchDataset", int64(buffer_size, AUTOTUNE), legacy_autotune=tuned, name=name)

    def options(self) -> Options:
        """The options of this dataset and its inputs, which cannot be changed here."""
        return Options._frozen(self._options)

    def with_options(self, options: Options, name: str | None = None) -> Dataset:
        """The same elements, with these options over any earlier ones. They hold for the whole pipeline."""
        if not isinstance(options, Options):
            raise TypeError(f"`options` must be an Options, but got a {type(options).__name__}.")
        check_threads(options.threading.private_threadpool_size or 0, "`private_threadpool_size`")
        data = options._serialized()
        made = self._then("OptionsDataset", serialized_options=data, name=name)
        made._options += data
        return made


Dataset._family = Dataset


class DatasetSpec(HolderSpec):
    """The spec of a dataset, by that of its elements."""

    value_type = Dataset

    def __init__(self, element_spec: Any, dataset_shape: Any = ()) -> None:
        super().__init__(element_spec)
        self._shape = TensorShape(dataset_shape)

    @property
    def element_spec(self) -> Any:
        """The specs of an element."""
        return self._element_spec

    def _serialize(self) -> tuple[Any, ...]:
        return self._element_spec, self._shape

    def _batch(self, batch_size: int | None) -> DatasetSpec:
        return DatasetSpec(self._element_spec, TensorShape([batch_size]).concatenate(self._shape))

    def _unbatch(self) -> DatasetSpec:
        if self._shape.rank == 0:
            raise ValueError(f"Only values with at least one axis can be sliced, but got {self}.")
        return DatasetSpec(self._element_spec, self._shape[1:])


def _calls(count: Any) -> Tensor:
    """`num_parallel_calls`. The kernels start that many at once, even past the end, so it is capped."""
    calls = reserved(count, 1024, "num_parallel_calls")
    known = static_value(calls)
    return calls if known is not None and (known <= _MOST_CALLS).all() else ops.Minimum(calls, _MOST_CALLS)


def _inner_spec(function: ElementFunction, role: str) -> Any:
    if not isinstance(function.spec, DatasetSpec):
        raise TypeError(f"`{role}` must return a Dataset, but returns {function.spec}.")
    return function.spec.element_spec
