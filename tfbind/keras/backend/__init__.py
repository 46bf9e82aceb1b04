"""Keras's settings, and the older spellings of common ops."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.keras._settings import (
    epsilon,
    floatx,
    image_data_format,
    set_epsilon,
    set_floatx,
    set_image_data_format,
)

__all__ = ["epsilon", "floatx", "image_data_format", "set_epsilon", "set_floatx", "set_image_data_format"]
__getattr__ = lazy_attributes(__name__)
