"""Batches that need more than stacking: padded, resized, taken apart, or grouped by length."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from tfbind._tracing.autograph.conversion import converted
from tfbind._values import dtypes, nest, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.shape import TensorShape
from tfbind._values.specs import TensorSpec
from tfbind._values.static import static_value
from tfbind._values.tensor import Tensor
from tfbind.data._arguments import BYTES_PER_SLOT, buffer_size_for, check_room, int64, reserved
from tfbind.data._elements import batched_spec, row_spec, to_flat


def static_size(batch_size: Tensor, drop_remainder: Any) -> int | None:
    """The size of every batch, if that is known."""
    size = static_value(batch_size)
    return (
        int(size)
        if static_value(drop_remainder) and size is not None and size.ndim == 0 and size > 0
        else None
    )


def _padded_shape(given: Any, spec: TensorSpec) -> tuple[Tensor, TensorShape]:
    """A shape to pad to, as the op's input with -1 for the longest, and as far as it is known."""
    if isinstance(given, Tensor) or (
        isinstance(given, (list, tuple)) and any(isinstance(x, Tensor) for x in given)
    ):
        tensor = (
            given if isinstance(given, Tensor) else int64([-1 if size is None else size for size in given])
        )
        if tensor.ndim not in (1, None):
            raise ValueError(f"A padded shape must be a vector, but got one of the shape {tensor.shape}.")
        if tensor.dtype is not dtypes.int64:
            raise TypeError(f"A padded shape must be int64, but is {tensor.dtype.name}.")
        given = static_value(tensor)
        if given is None:
            return tensor, TensorShape(None if spec.shape.rank is None else [None] * spec.shape.rank)
    if isinstance(given, (list, tuple, np.ndarray)):
        given = [None if size == -1 else size for size in given]
    shape = TensorShape([None] if isinstance(given, int) and given == -1 else given)
    if shape._dims is None:
        raise ValueError(f"`padded_shapes` must give the rank of {spec}, which is not known.")
    pairs = zip(shape._dims, spec.shape._dims or ())
    if spec.shape.rank not in (None, shape.rank) or any(a is not None and a < (b or 0) for a, b in pairs):
        raise ValueError(f"Values of the shape {spec.shape} cannot be padded to {shape}.")
    check_room(math.prod(size or 1 for size in shape._dims), spec.dtype.size or 1, "padded_shapes")
    return int64([-1 if size is None else size for size in shape._dims]), shape


def _padding(value: Any, spec: TensorSpec) -> Tensor:
    if value is None:
        if spec.dtype._numpy is None:
            raise TypeError(f"Values of the dtype {spec.dtype.name} cannot be padded.")
        value = b"" if spec.dtype is dtypes.string else np.zeros((), spec.dtype.as_numpy_dtype)
    tensor = convert_to_tensor(value, dtype_hint=spec.dtype)
    if tensor.ndim not in (0, None):
        raise ValueError(f"A padding value must be a scalar, but has the shape {tensor.shape}.")
    if tensor.dtype is not spec.dtype:
        raise TypeError(f"The padding of {spec.dtype.name} values cannot be {tensor.dtype.name}.")
    return tensor


def padded_batch(dataset: Any, size: Any, shapes: Any, values: Any, drop: Any, name: str | None) -> Any:
    """See Dataset.padded_batch."""
    spec, size = dataset.element_spec, buffer_size_for(dataset, size, "batch_size")
    leaves = nest.flatten(spec)
    if not all(isinstance(leaf, TensorSpec) for leaf in leaves):
        raise TypeError(f"Only dense tensors can be padded, but the elements are {spec}.")
    shapes = (
        [x.shape for x in leaves] if shapes is None else nest.flatten_up_to(spec, shapes, check_types=False)
    )
    values = (
        nest.flatten_up_to(spec, values, check_types=False)
        if nest.is_nested(values)
        else [values] * len(leaves)
    )
    inputs, known = zip(*map(_padded_shape, shapes, leaves))
    padded = nest.pack_sequence_as(spec, [TensorSpec(shape, x.dtype) for shape, x in zip(known, leaves)])
    arguments = (dataset, size, list(inputs), [*map(_padding, values, leaves)], drop)
    return dataset._make(
        "PaddedBatchDatasetV2", arguments, batched_spec(padded, static_size(size, drop)), name
    )


def ragged_batch(dataset: Any, size: Any, drop: Any, row_splits_dtype: Any, name: str | None) -> Any:
    """See Dataset.ragged_batch."""
    from tfbind._ragged.spec import RaggedTensorSpec
    from tfbind._ragged.tensor import RaggedTensor

    def ragged(spec: Any) -> Any:
        if not isinstance(spec, TensorSpec) or spec.shape.rank is None or spec.shape.is_fully_defined():
            return spec
        depth = max(axis for axis, size in enumerate(spec.shape) if size is None)
        return RaggedTensorSpec(spec.shape, spec.dtype, depth, row_splits_dtype)

    def boxed(*element: Any) -> Any:
        flat = []
        for leaf, value in zip(nest.flatten(spec), nest.flatten(element)):
            if isinstance(value, Tensor) and isinstance(leaf, RaggedTensorSpec) and leaf.ragged_rank:
                value = RaggedTensor.from_tensor(value, None, None, leaf.ragged_rank, None, row_splits_dtype)
            flat += leaf._to_tensor_list(value)
        return flat

    spec = nest.map_structure(ragged, dataset.element_spec)
    boxes = dataset.map(boxed)
    boxes._spec = spec
    return boxes.batch(size, drop, name=name)


def _sliceable(dataset: Any) -> Any:
    """The dataset with each composite boxed row by row."""
    if all(isinstance(leaf, TensorSpec) for leaf in nest.flatten(dataset.element_spec)):
        return dataset
    return dataset.map(lambda *element: to_flat(element, by_rows=True))


def unbatch(dataset: Any, name: str | None) -> Any:
    """See Dataset.unbatch."""
    spec = row_spec(dataset.element_spec)
    _batch_size(dataset.element_spec)
    return dataset._make("UnbatchDataset", [_sliceable(dataset)], spec, name)


def _batch_size(spec: Any) -> int | None:
    """The first size of all parts of an element, if it is known. A ValueError says that they differ."""
    shapes = [leaf.shape for leaf in nest.flatten(spec) if hasattr(leaf, "shape")]
    sizes = {shape._dims[0] for shape in shapes if shape._dims} - {None}
    if len(sizes) > 1:
        raise ValueError(f"The parts of an element must have one batch size, but have {sorted(sizes)}.")
    return sizes.pop() if sizes else None


def rebatch(dataset: Any, batch_size: Any, drop: Any, name: str | None) -> Any:
    """See Dataset.rebatch."""
    rows, sizes = row_spec(dataset.element_spec), int64(batch_size)
    if sizes.ndim not in (0, 1, None):
        raise ValueError(f"`batch_size` must be a scalar or a vector, but has the shape {sizes.shape}.")
    known, before = static_value(sizes), _batch_size(dataset.element_spec)
    if known is not None and (known.size == 0 or known.min() < 0 or known.max() == 0):
        raise ValueError(f"`batch_size` must be positive, but is {known}.")
    size = int(known.flat[0]) if known is not None and len(set(known.flat)) == 1 else None
    if size and not (static_value(drop) or (before and before % size == 0)):
        size = None
    inputs = (_sliceable(dataset), ops.Reshape(sizes, (-1,)), drop)
    return dataset._make("RebatchDatasetV2", inputs, batched_spec(rows, size), name)


def bucket(
    dataset: Any,
    length_of: Any,
    boundaries: Any,
    batch_sizes: Any,
    shapes: Any,
    values: Any,
    to_boundary: bool,
    no_padding: bool,
    drop: Any,
    name: str | None,
) -> Any:
    """See Dataset.bucket_by_sequence_length."""
    boundaries, batch_sizes = list(boundaries), list(batch_sizes)
    if len(batch_sizes) != len(boundaries) + 1:
        raise ValueError(
            f"{len(boundaries)} boundaries make {len(boundaries) + 1} buckets, but `bucket_batch_sizes` has "
            f"{len(batch_sizes)} entries."
        )

    for size in () if no_padding else batch_sizes:
        reserved(size, BYTES_PER_SLOT, "bucket_batch_sizes")

    def bucket_of(*element: Any) -> Tensor:
        length = ops.Cast(converted(length_of)(*element), DstT=dtypes.int64)
        return ops.Sum(ops.Cast(int64(boundaries) <= length, DstT=dtypes.int64), 0)

    def size_of(key: Tensor) -> Tensor:
        return int64(batch_sizes)[key]

    def boundary_shapes(key: Tensor) -> Any:
        message = "With `pad_to_bucket_boundary`, every length must be below the last of `bucket_boundaries`."
        ops.Assert(key < len(boundaries), [convert_to_tensor(message)])
        limit = int64([*boundaries, 1])[key] - 1
        spec = dataset.element_spec
        given = (
            [x.shape for x in nest.flatten(spec)]
            if shapes is None
            else nest.flatten_up_to(spec, shapes, False)
        )
        filled = [[limit if size is None else size for size in TensorShape(shape)] for shape in given]
        return nest.pack_sequence_as(spec, filled)

    def batches(key: Tensor, window: Any) -> Any:
        if no_padding:
            return window.batch(size_of(key), drop)
        return window.padded_batch(
            size_of(key), boundary_shapes(key) if to_boundary else shapes, values, drop
        )

    return dataset.group_by_window(bucket_of, batches, window_size_func=size_of, name=name)
