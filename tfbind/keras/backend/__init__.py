"""Keras's settings, and the older spellings of common ops."""

from typing import TYPE_CHECKING

from tfbind._namespaces import lazy_attributes, lazy_listing
from tfbind.keras._session import clear_session, get_uid
from tfbind.keras._settings import (
    epsilon,
    floatx,
    image_data_format,
    set_epsilon,
    set_floatx,
    set_image_data_format,
)


def backend() -> str:
    """The name of what runs the ops."""
    return "tensorflow"


__all__ = [
    "backend",
    "clear_session",
    "epsilon",
    "floatx",
    "get_uid",
    "image_data_format",
    "set_epsilon",
    "set_floatx",
    "set_image_data_format",
]
_SOURCES = ["tfbind.keras.backend._legacy"]

if TYPE_CHECKING:
    from tfbind.keras.backend._legacy import *
else:
    __getattr__ = lazy_attributes(__name__, _SOURCES)
    __dir__ = lazy_listing(__name__, _SOURCES)
