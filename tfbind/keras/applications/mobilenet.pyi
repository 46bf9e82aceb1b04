# Written by tools/generate_keras_stubs.py.
from keras.applications.mobilenet import (
    MobileNet as MobileNet, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
