"""Another name for `keras.initializers`."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.keras.initializers import *  # noqa: F403
from tfbind.keras.initializers import __all__ as __all__

__getattr__ = lazy_attributes(__name__)
