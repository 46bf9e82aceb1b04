"""The older names of parts of `data`. Most give a function for `Dataset.apply`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tfbind._namespaces import serve_lazily
from tfbind._values import dtypes
from tfbind._values.tensor import Tensor
from tfbind.data._arguments import AUTOTUNE, INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, int64
from tfbind.data._base import checked_dataset
from tfbind.data._csv import CsvDataset
from tfbind.data._csv_columns import make_csv_dataset
from tfbind.data._dataset import Dataset
from tfbind.data._iterator import Iterator, Optional
from tfbind.data._options import (
    AutoShardPolicy,
    AutotuneOptions,
    DistributeOptions,
    ExternalStatePolicy,
    OptimizationOptions,
    ThreadingOptions,
)

__all__ = [
    "AUTOTUNE",
    "INFINITE_CARDINALITY",
    "UNKNOWN_CARDINALITY",
    "AutoShardPolicy",
    "ExternalStatePolicy",
    "AutotuneOptions",
    "Counter",
    "CsvDataset",
    "DistributeOptions",
    "OptimizationOptions",
    "Optional",
    "ThreadingOptions",
    "assert_cardinality",
    "cardinality",
    "choose_from_datasets",
    "enumerate_dataset",
    "get_next_as_optional",
    "get_single_element",
    "get_structure",
    "group_by_window",
    "ignore_errors",
    "bucket_by_sequence_length",
    "dense_to_ragged_batch",
    "dense_to_sparse_batch",
    "shuffle_and_repeat",
    "load",
    "make_csv_dataset",
    "rejection_resample",
    "sample_from_datasets",
    "save",
    "snapshot",
    "scan",
    "take_while",
    "unbatch",
    "unique",
]

_Step = Callable[[Dataset], Dataset]


def cardinality(dataset: Dataset) -> Tensor:
    """`dataset.cardinality()`."""
    return checked_dataset(dataset, "dataset").cardinality()


def assert_cardinality(expected_cardinality: Any) -> _Step:
    """Gives a dataset a known length, and fails a pass that finds another."""
    return lambda dataset: dataset._then("AssertCardinalityDataset", int64(expected_cardinality))


def Counter(start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64) -> Dataset:
    """`Dataset.counter`."""
    return Dataset.counter(start, step, dtype)


def choose_from_datasets(
    datasets: Any, choice_dataset: Dataset, stop_on_empty_dataset: bool = False
) -> Dataset:
    """`Dataset.choose_from_datasets`, which here goes on past an empty dataset by default."""
    return Dataset.choose_from_datasets(datasets, choice_dataset, stop_on_empty_dataset)


def sample_from_datasets(
    datasets: Any, weights: Any = None, seed: Any = None, stop_on_empty_dataset: bool = False
) -> Dataset:
    """`Dataset.sample_from_datasets`."""
    return Dataset.sample_from_datasets(datasets, weights, seed, stop_on_empty_dataset)


def get_next_as_optional(iterator: Iterator) -> Optional:
    """`iterator.get_next_as_optional()`."""
    return iterator.get_next_as_optional()


def get_single_element(dataset: Dataset) -> Any:
    """`dataset.get_single_element()`."""
    return checked_dataset(dataset, "dataset").get_single_element()


def get_structure(dataset_or_iterator: Any) -> Any:
    """The `element_spec`."""
    if not hasattr(dataset_or_iterator, "element_spec"):
        raise TypeError(
            f"A dataset or an iterator is needed, but got a {type(dataset_or_iterator).__name__}."
        )
    return dataset_or_iterator.element_spec


def enumerate_dataset(start: Any = 0) -> _Step:
    """`Dataset.enumerate`."""
    return lambda dataset: dataset.enumerate(start)


def group_by_window(
    key_func: Any, reduce_func: Any, window_size: Any = None, window_size_func: Any = None
) -> _Step:
    """`Dataset.group_by_window`."""
    return lambda dataset: dataset.group_by_window(key_func, reduce_func, window_size, window_size_func)


def ignore_errors(log_warning: bool = False) -> _Step:
    """`Dataset.ignore_errors`."""
    return lambda dataset: dataset.ignore_errors(log_warning)


def dense_to_sparse_batch(batch_size: Any, row_shape: Any) -> _Step:
    """`Dataset.sparse_batch`."""
    return lambda dataset: dataset.sparse_batch(batch_size, row_shape)


def dense_to_ragged_batch(
    batch_size: Any, drop_remainder: Any = False, row_splits_dtype: Any = dtypes.int64
) -> _Step:
    """`Dataset.ragged_batch`."""
    return lambda dataset: dataset.ragged_batch(batch_size, drop_remainder, row_splits_dtype)


def bucket_by_sequence_length(
    element_length_func: Any,
    bucket_boundaries: Any,
    bucket_batch_sizes: Any,
    padded_shapes: Any = None,
    padding_values: Any = None,
    pad_to_bucket_boundary: bool = False,
    no_padding: bool = False,
    drop_remainder: bool = False,
) -> _Step:
    """`Dataset.bucket_by_sequence_length`."""
    buckets = element_length_func, bucket_boundaries, bucket_batch_sizes
    padding = padded_shapes, padding_values, pad_to_bucket_boundary, no_padding
    return lambda dataset: dataset.bucket_by_sequence_length(*buckets, *padding, drop_remainder)


def shuffle_and_repeat(buffer_size: Any, count: Any = None, seed: Any = None) -> _Step:
    """`Dataset.shuffle`, and then `repeat`."""
    return lambda dataset: dataset.shuffle(buffer_size, seed).repeat(count)


def rejection_resample(
    class_func: Any, target_dist: Any, initial_dist: Any = None, seed: Any = None
) -> _Step:
    """`Dataset.rejection_resample`."""
    return lambda dataset: dataset.rejection_resample(class_func, target_dist, initial_dist, seed)


def save(
    dataset: Dataset, path: Any, compression: Any = None, shard_func: Any = None, checkpoint_args: Any = None
) -> Any:
    """`dataset.save`."""
    return checked_dataset(dataset, "dataset").save(path, compression, shard_func, checkpoint_args)


def load(path: Any, element_spec: Any = None, compression: Any = None, reader_func: Any = None) -> Dataset:
    """`Dataset.load`."""
    return Dataset.load(path, element_spec, compression, reader_func)


def snapshot(path: Any, compression: Any = "AUTO", reader_func: Any = None, shard_func: Any = None) -> _Step:
    """`Dataset.snapshot`."""
    return lambda dataset: dataset.snapshot(path, compression, reader_func, shard_func)


def scan(initial_state: Any, scan_func: Any) -> _Step:
    """`Dataset.scan`."""
    return lambda dataset: dataset.scan(initial_state, scan_func)


def take_while(predicate: Any) -> _Step:
    """`Dataset.take_while`."""
    return lambda dataset: dataset.take_while(predicate)


def unbatch() -> _Step:
    """`Dataset.unbatch`."""
    return lambda dataset: dataset.unbatch()


def unique() -> _Step:
    """`Dataset.unique`."""
    return lambda dataset: dataset.unique()


serve_lazily(__name__)
