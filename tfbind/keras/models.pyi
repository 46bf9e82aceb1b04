# Written by tools/generate_keras_stubs.py.
from keras.models import (
    Model as Model, Sequential as Sequential, clone_model as clone_model, load_model as load_model,
    save_model as save_model
)
from typing import Any
model_from_json: Any
