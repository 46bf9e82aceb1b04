# Written by tools/generate_keras_stubs.py.
from keras.applications.resnet50 import (
    ResNet50 as ResNet50, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
