# Written by tools/generate_keras_stubs.py.
from keras.wrappers import (
    SKLearnClassifier as SKLearnClassifier, SKLearnRegressor as SKLearnRegressor,
    SKLearnTransformer as SKLearnTransformer
)
