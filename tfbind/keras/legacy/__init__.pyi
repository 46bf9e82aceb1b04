# Written by tools/generate_keras_stubs.py.
from tfbind.keras.legacy import (
    saving as saving
)
