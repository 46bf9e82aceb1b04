# Written by tools/generate_keras_stubs.py.
from keras.optimizers.legacy import (
    Adagrad as Adagrad, Adam as Adam, Ftrl as Ftrl, Optimizer as Optimizer, RMSprop as RMSprop, SGD as SGD
)
