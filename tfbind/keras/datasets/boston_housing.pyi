# Written by tools/generate_keras_stubs.py.
from keras.datasets.boston_housing import (
    load_data as load_data
)
