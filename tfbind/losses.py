"""Another name for `keras.losses`."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.keras.losses import *  # noqa: F403
from tfbind.keras.losses import __all__ as __all__

__getattr__ = lazy_attributes(__name__)
