# Written by tools/generate_keras_stubs.py.
from keras.applications.mobilenet_v2 import (
    MobileNetV2 as MobileNetV2, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
