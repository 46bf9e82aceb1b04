# Written by tools/generate_keras_stubs.py.
from keras.applications.xception import (
    Xception as Xception, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
