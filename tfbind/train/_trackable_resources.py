"""The nodes of an object graph that a loader makes anew: files, and resources such as tables."""

from __future__ import annotations

from typing import Any, NamedTuple

from tfbind._graph.collections import GraphKeys
from tfbind._graph.scopes import init_scope
from tfbind._runtime.state import local
from tfbind._values import dtypes, ops
from tfbind._values.convert import convert_to_tensor, to_tensor
from tfbind._values.specs import TensorSpec
from tfbind._values.tensor import Tensor
from tfbind.io._paths import local_path
from tfbind.train._trackable import Trackable

# A table of the second kind is freed with its handle. A session needs the first, which it finds by name.
ANONYMOUS_TABLES = {
    "HashTableV2": "AnonymousHashTable",
    "MutableHashTableV2": "AnonymousMutableHashTable",
    "MutableHashTableOfTensorsV2": "AnonymousMutableHashTableOfTensors",
    "MutableDenseHashTableV2": "AnonymousMutableDenseHashTable",
}


class Asset(Trackable):
    """A file that a SavedModel takes along. As a tensor it is `asset_path`: after loading, of that copy."""

    def __init__(self, path: Any) -> None:
        with init_scope():
            if isinstance(path, Tensor):
                tensor = ops.Identity(convert_to_tensor(path, dtypes.string))
            elif local.graph is None:
                tensor = to_tensor(local_path(path))
            else:
                tensor = local.graph._add_constant(to_tensor(local_path(path)), "asset_path")
            if local.graph is not None:
                local.graph.add_to_collection(GraphKeys.ASSET_FILEPATHS, tensor)
        tensor._is_asset = True
        self._path: Tensor = tensor

    @property
    def asset_path(self) -> Tensor:
        """The path, as a string tensor."""
        return self._path

    def __tf_tensor__(self, dtype: Any = None, name: str | None = None) -> Tensor:
        return to_tensor(self._path, dtype)


class Resource(Trackable):
    """Something behind a handle. A SavedModel holds its three methods as functions."""

    resource_handle: Tensor

    def _create_resource(self) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} defines no `_create_resource`.")

    def _initialize(self) -> Any:
        """Fill the resource."""

    def _destroy_resource(self) -> Any:
        """Free what dropping the handle does not."""


class TableState(NamedTuple):
    """The contents of a mutable table, as a checkpoint has them."""

    handle: Tensor
    key_dtype: Any
    value_dtype: Any

    def read(self) -> dict[str, Tensor]:
        keys, values = ops.LookupTableExportV2(self.handle, Tkeys=self.key_dtype, Tvalues=self.value_dtype)
        return {"-keys": keys, "-values": values}

    def write(self, tensors: dict[str, Tensor]) -> Any:
        return ops.LookupTableImportV2(self.handle, tensors["-keys"], tensors["-values"])

    @property
    def functions(self) -> list[Any]:
        """The concrete functions with which TensorFlow's loader saves and restores the contents."""
        from tfbind._tracing.function import function

        def save(checkpoint_key: Tensor) -> list[dict[str, Any]]:
            parts = self.read().items()
            return [{"name": checkpoint_key + end, "tensor": x, "slice_spec": ""} for end, x in parts]

        def restore(keys: Tensor, values: Tensor) -> int:
            self.write({"-keys": keys, "-values": values})
            return 1

        contents = TensorSpec(None, self.key_dtype), TensorSpec(None, self.value_dtype)
        specs: dict[Any, Any] = {save: [TensorSpec((), dtypes.string)], restore: contents}
        return [function(f, signature, False).get_concrete_function() for f, signature in specs.items()]
