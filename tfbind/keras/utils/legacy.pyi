# Written by tools/generate_keras_stubs.py.
from keras.utils.legacy import (
    deserialize_keras_object as deserialize_keras_object, serialize_keras_object as serialize_keras_object
)
