# Written by tools/generate_keras_stubs.py.
from tfbind.keras.preprocessing import (
    image as image, sequence as sequence, text as text
)
from keras._tf_keras.keras.preprocessing import (
    image_dataset_from_directory as image_dataset_from_directory,
    text_dataset_from_directory as text_dataset_from_directory,
    timeseries_dataset_from_array as timeseries_dataset_from_array
)
