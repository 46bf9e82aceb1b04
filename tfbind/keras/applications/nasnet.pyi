# Written by tools/generate_keras_stubs.py.
from keras.applications.nasnet import (
    NASNetLarge as NASNetLarge, NASNetMobile as NASNetMobile, decode_predictions as decode_predictions,
    preprocess_input as preprocess_input
)
