# Written by tools/generate_keras_stubs.py.
from keras.applications.inception_resnet_v2 import (
    InceptionResNetV2 as InceptionResNetV2, decode_predictions as decode_predictions,
    preprocess_input as preprocess_input
)
