# Written by tools/generate_keras_stubs.py.
from keras.export import (
    ExportArchive as ExportArchive
)
