"""The constructors of Dataset."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tfbind._native import errors
from tfbind._runtime.state import local
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.specs import TensorSpec
from tfbind.data import _mixing
from tfbind.data._arguments import int64, local_paths, seed_inputs
from tfbind.data._base import DatasetBase, checked_dataset
from tfbind.data._elements import normalized, row_spec, spec_of, to_flat

if TYPE_CHECKING:
    from tfbind.data._dataset import Dataset


def _has_list(structure: Any) -> bool:
    kind = nest._KINDS[type(structure)]
    inside = nest._children(structure, kind) if kind > nest._COMPOSITE else ()
    return isinstance(structure, list) or any(map(_has_list, inside))


class Sources(DatasetBase):
    """The ways to start a pipeline."""

    @classmethod
    def from_tensors(cls, tensors: Any, name: str | None = None) -> Dataset:
        """A dataset whose only element is `tensors`."""
        element = normalized(tensors)
        return cls._holding("TensorDataset", to_flat(element), spec_of(element), name)

    @classmethod
    def from_tensor_slices(cls, tensors: Any, name: str | None = None) -> Dataset:
        """A dataset of the slices of a nest of tensors along their first axis. A list is one tensor.

        Args:
            tensors: A tensor, or tuples and dicts of tensors whose first axes have one size.
            name: A name for the op in a graph.

        Example:
            >>> rows = tf.data.Dataset.from_tensor_slices(([1, 2], [10, 20]))
            >>> [(int(x), int(y)) for x, y in rows]
            [(1, 10), (2, 20)]
        """
        element = normalized(tensors)
        spec, flat = row_spec(spec_of(element)), to_flat(element, by_rows=True)
        sizes = {tensor._dims[0] for tensor in flat if tensor._dims} - {None}
        if len(sizes) > 1:
            raise ValueError(
                f"All tensors must have the same first dimension, but they have {sorted(sizes)}."
            )
        return cls._holding("TensorSliceDataset", flat, spec, name)

    @classmethod
    def _holding(cls, op: str, flat: list[Any], spec: Any, name: str | None) -> Dataset:
        made = cls._make(op, [flat], spec, name)
        made._handle._kept = [tensor for tensor in flat if tensor.dtype is dtypes.variant]
        return made

    @classmethod
    def from_generator(
        cls,
        generator: Any,
        output_types: Any = None,
        output_shapes: Any = None,
        args: Any = None,
        output_signature: Any = None,
        name: str | None = None,
    ) -> Dataset:
        """A dataset of what `generator(*args)` yields, called anew for each pass. `args` arrive as arrays."""
        from tfbind.data._generator import from_generator, signature_of

        spec = signature_of(output_types, output_shapes, output_signature)
        return from_generator(cls, generator, spec, output_signature is None, args, name)

    @classmethod
    def range(cls, *args: Any, **kwargs: Any) -> Dataset:
        """The numbers of Python's `range(*args)`, as int64 or the keyword `output_type`."""
        dtype, name = dtypes.as_dtype(kwargs.pop("output_type", dtypes.int64)), kwargs.pop("name", None)
        if kwargs:
            raise TypeError(f"range takes the keywords `output_type` and `name`, but got {sorted(kwargs)}.")
        if not 1 <= len(args) <= 3:
            raise ValueError(f"range takes one to three numbers, but got {len(args)}.")
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        return cls._make("RangeDataset", [*map(int64, bounds)], TensorSpec((), dtype), name)

    @classmethod
    def counter(
        cls, start: Any = 0, step: Any = 1, dtype: Any = dtypes.int64, name: str | None = None
    ) -> Dataset:
        """`start`, `start + step` and so on, without end."""
        start, step = convert_to_tensor(start, dtype), convert_to_tensor(step, dtype)
        return cls.from_tensors(0).repeat().scan(start, lambda count, _: (count + step, count), name)

    @classmethod
    def random(
        cls, seed: Any = None, rerandomize_each_iteration: bool | None = None, name: str | None = None
    ) -> Dataset:
        """Endless random int64 values. With a seed each pass repeats them, unless it is to rerandomize."""
        seeds, spec = seed_inputs(seed), TensorSpec((), dtypes.int64)
        if not rerandomize_each_iteration:
            return cls._make("RandomDataset", seeds, spec, name)
        inputs = (*seeds, ops.DummySeedGenerator())
        return cls._make("RandomDatasetV2", inputs, spec, name, rerandomize_each_iteration=True)

    @classmethod
    def zip(cls, *args: Any, datasets: Any = None, name: str | None = None) -> Dataset:
        """Elements nested as the datasets are, for as long as all have one."""
        if bool(args) == (datasets is not None):
            raise TypeError("zip needs datasets, either by position or as `datasets`.")
        datasets = args[0] if len(args) == 1 else args or datasets
        nest.refuse_endless(datasets)
        if _has_list(datasets):
            raise TypeError("zip takes tuples and dicts of datasets, but got a list. Make it a tuple.")
        flat = [checked_dataset(dataset, "datasets") for dataset in nest.flatten(datasets)]
        return cls._make("ZipDataset", [flat], nest.pack_sequence_as(datasets, [x._spec for x in flat]), name)

    @classmethod
    def list_files(
        cls, file_pattern: Any, shuffle: bool | None = None, seed: Any = None, name: str | None = None
    ) -> Dataset:
        """The paths that match one or more glob patterns, shuffled unless `shuffle` is False."""
        patterns = local_paths(file_pattern, "file_pattern")
        paths = ops.MatchingFiles(patterns)
        count = ops.Size(paths, out_type=dtypes.int64)
        if local.graph is not None:
            found = ops.Assert(count > 0, [convert_to_tensor("No files match"), patterns])
            with local.graph.control_dependencies([found]):
                paths = ops.Identity(paths)
        elif not count:
            raise errors.InvalidArgumentError(None, None, f"No files match {file_pattern!r}.")
        files = cls.from_tensor_slices(paths, name)
        return files.shuffle(ops.Maximum(count, 1), seed) if shuffle is None or shuffle else files

    @classmethod
    def choose_from_datasets(
        cls, datasets: Any, choice_dataset: Any, stop_on_empty_dataset: bool = True
    ) -> Dataset:
        """For each index in `choice_dataset`, the next element of that dataset."""
        return _mixing.choose(cls, datasets, choice_dataset, stop_on_empty_dataset)

    @classmethod
    def sample_from_datasets(
        cls,
        datasets: Any,
        weights: Any = None,
        seed: Any = None,
        stop_on_empty_dataset: bool = False,
        rerandomize_each_iteration: bool | None = None,
    ) -> Dataset:
        """Elements of datasets that are drawn at random, by `weights`: a vector, or a dataset of vectors."""
        return _mixing.sample(cls, datasets, weights, seed, stop_on_empty_dataset, rerandomize_each_iteration)
