# Written by tools/generate_keras_stubs.py.
from keras.applications.inception_v3 import (
    InceptionV3 as InceptionV3, decode_predictions as decode_predictions, preprocess_input as preprocess_input
)
