"""The settings of a strategy, where TensorFlow keeps them."""

from tfbind._core.namespaces import lazy_attributes
from tfbind.distribute._options import CommunicationImplementation, CommunicationOptions, ValueContext

__all__ = ["CommunicationImplementation", "CommunicationOptions", "ValueContext"]
__getattr__ = lazy_attributes(__name__)
