"""Another name for `keras.metrics`."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.keras.metrics import *  # noqa: F403
from tfbind.keras.metrics import __all__ as __all__

__getattr__ = lazy_attributes(__name__)
