"""Keras's helpers for data, seeds and the user's own classes."""

import typing as _typing

from tfbind._namespaces import serve_lazily
from tfbind.keras._session import clear_session, set_random_seed
from tfbind.keras.utils._arrays import normalize, pad_sequences, to_categorical
from tfbind.keras.utils._batches import PyDataset, pack_x_y_sample_weight, unpack_x_y_sample_weight
from tfbind.keras.utils._registry import (
    CustomObjectScope,
    custom_object_scope,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
)

if _typing.TYPE_CHECKING:
    from tfbind.keras.saving._objects import *

Sequence = PyDataset

__all__ = [
    "CustomObjectScope",
    "PyDataset",
    "Sequence",
    "clear_session",
    "custom_object_scope",
    "get_custom_objects",
    "get_registered_name",
    "get_registered_object",
    "normalize",
    "pack_x_y_sample_weight",
    "pad_sequences",
    "register_keras_serializable",
    "set_random_seed",
    "to_categorical",
    "unpack_x_y_sample_weight",
]
serve_lazily(__name__, ["tfbind.keras.saving._objects"])
