# Written by tools/generate_keras_stubs.py.
from keras.datasets.fashion_mnist import (
    load_data as load_data
)
