# Written by tools/generate_keras_stubs.py.
from keras.applications.vgg19 import (
    VGG19 as VGG19, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
