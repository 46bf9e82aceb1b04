# Written by tools/generate_keras_stubs.py.
from keras.applications.convnext import (
    ConvNeXtBase as ConvNeXtBase, ConvNeXtLarge as ConvNeXtLarge, ConvNeXtSmall as ConvNeXtSmall,
    ConvNeXtTiny as ConvNeXtTiny, ConvNeXtXLarge as ConvNeXtXLarge, decode_predictions as decode_predictions,
    preprocess_input as preprocess_input
)
