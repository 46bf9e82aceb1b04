# Written by tools/generate_keras_stubs.py.
from keras.applications.vgg16 import (
    VGG16 as VGG16, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
