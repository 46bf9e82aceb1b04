# Written by tools/generate_keras_stubs.py.
from keras.datasets.imdb import (
    get_word_index as get_word_index, load_data as load_data
)
