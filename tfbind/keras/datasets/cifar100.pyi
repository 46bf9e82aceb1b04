# Written by tools/generate_keras_stubs.py.
from keras.datasets.cifar100 import (
    load_data as load_data
)
