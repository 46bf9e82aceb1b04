"""Keras's files, and objects as the dicts in them. No code from a file is ever run."""

from tfbind._namespaces import serve_lazily
from tfbind.keras.saving._archive import load_model, load_weights, model_from_json, save_model, save_weights
from tfbind.keras.saving._objects import deserialize_keras_object, serialize_keras_object
from tfbind.keras.utils._registry import (
    CustomObjectScope,
    custom_object_scope,
    get_custom_objects,
    get_registered_name,
    get_registered_object,
    register_keras_serializable,
)

__all__ = [
    "CustomObjectScope",
    "custom_object_scope",
    "get_custom_objects",
    "get_registered_name",
    "get_registered_object",
    "register_keras_serializable",
    "deserialize_keras_object",
    "load_model",
    "load_weights",
    "model_from_json",
    "save_model",
    "save_weights",
    "serialize_keras_object",
]
serve_lazily(__name__)
