# Written by tools/generate_keras_stubs.py.
from keras.datasets.cifar10 import (
    load_data as load_data
)
