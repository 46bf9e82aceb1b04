"""Tables whose entries can be added and removed."""

from __future__ import annotations

import functools
import os
from typing import Any

from tfbind._graph.collections import GraphKeys
from tfbind._graph.scopes import executing_eagerly_outside_functions, init_scope
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor
from tfbind._values.operand import Operand
from tfbind._values.shape import TensorShape
from tfbind._values.tensor import Tensor
from tfbind.lookup._initializers import _outside
from tfbind.train._trackable_resources import ANONYMOUS_TABLES, Resource, TableState


class _Mutable(Resource):
    _key_shape = TensorShape(())

    def _begin(self, key_dtype: Any, value_dtype: Any, default: Any, name: Any, checkpoint: bool) -> None:
        self.key_dtype, self.value_dtype = dtypes.as_dtype(key_dtype), dtypes.as_dtype(value_dtype)
        self._default_value, self.name = _outside(default, self.value_dtype), name
        with init_scope():
            self.resource_handle = handle = self._create_resource()
            if local.graph is not None:
                self.name = handle.op.name.rpartition("/")[2]  # type: ignore[attr-defined]
                if checkpoint:
                    local.graph.add_to_collection(GraphKeys.SAVEABLE_OBJECTS, self)

    def _new_table(self, op: str, *inputs: Any, **attrs: Any) -> Tensor:
        attrs["value_dtype"] = self.value_dtype
        if executing_eagerly_outside_functions():
            return getattr(ops, ANONYMOUS_TABLES[op])(*inputs, **attrs)
        return getattr(ops, op)(*inputs, shared_name=f"table_{os.urandom(6).hex()}", name=self.name, **attrs)

    def _typed(self, value: Any, role: str, dtype: dtypes.DType) -> Tensor:
        if isinstance(value, Operand) and value.dtype.base_dtype is not dtype:
            raise ValueError(f"`{role}` must be {dtype.name} for this table, but is {value.dtype.name}.")
        return convert_to_tensor(value, dtype)

    def _find(self, keys: Any, default: Any, name: str | None) -> Tensor:
        keys = self._typed(keys, "keys", self.key_dtype)
        values = ops.LookupTableFindV2(self.resource_handle, keys, default, name=name)
        if local.graph is not None and keys._dims is not None:
            batch = keys.shape[: max(len(keys._dims) - len(self._key_shape), 0)]
            values.set_shape(batch.concatenate(self._default_value.shape))
        return values

    def __getitem__(self, keys: Any) -> Tensor:
        return self._find(keys, self._default_value, None)

    def insert(self, keys: Any, values: Any, name: str | None = None) -> Any:
        """Give each key its value, in place of any that it had."""
        pair = self._typed(keys, "keys", self.key_dtype), self._typed(values, "values", self.value_dtype)
        return ops.LookupTableInsertV2(self.resource_handle, *pair, name=name)

    def remove(self, keys: Any, name: str | None = None) -> Any:
        """Remove those of the keys that are there."""
        if isinstance(keys, Operand) and keys.dtype.base_dtype is not self.key_dtype:
            raise TypeError(f"The table's keys are {self.key_dtype.name}, but `keys` is {keys.dtype.name}.")
        keys = convert_to_tensor(keys, self.key_dtype)
        return ops.LookupTableRemoveV2(self.resource_handle, keys, name=name)

    def size(self, name: str | None = None) -> Tensor:
        """The number of keys."""
        return ops.LookupTableSizeV2(self.resource_handle, name=name)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All keys and their values, in no particular order. A dense table gives a row for each bucket."""
        kinds = {"Tkeys": self.key_dtype, "Tvalues": self.value_dtype}
        keys, values = ops.LookupTableExportV2(self.resource_handle, name=name, **kinds)
        return keys, values

    @functools.cached_property
    def _checkpoint_states(self) -> dict[str, TableState]:
        return {"table": TableState(self.resource_handle, self.key_dtype, self.value_dtype)}


class MutableHashTable(_Mutable):
    """A table that gives `default_value`, a scalar or a vector, for a key that it lacks.

    `checkpoint` says whether a v1 `Saver` saves it by default.

    `experimental_is_anonymous` is an ignored hint.
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        name: str | None = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,  # noqa: ARG002  (an eager table is always freed when dropped)
    ) -> None:
        self._begin(key_dtype, value_dtype, default_value, name, checkpoint)

    def _create_resource(self) -> Tensor:
        if shape := self._default_value._dims:
            return self._new_table("MutableHashTableOfTensorsV2", key_dtype=self.key_dtype, value_shape=shape)
        return self._new_table("MutableHashTableV2", key_dtype=self.key_dtype)

    def lookup(self, keys: Any, dynamic_default_values: Any = None, name: str | None = None) -> Tensor:
        """The value of each key. `dynamic_default_values` is another default, or one for each key."""
        if dynamic_default_values is None:
            return self._find(keys, self._default_value, name)
        default = self._typed(dynamic_default_values, "dynamic_default_values", self.value_dtype)
        return self._find(keys, default, name)


class DenseHashTable(_Mutable):
    """A faster table that takes more memory. `empty_key` and `deleted_key` are two keys that are never used.

    They may be vectors, and then all keys are. `initial_num_buckets` is a power of 2.

    `experimental_is_anonymous` is an ignored hint.
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: Any,
        empty_key: Any,
        deleted_key: Any,
        initial_num_buckets: int | None = None,
        name: str | None = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,  # noqa: ARG002
    ) -> None:
        self._marks = _outside(empty_key, key_dtype), _outside(deleted_key, key_dtype)
        self._key_shape, self._buckets = self._marks[0].shape, initial_num_buckets
        self._begin(key_dtype, value_dtype, default_value, name, checkpoint)

    def _create_resource(self) -> Tensor:
        sizes = {"value_shape": self._default_value._dims, "initial_num_buckets": self._buckets}
        marks = list(self._marks)
        if local.graph is not None and executing_eagerly_outside_functions():  # for a SavedModel
            marks = [local.graph._add_constant(mark, None) for mark in marks]
        return self._new_table("MutableDenseHashTableV2", *marks, **sizes)

    def lookup(self, keys: Any, name: str | None = None) -> Tensor:
        """The value of each key."""
        return self._find(keys, self._default_value, name)

    insert_or_assign, erase = _Mutable.insert, _Mutable.remove
