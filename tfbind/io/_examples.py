"""Parsing serialized Example and SequenceExample messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from tfbind._values import dtypes, ops
from tfbind._values.convert import as_operand, convert_to_tensor
from tfbind._values.dtypes import DType, as_dtype
from tfbind._values.nest import listed
from tfbind._values.shape import TensorShape
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.io._features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    RaggedFeature,
    SparseFeature,
    VarLenFeature,
)

Features = Mapping[str, Any]


def _dtype(key: str, feature: Any) -> DType:
    if feature.dtype is None:
        raise ValueError(f"The feature {key!r} needs a dtype.")
    return as_dtype(feature.dtype)


def _dims(key: str, feature: Any) -> tuple[int, ...]:
    shape = TensorShape(feature.shape)
    if not shape.is_fully_defined():
        raise ValueError(
            f"The shape of the feature {key!r} must be fully known, but is {shape}. For a varying length, "
            "use FixedLenSequenceFeature or VarLenFeature."
        )
    return tuple(shape.as_list())


class _Request:
    """Features sorted by key into the sparse, dense and ragged lists that the parsing ops take."""

    def __init__(self, features: Features | None, kinds: tuple[type, ...], of_lists: bool = False) -> None:
        self.sparse: dict[str, DType] = {}
        self.dense: dict[str, DType] = {}
        self.ragged: dict[str, tuple[DType, DType]] = {}  # the dtypes of the values and of their splits
        self._features = features or {}
        self.shapes: list[tuple[Any, ...]] = []
        self.defaults: list[Tensor] = []
        for key, feature in sorted((features or {}).items()):
            if not isinstance(feature, kinds):
                allowed = " or ".join(kind.__name__ for kind in kinds)
                raise ValueError(f"The feature {key!r} must be a {allowed} here, but is {feature!r}.")
            self._add(key, feature, of_lists)
        both = sorted(
            self.sparse.keys() & self.dense.keys() | self.ragged.keys() & {*self.sparse, *self.dense}
        )
        if both:
            raise ValueError(f"The keys {both} are asked for as two kinds of feature.")
        self.ragged_types = [tuple(pair[at] for pair in self.ragged.values()) for at in (0, 1)]

    def _add(self, key: str, feature: Any, of_lists: bool) -> None:
        dtype = _dtype(key, feature)
        if isinstance(feature, VarLenFeature):
            self._add_sparse(key, dtype)
        elif isinstance(feature, RaggedFeature):
            keys = {
                x.key: dtypes.int64 for x in feature.partitions if type(x) is not feature.UniformRowLength
            }
            for name, kind in (keys | {feature.value_key or key: dtype}).items():
                pair = kind, as_dtype(feature.row_splits_dtype)
                if self.ragged.setdefault(name, pair) != pair:
                    raise ValueError(f"The key {name!r} is asked for with different dtypes.")
        elif isinstance(feature, SparseFeature):
            if not (feature.index_key and feature.value_key and feature.size):
                raise ValueError(f"The feature {key!r} needs an index_key, a value_key and a size.")
            for index_key in listed(feature.index_key):
                self._add_sparse(index_key, dtypes.int64)
            self._add_sparse(feature.value_key, dtype)
        else:
            dims = _dims(key, feature)
            self.dense[key] = dtype
            if of_lists:
                if feature.default_value is not None:
                    raise ValueError(f"The feature list {key!r} cannot have a default_value.")
                self.shapes.append(dims)
            else:
                self._add_default(key, feature, dims, dtype)

    def _add_sparse(self, key: str, dtype: DType) -> None:
        if self.sparse.setdefault(key, dtype) is not dtype:
            raise ValueError(
                f"The key {key!r} is asked for as both {self.sparse[key].name} and {dtype.name}."
            )

    def _add_default(self, key: str, feature: Any, dims: tuple[int, ...], dtype: DType) -> None:
        default = feature.default_value
        if isinstance(feature, FixedLenSequenceFeature):
            if not feature.allow_missing:
                raise ValueError(
                    f"In an Example, the FixedLenSequenceFeature {key!r} needs allow_missing=True."
                )
            self.shapes.append((None, *dims))
            dims = ()  # its default is the one value to pad with
            if default is None:
                default = "" if dtype is dtypes.string else 0
        else:
            self.shapes.append(dims)
        if default is None:
            self.defaults.append(as_operand((), dtype))
        else:
            self.defaults.append(ops.Reshape(convert_to_tensor(default, dtype), dims))

    def results(self, outputs: Any, values: Any, *nested_splits: Any) -> dict[str, Any]:
        """The features, from an op's four dense and sparse outputs and its ragged ones."""
        sparse = map(SparseTensor, *outputs[:3])
        parsed = dict(zip((*self.sparse, *self.dense), (*sparse, *outputs[3])))
        wanted = {key: value for key, value in parsed.items() if key in self._features}
        for key, feature in self._features.items():
            if isinstance(feature, SparseFeature):
                wanted[key] = _assembled(feature, parsed)
            elif isinstance(feature, RaggedFeature):
                from tfbind.io import _ragged_features

                ragged = {
                    name: _ragged_features.parsed(flat, splits)
                    for name, flat, *splits in zip(self.ragged, values, *nested_splits)
                }
                wanted[key] = _ragged_features.assembled(feature, ragged, key)
        return wanted


def _assembled(feature: SparseFeature, parsed: dict[str, Any]) -> SparseTensor:
    ids = [parsed[key] for key in listed(feature.index_key)]
    first = ids[0]
    indices = ops.ConcatV2([first.indices[:, :-1], *(ops.ExpandDims(part.values, 1) for part in ids)], 1)
    shape = ops.ConcatV2([first.dense_shape[:-1], listed(feature.size)], 0)
    values = parsed[feature.value_key].values
    if not feature.already_sorted:
        indices, values = ops.SparseReorder(indices, values, shape)
    return SparseTensor(indices, values, shape)


def _one_message(serialized: Any) -> Tensor:
    serialized = convert_to_tensor(serialized)
    if serialized._dims:
        raise ValueError(f"`serialized` must be one scalar string, but has shape {serialized.shape}.")
    return serialized if serialized._dims == () else ops.EnsureShape(serialized, shape=())


def parse_example(
    serialized: Any, features: Features, example_names: Any = None, name: str | None = None
) -> dict[str, Any]:
    """A dense, sparse or ragged tensor per key of `features`, from serialized Examples or from one."""
    if not features:
        raise ValueError("`features` is empty, so there is nothing to parse.")
    request = _Request(
        features, (FixedLenFeature, FixedLenSequenceFeature, VarLenFeature, SparseFeature, RaggedFeature)
    )
    serialized = convert_to_tensor(serialized, dtype_hint=dtypes.string)
    outputs = ops.ParseExampleV2(
        serialized,
        () if example_names is None else example_names,
        list(request.sparse),
        list(request.dense),
        list(request.ragged),
        request.defaults,
        num_sparse=len(request.sparse),
        sparse_types=tuple(request.sparse.values()),
        ragged_value_types=request.ragged_types[0],
        ragged_split_types=request.ragged_types[1],
        dense_shapes=tuple(request.shapes),
        name=name,
    )
    return request.results(outputs, outputs[4], *[outputs[5]] * (serialized._dims != ()))


def parse_single_example(
    serialized: Any, features: Features, example_names: Any = None, name: str | None = None
) -> dict[str, Any]:
    """`parse_example` of one Example, so the results have no batch axis."""
    return parse_example(_one_message(serialized), features, example_names, name)


def parse_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """The context, the feature lists, and the lengths of the dense ones, of serialized SequenceExamples."""
    if not context_features and not sequence_features:
        raise ValueError(
            "`context_features` and `sequence_features` are empty, so there is nothing to parse."
        )
    context = _Request(context_features, (FixedLenFeature, VarLenFeature, RaggedFeature))
    lists = _Request(
        sequence_features, (FixedLenSequenceFeature, VarLenFeature, RaggedFeature), of_lists=True
    )
    serialized = convert_to_tensor(serialized, dtype_hint=dtypes.string)
    outputs = ops.ParseSequenceExampleV2(
        serialized,
        () if example_names is None else example_names,
        list(context.sparse),
        list(context.dense),
        list(context.ragged),
        list(lists.sparse),
        list(lists.dense),
        list(lists.ragged),
        np.array([(sequence_features or {})[key].allow_missing for key in lists.dense], bool),
        context.defaults,
        Ncontext_sparse=len(context.sparse),
        context_sparse_types=tuple(context.sparse.values()),
        context_dense_shapes=tuple(context.shapes),
        context_ragged_value_types=context.ragged_types[0],
        context_ragged_split_types=context.ragged_types[1],
        feature_list_ragged_value_types=lists.ragged_types[0],
        feature_list_ragged_split_types=lists.ragged_types[1],
        Nfeature_list_sparse=len(lists.sparse),
        Nfeature_list_dense=len(lists.dense),
        feature_list_sparse_types=tuple(lists.sparse.values()),
        feature_list_dense_types=tuple(lists.dense.values()),
        feature_list_dense_shapes=tuple(lists.shapes),
        name=name,
    )
    lengths = dict(zip(lists.dense, outputs.feature_list_dense_lengths))
    is_batch = serialized._dims != ()
    return (
        context.results(outputs, outputs[4], *[outputs[5]] * is_batch),
        lists.results(outputs[6:], outputs[11], *[outputs[12]] * is_batch, outputs[13]),
        lengths,
    )


def parse_single_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The context and the feature lists of one serialized SequenceExample."""
    return parse_sequence_example(
        _one_message(serialized), context_features, sequence_features, example_name, name
    )[:2]
