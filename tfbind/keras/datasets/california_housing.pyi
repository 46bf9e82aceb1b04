# Written by tools/generate_keras_stubs.py.
from keras.datasets.california_housing import (
    load_data as load_data
)
