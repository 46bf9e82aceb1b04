"""Models: layers that can be trained and saved."""

from tfbind._namespaces import serve_lazily
from tfbind.keras.models._cloning import clone_model
from tfbind.keras.models._model import Model
from tfbind.keras.models._sequential import Sequential
from tfbind.keras.saving import load_model, model_from_json, save_model

__all__ = ["Model", "Sequential", "clone_model", "load_model", "model_from_json", "save_model"]
serve_lazily(__name__)
