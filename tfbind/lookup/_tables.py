"""Tables that are filled once."""

from __future__ import annotations

import os
from typing import Any, overload

from tfbind._graph.collections import GraphKeys
from tfbind._graph.default import get_default_graph
from tfbind._graph.scopes import executing_eagerly_outside_functions, init_scope
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.sparse_tensor import SparseTensor
from tfbind._values.tensor import Tensor
from tfbind.lookup._initializers import _outside
from tfbind.train._trackable import Trackable
from tfbind.train._trackable_resources import Resource


class _Table(Trackable):
    key_dtype: dtypes.DType
    value_dtype: dtypes.DType

    def _find(self, keys: Tensor, name: str | None) -> Tensor:
        raise NotImplementedError

    @overload
    def lookup(self, keys: SparseTensor, name: str | None = None) -> SparseTensor: ...  # type: ignore[overload-overlap]
    @overload
    def lookup(self, keys: object, name: str | None = None) -> Tensor: ...
    def lookup(self, keys: Any, name: str | None = None) -> Any:
        """The value of each key, in the shape of `keys`, which may be sparse or ragged."""
        if hasattr(keys, "with_values"):
            return keys.with_values(self.lookup(keys.values, name))
        if isinstance(keys, Operand) and keys.dtype.base_dtype is not self.key_dtype:
            raise TypeError(f"The table's keys are {self.key_dtype.name}, but `keys` is {keys.dtype.name}.")
        keys = convert_to_tensor(keys, self.key_dtype)
        values = self._find(keys, name)
        values.set_shape(keys.shape)
        return values

    def __getitem__(self, keys: Any) -> Any:
        return self.lookup(keys)


class StaticHashTable(_Table, Resource):
    """A table that gives `default_value` for a key that it lacks. In a graph, run `initializer` first.

    `experimental_is_anonymous` is an ignored hint.
    """

    def __init__(
        self,
        initializer: Any,
        default_value: Any,
        name: str | None = None,
        experimental_is_anonymous: bool = False,  # noqa: ARG002  (an eager table is always freed when dropped)
    ) -> None:
        self._initializer, self.name = initializer, name or "hash_table"
        self.key_dtype, self.value_dtype = initializer.key_dtype, initializer.value_dtype
        self.default_value = _outside(default_value, self.value_dtype)
        self.default_value.shape.assert_has_rank(0)
        with init_scope():
            self.resource_handle = self._create_resource()
            self.initializer = self._initialize()
            if self.initializer is not None:
                get_default_graph().add_to_collection(GraphKeys.TABLE_INITIALIZERS, self.initializer)

    def _create_resource(self) -> Tensor:
        kinds = {"key_dtype": self.key_dtype, "value_dtype": self.value_dtype}
        if executing_eagerly_outside_functions():
            return ops.AnonymousHashTable(**kinds)
        return ops.HashTableV2(shared_name=f"table_{os.urandom(6).hex()}", name=self.name, **kinds)

    def _initialize(self) -> Any:
        return self._initializer.initialize(self)

    def _find(self, keys: Tensor, name: str | None) -> Tensor:
        return ops.LookupTableFindV2(self.resource_handle, keys, self.default_value, name=name)

    def size(self, name: str | None = None) -> Tensor:
        """The number of keys."""
        return ops.LookupTableSizeV2(self.resource_handle, name=name)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All keys and their values, in no particular order."""
        kinds = {"Tkeys": self.key_dtype, "Tvalues": self.value_dtype}
        keys, values = ops.LookupTableExportV2(self.resource_handle, name=name, **kinds)
        return keys, values


class StaticVocabularyTable(_Table):
    """A table of ids, in which a key that it lacks is hashed to one of `num_oov_buckets` further ids.

    `experimental_is_anonymous` is an ignored hint.
    """

    def __init__(
        self,
        initializer: Any,
        num_oov_buckets: int,
        lookup_key_dtype: Any = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,  # noqa: ARG002
    ) -> None:
        if num_oov_buckets <= 0:
            raise ValueError(f"`num_oov_buckets` must be positive, but is {num_oov_buckets}.")
        stored = dtypes.string if initializer is None else initializer.key_dtype
        self.key_dtype, self.value_dtype = dtypes.as_dtype(lookup_key_dtype or stored), dtypes.int64
        if not (self.key_dtype.is_integer or self.key_dtype is dtypes.string):
            raise TypeError(f"The keys must be strings or integers, but are {self.key_dtype.name}.")
        wanted = dtypes.int64 if self.key_dtype.is_integer else dtypes.string
        if initializer is not None and (stored, initializer.value_dtype) != (wanted, dtypes.int64):
            raise TypeError(
                f"The initializer must map {wanted.name} to int64, but maps {stored.name} to "
                f"{initializer.value_dtype.name}."
            )
        self._table = None if initializer is None else StaticHashTable(initializer, -1, name)
        self._buckets, self.name = num_oov_buckets, name or "string_to_id_table"
        self.initializer = self._table.initializer if self._table else None

    def _find(self, keys: Tensor, name: str | None) -> Tensor:
        keys = ops.Cast(keys, DstT=dtypes.int64) if keys.dtype.is_integer else keys
        text = ops.AsString(keys) if keys.dtype.is_integer else keys
        buckets = ops.StringToHashBucketFast(text, num_buckets=self._buckets)
        if self._table is None:
            return buckets
        ids = self._table.lookup(keys)
        return ops.SelectV2(ops.Equal(ids, -1), buckets + self._table.size(), ids, name=name)

    def size(self, name: str | None = None) -> Tensor:
        """The number of ids, with the buckets."""
        known = convert_to_tensor(0, dtypes.int64) if self._table is None else self._table.size()
        return ops.AddV2(known, self._buckets, name=name)
